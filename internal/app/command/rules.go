package command

import (
	"context"
	"errors"

	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/text/defuse"
)

func manageRules(_ context.Context, e *Env, arguments string) error {
	book := app.RuleBook{Settings: e.settings()}
	if c := e.Conversation; c != nil { // it keeps the settings that it was opened with
		book = app.RuleBook{Settings: c.Options().Settings, Gate: c.Gate}
	}
	switch action, rule := firstWord(arguments); {
	case action == "remove" && rule != "":
		if err := book.Remove(rule); err != nil {
			return err
		}
		return e.tell("Removed `%s`.", rule)
	case action != "":
		return errors.New("use /rules, or /rules remove RULE")
	}
	rules, err := book.List()
	if err != nil {
		return err
	} else if len(rules) == 0 {
		return e.tell("%s", app.RuleTable(nil))
	}
	return e.show(Output{Markdown: defuse.Fenced(app.RuleTable(rules)) + "\n`/rules remove RULE` takes one back."})
}
