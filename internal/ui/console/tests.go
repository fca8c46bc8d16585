package console

import (
	"fmt"
	"strings"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/internal/term"
)

func verdict(style term.Style, test event.TestResult) string {
	switch test.Status {
	case event.TestPassed:
		return style.Green("passed")
	case event.TestFailed:
		if test.Reason != "" {
			return style.Red("failed: " + test.Reason)
		}
		if test.AsBefore {
			return style.Yellow("failed as before the task" + listed(": ", test.AlreadyFailing))
		}
		return style.Red(fmt.Sprintf("failed with exit %d", test.ExitCode)+listed(": ", test.Failed)) + listed("; failing before the task: ", test.AlreadyFailing)
	case event.TestTimedOut:
		return style.Red("timed out")
	}
	return style.Yellow("not run: " + term.CleanLine(test.Reason))
}

// listed gives the first few names after lead, and nothing if there are none.
func listed(lead string, names []string) string {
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

// Verdict says how a test run ended, without colour. Any detail follows a colon.
func Verdict(test event.TestResult) string { return verdict(term.Style{}, test) }
