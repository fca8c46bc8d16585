package chat

import (
	"context"
	"slices"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/internal/app"
)

func (c *Chat) modeChoices(context.Context) (choices []Choice) {
	present := c.State().Mode
	for _, m := range app.Modes() {
		choices = append(choices, Choice{Value: string(m.Mode), Label: string(m.Mode), Detail: m.About, Current: m.Mode == present})
	}
	return choices
}

func (c *Chat) permissions(ctx context.Context, given string) error {
	choices, state := c.modeChoices(ctx), c.State()
	name, err := c.pick(ctx, given, "What needs your approval?", choices)
	if err == nil && name == string(approve.Bypass) && state.Mode != approve.Bypass {
		title := "The model will edit files and run commands in the sandbox without asking."
		if state.Sandbox == "none" {
			title = "The model will edit files and run commands without asking, and there is NO sandbox."
		}
		err = c.confirm(ctx, title, "Keep asking", "Allow all")
	}
	if err != nil {
		return err
	}
	c.update(func() { c.setMode(approve.Mode(name)) })
	return c.tell("Mode %s. %s.", name, choices[slices.IndexFunc(choices, func(choice Choice) bool { return choice.Value == name })].Detail)
}
