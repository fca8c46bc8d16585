package session

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/internal/text/defuse"
)

// EditTitle names the branch that e begins by the first thing that its Edit changes. It is empty without an Edit.
func (t Tree) EditTitle(e Entry) string {
	if e.Edit == nil {
		return ""
	}
	before := t.At(e.Parent)
	if e.Edit.System != nil {
		return differenceOf("system prompt", before.Header().System, *e.Edit.System)
	}
	if len(e.Edit.Changes) == 0 {
		return "Sent again, unchanged"
	}
	// What the user wrote says more than what they removed.
	change := e.Edit.Changes[max(0, slices.IndexFunc(e.Edit.Changes, func(c Change) bool { return c.Message != nil }))]
	var was, is llm.Message
	for _, slot := range before.Slots() {
		if !change.Add && slot.At == change.At && slot.Part == change.Part {
			was = slot.Message
		}
	}
	if change.Message != nil {
		is = *change.Message
	}
	spelled := func(m llm.Message) string { return Entry{Kind: Reply, Reply: &llm.Reply{Message: m}}.Payload() }
	return differenceOf("message", spelled(was), spelled(is))
}

// differenceOf quotes the first line that is new in a text, or else the first that is gone.
func differenceOf(what, was, is string) string {
	if line := firstNewLine(was, is); line != "" {
		return "Edited: " + line
	}
	return "Removed: " + cmp.Or(firstNewLine(is, was), "part of the "+what)
}

// firstNewLine is the first line of is that was lacks. If that only goes on from an old one, it is the added words.
func firstNewLine(was, is string) string {
	old := map[string]bool{}
	for line := range strings.Lines(was) {
		old[strings.TrimSpace(line)] = true
	}
	for line := range strings.Lines(is) {
		if line = strings.TrimSpace(line); line == "" || old[line] {
			continue
		}
		for other := range strings.Lines(was) {
			other = strings.TrimSpace(other)
			if added, ok := strings.CutPrefix(line, other); ok && other != "" {
				return "…" + Entry{Text: added}.Headline()
			}
		}
		return Entry{Text: defuse.Unwrap(line)}.Headline()
	}
	return ""
}
