package loop

import (
	"context"
	"errors"
	"strings"

	"github.com/lode/lode/agent/session"
)

// Steer has the user's words join the running task before its next request.
// If that never comes, they are a follow-up.
func (a *Agent) Steer(text string) error { return a.queue(session.Steering, text) }

// FollowUp has the user's words wait for [Agent.Next].
func (a *Agent) FollowUp(text string) error { return a.queue(session.FollowUp, text) }

func (a *Agent) queue(turn, text string) error {
	if text = strings.TrimSpace(text); text == "" {
		return errors.New("the message is empty")
	}
	return a.journal.Append(session.Entry{Kind: session.Queued, Turn: turn, Text: text})
}

// Next is the task that has waited longest. It waits until it is run or withdrawn.
func (a *Agent) Next() (Task, bool) {
	waiting := a.journal.History().Waiting()
	if len(waiting) == 0 {
		return Task{}, false
	}
	return Task{Text: waiting[0].Text, queued: waiting[0].ID}, true
}

// Withdraw takes back the messages that wait, and returns them. It needs the agent idle.
func (a *Agent) Withdraw() (texts []string, err error) {
	err = a.whileIdle(func() error {
		for _, e := range a.journal.History().Waiting() {
			if err := a.journal.Append(session.Entry{Kind: session.Withdrawn, Ref: e.ID}); err != nil {
				return err
			}
			texts = append(texts, e.Text)
		}
		return nil
	})
	return texts, err
}

// heed puts the steering messages that wait before the model. One that cannot
// be given is dropped with a notice, and the task goes on.
func (r *run) heed(ctx context.Context) error {
	for _, queued := range r.journal.History().Waiting() {
		if queued.Turn != session.Steering {
			continue
		}
		entry := session.Entry{Kind: session.Steer, Text: queued.Text, Ref: queued.ID}
		if err := r.admit(ctx, &entry, 0); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			r.notify("your message was not given to the model: " + err.Error())
			entry = session.Entry{Kind: session.Withdrawn, Ref: queued.ID}
		} else {
			r.config.Emit(Steered{queued.Text})
		}
		if err := r.journal.Append(entry); err != nil {
			return err
		}
	}
	return nil
}

// drop keeps a follow-up that was refused from coming up again, and returns the refusal.
func (r *run) drop(queued int, refusal error) error {
	if queued == 0 {
		return refusal
	}
	return errors.Join(refusal, r.journal.Append(session.Entry{Kind: session.Withdrawn, Ref: queued}))
}
