package command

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
func checkProvider(settings *config.Settings, name string) error {
	names := provider.LoginNames(settings)
	if name == "" || slices.Contains(names, name) || slices.Contains(settings.Report().Logins, name) {
		return nil
	}
	return fmt.Errorf("give only the provider, as a key is asked for without being shown: %s", strings.Join(names, ", "))
}

func login(ctx context.Context, e *Env, given string) error {
	name, err := e.pick(ctx, given, "Whose key?", loginChoices(ctx, e))
	if err != nil {
		return err
	}
	if err := askKey(ctx, e, name); err != nil {
		return err
	}
	if name == provider.SearchLogin {
		return e.tell("It counts from the next /new.")
	}
	listing := findProvider(ctx, e, name)
	if source := listing.KeySource; source != "" && !strings.Contains(source, "/") { // a variable, and not a file
		e.Show(Output{Text: source + " is set, and is used in its place."})
	}
	switch present := e.model().Name; {
	case strings.HasPrefix(present, name+":"): // it still has the old key
		return switchModel(ctx, e, present)
	case present != "":
		return e.tell("/model lists its models.")
	}
	chosen, err := askModel(ctx, e, "Which model of "+listing.Name+"?", listing)
	if err != nil {
		return err
	}
	if err := switchModel(ctx, e, chosen); err != nil {
		return err
	}
	return offerAsDefault(ctx, e)
}

func loginChoices(_ context.Context, e *Env) (choices []Choice) {
	settings := e.settings()
	kept := settings.Report().Logins
	for _, name := range provider.LoginNames(settings) {
		detail := ""
		if slices.Contains(kept, name) {
			detail = "a key is kept"
		} else if name == provider.SearchLogin {
			detail = "for searching the web"
		}
		choices = append(choices, named(name, detail))
	}
	return choices
}

func askKey(ctx context.Context, e *Env, name string) error {
	key, err := e.line(ctx, "", Secret, "The key for "+name)
	if err != nil {
		return err
	}
	file, err := config.Login(name, key)
	if err != nil {
		return err
	}
	return e.tell("The key for %s is kept in %s.", name, file)
}

func logout(ctx context.Context, e *Env, given string) error {
	choices := logoutChoices(ctx, e)
	if choices == nil {
		return errors.New("no key is kept; one in a variable or a .env file is not lode's to forget")
	}
	name, err := e.pick(ctx, given, "Forget whose key?", choices)
	if err != nil {
		return err
	}
	if _, err := config.Logout(name); err != nil {
		return err
	}
	if strings.HasPrefix(e.model().Name, name+":") {
		return e.tell("The key for %s is forgotten. This session goes on with it until /model or /new.", name)
	}
	return e.tell("The key for %s is forgotten.", name)
}

func logoutChoices(_ context.Context, e *Env) (choices []Choice) {
	for _, name := range e.settings().Report().Logins {
		choices = append(choices, named(name, ""))
	}
	return choices
}
