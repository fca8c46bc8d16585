package chat

import (
	"fmt"
	"strings"
	"sync"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/internal/app/command"
	"github.com/lode/lode/internal/config"
)

// notices passes on the notices about the set-up. Each opening repeats them, and the user gets each once.
type notices struct {
	out *outbox

	mu      sync.Mutex
	said    map[string]bool
	holding bool // a conversation is opening, and they belong after its past
	held    []event.Event
}

// add leaves out what each part of lode says of a lack of trust, which mentionTrust says for them all.
func (n *notices) add(text string) {
	if !config.AsksForTrust(text) {
		n.sayOnce(text)
	}
}

func (n *notices) mentionTrust(project *config.Project) {
	if covered := project.Covered(); covered != nil && project.Trust() != config.Trusted {
		n.sayOnce(fmt.Sprintf("ignored %s: %s, and /new takes it up", strings.Join(covered, ", "), project.Advice()))
	}
}

func (n *notices) sayOnce(text string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.said[text] {
		return
	}
	n.said[text] = true
	if notice := (event.Notice{Text: command.InChat(text)}); n.holding {
		n.held = append(n.held, notice)
	} else {
		n.out.put(notice)
	}
}

// hold keeps notices back, or with false publishes those that were kept.
func (n *notices) hold(holding bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.holding = holding
	if !holding {
		n.out.put(n.held...)
		n.held = nil
	}
}

func (n *notices) isHolding() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.holding
}
