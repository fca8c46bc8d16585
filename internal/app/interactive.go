package app

import (
	"os"
	"slices"
	"strings"

	"github.com/lode/lode/internal/agent"
	"github.com/lode/lode/internal/chatmodel"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/secret"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/tools"
)

// ModeListing is a permission mode in a user's words.
type ModeListing struct {
	Mode        agent.Mode
	Name, About string
}

// Modes lists the permission modes.
func Modes() []ModeListing {
	return []ModeListing{
		{agent.Default, "Ask first", "Edits and commands need your approval"},
		{agent.AcceptEdits, "Accept edits", "Only commands need your approval"},
		{agent.Plan, "Plan", "Only read: edits and commands that write are refused"},
		{agent.Bypass, "Allow all", "Only leaving the sandbox needs your approval"},
	}
}

// ApprovalChoices words the ways to say yes. always is empty if there is none.
// For an edit it stands for the mode [agent.AcceptEdits], which the front end sets.
func ApprovalChoices(request agent.Approval) (once, always string) {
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

// minKey is above the length of the words that stand in for a key at a server that checks none.
const minKey = 16

// KeyHider masks the very keys that lode has, and so is safe on the user's own words.
func KeyHider(settings *config.Settings) *strings.Replacer {
	var pairs []string
	for _, key := range Keys(settings) {
		pairs = append(pairs, key, secret.Mask)
	}
	return strings.NewReplacer(pairs...)
}

// Keys are what [KeyHider] hides, the longest first.
func Keys(settings *config.Settings) []string {
	variables := chatmodel.KeyVariables(settings)
	keys := settings.Secrets(variables...)
	for _, variable := range variables {
		keys = append(keys, strings.TrimSpace(os.Getenv(variable)))
	}
	slices.SortFunc(keys, func(a, b string) int { return len(b) - len(a) }) // one may begin another
	return slices.DeleteFunc(keys, func(key string) bool { return len(key) < minKey })
}

// Choose puts another model in the place of the one that the settings or the session name.
func (s *Setup) Choose(name string) {
	s.Model = s.Model.Switched(s.Model.Name, name)
	s.Kept = keptIn(s.Model, s.Kept)
}

// ChooseAs is Choose for the model of c, with its address, window and thinking level.
func (s *Setup) ChooseAs(c *Conversation) {
	s.Model = c.modelOptions(c.Model().Name, c.Model().Thinking)
	s.Kept = keptIn(s.Model, s.Kept)
}

// ModelFlags are the flags with which the doctor checks the conversation's present model.
func (c *Conversation) ModelFlags() map[string]string {
	o := c.modelOptions(c.Model().Name, "")
	if o.BaseURL == "" && o.Settings.Text("base_url") == "" {
		return map[string]string{"model": o.Name}
	}
	return map[string]string{"model": o.Name, "base-url": o.BaseURL}
}

// Confinement names what confines the model's commands in fact: bubblewrap, landlock, docker, podman or none.
func (c *Conversation) Confinement() string { return c.confinement }
