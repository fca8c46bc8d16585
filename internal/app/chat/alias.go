package chat

import (
	"github.com/lode/lode/internal/app/chat/complete"
	"github.com/lode/lode/internal/app/command"
)

// The names that clients use.
type (
	Output     = command.Output
	Question   = command.Question
	Choice     = command.Choice
	Answer     = command.Answer
	Request    = command.Request
	Completion = complete.Completion
)

// The forms and the actions.
const (
	Approve = command.Approve
	Choose  = command.Choose
	Line    = command.Line
	Secret  = command.Secret
	Edit    = command.Edit
	Copy    = command.Copy
	Draft   = command.Draft
	Hotkeys = command.Hotkeys
	Quit    = command.Quit
)
