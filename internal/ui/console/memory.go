package console

import (
	"fmt"
	"strings"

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

func (p *Printer) recalled(e memory.Recalled) {
	for _, fact := range e.Facts {
		p.remark(fmt.Sprintf("recalled %s: %s", fact.ID, fact.Text))
	}
}

func (p *Printer) remembered(e memory.Remembered) {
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
