package pinned

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
)

// web is a running `lode web`.
type web struct {
	*scene
	address, token string
}

func (s *scene) serve(args ...string) *web {
	cmd := s.command(binary, append([]string{"web", "--remember=false"}, args...)...)
	stdout, err := cmd.StdoutPipe()
	s.check(err)
	s.check(cmd.Start())
	s.Cleanup(func() {
		_ = cmd.Process.Signal(os.Interrupt)
		_ = cmd.Wait() // its exit code says that it was interrupted
	})
	line, err := bufio.NewReader(stdout).ReadString('\n')
	s.check(err)
	address, token, _ := strings.Cut(strings.TrimSpace(line), "#token=")
	return &web{s, strings.TrimSuffix(address, "/"), token}
}

// send makes a request such as "GET /sessions". Both it and the body may hold aliases.
func (w *web) send(route, body string) *http.Response {
	w.Helper()
	method, path, _ := strings.Cut(w.expand(route), " ")
	req, err := http.NewRequestWithContext(w.ctx, method, w.address+"/api/v1"+path, strings.NewReader(w.expand(body)))
	w.check(err)
	req.Header.Set("Authorization", "Bearer "+w.token)
	req.Header.Set("Content-Type", "application/json")
	res, err := http.DefaultClient.Do(req)
	w.check(err)
	return res
}

func (w *web) fetch(route, body string) (status int, answer string) {
	w.Helper()
	res := w.send(route, body)
	defer res.Body.Close()
	data, err := io.ReadAll(res.Body)
	w.check(err)
	return res.StatusCode, string(data)
}

// call records a request and its answer.
func (w *web) call(route, body string) any {
	w.Helper()
	status, answer := w.fetch(route, body)
	w.findIDs()
	w.step(strings.TrimSpace(route+" "+body), fmt.Sprintln("status", status))
	w.addJSON("answer", answer)
	return decode(answer)
}

// chat is an open chat, and what its stream has brought.
type chat struct {
	*web
	path     string
	mu       sync.Mutex
	events   []any // the numbered ones and the questions; when the others come depends on timing
	state    string
	awaited  int // how many of the events have been waited for
	question float64
}

func (w *web) open(body string) *chat {
	status, answer := w.fetch("POST /chats", body)
	id := field[string](decode(answer), "id")
	if id == "" {
		w.Fatalf("opening a chat: %d %s", status, answer)
	}
	w.number(id, "$CHAT")
	c := &chat{web: w, path: "/chats/" + id}
	stream := w.send("GET "+c.path+"/events", "") //nolint:bodyclose // listen closes it
	go c.listen(stream.Body)
	c.settle()
	return c
}

func (c *chat) listen(stream io.ReadCloser) {
	defer stream.Close()
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, 16<<20)
	for lines.Scan() {
		event := decode(strings.TrimPrefix(lines.Text(), "data: "))
		c.mu.Lock()
		switch kind := field[string](event, "type"); {
		case kind == "reset":
			c.events = append(c.events, field[[]any](event, "events")...)
		case kind == "state":
			delete(field[object](event), "type")
			c.state = encode(event)
		case kind == "question" || kind == "closed" || field[float64](event, "seq") > 0:
			c.events = append(c.events, event)
		}
		c.mu.Unlock()
	}
}

// await waits for the next event of a type.
func (c *chat) await(kind string) {
	c.Helper()
	c.until("the event "+kind, func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		at := slices.IndexFunc(c.events[c.awaited:], func(event any) bool { return field[string](event, "type") == kind })
		if at < 0 {
			return false
		}
		c.awaited += at + 1
		if kind == "question" {
			c.question = field[float64](c.events[c.awaited-1], "id")
		}
		return true
	})
}

// settle waits until the chat is idle or held, and the stream has said so.
func (c *chat) settle() {
	c.Helper()
	c.until("the chat to rest", func() bool {
		_, answer := c.fetch("GET "+c.path, "")
		state := field[object](decode(answer), "state")
		c.mu.Lock()
		defer c.mu.Unlock()
		resting := state["busy"] == false || state["held"] == true
		return resting && state["model"] != nil && state["indexing"] == nil && encode(state) == c.state
	})
}

// do posts to one of the chat's routes, and waits for an event. Unless that is a question, it lets the chat settle.
func (c *chat) do(route, body, event string) {
	c.Helper()
	c.mu.Lock()
	c.awaited = len(c.events)
	c.mu.Unlock()
	status, answer := c.fetch("POST "+c.path+"/"+route, body)
	if status >= http.StatusBadRequest {
		c.Fatalf("%s %s: %d %s", route, body, status, answer)
	}
	c.await(event)
	if event != "question" {
		c.settle()
	}
	c.findIDs()
	c.step(strings.TrimSpace("POST "+route+" "+body), fmt.Sprintln("status", status))
	c.addRequests()
	if event != "question" {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.addJSON("state", c.state)
	}
}

func (c *chat) input(text, event string) {
	c.Helper()
	c.do("input", encode(object{"text": text}), event)
}

func (c *chat) answer(answer object, event string) {
	c.Helper()
	answer["id"] = c.question
	c.do("answer", encode(answer), event)
}

// addHistory records the history, a page and then an event at a time.
func (c *chat) addHistory() {
	for query := ""; ; {
		_, answer := c.fetch("GET "+c.path+"/history"+query, "")
		page := decode(answer)
		c.step("history"+query, fmt.Sprintln("trimmed", field[bool](page, "trimmed")))
		c.addValues("events", field[[]any](page, "events"))
		if field[float64](page, "earlier") == 0 {
			return
		}
		query = fmt.Sprint("?before=", field[float64](page, "earlier"))
	}
}

func (c *chat) close() {
	c.fetch("DELETE "+c.path, "")
	c.await("closed")
}

func (c *chat) addStream() {
	c.step("the stream", "")
	c.addValues("events", c.events)
}

func (r *record) addValues(name string, values []any) {
	var lines strings.Builder
	for _, value := range values {
		lines.WriteString(encode(value) + "\n")
	}
	r.addJSON(name, lines.String())
}

// index builds the index ahead of a client, which reports its progress if that is slow.
func (s *scene) index() { s.check(s.command(binary, "index").Run()) }

func TestWeb(t *testing.T) {
	s := newScene(t)
	s.index()
	c := s.serve().open(`{}`)
	s.model.will(
		use("search", `{"query":"shipping"}`).thinking("Look first.").saying("I will **look**."),
		edit("greet.sh", "Hello", "Hi"),
		edit("greet.sh", "Hello", "Howdy"),
		delegate("general", "leave a mark"), bash("touch mark"), say("Marked."),
		bash("touch mark"),
		say("It says `Howdy`."),
	)
	c.input("greet like a cowboy, see @greet.sh", "question")
	c.answer(object{"text": "say Howdy instead"}, "question")
	c.answer(object{"value": "once"}, "question")
	c.answer(object{"value": "always"}, "done")
	c.addHistory()
	c.call("GET "+c.path+"/changes", "")

	c.input("/context", "output")
	c.input("/undo", "output")
	c.input("!echo mine", "shell")
	s.model.will(say("So I see."))
	c.input("I took it back", "done")

	s.model.will(use("ask_user", `{"question":"Which format?","options":"HTML|text"}`), say(twoMilestones))
	c.input("/plan give a receipt", "question")
	c.answer(object{"text": "plain text"}, "done")
	s.model.will(write("receipt.txt", "Total\n"))
	c.input("/run", "question")
	c.do("stop", "", "done")
	c.close()
	c.addStream()
	s.addAftermath()
	s.compare("web")
	s.keepStored("web")
}

func TestDebugger(t *testing.T) {
	s := newScene(t)
	s.index()
	c := s.serve("--yes").open(`{}`)
	s.model.will(read("AGENTS.md").saying("I will read."), bash("echo stepped"), say("It greets in English."))
	c.do("step", `{"text":"how is a customer welcomed?"}`, "tool_result")
	c.call("GET /sessions/$SESSION1/requests/next", "")
	c.do("step", `{}`, "tool_result")
	through := field[float64](c.call("GET /sessions/$SESSION1/requests/next", ""), "through")
	c.do("run", `{}`, "done")
	original := field[float64](c.call("GET /sessions/$SESSION1/trace", ""), "at")

	// The messages are the task, the retrieved code, and two replies with their results.
	c.call("POST "+c.path+"/edit", encode(object{"through": through, "messages": decode(`[{"index":0},{"index":2}]`)}))
	messages := `[{"index":0,"text":"how is a guest welcomed?"},
		{"index":2,"text":"I shall read.","calls":[{"id":"call_1","name":"read","arguments":"{\"path\":\"french.sh\"}"}]},
		{"index":3,"text":"echo Bonjour"},{"role":"user","text":"write that down"}]`
	s.model.will(read("greet.sh"), write("french.txt", "Bonjour\n"), say("It is written."))
	c.do("edit", encode(object{"through": through, "system": "Be brief.", "messages": decode(messages)}), "question")
	c.answer(object{"value": "once"}, "tool_result")
	c.call("GET /sessions/$SESSION1/requests/next", "")
	c.do("run", `{}`, "question")
	c.answer(object{"value": "once"}, "question")
	c.answer(object{"value": "once"}, "done")
	c.addHistory()

	c.do("branch", encode(object{"entry": original}), "began")
	s.model.will(bash("touch unasked"), say("On the first branch."))
	c.input("which branch is this?", "done")
	s.model.will(say("Edited and run."))
	c.do("edit", encode(object{"through": through, "run": true, "messages": decode(`[{"index":0}]`)}), "began")
	c.close()
	c.addStream()
	s.addAftermath()
	s.compare("debugger")
	s.keepStored("debugger")
}
