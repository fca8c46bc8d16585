package console

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/lode/lode/agent"
	"github.com/lode/lode/agent/memory"
	"github.com/lode/lode/internal/term"
)

// FactLine is a fact with its id and scope.
func FactLine(fact memory.Fact) string {
	line := fmt.Sprintf("%s  %-7s  %s", fact.ID, fact.Scope, fact.Text)
	if fact.Always {
		line += "  (every task)"
	}
	return term.CleanLine(line)
}

func (p *Printer) recalled(e agent.Recalled) {
	for _, fact := range e.Facts {
		p.remark(fmt.Sprintf("recalled %s: %s", fact.ID, fact.Text))
	}
}

func (p *Printer) remembered(e agent.Remembered) {
	for _, fact := range e.Facts {
		line := fmt.Sprintf("remembered %s for the %s: %s", fact.ID, fact.Scope, fact.Text)
		if fact.Replaces != nil {
			line += " (supersedes " + strings.Join(fact.Replaces, ", ") + ")"
		}
		p.remark(line)
	}
	for _, why := range e.Refused {
		p.remark("a fact was not remembered: " + why)
	}
	if e.Error != "" {
		p.remark("nothing was remembered: " + e.Error)
	}
}

// DoneLast has what is learned from a task come before the task's Done, which
// waits for the next event of another kind, or for flush.
func DoneLast(emit func(agent.Event)) (reordered func(agent.Event), flush func()) {
	var mu sync.Mutex
	var done agent.Event
	reordered = func(event agent.Event) {
		mu.Lock()
		defer mu.Unlock()
		if _, learned := event.(agent.Remembered); !learned && done != nil {
			emit(done)
			done = nil
		}
		if _, ends := event.(agent.Done); ends {
			done = event
		} else if event != nil {
			emit(event)
		}
	}
	return reordered, func() { reordered(nil) }
}

// Confirm asks a question on a terminal. Anything but a yes is a no.
func Confirm(ctx context.Context, in *os.File, out io.Writer, question string) (bool, error) {
	if _, err := takePending(ctx, in); err != nil {
		return false, err
	}
	fmt.Fprint(out, question+" [y/N] ")
	answer, err := readAnswer(ctx, in)
	answer = strings.ToLower(strings.TrimSpace(answer))
	return err == nil && (answer == "y" || answer == "yes"), err
}
