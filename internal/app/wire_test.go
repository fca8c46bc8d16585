package app_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/loop"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/report/inspect"
	"github.com/lode/lode/internal/testkit/modeltest"
)

const wireKey = "sk-0123456789abcdef"

// wiretap answers in every format, and keeps the bodies of the conversation that it answered.
type wiretap struct {
	base   *url.URL
	mu     sync.Mutex
	tries  int
	bodies []string
	during func()
}

func newWiretap(t *testing.T) *wiretap {
	w := &wiretap{during: func() {}}
	server := httptest.NewServer(w)
	t.Cleanup(server.Close)
	w.base, _ = url.Parse(server.URL + "/gateway/" + wireKey + "?api_key=" + wireKey)
	w.base.User = url.UserPassword("me", wireKey)
	return w
}

func (w *wiretap) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	data, _ := io.ReadAll(r.Body)
	body, text, path := string(data), "Found: each part raises the percent.", ""
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.tries++; w.tries%7 == 0 || strings.Contains(body, `"model":"down"`) {
		out.Header().Set("Retry-After-Ms", "1")
		http.Error(out, `{"error": "busy"}`, http.StatusServiceUnavailable)
		return
	}
	if strings.Contains(body, `"tools":`) {
		w.during()
		if w.bodies = append(w.bodies, body); len(w.bodies)%12 != 0 {
			text, path = "On to the <next> part & its lines. "+strings.Repeat("It is as I thought. ", 30), fmt.Sprintf("part%d.txt", len(w.bodies)%40)
		}
	}
	type object = map[string]any
	send := func(prefix string, value object) {
		line, _ := json.Marshal(value)
		fmt.Fprintf(out, "%s%s\n%s", prefix, line, strings.Repeat("\n", min(len(prefix), 1)))
	}
	id, arguments := fmt.Sprint("c", w.tries), fmt.Sprintf(`{ "path": %q, "end_line": 40 }`, path)
	calls := func(arguments any) []object {
		return []object{{"id": id, "function": object{"name": "read", "arguments": arguments}}}[:min(len(path), 1)]
	}
	switch {
	case strings.HasSuffix(r.URL.Path, "/api/chat"):
		send("", object{"done": true, "message": object{"role": "assistant", "content": text, "thinking": "Hm.", "tool_calls": calls(json.RawMessage(arguments))}})
	case strings.HasSuffix(r.URL.Path, "/messages"):
		for i, block := range []object{{"type": "thinking", "thinking": "Hm.", "signature": "signed-" + id}, {"type": "text", "text": text},
			{"type": "tool_use", "id": id, "name": "read", "input": json.RawMessage(arguments)}}[:2+min(len(path), 1)] {
			send("data: ", object{"type": "content_block_start", "index": i, "content_block": block})
		}
		send("data: ", object{"type": "message_delta", "delta": object{"stop_reason": "end_turn"}})
	case strings.HasSuffix(r.URL.Path, "/responses"):
		send("data: ", object{"type": "response.completed", "response": object{"output": []object{
			{"type": "reasoning", "id": "rs_" + id, "encrypted_content": "sealed-" + id},
			{"type": "message", "id": "msg_" + id, "content": []object{{"type": "output_text", "text": text}}},
			{"type": "function_call", "id": "fc_" + id, "call_id": id, "name": "read", "arguments": arguments},
		}[:2+min(len(path), 1)]}})
	default:
		send("data: ", object{"choices": []object{{"finish_reason": "stop", "delta": object{"content": text, "reasoning_content": "Hm.", "tool_calls": calls(arguments)}}}})
	}
}

func (w *wiretap) anthropic() llm.Model {
	return llm.Anthropic{BaseURL: w.base, Key: wireKey, Name: "a", Thinking: "low", MaxOutput: 4000}
}

func journalAt(t *testing.T, j *session.Journal) inspect.Journal {
	t.Helper()
	journal, err := inspect.Read(session.Saved{ID: j.ID(), Path: j.Path()})
	if err != nil {
		t.Fatal(err)
	}
	return journal
}

// requestsOf rebuilds those of every branch.
func requestsOf(t *testing.T, j *session.Journal) (requests []inspect.Request) {
	t.Helper()
	journal := journalAt(t, j)
	for _, e := range journal.Tree {
		if e.Kind == session.Reply {
			r, err := journal.Request(e.ID)
			if err != nil {
				t.Fatal(err)
			}
			requests = append(requests, r)
		}
	}
	return requests
}

func (w *wiretap) check(t *testing.T, requests []inspect.Request) {
	t.Helper()
	if len(requests) != len(w.bodies) {
		t.Fatalf("%d rounds, and %d bodies", len(requests), len(w.bodies))
	}
	for i, r := range requests {
		if r.Wire.Check != "exact" || r.Wire.Body != w.bodies[i] {
			t.Fatalf("round %d is %s:\n got %s\nsent %s", i+1, r.Wire.Check, r.Wire.Body, w.bodies[i])
		}
	}
}

func TestEveryRequestIsRebuiltByteForByte(t *testing.T) {
	m, w := newMarathon(t, 12), newWiretap(t)
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2))); err != nil {
		t.Fatal(err)
	}
	var sizes []int
	for i, model := range []llm.Model{
		w.anthropic(),
		llm.Ollama{BaseURL: w.base, Key: wireKey, Name: "o", Window: 8000, Thinking: "low"},
		llm.OpenAI{BaseURL: w.base, Key: wireKey, Name: "d", Dialect: llm.DeepSeek, Thinking: "high", MaxOutput: 900},
		llm.Responses{BaseURL: w.base, Key: wireKey, Name: "r", Thinking: "high", NoSummary: true, MaxOutput: 900},
		w.anthropic(),
	} {
		name := fmt.Sprint("model", i)
		m.options.Model.Name, m.options.Model.Vision = name, true
		m.options.Model.Model = &llm.Chain{Links: []llm.Link{{Model: llm.OpenAI{BaseURL: w.base, Key: wireKey, Name: "down"}, Name: "down"}, {Model: model, Name: name, Vision: i != 2}}}
		m.open()
		steered := false
		w.during = func() { // an entry between a request and its reply
			if !steered {
				steered = m.Steer(loop.Task{Text: "mind the odd parts"}) == nil
			}
		}
		task := loop.Task{Text: "raise the percent \xff\u2028", Images: []llm.Image{{MediaType: "image/png", Data: picture.Bytes()}}}
		if done := ended(m.Do(m.ctx, app.Task(task))); done.Status != event.Completed || done.Fallbacks == 0 || done.Retries < 3 {
			t.Fatalf("%+v", done)
		}
		m.options.Journal = m.Journal().Path()
		m.Close()
		data, _ := os.ReadFile(m.options.Journal)
		size := 0 // without the requests for summaries, which alone are stored whole
		for line := range bytes.Lines(data) {
			if !bytes.Contains(line, []byte(`"step":"summarise"`)) {
				size += len(line)
			}
		}
		if sizes = append(sizes, size); bytes.Contains(data, []byte(wireKey)) {
			t.Fatal("the journal holds the key")
		}
	}
	requests := requestsOf(t, m.Journal())
	w.check(t, requests)
	if last, sent := sizes[4]-sizes[3], len(strings.Join(w.bodies, "")); last > sizes[0]*3/2 || sizes[4] > sent/2 {
		t.Errorf("the journal grew to %v bytes, for %d that were sent", sizes, sent)
	}
	for _, cause := range []string{"snip", "summary", "model"} {
		if !slices.ContainsFunc(requests, func(r inspect.Request) bool { return slices.Contains(r.Change.Causes, cause) }) {
			t.Errorf("no round followed a %s", cause)
		}
	}
	for i, r := range requests[1:] {
		rewrote := slices.Contains(r.Change.Causes, "snip") || slices.Contains(r.Change.Causes, "summary")
		if rewrote != (r.Change.Kind == "rewritten") || !rewrote && r.Change.At != len(requests[i].Messages) {
			t.Errorf("round %d: %+v", i+2, r.Change)
		}
	}
	if first := requests[0]; first.Change.Kind != "first" || len(first.Retrieved) != 1 || first.Wire.Address != "http://"+w.base.Host+"/gateway/KEY/v1/messages" {
		t.Errorf("%+v, %+v, %s", first.Change, first.Retrieved, first.Wire.Address)
	}

	journal := journalAt(t, m.Journal())
	context, _ := journal.Context(0)
	at := slices.IndexFunc(context.Summaries, func(s inspect.Summary) bool { return s.InEffect })
	if at < 0 || len(context.Summaries[at].Stages) != 3 || context.Limit != 7000 || context.Used != m.Context().Used {
		t.Fatalf("%+v", context)
	}
	pack := m.Journal().History().Entry(requests[0].Retrieved[0].Entry)
	if payload, _ := journal.Payload(pack.ID, 0); payload.Text != pack.Text || !slices.ContainsFunc(context.Stored, func(s inspect.Stored) bool { return s.Entry == pack.ID }) {
		t.Errorf("the first pack is not among %+v", context.Stored)
	}

	journal.Tree[pack.ID-1].Text += "!"
	altered, _ := journal.Request(requests[0].Entry)
	journal.Tree[requests[0].Entry-1].Reply.Wire = nil
	if bare, _ := journal.Request(requests[0].Entry); altered.Wire.Check != "differs" || bare.Wire.Check != "unrecorded" {
		t.Errorf("%s, %s", altered.Wire.Check, bare.Wire.Check)
	}
}

func TestAnEditDropsTheSignaturesThatItVoids(t *testing.T) {
	m, w := newMarathon(t, 12), newWiretap(t)
	m.options.Model.Model, m.options.Model.Window = &llm.Chain{Links: []llm.Link{{Model: w.anthropic()}}}, 200_000
	m.open().do(m.task, event.Completed)
	original := requestsOf(t, m.Journal())[3]
	edit := unedited(original)
	edit.Messages[5].Text = new("another second result") // after the task, its pack and a round and a half
	if err := m.Edit(edit); err != nil {
		t.Fatal(err)
	}
	ended(m.Do(m.ctx, app.GoOn(nil)))
	w.check(t, requestsOf(t, m.Journal()))
	if was, is := strings.Count(original.Wire.Body, "signed-"), strings.Count(w.bodies[12], "signed-"); was != 3 || is != 2 {
		t.Errorf("%d signatures, then %d", was, is)
	}
}

func TestTheRequestForASummaryCanBeRebuilt(test *testing.T) {
	t := newFixture(test, shop)
	server := modeltest.Serve(t.Cleanup, say(strings.Repeat("Many words. ", 600)), say("The percent was discussed."))
	base, _ := url.Parse(server.URL)
	t.options.Model.Model, t.options.Emit = llm.OpenAI{BaseURL: base}, func(event.Event) {}
	c, err := app.Converse(t.ctx, t.project, t.options)
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	ended(c.Do(t.ctx, app.Task(loop.Task{Text: t.task})))
	if _, err := c.Compact(t.ctx, ""); err != nil {
		t.Fatal(err)
	}
	tree, err := session.Read(c.Journal().Path())
	if err != nil {
		t.Fatal(err)
	}
	journal := inspect.Journal{Tree: tree}
	shown, _ := journal.Context(0)
	request, err := journal.Request(shown.Summaries[0].Request)
	if err != nil || request.Wire.Check != "exact" || request.Wire.Body != string(server.Requests()[1].Body) {
		t.Fatalf("%v: %+v", err, request.Wire)
	}
	t.has(request.Messages[0].Text+request.Reply.Text, t.task, "The percent was discussed.")
}
