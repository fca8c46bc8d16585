package app

import (
	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/tools"
)

// ModeListing is a permission mode in a user's words.
type ModeListing struct {
	Mode        approve.Mode
	Name, About string
}

// Modes lists the permission modes.
func Modes() []ModeListing {
	return []ModeListing{
		{approve.Default, "Ask first", "Edits and commands need your approval"},
		{approve.AcceptEdits, "Accept edits", "Only commands need your approval"},
		{approve.Plan, "Plan", "Only read: edits and commands that write are refused"},
		{approve.Bypass, "Allow all", "Only leaving the sandbox needs your approval"},
	}
}

// ApprovalChoices words the ways to say yes. always is empty if there is none.
// For an edit it stands for the mode [approve.AcceptEdits], which the front end sets.
func ApprovalChoices(request approve.Request) (once, always string) {
	switch {
	case request.Unsandboxed:
		return "Run OUTSIDE the sandbox, with all your rights", ""
	case request.Effect == tools.Reveals:
		return "Show the model this file, which may hold secrets", ""
	case request.Effect == tools.Changes && !request.Edited:
		return "Allow", "Allow all edits while this chat is open"
	case request.Grant != "" && !request.Edited:
		return "Allow", "Always allow " + term.CleanLine(request.Grant)
	case request.Repeatable():
		return "Allow", "Always allow this command"
	}
	return "Allow", ""
}
