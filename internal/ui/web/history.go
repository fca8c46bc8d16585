package web

import (
	"net/http"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/internal/app/chat"
	"github.com/lode/lode/internal/app/command"
)

// A page of history ends at the first place to cut after this many events, or this weight.
const (
	pageEvents = 120
	pageWeight = 256 << 10
)

// pageBefore is the index at which the page begins that ends before the index end.
// It keeps a call with its result and a command with its output.
func (m moment) pageBefore(end int) int {
	weight := 0
	for at := end - 1; at > 0; at-- {
		weight += m.records[at].weight
		if (end-at >= pageEvents || weight >= pageWeight) && m.opens(at) || end-at >= 20*pageEvents {
			return at
		}
	}
	return 0
}

// opens reports whether a record is the first of a message, a command or a round.
func (m moment) opens(at int) bool {
	switch e := m.records[at].event.(type) {
	case event.Said, chat.Entered:
		return m.records[at-1].round == 0 || m.records[at-1].event.Type() == (event.Done{}).Type()
	case chat.Shell:
		return e.Command != "" && m.records[at-1].round == 0
	}
	return m.records[at].round != m.records[at-1].round
}

// earlier is what to ask history for, to get what precedes an index. It is 0 if nothing does.
func (m moment) earlier(at int) int {
	if at == 0 {
		return 0
	}
	return m.records[at].seq
}

// show leaves out of the past what asked a page to act.
func show(records []record, past bool) []object {
	events := []object{}
	for _, r := range records {
		if _, asks := r.event.(command.Request); !asks || !past {
			events = append(events, r.view())
		}
	}
	return events
}

func showHistory(r *http.Request, c *liveChat) (any, error) {
	now, _ := c.feed.look()
	before, err := number(r, "before", now.last+1)
	if err != nil {
		return nil, err
	}
	end := now.index(before)
	start := now.pageBefore(end)
	return object{"events": show(now.records[start:end], true), "earlier": now.earlier(start), "trimmed": now.trimmed}, nil
}
