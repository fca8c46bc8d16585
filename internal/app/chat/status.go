package chat

import (
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/tools/jobs"
)

// status keeps the [State], and publishes each change of it. Its lock also guards the queue and the runner, whose
// changes the state reflects. The lock is never held while the client or a model is waited for.
type status struct {
	out   *outbox
	queue *queue

	mu           sync.Mutex
	state        State
	conversation *app.Conversation // nil while there is no model
	modeChosen   bool              // state.Mode is the user's choice, and not a setting's
	mayBypass    bool
}

func (s *status) snapshot() State {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state
}

// current is nil while there is no model.
func (s *status) current() *app.Conversation {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.conversation
}

// settings are read afresh, as a key or trust may have been given since.
func (s *status) settings() *config.Settings { return config.Load(s.snapshot().Dir, nil) }

// update runs change under the lock, and publishes the state if that has changed.
func (s *status) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	was := s.state
	change()
	s.state.Busy, s.state.Waiting = s.queue.busy(), nil
	if s.conversation != nil {
		s.state.Stepping, s.state.Held = s.conversation.Pace()
		s.state.Waiting = waitingIn(s.conversation)
	}
	for _, j := range s.queue.main.waiting {
		if j.task && j.input.Text != "" {
			s.state.Waiting = append(s.state.Waiting, j.input.Text)
		}
	}
	if !reflect.DeepEqual(was, s.state) {
		s.out.put(s.state)
	}
}

// waitingIn lists the messages that the conversation has taken, and not yet come to.
func waitingIn(conversation *app.Conversation) (texts []string) {
	for _, entry := range conversation.Journal().History().Waiting() {
		texts = append(texts, entry.Text)
	}
	return texts
}

func (s *status) progress(what string, done, total int64) {
	s.update(func() {
		s.state.Indexing = ""
		if done < total {
			s.state.Indexing = fmt.Sprintf("%s %d%%", what, 100*done/total)
		}
	})
}

// The methods below need the lock.

// measure brings the state in line with the conversation.
func (s *status) measure() {
	if s.conversation == nil {
		return
	}
	journal, model, use := s.conversation.Journal(), s.conversation.Model(), s.conversation.Context()
	s.state.Session, s.state.Sandbox = journal.ID(), s.conversation.Confinement()
	s.state.Model, s.state.Thinking = model.Name, model.Thinking
	s.state.Window, s.state.Used, s.state.Usage = use.Window, use.Used, journal.Tree().Usage()
}

func (s *status) noteJob(job jobs.Info) {
	running := slices.DeleteFunc(slices.Clone(s.state.Jobs), func(known jobs.Info) bool { return known.ID == job.ID })
	if job.Running {
		running = append(running, job)
	}
	s.state.Jobs = slices.SortedFunc(slices.Values(running), func(a, b jobs.Info) int { return a.ID - b.ID })
}

// findPlan is not part of measure, as it reads a file.
func (s *status) findPlan() {
	s.state.Plan = ""
	if s.conversation == nil {
		return
	}
	if p, open, _ := s.conversation.OpenPlan(); open { // the next message reports one that cannot be read
		s.state.Plan = p.ID
	}
}

// replay publishes the conversation from its start.
func (s *status) replay() {
	journal := s.conversation.Journal()
	began := Began{Session: journal.ID()}
	var events []event.Event
	for _, past := range plan.Replay(journal.History()) {
		events = append(events, past.Event)
		if _, said := past.Event.(event.Said); said {
			began.Messages++
		}
	}
	began.Events = len(events)
	s.out.put(append([]event.Event{began}, events...)...)
}

func (s *status) setMode(mode approve.Mode) {
	s.state.Mode, s.modeChosen = mode, true
	if s.conversation != nil {
		s.conversation.SetMode(mode)
	}
}

func (s *status) cycleMode() {
	modes := []approve.Mode{approve.Default, approve.AcceptEdits, approve.Plan}
	if s.mayBypass {
		modes = append(modes, approve.Bypass)
	}
	s.setMode(modes[(slices.Index(modes, s.state.Mode)+1)%len(modes)])
}
