package chat

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lode/lode/agent/llm/provider"
	"github.com/lode/lode/internal/config"
)

// checkProvider repeats no argument, as it may be a key.
func (c *Chat) checkProvider(name string) error {
	settings := c.settings()
	names := provider.LoginNames(settings)
	if name == "" || slices.Contains(names, name) || slices.Contains(settings.Report().Logins, name) {
		return nil
	}
	return fmt.Errorf("give only the provider, as a key is asked for without being shown: %s", strings.Join(names, ", "))
}

func (c *Chat) loginChoices(context.Context) (choices []Choice) {
	settings := c.settings()
	kept := settings.Report().Logins
	for _, name := range provider.LoginNames(settings) {
		choice := Choice{Value: name, Label: name}
		if slices.Contains(kept, name) {
			choice.Detail = "a key is kept"
		} else if name == provider.SearchLogin {
			choice.Detail = "for searching the web"
		}
		choices = append(choices, choice)
	}
	return choices
}

func (c *Chat) logoutChoices(context.Context) (choices []Choice) {
	for _, name := range c.settings().Report().Logins {
		choices = append(choices, Choice{Value: name, Label: name})
	}
	return choices
}

func (c *Chat) askKey(ctx context.Context, provider string) error {
	key, err := c.line(ctx, Secret, "The key for "+provider)
	if err != nil {
		return err
	}
	file, err := config.Login(provider, key)
	if err != nil {
		return err
	}
	return c.tell("The key for %s is kept in %s.", provider, file)
}

func (c *Chat) login(ctx context.Context, name string) error {
	name, err := c.pick(ctx, name, "Whose key?", c.loginChoices(ctx))
	if err == nil {
		err = c.askKey(ctx, name)
	}
	if err != nil {
		return err
	}
	if name == provider.SearchLogin {
		return c.tell("It counts from the next /new.")
	}
	listing := c.listing(ctx, name)
	if source := listing.KeySource; source != "" && !strings.Contains(source, "/") {
		c.out.put(Output{Text: source + " is set, and is used in its place."})
	}
	switch model := c.State().Model; {
	case strings.HasPrefix(model, name+":"): // it still has the old key
		return c.switchModel(ctx, model)
	case model != "":
		return c.tell("/model lists its models.")
	}
	model, err := c.modelOf(ctx, "Which model of "+listing.Name+"?", listing)
	if err == nil {
		err = c.switchModel(ctx, model)
	}
	if err != nil {
		return err
	}
	return c.offerAsDefault(ctx)
}

func (c *Chat) logout(ctx context.Context, provider string) error {
	choices := c.logoutChoices(ctx)
	if choices == nil {
		return errors.New("no key is kept; one in a variable or a .env file is not lode's to forget")
	}
	provider, err := c.pick(ctx, provider, "Forget whose key?", choices)
	if err != nil {
		return err
	}
	if _, err := config.Logout(provider); err != nil {
		return err
	}
	if strings.HasPrefix(c.State().Model, provider+":") {
		return c.tell("The key for %s is forgotten. This session goes on with it until /model or /new.", provider)
	}
	return c.tell("The key for %s is forgotten.", provider)
}
