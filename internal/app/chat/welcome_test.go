package chat_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/internal/app/chat"
	"github.com/lode/lode/internal/app/command"
	"github.com/lode/lode/internal/testkit/modeltest"
	"github.com/lode/lode/internal/testkit/testenv"
)

func TestSettingUpAnAddressKeepsTheFirstMessage(t *testing.T) {
	const key, mine = "the-key-of-my-own-server", "# mine\nmax_turns = 7\n"
	w := bareWorld(t, modeltest.Say("Hello."))
	testenv.Write(t, w.home, map[string]string{"config.toml": mine})
	c := w.open("")
	c.enter("my first message")
	c.pick("Ollama")
	if text := next[command.Output](c, "ollama pull", `"failed":true`).Text; strings.Count(text, "127.0.0.1") != 1 {
		t.Error(text)
	}
	c.pick("address")
	c.answer("address", command.Answer{Text: w.model.URL + "?key=" + key})
	next[command.Output](c, "without a password or a query")
	c.pick("address")
	c.answer("address", command.Answer{Text: w.model.URL + "/chat/completions"})
	c.answer("key", command.Answer{Text: key})
	c.answer("Which model of this server?", command.Answer{Text: "tiny"})
	c.answer("window of local:tiny", command.Answer{Text: "big"})
	next[command.Output](c, "a number of tokens", `"failed":true`)
	c.answer("window of local:tiny", command.Answer{Text: "32,768"})
	next[command.Output](c, "32,768 tokens (from your profile)")
	c.pick("Yes")
	next[event.Said](c, "my first message")
	next[event.Done](c, "Hello.")
	want := fmt.Sprintf("model = \"local:tiny\"\n%s\n[profiles.local]\nbase_url = %q\n\n[profiles.local.models.tiny]\nwindow = 32768\n", mine, w.model.URL)
	if got := w.read(w.home + "/config.toml"); got != want || w.model.Requests()[0].Authorization != "Bearer "+key {
		t.Errorf("settings:\n%s", got)
	}
	lacks(t, c.log()+w.journals(), key)
	next[chat.State](w.open(""), "local:tiny")
}

func TestAnAddressOffersItsModelsAndGetsNoOtherKey(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Errorf("%s with %q", r.URL, r.Header.Get("Authorization"))
		} else if r.URL.Path == "/v1/models" {
			fmt.Fprint(w, `{"data": [{"id": "one"}, {"id": "two", "max_model_len": 131072}]}`)
		}
	}))
	defer server.Close()
	w := newWorld(t)
	t.Setenv("OPENAI_API_KEY", "not-for-that-server")
	c := w.open("")
	c.enter("/model")
	c.pick("address")
	c.answer("address", command.Answer{Text: server.URL + "/v1"})
	c.answer("key", command.Answer{})
	c.pick("two")
	next[command.Output](c, "131,072 tokens (from its server)")
	c.pick("No")
	if state := c.idle(); state.Model != "local:two" {
		t.Errorf("%+v", state)
	}
	contains(t, w.read(w.home+"/config.toml"), `model = "test:a"`)
}

func TestChoosingAModelThatOllamaGotMeanwhile(t *testing.T) {
	var pulled atomic.Bool
	ollama := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if pulled.Load() { // as both the list and the model's facts
			fmt.Fprint(w, `{"models": [{"name": "small:1b"}], "capabilities": ["completion", "tools"]}`)
		} else {
			fmt.Fprint(w, `{}`)
		}
	}))
	defer ollama.Close()
	w := bareWorld(t)
	t.Setenv("OLLAMA_HOST", ollama.URL)
	c := w.open("")
	c.pick("Ollama")
	c.answer("No model", command.Answer{Text: "no colon"})
	q := next[command.Question](c)
	pulled.Store(true)
	if err := c.Answer(q.ID, command.Answer{Value: q.Choices[0].Value}); err != nil {
		t.Fatal(err)
	}
	c.pick("small:1b")
	c.pick("Yes")
	next[command.Output](c, "Saved in")
	contains(t, w.read(w.home+"/config.toml"), `model = "ollama:small:1b"`)
}

// Tests ask no hosted provider for its list, and this one sends no message.
func TestSettingUpAHostedProvider(t *testing.T) {
	const key = "made-up-key-for-no-server"
	w := bareWorld(t)
	c := w.open("")
	c.pick("hosted")
	c.pick("groq")
	c.answer("key for groq", command.Answer{Text: "two words"})
	next[command.Output](c, "not a key")
	c.pick("hosted")
	c.pick("groq")
	c.answer("key for groq", command.Answer{Text: key})
	c.pick("groq:")
	c.pick("No")
	if state := c.idle(); !strings.HasPrefix(state.Model, "groq:") {
		t.Errorf("%+v", state)
	}
	contains(t, w.read(w.home+"/credentials.json"), key)
	lacks(t, c.log(), key, "two words")
}

func TestWithoutAModel(t *testing.T) {
	c := bareWorld(t).open("")
	c.enter("my first message")
	c.answer("No model", command.Answer{Dismissed: true})
	next[command.Request](c, `"draft"`, "my first message")
	c.idle()
	if results := c.command("/search say hello", "results").Results; results[0].Path != "greet.go" {
		t.Errorf("%+v", results)
	}
	c.command("/context", "/model chooses")
}

func TestAModelThatFailsToOpenLeavesTheChatGoing(t *testing.T) {
	w := newWorld(t, modeltest.Say("Hello."))
	t.Setenv("LODE_MODEL", "groq:any")
	c := w.open("")
	next[command.Output](c, "/login groq", "/model", `"failed":true`)
	c.enter("hello")
	next[command.Request](c, `"draft"`, "hello")
	c.idle()
	c.command("/model test:a", "Using test:a")
	c.command("/model nonsense", "unknown model")
	if done := c.task("hello"); done.Answer != "Hello." {
		t.Errorf("%+v", done)
	}
}
