package web

import (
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
func (m snapshot) pageBefore(end int) int {
	weight := 0
	for at := end - 1; at > 0; at-- {
		weight += m.records[at].weight
		if (end-at >= pageEvents || weight >= pageWeight) && m.startsBlock(at) || end-at >= 20*pageEvents {
			return at
		}
	}
	return 0
}

// startsBlock reports whether a record is the first of a message, a command or a round.
func (m snapshot) startsBlock(at int) bool {
	switch e := m.records[at].event.(type) {
	case event.Said, chat.Entered:
		return m.records[at-1].round == 0 || m.records[at-1].event.Type() == (event.Done{}).Type()
	case chat.Shell:
		return e.Command != "" && m.records[at-1].round == 0
	}
	return m.records[at].round != m.records[at-1].round
}

// page is the page of history that ends before the index end. Its "earlier" asks for the one before, or is 0.
func (m snapshot) page(end int) object {
	start, earlier := m.pageBefore(end), 0
	if start > 0 {
		earlier = m.records[start].seq
	}
	events := []object{}
	for _, r := range m.records[start:end] {
		if _, stale := r.event.(command.Request); !stale { // a page must not act on one again
			events = append(events, r.forPage())
		}
	}
	return object{"events": events, "earlier": earlier, "trimmed": m.trimmed}
}

func showHistory(r request) (any, error) {
	now, _ := r.chat.feed.watch()
	before, err := r.number("before", now.last+1)
	return now.page(now.index(before)), err
}
