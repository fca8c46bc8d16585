// Package chat is an interactive conversation without an interface: what the
// user enters goes in, and events come out. The terminal and web clients render it.
package chat

import (
	"context"

	"github.com/lode/lode/agent"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/internal/app"
)

// Options say where a chat begins.
type Options struct {
	Launcher app.Launcher
	Dir      string
	Session  string // the id, or its start, of one to take up
	// Emit gets the agent's events and this package's, one at a time and in
	// order, on a goroutine of the chat's. It may block, and may call the chat.
	// The user's messages come as [agent.Said], also those of now.
	Emit func(agent.Event)
}

// Chat is safe for concurrent use, and only Complete and Close wait for anything.
type Chat struct{}

// Open returns at once. The index, the model and the session open behind it,
// and what is entered meanwhile waits for them. The caller must close it.
func Open(Options) *Chat { return &Chat{} }

// Input is a message, a /command or a !command.
type Input struct {
	Text   string
	Images []llm.Image
	// FollowUp has a message wait for the end of the running task, and not steer it.
	FollowUp bool
}

// Submit takes what the user entered. With an error nothing was taken, and the client keeps the text.
func (*Chat) Submit(Input) error { return nil }

// Stop ends the running task or command.
func (*Chat) Stop() {}

// Answer answers the open [Question].
func (*Chat) Answer(int, Answer) error { return nil }

// CycleMode goes to the next permission mode.
func (*Chat) CycleMode() {}

// State is the latest.
func (*Chat) State() State { return State{} }

// Close stops the work, and releases the session. ctx bounds the wait for what is being learned.
func (*Chat) Close(context.Context) {}
