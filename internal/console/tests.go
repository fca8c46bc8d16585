package console

import (
	"fmt"

	"github.com/lode/lode/agent"
	"github.com/lode/lode/internal/term"
)

func verdict(style term.Style, test agent.TestResult) string {
	switch test.Status {
	case agent.TestPassed:
		return style.Green("passed")
	case agent.TestFailed:
		return style.Red(fmt.Sprintf("failed with exit %d", test.ExitCode))
	case agent.TestTimedOut:
		return style.Red("timed out")
	}
	return style.Yellow("not run: " + test.Reason)
}
