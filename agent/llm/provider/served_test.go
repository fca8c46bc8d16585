package provider

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/internal/config"
)

// answering serves each text at its path.
func answering(t *testing.T, routes map[string]string) string {
	return serving(t, func(w http.ResponseWriter, r *http.Request) {
		if answer, ok := routes[r.URL.Path]; ok {
			fmt.Fprint(w, answer)
		} else {
			http.NotFound(w, r)
		}
	})
}

func serving(t *testing.T, handle http.HandlerFunc) string {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server.URL
}

func TestEachServersListIsRead(t *testing.T) {
	type routes = map[string]string
	const lmStudio = `{"models":[{"type":"llm","key":"m","max_context_length":262144,"capabilities":{"vision":true},
		"loaded_instances":[{"config":{"context_length":32768}}]},{"type":"llm","key":"idle","max_context_length":262144,"loaded_instances":[]}]}`
	for _, c := range []struct {
		server, choice, path string
		routes               routes
		want                 string // window, source, vision, thinks, levels, price
	}{
		{"Anthropic", "anthropic:claude-new", "", routes{"/v1/models": `{"data":[{"id":"claude-new-20270101","type":"model","max_input_tokens":1000000,"max_tokens":128000,
			"capabilities":{"image_input":{"supported":true},"thinking":{"supported":true},"effort":{"supported":true,"low":{"supported":true},"xhigh":null,"max":{"supported":true},"high":{"supported":false}}}}]}`},
			"1000000 server true true [low max] <nil>"},
		{"Anthropic before the catalog", "anthropic:claude-sonnet-4-6", "", routes{"/v1/models": `{"data":[{"id":"claude-sonnet-4-6","max_input_tokens":1000000,"capabilities":null}]}`},
			"1000000 server true true [low medium high max] &{3 15 0.3 3.75}"},
		{"OpenRouter", "openrouter:a/b", "/api/v1", routes{"/api/v1/models": `{"data":[{"id":"a/b","context_length":400000,"top_provider":{"context_length":200000},
			"architecture":{"input_modalities":["text"]},"supported_parameters":["tools","reasoning"],"reasoning":{"supported_efforts":["high",null,"none"]},
			"pricing":{"prompt":"0.000003","completion":"0.000015","input_cache_read":"0.0000003","input_cache_write":"0.00000375"}}]}`},
			"200000 server false true [none high] &{3 15 0.3 3.75}"},
		{"a price that varies", "openrouter:a/b", "", routes{"/models": `{"data":[{"id":"a/b","context_length":9000,"pricing":{"prompt":"-1","completion":"-1"}}]}`},
			"9000 server false false [] <nil>"},
		{"Groq", "groq:m", "", routes{"/models": `{"data":[{"id":"m","context_window":131072}]}`}, "131072 server false false [] <nil>"},
		{"Gemini", "gemini:m", "/v1beta/openai", routes{"/v1beta/openai/models": `{"data":[{"id":"models/m"}]}`,
			"/v1beta/models": `{"models":[{"name":"models/m","inputTokenLimit":1048576,"thinking":true}]}`}, "1048576 server false true [] <nil>"},
		{"vLLM", "openai:m", "/v1", routes{"/v1/models": `{"data":[{"id":"m","owned_by":"vllm","max_model_len":131072}]}`}, "131072 server false false [] &{0 0 0 0}"},
		{"llama.cpp takes any name", "openai:gpt-4o", "/v1", routes{"/v1/models": `{"data":[{"id":"m.gguf","meta":{"n_ctx_train":99999}}]}`,
			"/props": `{"default_generation_settings":{"n_ctx":9000},"modalities":{"vision":false}}`}, "9000 server false false [] &{0 0 0 0}"},
		{"LM Studio", "openai:m", "/v1", routes{"/v1/models": `{"data":[{"id":"m"}]}`, "/props": `{"error":"Unexpected endpoint"}`, "/api/v1/models": lmStudio},
			"32768 server true false [] &{0 0 0 0}"},
		{"LM Studio before it loads", "openai:idle", "/v1", routes{"/api/v1/models": lmStudio}, "16384 assumed false false [] &{0 0 0 0}"},
		{"LiteLLM", "openai:m", "", routes{"/models": `{"data":[{"id":"m","owned_by":"openai"}]}`,
			"/model_group/info": `{"data":[{"model_group":"m","max_input_tokens":200000.0,"input_cost_per_token":4e-06,"output_cost_per_token":2e-05,"supports_vision":true}]}`},
			"200000 server true false [] &{4 20 4 5}"},
		{"LiteLLM without a price", "openai:m", "", routes{"/model_group/info": `{"data":[{"model_group":"m","input_cost_per_token":0.0,"output_cost_per_token":0.0}]}`},
			"16384 assumed false false [] <nil>"},
		{"a proxy", "openai:m", "", routes{"/models": `{"data":[{"id":"m"}]}`}, "16384 assumed false false [] <nil>"},
		{"nonsense", "openai:m", "", routes{"/models": `[7,null,{"id":"m","context_length":1e30,"pricing":{"prompt":"NaN","completion":"1e-6"}}]`, "/props": "<html>"},
			"16384 assumed false false [] <nil>"},
	} {
		e, name, err := resolve(t.Context(), modelSettings(t), c.choice, answering(t, c.routes)+c.path)
		if err != nil {
			t.Fatal(err)
		}
		f, err := e.describe(t.Context(), name)
		window, source := e.windowOf(name, f, 0)
		if got := fmt.Sprintf("%d %s %t %t %v %v", window, source, f.vision, f.thinks, f.levels, f.price); err != nil || got != c.want {
			t.Errorf("%s: got %s, %v", c.server, got, err)
		}
	}
}

func TestTheProfileGoesBeforeTheServer(t *testing.T) {
	settings := modelSettings(t)
	base := answering(t, map[string]string{"/models": `{"data":[{"id":"m","owned_by":"vllm","max_model_len":131072}]}`})
	own := config.ProfileModel{Window: 9000, InputPrice: new(1.0), OutputPrice: new(2.0)}
	settings.Profiles = map[string]config.Profile{"lab": {BaseURL: base, Models: map[string]config.ProfileModel{"m": own}}}
	offers, err := List(t.Context(), settings)
	if got := offers[0].Models[0]; err != nil || got.Window != 9000 || got.Source != FromProfile || got.Price.Output != 2 {
		t.Errorf("got %+v, %v", got, err)
	}
}

// farAway is an endpoint that counts as hosted. A server on loopback gets every request, whatever its host.
func farAway(t *testing.T, handle http.HandlerFunc) endpoint {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	modelSettings(t)
	usual := http.DefaultTransport
	t.Cleanup(func() { http.DefaultTransport = usual })
	http.DefaultTransport = &http.Transport{DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, server.Listener.Addr().String())
	}}
	base, _ := parseBaseURL("http://models.invalid")
	return endpoint{provider: provider{format: openAIFormat}, base: base, key: "a-key-that-is-secret", hosted: true}
}

func TestAHostedListIsCached(t *testing.T) {
	var asked, window atomic.Int32
	e := farAway(t, func(w http.ResponseWriter, r *http.Request) {
		asked.Add(1)
		if window.Load() == 0 {
			<-r.Context().Done()
		}
		fmt.Fprintf(w, `{"data":[{"id":"m","context_length":%d}]}`, window.Load())
	})
	file := e.cacheFile("list")
	age := func(by time.Duration) {
		saved := load[savedList](file)
		saved.Asked = saved.Asked.Add(-by)
		e.save(file, saved)
	}
	for _, step := range []struct {
		what                string
		do                  func()
		name                string
		offered, want, asks int32
	}{
		{"at first", func() {}, "m", 10000, 10000, 1},
		{"an hour later", func() { age(time.Hour) }, "m", 20000, 10000, 1},
		{"for a model that it lacks", func() {}, "new", 20000, 0, 2},
		{"and not at once again", func() {}, "new", 20000, 0, 2},
		{"a day later", func() { age(listLife) }, "m", 30000, 30000, 3},
		{"when damaged", func() { _ = os.WriteFile(file, []byte(`{"models":[{"na`), 0o600) }, "m", 40000, 40000, 4},
		{"when the server hangs", func() { age(listLife) }, "m", 0, 40000, 5},
		{"and it is left alone", func() {}, "m", 50000, 40000, 5},
		{"for a while", func() { age(listPause) }, "m", 50000, 50000, 6},
		{"with another key", func() { e.key = "another-key" }, "m", 60000, 60000, 7},
		{"when told not to ask", func() { e.key = "third"; t.Setenv(noListsVariable, "1") }, "m", 70000, 0, 7},
	} {
		step.do()
		window.Store(step.offered)
		if f, err := e.describe(t.Context(), step.name); err != nil || f.window != int(step.want) || asked.Load() != step.asks {
			t.Fatalf("%s: a window of %d after %d requests, %v", step.what, f.window, asked.Load(), err)
		}
	}
	if data, err := os.ReadFile(file); err != nil || strings.Contains(filepath.Base(file)+string(data), "secret") {
		t.Errorf("the cache: %s, %v", data, err)
	}
}

func TestAServerThatRunsTheWeightsIsAskedEachTime(t *testing.T) {
	var window atomic.Int32
	e := farAway(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"data":[{"id":"m","owned_by":"vllm","max_model_len":%d}]}`, window.Add(10000))
	})
	for _, want := range []int{10000, 20000} {
		if f, _ := e.describe(t.Context(), "m"); f.window != want || f.price != nil { // it is somebody else's
			t.Errorf("got %+v", f)
		}
	}
}

func TestOllamasWindow(t *testing.T) {
	for _, c := range []struct {
		shown   string
		trained int
		loaded  int
		want    string
	}{
		{``, 262144, 4096, "64000 default true"},
		{``, 40960, 0, "40960 server true"},
		{``, 262144, 131072, "131072 server true"},
		{`"parameters":"stop x\nnum_ctx 32768",`, 262144, 0, "32768 server true"},
		{`"parameters":"num_ctx 2048",`, 262144, 0, "64000 default true"},
		{`"remote_host":"elsewhere",`, 262144, 0, "262144 server false"},
	} {
		base := answering(t, map[string]string{
			"/api/show": fmt.Sprintf(`{%s"model_info":{"general.architecture":"a","a.context_length":%d}}`, c.shown, c.trained),
			"/api/ps":   fmt.Sprintf(`{"models":[{"name":"m:latest","context_length":%d}]}`, c.loaded),
		})
		model, err := Open(t.Context(), Options{Name: "ollama:m", BaseURL: base, Settings: modelSettings(t)})
		if got := fmt.Sprint(model.Window, " ", model.WindowSource, " ", model.Priced); err != nil || got != c.want {
			t.Errorf("%+v: got %s, %v", c, got, err)
		}
	}
}

func TestOllamasWindowGivesWayToItsMemory(t *testing.T) {
	base := serving(t, func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); gjson.GetBytes(body, "options.num_ctx").Int() > 20000 {
			http.Error(w, `{"error":"model requires more system memory (12 GiB) than is available (7 GiB)"}`, http.StatusInternalServerError)
			return
		}
		fmt.Fprintln(w, `{"message":{"content":"Hello."},"done":true}`)
	})
	options := Options{Name: "ollama:m", BaseURL: base, Settings: modelSettings(t)}
	for _, c := range []struct {
		asked int
		want  string
	}{{0, "64000 default: Hello. 16000 false"}, {0, "16000 memory: Hello. 0 false"}, {30000, "30000 setting:  0 true"}} {
		options.Window = c.asked
		model, err := Open(t.Context(), options)
		if err != nil {
			t.Fatal(err)
		}
		reply, err := model.Chat(t.Context(), llm.Request{}, func(llm.Delta) {})
		_, failed := errors.AsType[*llm.Error](err)
		if got := fmt.Sprintf("%d %s: %s %d %t", model.Window, model.WindowSource, reply.Text, reply.Window, failed); got != c.want {
			t.Errorf("got %s, %v; want %s", got, err, c.want)
		}
	}
}

func TestALocalPresetTakesTheModelThatIsLoaded(t *testing.T) {
	settings := modelSettings(t)
	t.Setenv("LMSTUDIO_BASE_URL", answering(t, map[string]string{"/api/v1/models": `{"models":[
		{"key":"vectors","type":"embedding","loaded_instances":[{"config":{"context_length":8192}}]},
		{"key":"idle","type":"llm","loaded_instances":[]},
		{"key":"loaded","type":"llm","loaded_instances":[{"config":{"context_length":32768}}]}]}`}))
	model, err := Open(t.Context(), Options{Name: "lmstudio", Settings: settings})
	if err != nil || model.Name != "lmstudio:loaded" || model.Window != 32768 || !model.Priced {
		t.Errorf("got %+v, %v", model, err)
	}
	if _, err := Open(t.Context(), Options{Settings: settings}); !errors.Is(err, ErrNoModel) {
		t.Errorf("when it is not named: %v", err)
	}
}

func TestCloudsServeTheirMakersModels(t *testing.T) {
	for _, c := range []struct{ preset, name, want string }{
		{"azure", "gpt-6-astra", "1050000 $10.00"},
		{"bedrock", "anthropic.claude-opus-5-5", "1000000 $4.40"},
	} {
		f := catalogFacts(c.preset, c.name)
		if got := fmt.Sprintf("%d $%.2f", f.window, f.price.Input); got != c.want {
			t.Errorf("%s: got %s", c.name, got)
		}
	}
}

func TestGroqsWindowFollowsTheKeysRate(t *testing.T) {
	var rate, chats atomic.Int32
	farAway(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			chats.Add(1)
		}
		w.Header().Set("X-Ratelimit-Limit-Tokens", fmt.Sprint(rate.Load()))
		fmt.Fprint(w, `{"choices":[{"message":{"content":"Hello."},"finish_reason":"stop"}]}`)
	})
	settings := config.Load(t.TempDir(), nil)
	for _, c := range []struct {
		key  string
		rate int32
		want string // the window, its source, whether it is scarce, the requests to open it, and a reply's window
	}{
		{"free", 8000, "8000 rate_limit true 1 0"},
		{"free", 8000, "8000 rate_limit true 0 0"},
		{"paid", 250000, "131072 catalog false 1 0"},
		{"free", 250000, "8000 rate_limit true 0 0"}, // its owner has begun to pay
		{"free", 250000, "131072 catalog false 0 0"},
		{"paid", 6000, "131072 catalog false 0 6000"},
	} {
		t.Setenv("GROQ_API_KEY", c.key)
		rate.Store(c.rate)
		chats.Store(0)
		model, err := Open(t.Context(), Options{Name: "groq", BaseURL: "http://api.groq.com/openai/v1", Settings: settings})
		if err != nil {
			t.Fatal(err)
		}
		opening := chats.Load()
		reply, err := model.Chat(t.Context(), llm.Request{}, func(llm.Delta) {})
		if got := fmt.Sprintf("%d %s %t %d %d", model.Window, model.WindowSource, model.Scarce, opening, reply.Window); err != nil || got != c.want {
			t.Errorf("%+v: got %s, %v", c, got, err)
		}
	}
}

func TestAModelThatItsServerSaysHasNoToolsIsRefused(t *testing.T) {
	const props = `{"default_generation_settings":{"n_ctx":9000},"chat_template_caps":{"supports_tools":%t}}`
	for _, c := range []struct {
		entry, props string
		refused      bool
	}{
		{``, fmt.Sprintf(props, false), true},
		{``, fmt.Sprintf(props, true), false},
		{`,"supported_parameters":["temperature"]`, `{}`, true},
		{`,"supported_parameters":[]`, `{}`, false},
		{`,"capabilities":{"function_calling":false}`, `{}`, true},
	} {
		settings := modelSettings(t)
		base := answering(t, map[string]string{"/v1/models": `{"data":[{"id":"m"` + c.entry + `}]}`, "/props": c.props})
		settings.Profiles = map[string]config.Profile{"llamacpp": {BaseURL: base}}
		_, err := Open(t.Context(), Options{Name: "llamacpp:m", Settings: settings})
		offers, _ := List(t.Context(), settings)
		if strings.Contains(fmt.Sprint(err), "cannot call tools") != c.refused || offers[0].Ready == c.refused {
			t.Errorf("%+v: %v, and listed are %v", c, err, offers[0].Models)
		}
	}
}

func TestWhatAReplyCosts(t *testing.T) {
	for _, c := range []struct{ name, usage, want string }{
		{"openai:gpt-6-sol", `"input_tokens":272000,"output_tokens":1000`, "0.554"},
		{"openai:gpt-6-sol", `"input_tokens":300000,"output_tokens":1000`, "1.215"},
		{"openai:gpt-6-sol", `"input_tokens":300000,"input_tokens_details":{"cached_tokens":300000}`, "0.120"},
		{"openai:gpt-6-sol", `"input_tokens":300000,"cost":0.5`, "0.500"},
		{"openai:gpt-6-sol", `"input_tokens":100000,"cost":0`, "0.200"},
		{"openai:gpt-5", `"input_tokens":400000`, "0.500"},
	} {
		base := answering(t, map[string]string{"/responses": `{"status":"completed","usage":{` + c.usage + `}}`})
		model, err := Open(t.Context(), Options{Name: c.name, BaseURL: base, Settings: modelSettings(t)})
		if err != nil {
			t.Fatal(err)
		}
		reply, err := model.Chat(t.Context(), llm.Request{}, func(llm.Delta) {})
		if got := fmt.Sprintf("%.3f", reply.Usage.Cost); err != nil || got != c.want {
			t.Errorf("%+v: got %s, %v", c, got, err)
		}
	}
}

func TestABrokenReplyOfClaudesIsCounted(t *testing.T) {
	base, _ := parseBaseURL(answering(t, map[string]string{"/v1/messages": `
data: {"type":"message_start","message":{"usage":{"input_tokens":10,"output_tokens":1}}}
data: {"type":"content_block_start","content_block":{"type":"text","text":"` + strings.Repeat("word ", 700) + `"}}
`}))
	reply, err := llm.Anthropic{BaseURL: base}.Chat(t.Context(), llm.Request{}, func(llm.Delta) {})
	if err == nil || reply.Usage != (llm.Usage{Input: 10, Output: 1001, Estimated: true}) {
		t.Errorf("got %+v, %v", reply.Usage, err)
	}
}
