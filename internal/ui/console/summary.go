package console

import (
	"fmt"
	"io"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/text/amount"
	"github.com/lode/lode/internal/ui/view"
)

// summary is part of a task's result. For a question the answer is the whole
// result, so the cost goes with the progress.
func (p *Printer) summary(done view.Ending) {
	tokens := tokensUsed(done.Usage, done.Turns, done.Retries, done.Fallbacks)
	switch {
	case done.Usage.Input == 0 && len(done.Changes) == 0 && done.Status != event.Completed: // no reply came, and the error says why
		return
	case done.Test == nil:
		p.remark("Tokens: " + tokens)
		p.remark("Cost: " + costOf(done.Usage))
		return
	}
	style := term.NewStyle(p.out)
	row := labelled(p.out)
	fmt.Fprintln(p.out)
	if len(done.Changes) == 0 && done.RefusedEdits > 0 {
		row("Changed:", "nothing "+style.Yellow("("+counted(done.RefusedEdits, "edit was", "edits were")+" refused)"))
	} else if len(done.Changes) == 0 {
		row("Changed:", "nothing")
	}
	label := "Changed:"
	for _, change := range byFolder(done.Changes) {
		text := term.CleanLine(change.Path)
		if change.Added+change.Removed > 0 {
			text += " " + style.Green("+"+amount.Grouped(change.Added)) + " " + style.Red("-"+amount.Grouped(change.Removed))
		}
		text += term.CleanLine(remarkOn(change))
		row(label, text)
		label = ""
	}
	tests := verdict(style, *done.Test)
	if done.Test.Command != "" {
		tests += " (" + term.CleanLine(done.Test.Command) + ")"
	}
	if done.Test.Check {
		row("Check:", tests)
	} else {
		row("Tests:", tests)
	}
	row("Tokens:", tokens)
	row("Cost:", costOf(done.Usage))
	status := string(done.Status)
	if done.Status == event.Unverified {
		status = style.Yellow(status + ": " + done.Reason)
	}
	row("Status:", fmt.Sprintf("%s (session %s)", status, done.Session))
}

func tokensUsed(usage llm.Usage, requests, retries, fallbacks int) string {
	text := fmt.Sprintf("%s in (%s cached), %s out", amount.Grouped(usage.Input), amount.Grouped(usage.Cached), amount.Grouped(usage.Output))
	if usage.Estimated {
		text += " (estimated)"
	}
	text += ", " + counted(requests, "request", "requests")
	if retries > 0 {
		text += ", " + counted(retries, "retry", "retries")
	}
	if fallbacks > 0 {
		text += ", " + counted(fallbacks, "fallback", "fallbacks")
	}
	return text
}

func counted(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return amount.Grouped(n) + " " + many
}

func costOf(usage llm.Usage) string {
	switch {
	case !usage.Unpriced:
		return amount.Dollars(usage.Cost) + " (estimated)"
	case usage.Cost > 0:
		return amount.Dollars(usage.Cost) + " (estimated), and more at an unknown price"
	}
	return "unknown (no price for this model)"
}

// labelled returns a function that prints one row of a summary.
func labelled(out io.Writer) func(label, text string) {
	style := term.NewStyle(out)
	return func(label, text string) { fmt.Fprintf(out, "%s %s\n", style.Bold(fmt.Sprintf("%-8s", label)), text) }
}
