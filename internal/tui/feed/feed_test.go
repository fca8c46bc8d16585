package feed

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"github.com/lode/lode/internal/agent"
	"github.com/lode/lode/internal/agent/plan"
	"github.com/lode/lode/internal/agent/undo"
	"github.com/lode/lode/internal/chat"
	"github.com/lode/lode/internal/markup"
	"github.com/lode/lode/internal/retrieve"
	"github.com/lode/lode/internal/tools"
)

func final(events ...agent.Event) string {
	f := New(&markup.Theme{}, 59)
	for _, event := range events {
		f.Take(event)
	}
	return strings.Join(f.Final(), "\n")
}

func TestASubagentWaitsForTheReplyAndHasOneCard(t *testing.T) {
	s := agent.Subagent{ID: "1", CallID: "c", Kind: "explore", Task: "look"}
	ended := s
	ended.State, ended.Status = agent.SubagentEnded, agent.Completed
	got := final(agent.ToolCall{ID: "c", Name: "task"}, s, agent.ToolResult{ID: "c", Status: tools.OK},
		agent.Reasoning{Text: "Hm.\nMore."}, agent.Text{Text: "One.\n\nTw"}, ended, agent.Text{Text: "o."}, agent.Replied{})
	if want := "\n∴ Thought: Hm.\n\n◇ One.\n\n  Two.\n\n● explore 1 look  0 calls · 0 tokens"; got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestOnlyTheRecentPastIsShown(t *testing.T) {
	events := []agent.Event{chat.Began{Session: "s", Messages: 7}}
	for i := range 8 { // the last is new
		events = append(events, agent.Said{Text: fmt.Sprint("ask ", i)}, agent.Text{Text: fmt.Sprint("say ", i)}, agent.Replied{})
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
	events := []agent.Event{
		chat.Began{Session: x}, agent.Said{Text: x}, agent.Steered{Text: x}, chat.Entered{Text: x}, agent.Notice{Text: x}, progress,
		agent.Retrieved{Places: []agent.Place{{Path: x, Symbol: x}}, Pack: "## " + x + "\n1\t" + x},
		agent.Reasoning{Text: x}, agent.Text{Text: x}, agent.Testing{Command: x}, agent.TestResult{Command: x, Reason: x, Failures: x, Status: agent.TestFailed},
		agent.Subagent{ID: x, Kind: x, Task: x, Activity: x}, agent.Subagent{ID: x, Kind: x, Task: x, Reason: x, State: agent.SubagentEnded},
		chat.Shell{Command: x}, chat.Shell{Output: x}, chat.Shell{Ending: x},
		chat.Output{Title: x, Text: x, Markdown: x, Rows: [][]string{{x, x}}, Diff: diff, Results: []retrieve.Result{{Path: x, Symbol: x, Text: x}}},
		plan.Report{Plan: plan.Plan{Run: &plan.Run{Milestones: []plan.Progress{progress}}}},
		agent.Done{Status: agent.Failed, Reason: x, Changes: []undo.Change{{Path: x}}},
	}
	for _, status := range []tools.Status{tools.OK, tools.Failed, tools.Denied} {
		for _, call := range []agent.ToolCall{{Name: x, Subject: x}, {Name: "bash", Subject: x}, {Name: "edit", Subject: x, Diff: diff}} {
			events = append(events, call, agent.ToolResult{Status: status, Text: "Their words: " + x})
		}
	}
	for _, width := range []int{30, 59, 199} {
		f := New(&markup.Theme{}, width)
		for _, event := range events {
			f.Take(event)
			details, _ := f.Details()
			for _, line := range slices.Concat(f.Final(), f.Live(50), details) {
				if strings.ContainsAny(line, "\x1b\r\n\a\t\u009b") || ansi.StringWidth(line) > width {
					t.Fatalf("%T at %d columns: %q", event, width, line)
				}
			}
		}
	}
}

func TestCards(t *testing.T) {
	ask, asked := agent.ToolCall{Name: plan.AskTool, Subject: "Which?"}, agent.ToolResult{Name: plan.AskTool, Status: tools.OK}
	checked := agent.TestResult{Status: agent.TestPassed, Check: true}
	for got, want := range map[string]string{
		final(chat.Output{Diff: "--- a/x.go\n+++ b/x.go\n@@ -1 +1 @@\n-a\n+b\n"}): "x.go  +1 -1",
		final(agent.TestResult{Status: agent.TestNotRun}):                         "⊘ test",
		final(plan.Progress{State: plan.Stopped}):                                 "⊘ Milestone",
		final(agent.Done{Test: &checked}):                                         "check passed",
		final(ask, asked, agent.Done{}):                                           "Which?",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in %q", want, got)
		}
	}
	if got := final(ask, asked, chat.Question{}, agent.Done{}); strings.Contains(got, "Which?") {
		t.Errorf("the question is repeated: %s", got)
	}
}

func TestAWarningStandsOut(t *testing.T) {
	theme := markup.NewTheme(true, colorprofile.ANSI256)
	got := look{theme, 60}.table(chat.Output{Graded: true, Rows: [][]string{{"ok", "a"}, {"warning", "b"}}}, 60)
	if !strings.HasPrefix(got[1], theme.Warning.Render("warning")) {
		t.Errorf("%q", got)
	}
}
