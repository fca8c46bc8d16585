package feed

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/internal/app/chat"
	"github.com/lode/lode/internal/app/command"
	_ "github.com/lode/lode/internal/testkit/testenv/cleanenv"
	"github.com/lode/lode/internal/ui/markup"
	"github.com/lode/lode/retrieve"
	"github.com/lode/lode/tools"
	"github.com/lode/lode/tools/undo"
)

func final(events ...event.Event) string {
	f := New(&markup.Theme{}, 59)
	for _, ev := range events {
		f.Take(ev)
	}
	return strings.Join(f.Final(), "\n")
}

func TestASubagentWaitsForTheReplyAndHasOneCard(t *testing.T) {
	s := event.Subagent{ID: "1", CallID: "c", Kind: "explore", Task: "look"}
	ended := s
	ended.State, ended.Status = event.SubagentEnded, event.Completed
	got := final(event.ToolCall{ID: "c", Name: "task"}, s, event.ToolResult{ID: "c", Status: tools.OK},
		event.Reasoning{Text: "Hm.\nMore."}, event.Text{Text: "One.\n\nTw"}, ended, event.Text{Text: "o."}, event.Replied{})
	if want := "\n∴ Thought: Hm.\n\n◇ One.\n\n  Two.\n\n● explore 1 look  0 calls · 0 tokens"; got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestOnlyTheRecentPastIsShown(t *testing.T) {
	events := []event.Event{chat.Began{Session: "s", Messages: 7}}
	for i := range 8 { // the last is new
		events = append(events, event.Said{Text: fmt.Sprint("ask ", i)}, event.Text{Text: fmt.Sprint("say ", i)}, event.Replied{})
	}
	got := final(events...)
	if strings.Contains(got, "say 1") || !strings.Contains(got, "2 earlier") || !strings.Contains(got, "ask 2") || !strings.Contains(got, "say 7") {
		t.Error(got)
	}
}

func TestEveryLineIsHarmlessAndFits(t *testing.T) {
	x := strings.Repeat("日本語🎉\x1b[2J\r\a\u009b\tword ", 9) + "\nnext"
	diff := "--- a/x\n+++ b/x\n@@ -1 +1 @@\n-" + x + "\n"
	progress := plan.Progress{Number: 1, Of: 2, Title: x, Reason: x, State: plan.Running}
	events := []event.Event{
		chat.Began{Session: x}, event.Said{Text: x}, event.Steered{Text: x}, chat.Entered{Text: x}, event.Notice{Text: x}, progress,
		event.Retrieved{Places: []event.Place{{Path: x, Symbol: x}}, Pack: "## " + x + "\n1\t" + x},
		event.Reasoning{Text: x}, event.Text{Text: x}, event.Testing{Command: x}, event.TestResult{Command: x, Reason: x, Failures: x, Status: event.TestFailed},
		event.Subagent{ID: x, Kind: x, Task: x, Activity: x}, event.Subagent{ID: x, Kind: x, Task: x, Reason: x, State: event.SubagentEnded},
		chat.Shell{Command: x}, chat.Shell{Output: x}, chat.Shell{Ending: x},
		command.Output{Title: x, Text: x, Markdown: x, Rows: [][]string{{x, x}}, Diff: diff, Results: []retrieve.Result{{Path: x, Symbol: x, Text: x}}},
		plan.Report{Plan: plan.Plan{Run: &plan.Run{Milestones: []plan.Progress{progress}}}},
		event.Done{Status: event.Failed, Reason: x, Changes: []undo.Change{{Path: x}}},
	}
	for _, status := range []tools.Status{tools.OK, tools.Failed, tools.Denied} {
		for _, call := range []event.ToolCall{{Name: x, Subject: x}, {Name: "bash", Subject: x}, {Name: "edit", Subject: x, Diff: diff}} {
			events = append(events, call, event.ToolResult{Status: status, Text: x, Refusal: tools.Refusal{ByUser: true, Reason: x}})
		}
	}
	for _, width := range []int{30, 59, 199} {
		f := New(&markup.Theme{}, width)
		for _, ev := range events {
			f.Take(ev)
			details, _ := f.Details()
			for _, line := range slices.Concat(f.Final(), f.Live(50), details) {
				if strings.ContainsAny(line, "\x1b\r\n\a\t\u009b") || ansi.StringWidth(line) > width {
					t.Fatalf("%T at %d columns: %q", ev, width, line)
				}
			}
		}
	}
}

func TestCards(t *testing.T) {
	ask, asked := event.ToolCall{Name: "ask_user", Subject: "Which?"}, event.ToolResult{Name: "ask_user", Status: tools.OK}
	checked := event.TestResult{Status: event.TestPassed, Check: true}
	for got, want := range map[string]string{
		final(command.Output{Diff: "--- a/x.go\n+++ b/x.go\n@@ -1 +1 @@\n-a\n+b\n"}): "x.go  +1 -1",
		final(event.TestResult{Status: event.TestNotRun}):                            "⊘ test",
		final(plan.Progress{State: plan.Stopped}):                                    "⊘ Milestone",
		final(event.Done{Test: &checked}):                                            "check passed",
		final(ask, asked, event.Done{}):                                              "Which?",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in %q", want, got)
		}
	}
	if got := final(ask, asked, command.Question{}, event.Done{}); strings.Contains(got, "Which?") {
		t.Errorf("the question is repeated: %s", got)
	}
}

func TestAWarningStandsOut(t *testing.T) {
	theme := markup.NewTheme(true, colorprofile.ANSI256)
	got := look{theme, 60}.table(command.Output{Graded: true, Rows: [][]string{{"ok", "a"}, {"warning", "b"}}}, 60)
	if !strings.HasPrefix(got[1], theme.Warning.Render("warning")) {
		t.Errorf("%q", got)
	}
}
