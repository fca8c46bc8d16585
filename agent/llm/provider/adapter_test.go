package provider

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/testkit/testenv"
)

// picky is a server of every format. It refuses a request that holds the text of one of its refusals.
type picky struct {
	url      string
	models   string // its list, if it keeps one
	refusals []refusal
	requests []string // each as its path, its key's header and its body
}

type refusal struct {
	text    string
	status  int
	message string
}

func newPicky(t *testing.T, refusals ...refusal) *picky {
	p := &picky{refusals: refusals}
	server := httptest.NewServer(p)
	t.Cleanup(server.Close)
	p.url = server.URL
	return p
}

func (p *picky) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/api/show" {
		fmt.Fprint(w, `{"capabilities":["tools","thinking"]}`)
		return
	}
	if r.URL.Path == "/v1/models" && p.models != "" {
		fmt.Fprint(w, p.models)
		return
	}
	if r.Method != http.MethodPost {
		http.NotFound(w, r)
		return
	}
	body, _ := io.ReadAll(r.Body)
	request := r.URL.Path
	for _, name := range []string{"Authorization", "Api-Key", "X-Api-Key"} {
		if key := r.Header.Get(name); key != "" {
			request += " " + name + "=" + key
		}
	}
	request += " " + string(body)
	p.requests = append(p.requests, request)
	for _, refusal := range p.refusals {
		if strings.Contains(request, refusal.text) {
			w.WriteHeader(refusal.status)
			_ = json.NewEncoder(w).Encode(map[string]string{"error": refusal.message})
			return
		}
	}
	fmt.Fprint(w, `{"type":"response.completed","done":true}`) // every format reads this as an empty reply
}

// chatTwice opens a model and sends it two requests, and gives the last error.
func chatTwice(t *testing.T, options Options) (err error) {
	t.Helper()
	model, err := Open(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	for range 2 {
		_, err = model.Chat(t.Context(), llm.Request{}, func(llm.Delta) {})
	}
	return err
}

func TestThinkingIsAskedForInEachProvidersWay(t *testing.T) {
	settings, server := modelSettings(t), newPicky(t)
	for _, c := range []struct{ name, level, want string }{
		{"anthropic:claude-opus-5", "xhigh", `{"effort":"xhigh"},"stream":true,"thinking":{"display":"summarized","type":"adaptive"}`},
		{"anthropic:claude-opus-5", "", `opus-5","stream":true,"thinking":{"display":"summarized","type":"adaptive"}`},
		{"anthropic:claude-opus-5", "off", `"thinking":{"type":"disabled"}`},
		{"anthropic:claude-opus-5-5", "off", `"effort":"low"`},
		{"anthropic:claude-fable-5", "off", `"effort":"low"`},
		{"anthropic:claude-sonnet-4-6", "off", `"thinking":{"type":"disabled"}`},
		{"anthropic:claude-sonnet-4-6", "", ""},
		{"anthropic:claude-unheard-of", "low", `"adaptive"`},
		{"anthropic:claude-haiku-4-5", "medium", `"thinking":{"budget_tokens":8192,"type":"enabled"}`},
		{"openai", "", `"reasoning":{"effort":"medium","summary":"auto"}`},
		{"openai:gpt-5", "max", `"effort":"high"`},
		{"openai:gpt-5", "off", `"effort":"minimal"`},
		{"openai:gpt-5.2", "off", `"reasoning":{"effort":"none"}`},
		{"openai:gpt-5.4-pro", "off", `"effort":"medium"`},
		{"openai:gpt-6-astra", "off", `"effort":"low"`},
		{"openai:gpt-9", "", `"reasoning":{"summary":"auto"}`},
		{"openai:gpt-4o", "high", ""},
		{"groq", "off", `"reasoning_effort":"low"`},
		{"gemini:gemini-3-pro-preview", "medium", `"reasoning_effort":"low"`},
		{"gemini:gemini-2.5-pro", "off", `"reasoning_effort":"low"`},
		{"gemini:gemini-2.5-flash", "off", `"reasoning_effort":"none"`},
		{"gemini:gemini-4-argon", "off", `"reasoning_effort":"low"`},
		{"deepseek", "off", `"thinking":{"type":"disabled"}`},
		{"deepseek", "max", `"reasoning_effort":"max"`},
		{"zai", "off", `"reasoning_effort":"low","stream":true,"thinking":{"type":"enabled"}`},
		{"zai:glm-4.7", "off", `"thinking":{"type":"disabled"}`},
		{"openrouter", "high", `"reasoning":{"effort":"high"}`},
		{"ollama:qwen3", "high", `"think":true`},
		{"ollama:qwen3", "off", `"think":false`},
		{"ollama:gpt-oss", "max", `"think":"high"`},
		{"ollama:gpt-oss", "off", `"think":"low"`},
	} {
		err := chatTwice(t, Options{Name: c.name, BaseURL: server.url, Thinking: c.level, Settings: settings})
		sent := server.requests[len(server.requests)-1]
		if err != nil || !strings.Contains(sent, c.want) || c.want == "" && (strings.Contains(sent, "think") || strings.Contains(sent, "effort")) {
			t.Errorf("%v: %s, %v", c, sent, err)
		}
	}
}

func TestWhatAServerSaysOfThinkingComesFirst(t *testing.T) {
	for _, c := range []struct {
		name string
		f    facts
		want llm.Thinking
	}{
		{"claude-fable-9", facts{canStopThinking: new(true), levels: commonLevels}, llm.NoThinking},
		{"claude-haiku-9", facts{canStopThinking: new(false)}, "low"},
	} {
		if got := (endpoint{}).levelsToTry(c.name, anthropicFormat, c.f, "off"); got[0] != c.want {
			t.Errorf("%s: got %v", c.name, got)
		}
	}
	if takesEffort("claude-new", facts{adaptive: new(false)}) || !takesEffort("new", facts{adaptive: new(true)}) {
		t.Error("the name overrules the server on the kind of thinking")
	}
}

func TestARefusedFormIsAmendedOnce(t *testing.T) {
	settings := modelSettings(t)
	noResponses := refusal{"/responses", 404, "not found"}
	noTools := refusal{`"reasoning_effort":"high"`, 400, "Function tools with reasoning_effort are not supported. Use /v1/responses."}
	onlyResponses := refusal{"/chat/", 404, "This model is only supported in v1/responses"}
	for _, c := range []struct {
		name, level string
		refusals    []refusal
		refused     int
		want        string
	}{
		{"openai:local", "", []refusal{noResponses}, 0, "/chat/completions"},
		{"openai:gpt-5.4", "", []refusal{noResponses}, 1, "/chat/completions"},
		{"openai:gpt-5.4", "high", []refusal{noResponses, noTools}, 2, `"reasoning_effort":"none"`},
		{"openai:new", "high", []refusal{noTools}, 1, `"effort":"high"`},
		{"openai:new", "high", []refusal{noResponses, noTools}, 3, `"reasoning_effort":"none"`},
		{"openai:new", "", []refusal{onlyResponses}, 1, "/responses"},
		{"openai:new", "off", []refusal{{`"none"`, 400, "reasoning_effort must be one of low, medium, high"}}, 1, `"low"`},
		{"openai:new", "low", []refusal{{"effort", 400, "Unrecognized argument: reasoning_effort"}}, 1, `"model":"new","stream"`},
		{"openai:gpt-5", "low", []refusal{{"summary", 400, "You must be verified to generate reasoning summaries"}}, 1, `{"effort":"low"}`},
		{"openai:gpt-5", "", []refusal{{"include", 400, "Encrypted content is not supported with this model."}}, 1, `/responses {"input"`},
		{"anthropic:new", "low", []refusal{{"budget", 400, "thinking.type.enabled is not supported. Use adaptive"}}, 1, `"adaptive"`},
		{"anthropic:claude-new", "off", []refusal{{"disabled", 400, "thinking.type.disabled is not supported. Use adaptive"}}, 1, `"effort":"low"`},
	} {
		server := newPicky(t, c.refusals...)
		err := chatTwice(t, Options{Name: c.name, BaseURL: server.url, Thinking: c.level, Settings: settings})
		if err != nil || len(server.requests) != c.refused+2 || !strings.Contains(server.requests[c.refused], c.want) {
			t.Errorf("%v: %v after\n%s", c, err, server.requests)
		}
	}

	server := newPicky(t, refusal{"/responses", 400, "the real cause"}, onlyResponses)
	if err := chatTwice(t, Options{Name: "openai:gpt-5-codex", BaseURL: server.url, Settings: settings}); !strings.Contains(fmt.Sprint(err), "the real cause") {
		t.Errorf("refused in both formats: %v", err)
	}
	for _, message := range []string{"reasoning", "adaptive thinking", "encrypted reasoning summary in v1/responses"} {
		for _, name := range []string{"openai:gpt-5", "openai:new", "anthropic:new"} {
			server := newPicky(t, refusal{"", 400, message})
			if err := chatTwice(t, Options{Name: name, BaseURL: server.url, Thinking: "max", Settings: settings}); err == nil || len(server.requests) > 20 {
				t.Errorf("%s, always refused with %q: %v after %d requests", name, message, err, len(server.requests))
			}
		}
	}
}

func TestEachModelIsAskedAtItsOwnRoute(t *testing.T) {
	server := newPicky(t)
	modelSettings(t)
	for _, variable := range []string{"AZURE_OPENAI_API_KEY", "AWS_BEARER_TOKEN_BEDROCK", "VLLM_API_KEY"} {
		t.Setenv(variable, "k")
	}
	for _, variable := range []string{"AZURE_OPENAI_ENDPOINT", "LMSTUDIO_BASE_URL", "VLLM_BASE_URL"} {
		t.Setenv(variable, server.url+"/")
	}
	testenv.Write(t, os.Getenv("LODE_HOME"), map[string]string{"config.toml": fmt.Sprintf(`
profiles.bedrock.base_url = "%s"
profiles.openrouter.base_url = "%[1]s/v1"
profiles.llamacpp = {base_url = "%[1]s", format = "anthropic", models.own.window = 9000}
profiles.mine = {base_url = "%[1]s/v1", format = "responses"}`, server.url)})
	settings := config.Load(t.TempDir(), nil)
	for name, want := range map[string]string{
		"azure:any":                    "/openai/v1/responses Api-Key=k {",
		"bedrock":                      "/anthropic/v1/messages Authorization=Bearer k {",
		"bedrock:openai.gpt-5.5":       "/openai/v1/responses Authorization=Bearer k {",
		"bedrock:openai.gpt-oss-120b":  "/v1/chat/completions Authorization=Bearer k {",
		"vllm:m":                       "/v1/chat/completions Authorization=Bearer k {",
		"lmstudio:m":                   "/v1/chat/completions {",
		"llamacpp":                     `/v1/messages {"max_tokens":8192,"messages":null,"model":"own"`,
		"mine:m":                       "/v1/responses {",
		"openrouter":                   `/v1/chat/completions {"cache_control":{"type":"ephemeral"}`,
		"openrouter:openai/gpt-5-mini": `/v1/chat/completions {"messages"`,
	} {
		err := chatTwice(t, Options{Name: name, Settings: settings})
		if sent := server.requests[len(server.requests)-1]; err != nil || !strings.HasPrefix(sent, want) {
			t.Errorf("%s: %s, %v", name, sent, err)
		}
	}
}

// Settling an endpoint connects to nothing.
func TestAKeyGoesOnlyToAnAddressThatTheUserGave(t *testing.T) {
	settings := modelSettings(t, "AWS_BEARER_TOKEN_BEDROCK", "AZURE_OPENAI_API_KEY", "VLLM_API_KEY")
	server := newPicky(t)
	server.models = `{"data":[{"id":"m"}]}`
	t.Setenv("VLLM_BASE_URL", server.url)
	t.Setenv("AWS_DEFAULT_REGION", "")
	t.Setenv("AZURE_OPENAI_ENDPOINT", "")
	for region, want := range map[string]string{
		"":          "bedrock needs an address: set AWS_REGION",
		"a.b/":      "is not an http",
		"eu-west-1": "https://bedrock-mantle.eu-west-1.api.aws/v1",
	} {
		t.Setenv("AWS_REGION", region)
		e, _, err := resolve(t.Context(), settings, "bedrock", "")
		if got := fmt.Sprint(cmp.Or[any](err, e.base)); !strings.Contains(got, want) {
			t.Errorf("%q: got %s", region, got)
		}
	}
	t.Setenv("AWS_REGION", "")
	if name, _, err := pickModel(t.Context(), settings, ""); err == nil {
		t.Errorf("%s is picked", name)
	}
}

func TestOnlyAnAnswerSettlesAForm(t *testing.T) {
	server := newPicky(t)
	e, name, err := resolve(t.Context(), modelSettings(t), "openai:gpt-5.4", server.url)
	if err != nil {
		t.Fatal(err)
	}
	model := Options{}.adapter(e, name, facts{}, defaultWindow)
	chat := func(stream func(llm.Delta), refusals ...refusal) error {
		server.refusals, server.requests = refusals, nil
		_, err := model.Chat(t.Context(), llm.Request{}, stream)
		return err
	}
	quiet, once := func(llm.Delta) {}, refusal{"/responses", 400, "the real cause"}
	if err := chat(quiet, once, refusal{"/chat/", 400, "no"}); !strings.Contains(fmt.Sprint(err), "the real cause") {
		t.Errorf("refused in both formats: %v", err)
	}
	if err := chat(quiet, once, refusal{"/chat/", 503, "busy"}); err == nil {
		t.Error("no error")
	}
	// While one request falls back to chat completions, another is answered through the Responses API.
	if err := chat(func(llm.Delta) { _ = chat(quiet) }, once); err != nil {
		t.Fatal(err)
	}
	if err := chat(quiet); err != nil || !strings.HasPrefix(server.requests[0], "/responses") {
		t.Errorf("%v after %s", err, server.requests)
	}
}
