package session

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/internal/text/defuse"
	"github.com/lode/lode/internal/text/textsize"
)

// StoredPrefix begins a path that names something in the journal, and no file.
const StoredPrefix = "lode:"

// The references that name no entry: all that the summary covers, and the files that had changed by then.
const (
	StoredHistory = StoredPrefix + "history"
	StoredChanges = StoredPrefix + "changed"
)

// Sizes in bytes: of an argument that a snip keeps, and of a line and of the places in a preview.
const longArgument, previewLine, previewPlaces = 200, 80, 160

// Reference is the path by which the model reads e's [Entry.Payload].
func (e Entry) Reference() string { return fmt.Sprint(StoredPrefix, e.ID) }

// Pointer follows a shortened text of e.
func (e Entry) Pointer() string {
	return "[Shortened. For all of it, read the path " + e.Reference() + "]"
}

// Payload is what a snip of e stores. It is empty for what cannot be loaded again.
func (e Entry) Payload() string {
	switch e.Kind {
	case Context, Result, Test:
		return e.Text
	case Task, Steer:
		return e.UserText()
	case Reply:
		parts := []string{e.Reply.Text}
		for _, call := range e.Reply.Calls {
			parts = append(parts, spelledOut(call))
		}
		return strings.TrimSpace(strings.Join(parts, "\n"))
	}
	return ""
}

// spelledOut gives a call's arguments without JSON's escapes.
func spelledOut(call llm.Call) string {
	var fields map[string]any
	if json.Unmarshal([]byte(call.Arguments), &fields) != nil {
		return call.Name + " " + call.Arguments
	}
	var parts []string
	for name, value := range fields {
		parts = append(parts, fmt.Sprintf("%s %s:\n%v", call.Name, name, value))
	}
	slices.Sort(parts)
	return strings.Join(parts, "\n")
}

// Snip is e as requests have it after a snip: a preview and a reference. A reply
// keeps its words and its calls, and loses its reasoning and long arguments.
func (e Entry) Snip() Entry {
	switch e.Kind {
	case Recalled: // it vanishes
		e.Text, e.Facts = "", nil
	case Reply:
		reply := *e.Reply
		reply.Reasoning, reply.Echo, reply.Calls = "", nil, slices.Clone(reply.Calls)
		for i, call := range reply.Calls {
			reply.Calls[i] = llm.Call{ID: call.ID, Name: call.Name, Arguments: shortArguments(call.Arguments, e.Reference())}
		}
		e.Reply = &reply
	default:
		if !strings.HasSuffix(e.Text, "\n"+e.Pointer()) {
			e.Text = e.preview() + "\n" + e.Pointer()
		}
		e.Shown, e.Images = nil, nil
	}
	return e
}

// preview says which code e showed, or else how it began and ended.
func (e Entry) preview() string {
	switch {
	case len(e.Shown) > 0 && e.Kind == Context:
		return "Code was retrieved: " + places(e.Shown)
	case len(e.Shown) > 0 && (e.Tool == "read" || e.Tool == "search"):
		return "Showed " + places(e.Shown)
	}
	lines := slices.DeleteFunc(strings.Split(e.Text, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	if e.Kind != Result && len(lines) > 1 {
		lines = lines[1:] // lode's own words, which are no longer to be followed
	}
	if len(lines) > 3 {
		lines = []string{lines[0], "…", lines[len(lines)-2], lines[len(lines)-1]}
	}
	for i, line := range lines {
		lines[i] = textsize.Clip(line, previewLine)
	}
	return defuse.Tags(strings.Join(lines, "\n"))
}

func places(shown []Lines) string {
	var list []string
	size := 0
	for i, lines := range shown {
		place := lines.String()
		if size += len(place); i > 0 && size > previewPlaces {
			list = append(list, fmt.Sprintf("%d more", len(shown)-i))
			break
		}
		list = append(list, place)
	}
	return defuse.Tags(strings.Join(list, ", "))
}

func shortArguments(arguments, reference string) string {
	if len(arguments) <= longArgument {
		return arguments
	}
	var fields map[string]json.RawMessage
	if json.Unmarshal([]byte(arguments), &fields) != nil {
		return "{}"
	}
	for name, value := range fields {
		if len(value) > longArgument {
			fields[name] = fmt.Appendf(nil, `"[Sent in full, and shortened since. To see it, read the path %s]"`, reference)
		}
	}
	short, _ := json.Marshal(fields) // they were JSON a moment ago
	return string(short)
}

// Subject is the argument that says most about a call.
func Subject(call llm.Call) string {
	var fields map[string]any
	_ = json.Unmarshal([]byte(call.Arguments), &fields) // the result says what is wrong with them
	for _, name := range []string{"command", "query", "pattern", "path", "symbol", "like", "url", "prompt", "action", "question", "name"} {
		if text, _ := fields[name].(string); text != "" {
			return text
		}
	}
	return ""
}
