package console

import (
	"fmt"
	"strconv"

	"github.com/lode/lode/agent"
	"github.com/lode/lode/internal/term"
)

// summary is part of a task's result. For a question the answer is the whole
// result, so the cost goes with the progress.
func (p *Printer) summary(done agent.Done) {
	switch {
	case done.Usage.Input == 0: // no reply came, and the error says why
		return
	case done.Test == nil:
		p.remark("Tokens: " + cost(done))
		return
	}
	style := term.NewStyle(p.out)
	row := func(label, text string) { fmt.Fprintf(p.out, "%s %s\n", style.Bold(fmt.Sprintf("%-8s", label)), text) }
	fmt.Fprintln(p.out)
	if len(done.Changes) == 0 {
		row("Changed:", "nothing")
	}
	label := "Changed:"
	for _, change := range done.Changes {
		text := term.CleanLine(change.Path)
		if change.Added+change.Removed > 0 {
			text += " " + style.Green("+"+number(change.Added)) + " " + style.Red("-"+number(change.Removed))
		}
		if change.Kind != "modified" {
			text += " (" + change.Kind + ")"
		}
		row(label, text)
		label = ""
	}
	tests := verdict(style, *done.Test)
	if done.Test.Command != "" {
		tests += " (" + term.CleanLine(done.Test.Command) + ")"
	}
	row("Tests:", tests)
	row("Tokens:", cost(done))
	row("Status:", fmt.Sprintf("%s (session %s)", done.Status, done.Session))
}

func cost(done agent.Done) string {
	text := number(done.Usage.Input) + " in"
	if done.Usage.Cached > 0 {
		text += " (" + number(done.Usage.Cached) + " cached)"
	}
	text += fmt.Sprintf(", %s out, %d request", number(done.Usage.Output), done.Turns)
	if done.Turns != 1 {
		text += "s"
	}
	if done.Usage.Estimated {
		text += " (estimated)"
	}
	return text
}

// number groups digits in threes.
func number(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", number(n/1000), n%1000)
}
