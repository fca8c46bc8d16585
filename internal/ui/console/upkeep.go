package console

import (
	"fmt"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/text/amount"
)

// upkeep shows what is done to stay in the window.
func (p *Printer) upkeep(ev event.Event) {
	switch e := ev.(type) {
	case event.Snipped:
		p.remark(fmt.Sprintf("context: old results and code shortened: %d (%s)", len(e.Entries), freed(e.Room)))
	case event.Compacted:
		fmt.Fprintln(p.out, clean(e.Summary))
	case event.Summary:
		switch {
		case e.Stage == session.SummaryStarted:
			p.remark("context: writing a summary")
		case e.Stage == session.SummaryRejected:
			p.remark("context: the summary is not used: " + e.Reason)
		case e.Form == session.Refresh:
			p.remark(fmt.Sprintf("context: an earlier task left out (%s)", freed(*e.Room)))
		case e.Room != nil:
			p.remark(fmt.Sprintf("context: earlier messages summarised (%s)", freed(*e.Room)))
		}
	}
}

func freed(room session.Room) string {
	return fmt.Sprintf("%s to %s tokens", amount.Grouped(room.Before), amount.Grouped(room.After))
}
