package chat

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lode/lode/agent/skill"
	"github.com/lode/lode/internal/app"
)

// onlyReading gives the model the tools of lode ask, and has it learn and save nothing.
func onlyReading(launcher app.Launcher) app.Launcher {
	return func(dir, journal string, notify func(string)) (app.Setup, error) {
		setup, err := launcher(dir, journal, notify)
		setup.Agent.Rules.ReadOnly, setup.Agent.Remember = true, false
		setup.Agent.NoSession = true
		return setup, err
	}
}

// offers reports whether the chat has a built-in command. One aside has none that reaches beyond its own session.
func (c *Chat) offers(command Command) bool {
	return !c.aside || slices.Contains([]string{"help", "model", "thinking", "new", "continue", "session", "compact", "search", "copy"}, command.Name)
}

// refuseAside is the error for what a chat aside does not take.
func (c *Chat) refuseAside(text string) error {
	name, _, isCommand := skill.ParseCommand(text)
	if command, found := builtIn(name); isCommand && found && !c.offers(command) {
		return fmt.Errorf("a side conversation only reads: give /%s in the main one", command.Name)
	} else if c.aside && strings.HasPrefix(text, "!") {
		return errors.New("a side conversation only reads: run the command in the main one")
	}
	return nil
}
