package embed_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	"github.com/lode/lode/index/embed"
	"github.com/lode/lode/internal/testkit/embedtest"
	"github.com/lode/lode/internal/testkit/modeltest"
)

func TestOnlyARefusedInputIsShortened(t *testing.T) {
	server := embedtest.Serve(t)
	server.MaxInput.Store(500)
	e := open(t, "openai:animals", server.URL)
	fits := strings.Repeat("-", 400) + "badger"
	vectors, err := e.Documents(t.Context(), []embed.Document{{Text: "walrus walrus"}, {Text: fits}, {Text: "morse" + strings.Repeat("語", 5000)}})
	if err != nil {
		t.Fatal(err)
	}
	begins(t, slices.Concat(vectors...), 1, 0, 0, 1, 1, 0)
	if inputs := strings.Join(server.Embedded(), ""); strings.ContainsRune(inputs, utf8.RuneError) {
		t.Error("a character was cut")
	}
}

func TestAModelGetsThePrefixesItWasTrainedWith(t *testing.T) {
	server := embedtest.Serve(t)
	e := open(t, "openai:nomic-embed-text-v1.5", server.URL)
	server.Embedded()
	query(t, e, "where")
	if _, err := e.Documents(t.Context(), []embed.Document{{Path: "a.go", Symbol: "F", Text: "code"}}); err != nil {
		t.Fatal(err)
	}
	if got := server.Embedded(); !slices.Equal(got, []string{"search_query: where", "search_document: a.go F\ncode"}) {
		t.Errorf("got %q", got)
	}
}

func TestBadAnswers(t *testing.T) {
	t.Setenv("LODE_EMBEDDER_KEY", "")
	for _, c := range []struct {
		status     int
		body, want string
	}{
		{404, "no such model", "no such model"},
		{401, "who are you", "401: who are you"},
		{500, "out of memory", "out of memory"},
		{200, "<html>", "did not answer with embeddings"},
		{200, `{"data": []}`, "0 vectors for 1 inputs"},
		{200, `{"data": [{"embedding": []}]}`, "0 dimensions"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, c.body, c.status) }))
		_, err := embed.Open(t.Context(), "openai:model", embed.Options{URL: server.URL})
		if err == nil || !strings.Contains(err.Error(), c.want) || errors.Is(err, embed.ErrUnknown) != (c.status == 404) {
			t.Errorf("%d %s: got %v", c.status, c.body, err)
		}
		server.Close()
	}
}

func TestOpenAIsKeyGoesToNoOtherServer(t *testing.T) {
	sent := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent <- r.Header.Get("Authorization")
		fmt.Fprint(w, `{"data": [{"embedding": [1]}]}`)
	}))
	defer server.Close()
	t.Setenv("OPENAI_API_KEY", "theirs")
	for key, want := range map[string]string{"": "", "ours": "Bearer ours"} {
		t.Setenv("LODE_EMBEDDER_KEY", key)
		open(t, "openai:model", server.URL)
		if got := <-sent; got != want {
			t.Errorf("sent %q, want %q", got, want)
		}
	}
}

func TestADeadServerIsNamed(t *testing.T) {
	dead, err := modeltest.DeadAddress()
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("OLLAMA_HOST", dead)
	for name, url := range map[string]string{"ollama:model": "", "openai:model": "http://" + dead} {
		if _, err := embed.Open(t.Context(), name, embed.Options{URL: url}); err == nil || errors.Is(err, embed.ErrUnknown) || !strings.Contains(err.Error(), dead) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestARealOllama(t *testing.T) {
	address := modeltest.Ollama(t)
	for name, url := range map[string]string{"ollama:lode-embed": address, "openai:lode-embed": address + "/v1"} {
		e := open(t, name, url)
		begins(t, query(t, e, "hello world"), -0.0345, 0.0309, 0.0067)
		vectors, err := e.Documents(t.Context(), []embed.Document{{Text: strings.Repeat("{x: [1]}; ", 2000)}, {Text: "def delete_image(photo): pass"}})
		if err != nil {
			t.Fatal(err)
		}
		if asked := query(t, e, "erase a picture"); dot(asked, vectors[1]) <= dot(asked, vectors[0]) {
			t.Errorf("%s: the vectors are out of order", name)
		}
	}
	if _, err := embed.Open(t.Context(), "ollama:missing", embed.Options{URL: address}); !errors.Is(err, embed.ErrUnknown) {
		t.Errorf("a missing model: %v", err)
	}
}

func TestABusyServerIsWaitedFor(t *testing.T) {
	var refusals, asked atomic.Int32
	var wait, message atomic.Value
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked.Add(1)
		if body, _ := io.ReadAll(r.Body); refusals.Add(-1) < 0 && strings.Contains(string(body), "input") {
			fmt.Fprint(w, `{"data": [{"embedding": [1]}]}`)
			return
		}
		w.Header().Set("Retry-After", wait.Load().(string))
		http.Error(w, message.Load().(string), http.StatusTooManyRequests)
	}))
	defer server.Close()
	var notices []string
	e, err := embed.Open(t.Context(), "openai:model", embed.Options{URL: server.URL, Notify: func(text string) { notices = append(notices, text) }})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		wait, message   string
		refusals, asked int32
		search, fails   bool
	}{
		{"0.001", "slow down", 3, 4, false, false},
		{"", "Please try again in 2ms.", 1, 2, true, false},
		{"0.001", "slow down", 100, 9, false, true},
		{"20", "slow down", 1, 1, true, true},
		{"3600", "slow down", 1, 1, false, true},
		{"0.001", "insufficient_quota", 1, 1, false, true},
	} {
		wait.Store(c.wait)
		message.Store(c.message)
		refusals.Store(c.refusals)
		asked.Store(0)
		notices = nil
		if c.search {
			_, err = e.Query(t.Context(), "walrus")
		} else {
			_, err = e.Documents(t.Context(), []embed.Document{{Text: "walrus"}})
		}
		if asked.Load() != c.asked || (err != nil) != c.fails || c.fails && !strings.Contains(err.Error(), "429: "+c.message) {
			t.Errorf("%+v: %v after %d requests", c, err, asked.Load())
		}
		if told := strings.Count(fmt.Sprint(notices), "429 Too Many Requests; trying again in"); told != int(c.asked)-1 {
			t.Errorf("%+v: the user is told %q", c, notices)
		}
	}
}
