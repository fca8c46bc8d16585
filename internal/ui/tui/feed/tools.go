package feed

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/text/amount"
	"github.com/lode/lode/internal/text/textfile"
	"github.com/lode/lode/internal/ui/console"
	"github.com/lode/lode/internal/ui/markup"
	"github.com/lode/lode/tools"
)

const diffLines = 24

func subject(call event.ToolCall) string {
	return cmp.Or(call.Subject, session.Subject(llm.Call{Name: call.Name, Arguments: call.Arguments}))
}

func toolCard(call event.ToolCall, result event.ToolResult) card {
	call.Old, call.New = "", "" // or every version of every file would be kept
	text, about := strings.TrimSpace(result.Outcome()), subject(call)
	return card{step, func(l look, full bool) []string {
		mark, note := l.Good.Render("●"), ""
		var body []string
		switch {
		case result.Status == tools.Denied:
			reason := result.Refusal.Reason
			if mark, note = l.Warning.Render("⊘"), l.Warning.Render("declined"); result.Refusal.ByRule() {
				note = l.Warning.Render("refused")
			}
			body = l.barred(l.words(l.Dim, reason, barWidth))
		case result.Status == tools.Interrupted:
			mark, note = l.Warning.Render("⊘"), l.Warning.Render("stopped")
		case result.Status != tools.OK:
			mark, body = l.Bad.Render("✗"), l.barred(l.shorten(l.words(l.Dim, text, barWidth), 2, 5, full))
		case call.Diff != "":
			_, warning, _ := strings.Cut(text, "\n")
			note = l.diffCounts(call.Diff)
			body = Indent("  ", l.shorten(l.Diff(call.Diff, l.width-margin), diffLines, 0, full))
			body = append(body, l.barred(l.words(l.Warning, textfile.FirstLine(warning), barWidth))...)
		case call.Name == "bash":
			body = l.barred(l.shorten(l.words(l.Dim, strings.TrimSuffix(text, "[exit 0]"), barWidth), 2, 3, full))
		case full:
			body = Indent("  ", l.listing(text, call))
		case call.Name == "search" || call.Name == "grep" || call.Name == "find":
			note = l.Dim.Render(tools.Extent(call.Name, text))
		}
		heading := l.heading(mark, call.Name, about, note)
		if full && !strings.Contains(heading, about) {
			body = append(Indent("  ", l.words(l.Literal, about, margin)), body...)
		}
		return append([]string{heading}, body...)
	}}
}

func (l look) diffCounts(diff string) string {
	_, hunks, _ := strings.Cut(diff, "\n@@")
	return l.counts(strings.Count(hunks, "\n+"), strings.Count(hunks, "\n-"))
}

func testName(check bool) string {
	if check {
		return "check"
	}
	return "test"
}

func testCard(e event.TestResult) card {
	return card{step, func(l look, full bool) []string {
		mark, style := "✗", l.testStyle(e)
		switch e.Status {
		case event.TestPassed:
			mark = "●"
		case event.TestNotRun:
			mark = "⊘"
		}
		verdict, detail, _ := strings.Cut(console.Verdict(e), ": ")
		body := slices.Concat(l.words(style, detail, barWidth), l.shorten(l.words(l.Dim, e.Failures, barWidth), 6, 2, full))
		return append([]string{l.heading(style.Render(mark), testName(e.Check), e.Command, style.Render(markup.Plain(verdict)))}, l.barred(body)...)
	}}
}

func spent(s event.Subagent) string {
	return fmt.Sprintf("%s · %s tokens", amount.Of(s.Calls, "call"), amount.Short(s.Usage.Input+s.Usage.Output))
}

func (f *Feed) subagent(s event.Subagent) {
	at := slices.IndexFunc(f.subagents, func(other event.Subagent) bool { return other.ID == s.ID })
	if at < 0 {
		at, f.subagents = len(f.subagents), append(f.subagents, s)
		f.delegated[s.CallID] = slices.ContainsFunc(f.calls, func(call event.ToolCall) bool { return call.ID == s.CallID })
	}
	if f.subagents[at] = s; s.State != event.SubagentEnded {
		return
	}
	f.subagents = slices.Delete(f.subagents, at, at+1)
	f.hold(card{step, func(l look, _ bool) []string {
		mark := l.Good.Render("●")
		if s.Status != event.Completed {
			mark = l.Warning.Render("⊘")
		}
		return append([]string{l.heading(mark, s.Kind+" "+s.ID, textfile.FirstLine(s.Task), l.Dim.Render(spent(s)))}, l.barred(l.words(l.Dim, s.Reason, barWidth))...)
	}})
}

// nested prints what a subagent alters. What it only looks at is kept for the details.
func (f *Feed) nested(n event.Nested) {
	switch e := n.Event.(type) {
	case event.ToolCall:
		f.theirs[n.Subagent] = e
	case event.ToolResult:
		call := f.theirs[n.Subagent]
		delete(f.theirs, n.Subagent)
		call.Subject = subject(call) + " (subagent " + n.Subagent + ")"
		if c := toolCard(call, e); call.Effect.Alters() {
			f.hold(c)
		} else {
			f.keep(c)
		}
	case event.Notice:
		f.Say("subagent " + n.Subagent + ": " + e.Text)
	}
}
