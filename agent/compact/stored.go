package compact

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/lode/lode/agent/budget"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/picture"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/tools"
)

// storedLine is the size in bytes at which a stored line is broken, so that any result has room for one.
const storedLine = 300

// WithStored has the read tool take references to what was snipped or summarised too.
// No prompt speaks of those: each says how to use it, where it stands.
func WithStored(read tools.Tool, history func() session.History) tools.Tool {
	files := read.Prepare
	references := tools.Define(read.Name, "", true, func(scope tools.Scope, args storedArgs) (tools.Action, error) {
		return readStored(history(), scope, args)
	}).Prepare
	read.Prepare = func(scope tools.Scope, arguments string) (tools.Action, error) {
		var args struct{ Path string }
		if json.Unmarshal([]byte(arguments), &args) == nil && isReference(args.Path) {
			return references(scope, arguments)
		}
		return files(scope, arguments)
	}
	return read
}

func isReference(path string) bool {
	id, ok := strings.CutPrefix(path, session.StoredPrefix)
	return ok && strings.Trim(id, "0123456789") == "" || strings.HasPrefix(path, tools.CutPrefix) || path == session.StoredHistory || path == session.StoredChanges
}

type storedArgs struct {
	Path      string `json:"path"`
	StartLine int    `json:"start_line,omitempty"`
	EndLine   int    `json:"end_line,omitempty"`
	Symbol    string `json:"symbol,omitempty"` // read has it, and here it means nothing
}

func readStored(h session.History, scope tools.Scope, args storedArgs) (tools.Action, error) {
	text, images, err := stored(h, args.Path)
	if err != nil {
		return tools.Action{}, err
	}
	return tools.Action{Effect: tools.Looks, Subject: args.Path, Run: func(context.Context) (tools.Output, error) {
		output, err := page(text, args, scope.Tokens)
		for _, image := range images {
			if scope.Vision && args.StartLine <= 1 {
				output.Images = append(output.Images, picture.Image(image))
			}
		}
		return output, err
	}}, nil
}

func stored(h session.History, reference string) (string, []llm.Image, error) {
	if digest := h.Summary().Digest; digest != nil {
		switch covered, _ := h.Split(digest.Through); reference {
		case session.StoredHistory:
			return strings.Join(transcribe(covered, detail{words: 1 << 20}), ""), nil, nil
		case session.StoredChanges:
			return cmp.Or(strings.Join(digest.Frame.Changed, "\n"), "No file had changed."), nil, nil
		}
	}
	if at := slices.IndexFunc(h, func(e session.Entry) bool { return e.Cut.Name == reference }); at >= 0 {
		return h[at].Cut.Text, nil, nil
	}
	id, _ := strconv.Atoi(strings.TrimPrefix(reference, session.StoredPrefix)) // no entry has the id 0
	if e := h.Entry(id); e.Payload() != "" {
		return e.Payload(), e.Images, nil
	}
	return "", nil, fmt.Errorf("nothing is stored as %.40s. Use a reference just as it was given", reference)
}

// page gives as many of the lines asked for as fit in tokens.
func page(text string, args storedArgs, tokens int) (tools.Output, error) {
	var lines []string
	for line := range strings.Lines(text) {
		for len(line) > storedLine {
			at := storedLine
			for at > storedLine-utf8.UTFMax && !utf8.RuneStart(line[at]) {
				at--
			}
			lines, line = append(lines, line[:at]), line[at:]
		}
		lines = append(lines, line)
	}
	first, last := max(args.StartLine, 1), len(lines)
	if args.EndLine > 0 {
		last = min(last, args.EndLine)
	}
	if first > last {
		return tools.Output{}, fmt.Errorf("%s has lines 1-%d, which are its own and not those of a file. Read it without start_line and end_line", args.Path, len(lines))
	}
	tokens -= budget.MinShare / 4 // for the lines around it
	end := first
	for tokens -= textsize.EstimateTokens(lines[first-1]); end < last; end++ {
		if tokens -= textsize.EstimateTokens(lines[end]); tokens < 0 {
			break
		}
	}
	out := fmt.Sprintf("%s, as it was then (lines %d-%d of %d)\n%s", args.Path, first, end, len(lines), strings.Join(lines[first-1:end], ""))
	if end < last {
		out += fmt.Sprintf("\n[To go on, read %s with start_line %d.]", args.Path, end+1)
	}
	return tools.Output{Status: tools.OK, Text: out}, nil
}
