package app

import (
	"encoding/json"
	"maps"
	"net/url"
	"reflect"
	"slices"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/llm/provider"
	"github.com/lode/lode/agent/session"
)

// Choices points to a front end's settings that a session keeps, and gets back when it is resumed.
type Choices struct {
	Model                 *provider.Options
	Agent                 *AgentOptions
	Permission, Retrieval *string
}

const readOnlySetting = "read-only"

// choiceGroup is settings that only make sense together, by the names of their flags.
type choiceGroup struct {
	fields   map[string]any // pointers
	yieldsTo []string       // flags that set the whole group aside
}

func (c Choices) groups() []choiceGroup {
	type fields = map[string]any
	rules := &c.Agent.Rules
	groups := []choiceGroup{
		{fields{"test-command": &rules.Tests.Command, "no-test": &rules.Tests.Skip}, []string{"test-command", "no-test"}},
		{fields{"tools": &rules.Safety.Tools, "no-tools": &rules.Safety.NoTools}, []string{"tools", "no-tools"}},
		{fields{"exclude-tools": &rules.Safety.Exclude}, []string{"tools"}},
		{fields{"sandbox": &c.Agent.Sandbox.Kind, "image": &c.Agent.Sandbox.Image}, []string{"sandbox"}},
		{fields{"permission": c.Permission}, []string{"yes"}},
	}
	for name, field := range (fields{
		"fallback": &c.Model.Fallbacks, "stall-timeout": &c.Model.StallTimeout, "retrieval": c.Retrieval,
		"command-timeout": &c.Agent.CommandTimeout, "test-timeout": &rules.Tests.Timeout, "max-iterations": &rules.Tests.MaxIterations,
		"max-turns": &rules.MaxTurns, "max-tokens": &rules.Spending.MaxTokens, "max-cost": &rules.Spending.MaxCost,
	}) {
		groups = append(groups, choiceGroup{fields: fields{name: field}})
	}
	return groups
}

// Settings is what belongs in [provider.Model.Settings]. It has no credentials.
func (c Choices) Settings() map[string]string {
	fields := map[string]any{"base-url": new(withoutCredentials(c.Model.BaseURL)), "window": &c.Model.Window, readOnlySetting: &c.Agent.Rules.ReadOnly}
	for _, group := range c.groups() {
		maps.Copy(fields, group.fields)
	}
	settings := map[string]string{}
	for name, field := range fields {
		if reflect.ValueOf(field).Elem().IsZero() {
			continue
		}
		if text, ok := field.(*string); ok {
			settings[name] = *text
		} else if encoded, err := json.Marshal(field); err == nil {
			settings[name] = string(encoded)
		}
	}
	return withoutLicence(settings)
}

// withoutLicence drops what the user has to grant each time.
func withoutLicence(settings map[string]string) map[string]string {
	settings = maps.Clone(settings)
	maps.DeleteFunc(settings, func(name, value string) bool {
		return name == "permission" && value == string(approve.Bypass) || name == "sandbox" && value == "none"
	})
	return settings
}

// Restore gives the choices the values that a session was held with, but for
// those whose flag the user has given now.
func (c Choices) Restore(saved session.Choice, given func(flag string) bool) {
	settings := withoutLicence(saved.Settings)
	restore := func(name string, field any) {
		if given(name) {
			return
		}
		reflect.ValueOf(field).Elem().SetZero()
		if text, ok := field.(*string); ok {
			*text = settings[name]
		} else {
			_ = json.Unmarshal([]byte(settings[name]), field) // one that was not set stays zero
		}
	}
	for _, group := range c.groups() {
		wasSet := slices.ContainsFunc(slices.Collect(maps.Keys(group.fields)), func(name string) bool { return settings[name] != "" })
		if wasSet && !slices.ContainsFunc(group.yieldsTo, given) {
			for name, field := range group.fields {
				restore(name, field)
			}
		}
	}
	if !given("thinking") {
		c.Model.Thinking = saved.Thinking
	}
	if given("model") && c.Model.Name != saved.Model {
		return
	}
	c.Model.Name = saved.Model
	restore("window", &c.Model.Window)
	if withoutCredentials(c.Model.BaseURL) != settings["base-url"] { // or else the present one is the same, and has them
		restore("base-url", &c.Model.BaseURL)
	}
}

// IsQuestion reports whether the last task of h was given to a read-only agent.
func IsQuestion(h session.History) bool {
	before := h[:len(h)-len(h.From(session.Task))]
	return before.Header().Settings[readOnlySetting] != ""
}

func withoutCredentials(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	u.User, u.RawQuery, u.Fragment = nil, "", ""
	return u.String()
}
