package config

import (
	"maps"
	"testing"
)

func TestASessionKeepsNoSecretAndNoGrant(t *testing.T) {
	v := Values{BaseURL: "https://me:secret@host.example/v1?key=secret", Permission: "bypass", Sandbox: "none"}
	if got := v.Kept(); !maps.Equal(got, map[string]string{"base-url": "https://host.example/v1"}) {
		t.Errorf("kept %v", got)
	}
	v = Values{}.Resume(Session{Kept: map[string]string{"permission": "bypass", "sandbox": "none"}}, nil)
	if v.Permission != "" || v.Sandbox != "" {
		t.Errorf("an edited journal granted %q and %q", v.Permission, v.Sandbox)
	}
}

func TestResumeYieldsToFlags(t *testing.T) {
	type kept = map[string]string
	limits := kept{"max-cost": "0.5", "tools": `["read","grep"]`, "test-timeout": "60000000000"}
	for name, c := range map[string]struct {
		saved, want kept
		now         Values
		given       bool // by flags, and not by a file
	}{
		"the session before the settings": {saved: limits, now: Values{MaxCost: 9}, want: limits},
		"a limit that it lacked":          {now: Values{MaxTokens: 9}, want: kept{"max-tokens": "9"}},
		"an endpoint that it lacked":      {now: Values{BaseURL: "http://other.example", Window: 5000}},
		"another model":                   {saved: kept{"base-url": "http://host.example", "window": "9000"}, now: Values{Model: "openai:b"}, given: true},
		"the same model":                  {saved: kept{"window": "9000"}, now: Values{Model: "openai:a"}, given: true, want: kept{"window": "9000"}},
		"a test command":                  {saved: kept{"no-test": "true"}, now: Values{TestCommand: "make"}, given: true, want: kept{"test-command": "make"}},
		"no container":                    {saved: kept{"sandbox": "kernel"}, now: Values{Sandbox: "docker", Image: "go"}, want: kept{"sandbox": "kernel"}},
		"yes":                             {saved: kept{"permission": "plan"}, now: Values{Yes: true}, given: true},
	} {
		var given Overrides
		if c.given {
			given = c.now.Overrides()
		}
		if got := c.now.Resume(Session{Model: "openai:a", Kept: c.saved}, given).Kept(); !maps.Equal(got, c.want) {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestResumeKeepsTheCredentialsOfTheSameEndpoint(t *testing.T) {
	v := Values{BaseURL: "https://me:secret@host.example/v1"}
	if got := v.Resume(Session{Model: "openai:a", Kept: v.Kept()}, nil); got.BaseURL != v.BaseURL {
		t.Errorf("got %s", got.BaseURL)
	}
}
