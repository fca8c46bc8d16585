package provider

import (
	"strings"
	"testing"

	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/testkit/modeltest"
)

func TestDelegateKeepsToWhatIsSetUp(t *testing.T) {
	for _, p := range presets {
		for _, variable := range append(p.variables, p.addressVariables...) {
			t.Setenv(variable, "")
		}
	}
	dead, err := modeltest.DeadAddress()
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("OLLAMA_HOST", dead)
	t.Setenv("LODE_HOME", t.TempDir())
	t.Setenv("LODE_NO_MODEL_LISTS", "1")
	t.Setenv("ANTHROPIC_API_KEY", "key")
	settings := config.Load(t.TempDir(), nil)
	settings.Profiles = map[string]config.Profile{
		"work": {BaseURL: "http://" + dead, Models: map[string]config.ProfileModel{"claude-opus-4-20250514": {}, "claude-opus-4-1": {}, "small": {}}},
	}
	for _, c := range []struct{ parent, choice, want, refusal string }{
		{parent: "anthropic:claude-sonnet-4-5", choice: "Sonnet", want: "anthropic:claude-sonnet-4-5"},
		{parent: "anthropic:claude-sonnet-4-5", choice: "haiku", want: "anthropic:claude-haiku-"},
		{parent: "work:small", choice: "opus", want: "work:claude-opus-4-1"},
		{parent: "work:small", choice: "anthropic:claude-opus-4-1", want: "anthropic:claude-opus-4-1"},
		{parent: "work:small", choice: "haiku", refusal: "knows no Claude haiku"},
		{parent: "work:small", choice: "openai:gpt-5.4", refusal: "needs a key"},
		{parent: "work:small", choice: "vllm:any", refusal: "vllm is not set up"},
		{parent: "work:small", choice: "http://" + dead, refusal: "unknown model"},
		{parent: "work:small", choice: "ollama:any:cloud", refusal: "127.0.0.1"},
	} {
		got, err := Options{Name: c.parent, Settings: settings}.Delegate(t.Context(), c.choice)
		if !strings.HasPrefix(got, c.want) || (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}
