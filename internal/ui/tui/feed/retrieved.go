package feed

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/internal/text/amount"
	"github.com/lode/lode/internal/ui/markup"
	"github.com/lode/lode/retrieve"
)

const shownFiles = 4

func retrieval(e event.Retrieved) card {
	if len(e.Places) == 0 {
		return remarks([]string{"no new code matched"})
	}
	var files []string
	places := map[string][]string{}
	for _, p := range e.Places {
		if places[p.Path] == nil {
			files = append(files, p.Path)
		}
		places[p.Path] = append(places[p.Path], cmp.Or(p.Symbol, fmt.Sprintf("%d-%d", p.StartLine, p.EndLine)))
	}
	return card{step, func(l look, full bool) []string {
		about := amount.Of(len(e.Places), "place") + " in " + amount.Of(len(files), "file")
		heading := []string{l.heading(l.Accent.Render("◆"), "Retrieved", about, l.Dim.Render(amount.Short(e.Tokens)+" tokens"))}
		if full {
			return append(heading, Indent("  ", l.listing(e.Pack, event.ToolCall{}))...)
		}
		var rows []string
		for i, path := range files {
			if i == shownFiles && len(files) > shownFiles+1 {
				rows = append(rows, l.Dim.Render("… "+amount.Of(len(files)-i, "more file")+" · ctrl+o"))
				break
			}
			rows = append(rows, Fit(l.Literal.Render(markup.Plain(path))+"  "+l.Dim.Render(markup.Plain(strings.Join(slices.Compact(slices.Clone(places[path])), ", "))), l.width-barWidth))
		}
		return append(heading, l.barred(rows)...)
	}}
}

// pathIn leaves out the repository before a place's path, and the lines after it.
func pathIn(place string) string {
	_, place, _ = retrieve.CutOrigin(place)
	path, _, _ := strings.Cut(place, ":")
	return path
}

// listing colours the runs of numbered lines in what the model was given.
func (l look) listing(text string, call event.ToolCall) (lines []string) {
	path := pathIn(call.Subject)
	var run []string
	first := 0
	endRun := func() {
		if len(run) > 0 {
			lines, run = append(lines, l.Code(strings.Join(run, "\n")+"\n", path, first, l.width-margin)...), nil
		}
	}
	for line := range strings.SplitSeq(strings.TrimRight(text, "\n"), "\n") {
		digits, code, tabbed := strings.Cut(line, "\t")
		if n, err := strconv.Atoi(digits); err == nil && tabbed && n > 0 {
			if n != first+len(run) || run == nil {
				endRun()
				first = n
			}
			run = append(run, code)
			continue
		}
		endRun()
		if place, ok := strings.CutPrefix(line, "## "); ok {
			path = pathIn(place)
			lines = append(lines, l.words(l.Literal, place, margin)...)
		} else if line == "" {
			lines = append(lines, "")
		} else {
			lines = append(lines, l.words(l.Dim, line, margin)...)
		}
	}
	endRun()
	return lines
}
