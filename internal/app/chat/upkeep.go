package chat

import (
	"fmt"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/memory"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/text/amount"
)

// Remarks are what every client says of a notice, or of the upkeep of memory and the window. Other events have none.
func Remarks(ev event.Event) (texts []string) {
	switch e := ev.(type) {
	case event.Notice:
		return []string{e.Text}
	case memory.Recalled:
		for _, fact := range e.Facts {
			texts = append(texts, fmt.Sprintf("recalled %s: %s", fact.ID, fact.Text))
		}
	case memory.Remembered:
		for _, fact := range e.Facts {
			texts = append(texts, fmt.Sprintf("remembered %s: %s", fact.ID, fact.Text))
		}
		for _, why := range e.Refused {
			texts = append(texts, "a fact was not remembered: "+why)
		}
		if e.Error != "" {
			texts = append(texts, "nothing was remembered: "+e.Error)
		}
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

func freed(how string, room session.Room) []string {
	return []string{fmt.Sprintf("%s: %s to %s tokens", how, amount.Short(room.Before), amount.Short(room.After))}
}

// Percent is a share, rounded as the commands show it.
func Percent(part, whole int) int { return (100*part + whole/2) / max(whole, 1) }
