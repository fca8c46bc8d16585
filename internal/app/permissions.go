package app

import (
	"slices"
	"strings"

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
		return "Allow", "Always allow this command in this chat"
	}
	return "Allow", ""
}

// RuleChoice is a yes that also accepts the rules which a request offers.
type RuleChoice struct {
	Keep  approve.Span
	Label string
}

// RuleChoices come after the [ApprovalChoices].
func RuleChoices(request approve.Request) []RuleChoice {
	if len(request.Rules) == 0 {
		return nil
	}
	rules := "`" + strings.Join(request.Rules, "`, `") + "`"
	choices := []RuleChoice{{approve.ForChat, "Allow " + rules + " in this chat"}, {approve.ForProject, "Save " + rules + " for this project"}}
	if slices.Equal(request.Rules, []string{request.Subject}) { // "always" does as much
		return choices[1:]
	}
	return choices
}

// Yes is the decision for a choice that allows, by its value: "once", "always" or an [approve.Span].
func Yes(value string) approve.Decision {
	decision := approve.Decision{Allowed: true, Always: value == "always"}
	if keep := approve.Span(value); keep == approve.ForChat || keep == approve.ForProject {
		decision.Keep = keep
	}
	return decision
}

// Caution is what every client says ahead of its question, as the subject does not show it. Each sentence ends in a space.
func Caution(request approve.Request) (text string) {
	if request.MayBreak != "" {
		text = "This may break the deny rule `" + request.MayBreak + "`. "
	}
	if request.Background {
		text += "This will keep running in the background. "
	}
	return text
}
