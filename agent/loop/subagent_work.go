package loop

import (
	"cmp"
	"context"
	"errors"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/session"
)

// serve is the whole life of a subagent.
func (m *member) serve(ctx context.Context, r *run) {
	defer close(m.ended)
	defer m.cancel(nil)
	r.config.Emit(r.started())
	stopListening := m.listen(r)
	err := r.prepare(ctx)
	leave := func() {}
	if err == nil {
		leave, err = m.awaitPlace(ctx)
	}
	defer leave()
	if err == nil {
		m.parent.config.Emit(m.update(func(s *Subagent) { s.State = SubagentRunning }))
		err = r.investigate(ctx)
	}
	r.context.close()
	_ = r.await(context.WithoutCancel(ctx)) // it cannot fail, and charges a summary that was on its way
	done := r.finish(ctx, err)
	if m.report = done.Answer; m.report == "" {
		m.report = findings(r.journal.History())
	}
	done.Test = nil
	r.config.Emit(done)
	// A failure of either journal has been reported, or stops the parent at its next entry.
	_ = m.parent.journal.Append(session.Entry{Kind: session.Delegated, Subagent: m.id, CallID: m.callID, Role: m.kind.Name, Status: string(done.Status), Text: done.Reason, Detail: event.Detail(event.SubagentDetail{Calls: m.update(nil).Calls, Answer: done.Answer})})
	stopListening()
	_ = r.close()
	m.parent.config.Emit(m.update(func(s *Subagent) { s.State, s.Status, s.Reason = SubagentEnded, done.Status, done.Reason }))
}

// close releases what a subagent's run holds.
func (r *run) close() error { return errors.Join(r.Close(), r.config.Workspace.Close()) }

// listen lets other processes abort the subagent.
func (m *member) listen(r *run) (stop func()) {
	stop, err := r.journal.Listen(func(message session.Message) {
		if message.Turn == session.Abort {
			m.cancel(errCancelledByUser)
		}
	})
	if err != nil {
		r.notify("other processes cannot abort this subagent: " + err.Error())
		return func() {}
	}
	return stop
}

// awaitPlace waits until few enough are at work, and for one that may change things, until no other such is.
func (m *member) awaitPlace(ctx context.Context) (leave func(), err error) {
	stopWriting := func() {}
	if m.altering != nil {
		if stopWriting, err = m.parent.team.writer.take(ctx); err != nil {
			return stopWriting, err
		}
	}
	stopWorking, err := m.parent.team.places.take(ctx)
	return func() { stopWorking(); stopWriting() }, err
}

// investigate is a subagent's loop. It keeps the last request of its budget for the report.
func (r *run) investigate(ctx context.Context) error {
	if err := r.retrieve(ctx); err != nil {
		return err
	}
	for {
		spent := r.lastRequest()
		if spent != nil {
			if err := r.journal.Append(session.Entry{Kind: session.Note, Text: prompt("subagent-last", nil)}); err != nil {
				return err
			}
		}
		if err := r.reply(ctx); err != nil || spent != nil {
			return cmp.Or(err, r.closeCalls(), spent)
		}
		if _, err := r.callAll(ctx); err != nil || r.journal.History().Answered() {
			return err
		}
	}
}

// lastRequest says why the budget has no room for a request after the next, if it has none.
func (r *run) lastRequest() error {
	switch most := r.member.kind.MaxTokens; {
	case r.turns+1 >= r.config.MaxTurns:
		return stopf(MaxTurns, "its budget of %d requests is spent", r.config.MaxTurns)
	case r.usage.Input+r.usage.Output+2*r.size()+r.budget.result(1) > most:
		return stopf(MaxTokens, "its budget of %d tokens is spent", most)
	}
	return nil
}
