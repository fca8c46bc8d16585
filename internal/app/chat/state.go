package chat

import (
	"reflect"
	"slices"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/session"
)

// State is the latest.
func (c *Chat) State() State {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.state
}

// Tree is the session's journal as the chat has it, or nil if that session is not the open one.
func (c *Chat) Tree(id string) session.Tree {
	if conversation := c.current(); conversation != nil && conversation.Journal().ID() == id {
		return conversation.Journal().Tree()
	}
	return nil
}

// update runs change under the lock, and tells the client if the state is another for it.
func (c *Chat) update(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	was := c.state
	change()
	stoppable := func(j *job) bool { return !j.opening }
	c.state.Busy, c.state.Waiting = c.main.has(stoppable) || c.side.has(stoppable), nil
	if c.conversation != nil {
		c.state.Stepping, c.state.Held = c.conversation.Pace()
		for _, e := range c.conversation.Journal().History().Waiting() {
			c.state.Waiting = append(c.state.Waiting, e.Text)
		}
	}
	for _, j := range c.main.waiting {
		if j.task && j.input.Text != "" {
			c.state.Waiting = append(c.state.Waiting, j.input.Text)
		}
	}
	if !reflect.DeepEqual(was, c.state) {
		c.out.put(c.state)
	}
}

// measure brings the state in line with the conversation.
func (c *Chat) measure() { c.update(c.takeMeasure) }

func (c *Chat) takeMeasure() {
	if c.conversation == nil {
		return
	}
	s, journal, model, use := &c.state, c.conversation.Journal(), c.conversation.Model(), c.conversation.Context()
	s.Session, s.Model, s.Thinking, s.Sandbox = journal.ID(), model.Name, model.Thinking, c.conversation.Confinement()
	s.Window, s.Used, s.Usage = use.Window, use.Used, journal.Tree().Usage()
}

func (c *Chat) findPlan() {
	c.update(func() {
		if c.state.Plan = ""; c.conversation != nil {
			if p, open, _ := c.conversation.OpenPlan(); open { // the next message reports one that cannot be read
				c.state.Plan = p.ID
			}
		}
	})
}

// CycleMode goes to the next permission mode. Bypass is among them only if the chat began in it.
func (c *Chat) CycleMode() {
	c.update(func() {
		modes := []approve.Mode{approve.Default, approve.AcceptEdits, approve.Plan}
		if c.mayBypass {
			modes = append(modes, approve.Bypass)
		}
		c.setMode(modes[(slices.Index(modes, c.state.Mode)+1)%len(modes)])
	})
}

// setMode needs the lock.
func (c *Chat) setMode(mode approve.Mode) {
	if c.state.Mode, c.modeChosen = mode, true; c.conversation != nil {
		c.conversation.SetMode(mode)
	}
}
