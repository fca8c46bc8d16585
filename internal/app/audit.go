package app

import (
	"sync"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/report/audit"
)

// OpenAudit returns the audit log for work in the project, or nil, which records
// nothing, if it is turned off. settings may be nil.
func OpenAudit(root string, settings *config.Settings, notify func(string)) *audit.Log {
	if settings == nil {
		settings = config.Load(root, nil)
	}
	if !settings.Audit {
		return nil
	}
	home, err := config.Home()
	if err != nil {
		notify("there is no audit log: " + err.Error())
		return nil
	}
	return audit.Open(home, root, Secrets(settings), notify)
}

// openAudit gives the function that logs the events of a session and of its subagents.
func (c *Conversation) openAudit(id string) func(event.Event) {
	var log *audit.Log
	if !c.options.NoSession && !c.options.NoAudit {
		log = OpenAudit(c.Project.Root, c.options.Settings, c.notify)
	}
	// Closing does not wait for a background request, which must then write nothing.
	var mu sync.Mutex
	c.onClose(func() {
		mu.Lock()
		defer mu.Unlock()
		log = nil
	})
	return func(ev event.Event) {
		mu.Lock()
		defer mu.Unlock()
		if nested, ok := ev.(event.Nested); ok {
			log.Record(session.SubagentID(id, nested.Subagent), id, nested.Event)
		} else {
			log.Record(id, "", ev)
		}
	}
}
