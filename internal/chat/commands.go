package chat

import (
	"context"

	"github.com/lode/lode/internal/app"
)

// Command is a /command.
type Command struct {
	Name      string `json:"name"`                // without the slash
	Arguments string `json:"arguments,omitempty"` // a hint, such as [NAME]; empty if it takes none
	Summary   string `json:"summary"`

	// offer, if not nil, lists all that its first argument may be, best first. The caller filters.
	offer func(*Chat, context.Context) []Choice
}

// Commands lists lode's own, and then the user's templates and skills.
func (*Chat) Commands() []Command { return nil }

// project is nil until the folder is open, and if it cannot be.
func (*Chat) project() *app.Project { return nil }
