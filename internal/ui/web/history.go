package web

import (
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/plan"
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
		if m.records[at].inHistory() {
			weight += m.records[at].weight
		}
		if (end-at >= pageEvents || weight >= pageWeight) && m.startsBlock(at) || end-at >= 20*pageEvents {
			return at
		}
	}
	return 0
}

// inHistory is false for a request to the client, as a page must not act on one again.
func (r record) inHistory() bool {
	_, isRequest := r.event.(command.Request)
	return !isRequest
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
		if r.inHistory() {
			events = append(events, r.forPage())
		}
	}
	return object{"events": events, "earlier": earlier, "trimmed": m.trimmed}
}

func showHistory(r request) (any, error) {
	return historyPage(r, r.chat.feed)
}

// history needs no chat, so it also shows a session that is archived or open elsewhere.
func (s sessions) history(r request) (any, error) {
	j, err := s.journal(r)
	if err != nil {
		return nil, err
	}
	past, f := plan.Replay(j.Tree.Latest()), newFeed()
	f.take(chat.Began{Session: j.Saved.ID, Events: len(past)})
	for _, p := range past {
		f.take(p.Event)
	}
	return historyPage(r, f)
}

func historyPage(r request, f *feed) (any, error) {
	now, _ := f.watch()
	before, err := r.number("before", now.last+1)
	return now.page(now.index(before)), err
}
