package app

import (
	"maps"
	"slices"
	"testing"

	"github.com/lode/lode/agent/llm/provider"
	"github.com/lode/lode/agent/session"
)

func newChoices() Choices {
	return Choices{new(provider.Options), new(AgentOptions), new(string), new(string)}
}

func TestASessionKeepsNoSecretAndNoLicence(t *testing.T) {
	c := newChoices()
	c.Model.BaseURL, *c.Permission, c.Agent.Sandbox.Kind = "https://me:secret@host.example/v1?key=secret", "bypass", "none"
	if got := c.Settings(); !maps.Equal(got, map[string]string{"base-url": "https://host.example/v1"}) {
		t.Errorf("kept %v", got)
	}
	c = newChoices()
	c.Restore(session.Choice{Settings: map[string]string{"permission": "bypass", "sandbox": "none"}}, func(string) bool { return false })
	if got := c.Settings(); *c.Permission != "" || c.Agent.Sandbox.Kind != "" || len(got) > 0 {
		t.Errorf("an edited journal granted %q and %q", *c.Permission, c.Agent.Sandbox.Kind)
	}
}

func TestRestoreYieldsToFlags(t *testing.T) {
	type settings = map[string]string
	for name, c := range map[string]struct {
		saved, want settings
		now         func(Choices)
		given       []string
	}{
		"the session before the settings": {
			saved: settings{"max-cost": "0.5", "tools": `["read","grep"]`, "test-timeout": "60000000000"}, now: func(c Choices) { c.Agent.Rules.Spending.MaxCost = 9 },
			want: settings{"max-cost": "0.5", "tools": `["read","grep"]`, "test-timeout": "60000000000"},
		},
		"a limit that it lacked":     {now: func(c Choices) { c.Agent.Rules.Spending.MaxTokens = 9 }, want: settings{"max-tokens": "9"}},
		"an endpoint that it lacked": {now: func(c Choices) { c.Model.BaseURL, c.Model.Window = "http://other.example", 5000 }},
		"another model": {
			saved: settings{"base-url": "http://host.example", "window": "9000"}, now: func(c Choices) { c.Model.Name = "openai:b" }, given: []string{"model"},
		},
		"the same model": {
			saved: settings{"window": "9000"}, now: func(c Choices) { c.Model.Name = "openai:a" }, given: []string{"model"}, want: settings{"window": "9000"},
		},
		"a test command": {
			saved: settings{"no-test": "true"}, now: func(c Choices) { c.Agent.Rules.Tests.Command = "make" }, given: []string{"test-command"}, want: settings{"test-command": "make"},
		},
		"no container": {
			saved: settings{"sandbox": "kernel"}, now: func(c Choices) { c.Agent.Sandbox = Sandbox{Kind: "docker", Image: "go"} }, want: settings{"sandbox": "kernel"},
		},
		"yes": {saved: settings{"permission": "plan"}, now: func(Choices) {}, given: []string{"yes"}},
	} {
		choices := newChoices()
		c.now(choices)
		choices.Restore(session.Choice{Model: "openai:a", Settings: c.saved}, func(flag string) bool { return slices.Contains(c.given, flag) })
		if got := choices.Settings(); !maps.Equal(got, c.want) {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestRestoreKeepsTheCredentialsOfTheSameEndpoint(t *testing.T) {
	const address = "https://me:secret@host.example/v1"
	c := newChoices()
	c.Model.BaseURL = address
	c.Restore(session.Choice{Model: "openai:a", Settings: c.Settings()}, func(string) bool { return false })
	if c.Model.BaseURL != address {
		t.Errorf("got %s", c.Model.BaseURL)
	}
}
