package agent

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/project"
	"github.com/lode/lode/retrieve"
)

// setup is an [app.Launcher]. The options lie over the choices of a resumed session, and those over the settings.
func (o Options) setup(dir, journal string, notify func(string)) (app.Setup, error) {
	flags := o.flags()
	given := func(flag string) bool { return flags[flag] != "" }
	settings := config.Load(dir, flags)
	settings.Notify = notify
	if err := settings.Vet(func(string) bool { return true }, true); err != nil {
		return app.Setup{}, err
	}

	s := app.Setup{Dir: dir, Retrieval: project.RetrievalFrom(settings, project.Retrieval{})}
	s.Model.Settings, s.Agent.Settings = settings, settings
	choices := app.Choices{Model: &s.Model, Agent: &s.Agent, Permission: new(""), Retrieval: new("")}
	fields := fieldsOf(choices)
	for _, v := range settings.Values() {
		if err := assign(fields[v.Key], v.Text); err != nil {
			return s, fmt.Errorf("%s: %s: %w", v.Source, v.Key, err)
		}
	}
	if journal != "" {
		tree, err := session.Read(journal)
		if err != nil {
			return s, err
		}
		choices.Restore(tree.Latest().Header().Choice, given)
	}
	if o.Permission == "" && *choices.Permission != string(ReadOnly) {
		*choices.Permission = string(Ask)
	}

	rules := &s.Agent.Rules
	rules.Safety.Mode = approve.Mode(*choices.Permission)
	if rules.NoRetrieval = *choices.Retrieval == "off"; !rules.NoRetrieval {
		s.Retrieval.Mode = retrieve.Mode(*choices.Retrieval)
	}
	s.Kept = choices.Settings()
	return s, cmp.Or(rules.Safety.Check(), s.Agent.Sandbox.Check())
}

// fieldsOf says where each setting goes. The conversation and the search read the rest themselves.
func fieldsOf(c app.Choices) map[string]any {
	model, rules := c.Model, &c.Agent.Rules
	return map[string]any{
		"model": &model.Name, "base_url": &model.BaseURL, "window": &model.Window, "thinking": &model.Thinking,
		"fallback": &model.Fallbacks, "stall_timeout": &model.StallTimeout,
		"permission": c.Permission, "tools": &rules.Safety.Tools, "exclude_tools": &rules.Safety.Exclude,
		"sandbox": &c.Agent.Sandbox.Kind, "image": &c.Agent.Sandbox.Image, "command_timeout": &c.Agent.CommandTimeout,
		"test_command": &rules.Tests.Command, "no_test": &rules.Tests.Skip, "test_timeout": &rules.Tests.Timeout, "max_iterations": &rules.Tests.MaxIterations,
		"max_turns": &rules.MaxTurns, "max_tokens": &rules.Spending.MaxTokens, "max_cost": &rules.Spending.MaxCost,
		"retrieval": c.Retrieval,
	}
}

func assign(field any, text string) (err error) {
	if text == "" {
		return nil
	}
	switch field := field.(type) {
	case *string:
		*field = text
	case *[]string:
		*field = strings.Split(text, ",")
	case *bool:
		*field, err = strconv.ParseBool(text)
	case *int:
		*field, err = strconv.Atoi(text)
	case *float64:
		*field, err = strconv.ParseFloat(text, 64)
	case *time.Duration:
		*field, err = time.ParseDuration(text)
	}
	return err
}
