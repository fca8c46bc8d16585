package app

import (
	"sync"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/loop"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/report/audit"
)

// OpenAudit returns the audit log for work in the project, or nil, which records
// nothing, if it is turned off. settings may be nil.
func OpenAudit(root string, settings *config.Settings, notify func(string)) *audit.Log {
	if settings == nil {
		settings = config.Load(root, nil)
	}
	if settings.Text("audit") == "false" {
		return nil
	}
	home, err := config.Home()
	if err != nil {
		notify("there is no audit log: " + err.Error())
		return nil
	}
	return audit.Open(home, root, Secrets(settings), notify)
}

// openAudit gives the witness of the conversation's agent and of its subagents.
func (c *Conversation) openAudit() loop.Witness {
	if c.options.NoSession || c.options.NoAudit {
		return nil
	}
	log := OpenAudit(c.Project.Root, c.options.Settings, func(text string) { c.options.Emit(event.Notice{Text: text}) })
	if log == nil {
		return nil
	}
	// Closing does not wait for a background request, which must then write nothing.
	var mu sync.RWMutex
	closed := false
	c.onClose(func() {
		mu.Lock()
		defer mu.Unlock()
		closed = true
	})
	return func(session string, ev event.Event) {
		mu.RLock()
		defer mu.RUnlock()
		if closed {
			return
		}
		parent := c.Journal().ID()
		if session == parent {
			parent = ""
		}
		log.Record(session, parent, ev)
	}
}
