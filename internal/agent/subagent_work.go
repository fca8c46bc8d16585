package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lode/lode/internal/agent/session"
	"github.com/lode/lode/internal/defuse"
	"github.com/lode/lode/internal/tools"
)

// serve is the whole life of a subagent.
func (m *member) serve(ctx context.Context, r *run) {
	defer close(m.ended)
	defer m.cancel(nil)
	r.config.Emit(Started{Session: r.journal.ID(), Journal: r.journal.Path(), Model: r.config.Model.Model, Window: r.config.Model.Window})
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
	_ = m.parent.journal.Append(session.Entry{Kind: session.Delegated, Subagent: m.id, CallID: m.callID, Tool: m.kind.Name, Status: string(done.Status), Text: done.Reason, Event: keep(keptSubagent{m.update(nil).Calls, done.Answer})})
	stopListening()
	_ = r.close()
	m.parent.config.Emit(m.update(func(s *Subagent) { s.State, s.Status, s.Reason = SubagentEnded, done.Status, done.Reason }))
}

// interruption says why ctx has ended.
func interruption(ctx context.Context) string {
	if cause := context.Cause(ctx); errors.Is(cause, errCancelledByUser) || errors.Is(cause, errCancelledByParent) || errors.Is(cause, errParentEnded) {
		return cause.Error()
	}
	return "the task was interrupted"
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
		r.config.Emit(Notice{"other processes cannot abort this subagent: " + err.Error()})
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

// findings stands in for the report of a subagent that gave none.
func findings(h session.History) string {
	var said, places []string
	for _, e := range h {
		if e.Kind == session.Reply && strings.TrimSpace(e.Reply.Text) != "" {
			said = append(said, strings.TrimSpace(e.Reply.Text))
		}
		for _, lines := range e.Shown {
			if place := fmt.Sprintf("%s:%d-%d", lines.Path, lines.First, lines.First+len(lines.Sums)-1); !slices.Contains(places, place) {
				places = append(places, place)
			}
		}
	}
	if slices.Reverse(places); places != nil {
		said = append(said, "It saw, the latest first: "+someOf(places))
	}
	return strings.Join(said, "\n")
}

// tell is the report of a subagent that has ended, in about so many tokens.
func (m *member) tell(tokens int) string {
	m.reported = true
	status := m.update(nil)
	return prompt("subagent-report", map[string]string{
		"ID": m.id, "Kind": status.Kind, "Reason": defuse.Tags(head(status.Reason, minShare/4)), "Edited": listPaths(m.edited, minShare/4),
		"Report": defuse.Tags(bounded(m.report, tokens-minShare/4)),
	})
}

// bounded keeps the start of a report, where the answer is.
func bounded(report string, tokens int) string {
	if start := head(report, tokens); start != report {
		return start + "\n[The rest did not fit.]"
	}
	return report
}

// reports waits for members to end, and shares tokens among their reports.
func (r *run) reports(members []*member, tokens int) tools.Output {
	output, texts := tools.Output{Status: tools.OK}, []string{}
	for _, m := range members {
		<-m.ended // whatever ends the task ends it too
		texts = append(texts, m.tell(max(tokens/len(members), minShare)))
	}
	r.noteAltered()
	if r.team.ctx.Err() != nil {
		output.Status = tools.Interrupted
	}
	output.Text = strings.Join(texts, "\n\n")
	return output
}

// gather gives a model that has answered the reports that it has not waited for.
func (r *run) gather(ctx context.Context) error {
	members := r.team.unreported()
	if len(members) == 0 || !r.journal.History().Answered() {
		return nil
	}
	output := r.reports(members, r.budget.result(1)*min(len(members), maxAtOnce))
	return cmp.Or(r.journal.Append(session.Entry{Kind: session.Note, Text: output.Text}), ctx.Err())
}
