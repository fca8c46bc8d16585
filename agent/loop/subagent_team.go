package loop

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/tools"
)

// How many subagents work at once, and how many one run of a task may start.
const maxAtOnce, maxSubagents = 3, 12

// team is what the run of a task shares with its subagents.
type team struct {
	parent *run
	ctx    context.Context // of the subagents
	cancel context.CancelCauseFunc

	places semaphore // for those at work
	writer semaphore // for the one among them that may change things
	// turn is held for a call that does more than look at the project, from its
	// preparation to its end. So there is one approval at a time, and one user
	// of the runner, of other programs and of the record of changes.
	turn semaphore

	mu        sync.Mutex
	members   []*member
	usage     llm.Usage // of the parent too
	delegated spent     // the retries and fallbacks of the subagents
	altered   bool      // one may have changed the project since the parent last asked
}

func (r *run) formTeam(ctx context.Context) {
	t := &team{parent: r, places: make(semaphore, maxAtOnce), writer: make(semaphore, 1), turn: make(semaphore, 1)}
	t.ctx, t.cancel = context.WithCancelCause(ctx)
	r.team = t
	r.subagents.Store(t)
}

type semaphore chan struct{}

// take fails if ctx has ended, even if there is room.
func (s semaphore) take(ctx context.Context) (release func(), err error) {
	select {
	case s <- struct{}{}:
		if ctx.Err() == nil {
			return func() { <-s }, nil
		}
		<-s
	case <-ctx.Done():
	}
	return func() {}, ctx.Err()
}

func (t *team) all() []*member {
	if t == nil {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.members)
}

func (t *team) find(id string) (*member, error) {
	for _, m := range t.all() {
		if m.id == strings.TrimSpace(id) {
			return m, nil
		}
	}
	return nil, fmt.Errorf("%w: this run of the task has none with the id %.20q", ErrNoSubagent, id)
}

// unreported lists the subagents whose reports the parent has yet to get.
func (t *team) unreported() []*member {
	return slices.DeleteFunc(t.all(), func(m *member) bool { return m.reported })
}

// dismiss stops the subagents that are left, and waits for them.
func (r *run) dismiss() {
	for _, m := range r.team.all() {
		m.cancel(errParentEnded)
	}
	for _, m := range r.team.all() {
		<-m.ended
	}
	r.noteAltered()
}

// disband ends the team, and makes its figures the task's.
func (r *run) disband() {
	r.dismiss()
	r.team.cancel(nil)
	for _, m := range r.team.all() {
		r.turns += m.update(nil).Turns
	}
	r.spent.retries += r.team.delegated.retries
	r.spent.fallbacks += r.team.delegated.fallbacks
}

// noteAltered leaves what subagents have changed to the task's tests.
func (r *run) noteAltered() {
	r.team.mu.Lock()
	defer r.team.mu.Unlock()
	if r.team.altered {
		r.team.altered, r.tests.stale = false, true
		r.repeats.restart()
	}
}

// used is the usage of the whole task: of the parent and all its subagents.
func (r *run) used() llm.Usage {
	if r.team == nil {
		return r.usage
	}
	r.team.mu.Lock()
	defer r.team.mu.Unlock()
	return r.team.usage
}

// share counts a request for the whole task. The parent's journal keeps the cost of a subagent's.
func (r *run) share(reply llm.Reply) {
	if r.team == nil {
		return
	}
	r.team.mu.Lock()
	if r.team.usage.Add(reply.Usage); r.member != nil {
		r.member.status.Usage = r.usage
		r.team.delegated.retries += reply.Retries
		r.team.delegated.fallbacks += reply.Fallbacks
	}
	r.team.mu.Unlock()
	if r.member != nil && reply.Usage.Input+reply.Retries > 0 {
		cost := llm.Reply{Usage: reply.Usage, Retries: reply.Retries, Fallbacks: reply.Fallbacks}
		cost.Model = reply.Model
		// A failure stops the parent at its own next entry.
		_ = r.member.parent.journal.Append(session.Entry{Kind: session.Aside, Step: session.Delegate, Subagent: r.member.id, Reply: &cost})
	}
}

// carryOut runs an action that has been allowed. What a subagent changes goes
// on its parent's record, under an entry of the parent's journal.
func (r *run) carryOut(ctx context.Context, call llm.Call, action tools.Action) (tools.Output, error) {
	m := r.member
	if m == nil || !action.Effect.Alters() {
		return r.runAction(ctx, action)
	}
	entry := session.Entry{Kind: session.Action, Subagent: m.id, CallID: m.callID, Tool: call.Name, Text: cmp.Or(action.Diff, action.Subject)}
	if err := m.parent.journal.Append(entry); err != nil {
		return tools.Output{}, err
	}
	output, err := m.parent.runAction(ctx, action)
	if err == nil && action.Effect == tools.Changes && !slices.Contains(m.edited, action.Subject) {
		m.edited = append(m.edited, action.Subject)
	}
	m.update(func(*Subagent) { r.team.altered = true })
	return output, err
}
