package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
)

// title tells e in a line. calls are those of the reply before it.
func title(e session.Entry, calls []llm.Call) string {
	switch {
	case e.Edit != nil && e.Edit.System != nil:
		return fmt.Sprintf("edited the system prompt, and messages (%d)", len(e.Edit.Changes))
	case e.Edit != nil:
		return fmt.Sprintf("edited messages (%d)", len(e.Edit.Changes))
	case e.Kind == session.Branch:
		return fmt.Sprint("went back to entry ", e.Parent)
	case e.Kind == session.Switch:
		return strings.TrimSpace(e.Header.Model + " " + e.Header.Thinking)
	case e.Kind == session.Setup:
		return "another system prompt or other tools"
	case e.Kind == session.Recalled:
		return fmt.Sprintf("facts from memory (%d)", len(e.Facts))
	case e.Kind == session.Snip:
		return fmt.Sprintf("shortened entries (%d)", len(e.Snipped))
	case e.Kind == session.Summary && e.Digest != nil:
		return fmt.Sprintf("%s of entries %d to %d", e.Digest.Form, e.Digest.From, e.Digest.Through)
	case e.Kind == session.Context:
		var paths []string
		for _, shown := range e.Shown {
			if !slices.Contains(paths, shown.Path) {
				paths = append(paths, shown.Path)
			}
		}
		return line(cmp.Or(strings.Join(paths, ", "), "no new code"))
	case e.Reply != nil && len(e.Reply.Calls) > 0:
		names := make([]string, len(e.Reply.Calls))
		for i, call := range e.Reply.Calls {
			names[i] = callTitle(call)
		}
		return line(strings.Join(names, ", "))
	case e.Reply != nil:
		return line(e.Reply.Text)
	case e.Kind == session.Task:
		return e.Headline()
	case e.Kind != session.Delegated && e.CallID != "":
		if at := slices.IndexFunc(calls, func(call llm.Call) bool { return call.ID == e.CallID }); at >= 0 {
			return callTitle(calls[at])
		}
	}
	return cmp.Or(line(strings.TrimSuffix(strings.TrimPrefix(e.Text, "<lode>"), "</lode>")), strings.ReplaceAll(e.Status, "_", " "))
}

func callTitle(call llm.Call) string { return line(call.Name + " " + session.Subject(call)) }

func line(text string) string { return session.Entry{Text: text}.Headline() }
