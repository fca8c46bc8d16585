package view

import (
	"fmt"
	"strings"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/memory"
	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/text/amount"
	"github.com/lode/lode/tools"
)

// Remarks are the words for an event that has no item of its own. A case here is all that it takes for every front
// end to show a new kind of event.
func Remarks(ev event.Event) (texts []string) {
	switch e := ev.(type) {
	case event.Notice:
		return []string{e.Text}
	case event.Discarded:
		return []string{"the unfinished reply is discarded"}
	case memory.Recalled:
		for _, fact := range e.Facts {
			texts = append(texts, fmt.Sprintf("recalled %s: %s", fact.ID, fact.Text))
		}
	case memory.Remembered:
		for _, fact := range e.Facts {
			texts = append(texts, fmt.Sprintf("remembered %s: %s", fact.ID, fact.Text))
		}
		return append(texts, NotRemembered(e)...)
	case event.Snipped:
		return freed("shortened old results", e.Room)
	case event.Compacted:
		return freed("summarised the conversation", e.Room)
	case event.Summary:
		switch {
		case e.Stage == session.SummaryRejected:
			return []string{"a summary is not used: " + e.Reason}
		case e.Room != nil && e.Form == session.Refresh:
			return freed("left out an earlier task", *e.Room)
		case e.Room != nil:
			return freed("summarised earlier messages", *e.Room)
		}
	}
	return texts
}

// NotRemembered says why facts were not kept.
func NotRemembered(e memory.Remembered) (texts []string) {
	for _, why := range e.Refused {
		texts = append(texts, "a fact was not remembered: "+why)
	}
	if e.Error != "" {
		texts = append(texts, "nothing was remembered: "+e.Error)
	}
	return texts
}

func freed(how string, room session.Room) []string {
	return []string{fmt.Sprintf("%s: %s to %s tokens", how, amount.Short(room.Before), amount.Short(room.After))}
}

// Tone is how good a piece of news is. A front end gives each a colour.
type Tone int

// The tones.
const (
	Good Tone = iota
	Warning
	Bad
)

// Verdict says how a test run ended.
type Verdict struct {
	Tone    Tone
	Text    string // any detail follows a colon
	Earlier string // goes on from Text, with the failures that are not the task's
}

func (v Verdict) String() string { return v.Text + v.Earlier }

// VerdictOf words a test run's result.
func VerdictOf(test event.TestResult) Verdict {
	switch {
	case test.Status == event.TestPassed && len(test.Untested) > 0:
		return Verdict{Tone: Warning, Text: "passed" + Names(", but no test covers ", test.Untested)}
	case test.Status == event.TestPassed:
		return Verdict{Tone: Good, Text: "passed"}
	case test.Status == event.TestTimedOut:
		return Verdict{Tone: Bad, Text: "timed out"}
	case test.Status != event.TestFailed && !test.Blocked && len(test.Untested) > 0:
		return Verdict{Tone: Warning, Text: "not run" + Names(": no test covers ", test.Untested)}
	case test.Status != event.TestFailed:
		return Verdict{Tone: Warning, Text: "not run: " + term.CleanLine(test.Reason)}
	case test.Reason != "":
		return Verdict{Tone: Bad, Text: "failed: " + test.Reason}
	case test.AsBefore:
		return Verdict{Tone: Warning, Text: "failed as before the task" + Names(": ", test.AlreadyFailing)}
	}
	text := fmt.Sprintf("failed with exit %d", test.ExitCode) + Names(": ", test.Failed)
	return Verdict{Tone: Bad, Text: text, Earlier: Names("; failing before the task: ", test.AlreadyFailing)}
}

// Names gives the first few names after lead, and nothing if there are none.
func Names(lead string, names []string) string {
	const most = 3
	if len(names) == 0 {
		return ""
	}
	text := lead + term.CleanLine(strings.Join(names[:min(len(names), most)], ", "))
	if len(names) > most {
		text += fmt.Sprintf(" and %d more", len(names)-most)
	}
	return text
}

// Check says how a milestone will be checked.
func Check(m plan.Progress) string {
	if m.Check == "" {
		return "no check"
	}
	return "check: " + m.Check
}

// Extent says in a few words how much a call has found or read. It is empty where there is nothing to count.
func Extent(result event.ToolResult) string {
	if result.Status != tools.OK {
		return ""
	}
	return tools.Extent(result.Name, result.Outcome())
}

// Cause is the first sentence of an error or a refusal. The advice that follows is for the model.
func Cause(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	sentence, _, _ := strings.Cut(line, ". ")
	return sentence
}

// Clean makes text of several lines safe to show: its line ends are plain, and its control characters spelled out.
func Clean(text string) string { return term.Clean(strings.ReplaceAll(text, "\r\n", "\n")) }
