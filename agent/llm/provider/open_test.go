package provider

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/testkit/modeltest"
	"github.com/lode/lode/internal/testkit/testenv"
)

// modelSettings leaves no keys but "key of VARIABLE" in each of variables, and no Ollama.
func modelSettings(t *testing.T, variables ...string) *config.Settings {
	dead, err := modeltest.DeadAddress()
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("OLLAMA_HOST", dead)
	t.Setenv("LODE_HOME", t.TempDir())
	for _, variable := range KeyVariables(&config.Settings{}) {
		t.Setenv(variable, "")
	}
	for _, variable := range variables {
		t.Setenv(variable, "key of "+variable)
	}
	return config.Load(t.TempDir(), nil)
}

// Settling an endpoint connects to nothing.
func TestEachHostGetsOnlyItsOwnKey(t *testing.T) {
	settings := modelSettings(t, "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "DEEPSEEK_API_KEY", "ZAI_API_KEY", "GROQ_API_KEY", "OPENROUTER_API_KEY", "K2THINK_API_KEY")
	for _, name := range slices.DeleteFunc(Names(), func(name string) bool { return name == "azure" || name == "bedrock" }) { // those have many hosts
		home, _, err := resolve(t.Context(), settings, name, "")
		if want := "key of " + strings.ToUpper(name) + "_API_KEY"; err != nil || home.key != want || strings.Contains(home.base.Path, "coding") {
			t.Fatalf("%s: %q at %s, %v", name, home.key, home.base, err)
		}
		settings.Profiles = map[string]config.Profile{"mine": {BaseURL: home.base.String(), KeyVariable: "OPENAI_API_KEY"}}
		for _, other := range append(Names(), "mine", "vllm") {
			if e, _, err := resolve(t.Context(), settings, other+":m", "https://"+strings.ToUpper(home.base.Host)+":443/v1"); err != nil || e.key != home.key {
				t.Errorf("%s at the host of %s: %q, %v", other, name, e.key, err)
			}
		}
	}
	t.Setenv("GROQ_API_KEY", "")
	if _, _, err := resolve(t.Context(), settings, "openai:m", "https://api.groq.com/openai/v1"); !strings.Contains(fmt.Sprint(err), "set GROQ_API_KEY") {
		t.Errorf("without the host's key: %v", err)
	}
	t.Setenv(anyKeyVariable, "for the base URL")
	if e, _, _ := resolve(t.Context(), settings, "openai:m", ""); e.key != "key of OPENAI_API_KEY" {
		t.Errorf("without a base URL: %q", e.key)
	}
}

func TestFactsOfListedModels(t *testing.T) {
	settings := modelSettings(t, KeyVariables(&config.Settings{})...)
	for choice, want := range map[string]string{
		"anthropic:claude-haiku-4-5":  "200000 true &{1 5 0.1 1.25}",
		"openai:gpt-5.4":              "1050000 true &{2.5 15 0.25 2.5}",
		"gemini":                      "1048576 true &{0.75 3.75 0.075 0.75}",
		"groq:qwen/qwen3-32b":         "131072 false &{0.29 0.59 0.29 0.29}",
		"zai:glm-5.2":                 "1000000 false <nil>",
		"deepseek:deepseek-v4-pro":    "1000000 false &{1.32 3.96 0.044 1.32}",
		"anthropic:claude-opus-5-5":   "1000000 true &{4 20 0.2 5}",
		"anthropic:claude-unheard-of": "200000 true <nil>",
		"k2think:openai/gpt-5.4":      "1050000 true <nil>",
		"openai:unheard:of":           "16384 false <nil>",
	} {
		e, name, err := resolve(t.Context(), settings, choice, "")
		if err != nil {
			t.Fatal(err)
		}
		f := e.facts(name, nil)
		window, _ := e.windowOf(name, f, 0)
		if got := fmt.Sprint(window, f.vision, f.price); got != want {
			t.Errorf("%s: got %s", choice, got)
		}
	}
}

// standIn is an Ollama with three models, and refuses every
// chat, with the request as the error.
func standIn(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch r.URL.Path {
		case "/api/tags":
			fmt.Fprint(w, `{"models":[{"name":"embedding"},{"name":"vision"},{"name":"thinking"}]}`)
		case "/api/show":
			var asked struct{ Model string }
			_ = json.Unmarshal(body, &asked)
			abilities := map[string]string{"embedding": `"embedding"`, "vision": `"tools","vision"`, "thinking": `"tools","thinking"`, "gpt-oss": `"tools","thinking"`}
			fmt.Fprintf(w, `{"capabilities":[%s],"model_info":{"general.architecture":"a","a.context_length":12000}}`, abilities[asked.Model])
		default:
			w.WriteHeader(http.StatusBadRequest)
			_ = json.NewEncoder(w).Encode(map[string]string{"error": string(body)})
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestThinkingGivesWayToTools(t *testing.T) {
	server := modeltest.Serve(t.Cleanup, modeltest.Reply{Status: 400, Text: "Function tools with reasoning_effort are not supported for m"}, modeltest.Say("a"), modeltest.Say("b"))
	model, err := Open(t.Context(), Options{Name: "openai:m", BaseURL: server.URL, Settings: modelSettings(t)})
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"a", "b"} {
		reply, err := model.Chat(t.Context(), llm.Request{}, func(llm.Delta) {})
		requests := server.Requests()
		if sent := string(requests[len(requests)-1].Body); reply.Text != want || !strings.Contains(sent, `"reasoning_effort":"none"`) {
			t.Errorf("got %q, %v for %s", reply.Text, err, sent)
		}
	}
}

func TestOllamaIsAskedAboutItsModels(t *testing.T) {
	model, err := Open(t.Context(), Options{BaseURL: standIn(t), Settings: modelSettings(t)})
	if got := fmt.Sprint(model.Name, " ", model.Window, model.Vision, model.Priced); err != nil || got != "ollama:vision 12000 true true" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestEachProviderIsAmendedWithoutItsAddress(t *testing.T) {
	plain := providers(modelSettings(t))
	for i, want := range plain {
		testenv.Write(t, os.Getenv("LODE_HOME"), map[string]string{"config.toml": "[profiles." + want.name + ".models.new]\nwindow = 50000\n"})
		settings := config.Load(t.TempDir(), nil)
		got := providers(settings)[i]
		if len(settings.Problems) > 0 || got.address != want.address || got.format != want.format || got.models["new"].Window != 50000 {
			t.Errorf("%s: got %+v, %v", want.name, got, settings.Problems)
		}
	}
}

func TestWhatIsSetUpIsPicked(t *testing.T) {
	settings := modelSettings(t)
	for _, step := range []struct {
		setUp func()
		want  string
	}{
		{func() { t.Setenv("GROQ_API_KEY", "k") }, "groq:openai/gpt-oss-120b, its key is in GROQ_API_KEY"},
		{func() { t.Setenv("ANTHROPIC_API_KEY", "k") }, "anthropic:claude-sonnet-4-6, its key is in ANTHROPIC_API_KEY"},
		{func() { t.Setenv("OLLAMA_HOST", standIn(t)) }, "ollama:vision, the newest Ollama model that can call tools"},
		{func() {
			settings.Profiles = map[string]config.Profile{"lab": {BaseURL: standIn(t), Models: map[string]config.ProfileModel{"m": {}}}}
		}, "lab:m, the first profile by name"},
	} {
		step.setUp()
		if name, reason, err := pickModel(t.Context(), settings, ""); name+", "+reason != step.want {
			t.Errorf("got %s, %s, %v; want %s", name, reason, err, step.want)
		}
	}
}
