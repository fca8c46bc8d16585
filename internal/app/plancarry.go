package app

import (
	"errors"
	"fmt"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/session"
)

// carryOver moves here the messages that wait in the session which a plan has left.
func (c *Conversation) carryOver(from string) {
	moved, err := c.takeWaiting(from)
	if moved > 0 {
		c.options.Emit(event.Notice{Text: fmt.Sprintf("the messages that waited in session %s (%d) wait in this one now", from, moved)})
	}
	if err != nil && !errors.Is(err, session.ErrNoSession) {
		c.options.Emit(event.Notice{Text: fmt.Sprintf("messages may still wait in session %s, which `lode sessions show %[1]s` shows: %v", from, err)})
	}
}

// takeWaiting writes each message here before it withdraws it there, so that a kill loses none.
func (c *Conversation) takeWaiting(from string) (moved int, err error) {
	saved, err := FindSession(from)
	if err != nil {
		return 0, err
	}
	if tree, err := session.Read(saved.Path); err != nil || len(tree.Latest().Waiting()) == 0 {
		return 0, err
	}
	old, err := session.Open(saved.Path)
	if err != nil {
		return 0, err
	}
	defer old.Close()
	for _, e := range old.History().Waiting() {
		queue := c.FollowUp
		if e.Turn == session.Steering {
			queue = c.Steer
		}
		if err := queue(e.Text); err != nil {
			return moved, err
		}
		moved++
		if err := old.Append(session.Entry{Kind: session.Withdrawn, Ref: e.ID}); err != nil {
			return moved, err
		}
	}
	return moved, nil
}
