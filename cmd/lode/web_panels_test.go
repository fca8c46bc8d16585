package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/lode/lode/internal/app/chat"
	"github.com/lode/lode/internal/report/stats"
	"github.com/lode/lode/internal/testkit/browsertest"
	"github.com/lode/lode/internal/testkit/modeltest"
	"github.com/lode/lode/tools/undo"
)

// panelMarkup would load nothing even if it were obeyed.
const panelMarkup = `<img src=data: onerror=window.ran=1><script>window.ran=1</script>`

var editGreeting = modeltest.Use("read", `{"path":"greet.py"}`, "edit", `{"path":"greet.py","old_text":"Hello","new_text":"Howdy `+panelMarkup+`"}`)

// panelChat is a chat that a test drives through the API.
type panelChat struct {
	*chatProject
	server *browsertest.Server
	id     string
}

func (p *chatProject) panelChat(args ...string) panelChat {
	return panelChat{chatProject: p, server: p.serve(args...)}.open("/chats")
}

func (c panelChat) open(route string) panelChat {
	var opened struct{ ID string }
	c.server.Call("POST "+route, nil, &opened)
	c.id = opened.ID
	c.idle()
	return c
}

// call checks the status of a request to one of the chat's routes, and gives the answer.
func (c panelChat) call(status int, method, route string, body any) string {
	c.Helper()
	got, text := c.server.Do(c.server.Request(method+" /chats/"+c.id+route, body))
	if got != status {
		c.Fatalf("%s %s: want %d, got %d %s", method, route, status, got, text)
	}
	return text
}

func panelAnswer[T any](c panelChat, method, route string, body any) (value T) {
	c.Helper()
	c.server.Call(method+" /chats/"+c.id+route, body, &value)
	return value
}

func (c panelChat) until(what string, holds func() bool) {
	c.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.Fatalf("waited in vain for %s", what)
		}
	}
}

func (c panelChat) idle() (state chat.State) {
	c.Helper()
	c.until("the chat to be idle", func() bool {
		state = panelAnswer[struct{ State chat.State }](c, "GET", "", nil).State
		return !state.Busy && state.Model != ""
	})
	return state
}

func (c panelChat) say(text string) {
	c.call(http.StatusNoContent, "POST", "/input", map[string]string{"text": text})
}

type panelChanges struct {
	ID     string
	Undone bool
	Files  []struct{ Path, HTML, Note string }
}

func TestWebChangesShowDuringATaskAndAreUndone(t *testing.T) {
	last, release := held(t, modeltest.Say("Done."))
	c := newChatProject(t, editGreeting, modeltest.Use("write", `{"path":".env","content":"PASSWORD=swordfish\n"}`), last).panelChat("-y")
	if none := panelAnswer[panelChanges](c, "GET", "/changes", nil); none.ID != "" || none.Files == nil {
		t.Errorf("before any task: %+v", none)
	}
	c.say("greet warmly")
	c.until("the last request", func() bool { return len(c.model.Requests()) == 3 })
	changes := panelAnswer[panelChanges](c, "GET", "/changes", nil)
	if f := changes.Files; len(f) != 2 || f[0].HTML != "" || !strings.Contains(f[0].Note, "secrets") || !strings.Contains(f[1].HTML, "&lt;img") || strings.Contains(f[1].HTML, "<img") {
		t.Fatalf("got %+v", changes)
	}
	task := map[string]string{"task": changes.ID}
	c.call(http.StatusConflict, "POST", "/undo", task)
	release()
	c.idle()
	c.call(http.StatusConflict, "POST", "/undo", map[string]string{"task": changes.ID + "0"})
	c.idle()

	edited, _ := os.ReadFile(filepath.Join(c.dir, "greet.py"))
	c.write("greet.py", "def greet(name):\n    return 'Mine'\n")
	if outcome := panelAnswer[undo.Restoration](c, "POST", "/undo", task); len(outcome.Conflicts) != 1 || outcome.Conflicts[0].Path != "greet.py" || !c.holds("greet.py", "Mine") || !c.holds(".env", "swordfish") {
		t.Fatalf("with a change in the way: %+v", outcome)
	}
	c.write("greet.py", string(edited))
	c.idle()
	if outcome := panelAnswer[undo.Restoration](c, "POST", "/undo", task); len(outcome.Files) != 2 || !c.holds("greet.py", "'Hello '") {
		t.Fatalf("got %+v", outcome)
	}
	c.idle()
	c.call(http.StatusConflict, "POST", "/undo", task)
	if !panelAnswer[panelChanges](c, "GET", "/changes", nil).Undone {
		t.Error("the changes do not say that they are undone")
	}
	c.idle()
	if outcome := panelAnswer[undo.Restoration](c, "POST", "/redo", task); len(outcome.Files) != 2 || !c.holds("greet.py", string(edited)) {
		t.Errorf("the redo gave %+v", outcome)
	}
	c.idle()
	c.call(http.StatusConflict, "POST", "/redo", task)
}

func TestWebFileViewsAreConfinedDecodedAndBounded(t *testing.T) {
	const key = "sk-0123456789-abcdefghij-0123456789"
	p := newChatProject(t)
	p.env = append(p.env, "ANTHROPIC_API_KEY="+key)
	outside := filepath.Join(t.TempDir(), "outside.txt")
	for _, err := range []error{
		os.WriteFile(outside, []byte("outside"), 0o600), os.Symlink(outside, filepath.Join(p.dir, "out")),
		os.Symlink(".env", filepath.Join(p.dir, "alias")), os.MkdirAll(filepath.Join(p.dir, "sub", ".git"), 0o700),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	for name, text := range map[string]string{
		".env": "A=b", "sub/.git/config": "[core]", "blob": "\x00\x01\x02\x03\xff", "empty": "", "key.py": "a = " + key,
		"clean.py": "x = 'é'\n\ny = 1\n", "crlf.py": "\ufeffx = 'é'\r\n\r\ny = 1", "latin.py": "x = '\xe9'\r\ry = 1\r",
		"utf16.py": "\xff\xfe" + strings.Join(strings.Split("x = '\xe9'\n\ny = 1\n", ""), "\x00") + "\x00",
		"long.txt": strings.Repeat("line\n", 4999) + strings.Repeat("é", 400_000),
	} {
		p.write(name, text)
	}
	c := p.panelChat()
	route := func(path string) string { return "/file?path=" + url.QueryEscape(path) }
	for path, status := range map[string]int{
		"": 400, "sub": 400, "out": 400, outside: 400, "../" + filepath.Base(filepath.Dir(outside)) + "/outside.txt": 400, "a\x00": 400,
		".env": 403, "alias": 403, "sub/.git/config": 403, "missing": 404, filepath.Join(p.dir, "greet.py"): 200, "empty": 200,
	} {
		c.call(status, "GET", route(path), nil)
	}
	type preview struct {
		Binary               bool
		Lines, From, To, Cut int
		HTML                 string
	}
	get := func(route string) preview { return panelAnswer[preview](c, "GET", route, nil) }
	clean := get(route("clean.py"))
	if clean.Lines != 3 || !strings.Contains(clean.HTML, `class="m-string"`) {
		t.Errorf("got %+v", clean)
	}
	for _, name := range []string{"crlf.py", "latin.py", "utf16.py"} {
		if got := get(route(name)); got != clean {
			t.Errorf("%s: got %+v", name, got)
		}
	}
	if got := get(route("blob")); got != (preview{Binary: true}) {
		t.Errorf("a binary file: %+v", got)
	}
	if got := get(route("key.py")).HTML; strings.Contains(got, "abcdefghij") || !strings.Contains(got, "redacted") {
		t.Errorf("a key: %s", got)
	}
	for line, want := range map[int]preview{1: {From: 1, To: 2000}, 2500: {From: 1500, To: 3499}, 9999: {From: 3001, To: 5000, Cut: 1}} {
		got := get(fmt.Sprint(route("long.txt"), "&line=", line))
		rows, size := strings.Count(got.HTML, "m-row"), len(got.HTML)
		if got.HTML, want.Lines = "", 5000; got != want || rows != 2000 || size > 250_000 {
			t.Errorf("around line %d: %+v, with %d rows in %d bytes", line, got, rows, size)
		}
	}
}

func TestWebSideChatOnlyReadsAndAddsNothing(t *testing.T) {
	main, release := held(t, modeltest.Say("Main done."))
	c := newChatProject(t, main, editGreeting, modeltest.Say("It greets."), modeltest.Say("Again.")).panelChat("-y")
	c.say("main task")
	c.until("the main request", func() bool { return len(c.model.Requests()) == 1 })
	side := c.open("/chats/" + c.id + "/side")
	if again := c.open("/chats/" + c.id + "/side"); side.id == c.id || again.id != side.id {
		t.Fatalf("the chat %s has the sides %s and %s", c.id, side.id, again.id)
	}
	for _, text := range []string{"!touch made", "/undo", "/resume", "/plan it"} {
		side.call(http.StatusBadRequest, "POST", "/input", map[string]string{"text": text})
	}
	side.say("a question aside")
	side.idle()
	if requests := c.model.Requests(); len(requests) != 3 || strings.Contains(string(requests[1].Tools), `"edit"`) || strings.Contains(string(requests[1].Tools), `"bash"`) || c.holds("greet.py", "Howdy") {
		t.Fatalf("the side chat could change files, or did not finish: %d requests", len(requests))
	}
	release()
	c.idle()
	c.say("go on")
	c.idle()
	if sent := string(c.model.Requests()[3].Body); strings.Contains(sent, "a question aside") || !strings.Contains(sent, "Main done.") {
		t.Errorf("the main conversation is %s", sent)
	}
	list := exec.Command("lode", "sessions")
	list.Dir, list.Env = c.dir, c.env
	if out, err := list.Output(); err != nil || strings.Contains(string(out), "a question aside") {
		t.Errorf("the sessions are %s (%v)", out, err)
	}
}

func TestWebSearchExplainsAndNeedsNoModel(t *testing.T) {
	p := newChatProject(t)
	p.write("page.go", "package page\n\n// greet "+panelMarkup+"\nvar x = 1\n")
	cmd := exec.Command("lode", "web", "--embedder", "none", "-m", "anthropic:has-no-key")
	cmd.Dir, cmd.Env = p.dir, p.env
	c := panelChat{chatProject: p, server: browsertest.Serve(t, cmd)}
	var opened struct{ ID string }
	c.server.Call("POST /chats", nil, &opened)
	c.id = opened.ID
	type found struct {
		Notice  string
		Results []struct {
			Path, Mention, HTML string
			Arms                map[string]int
			Features            []struct{ Name, Label string }
		}
	}
	search := func(body map[string]any) found { return panelAnswer[found](c, "POST", "/search", body) }
	results := search(map[string]any{"query": "greet"}).Results
	if len(results) != 2 {
		t.Fatalf("got %+v", results)
	}
	if r := results[0]; r.Mention != "@greet.py:1-2" || !strings.Contains(r.HTML, "<mark>greet</mark>") || r.Arms["names"] != 1 || r.Features[0].Label != "Has the very name" {
		t.Errorf("got %+v", r)
	}
	if html := results[1].HTML; strings.Contains(html, "<img") || !strings.Contains(html, "&lt;img") {
		t.Errorf("got %s", html)
	}
	for _, filter := range []map[string]any{{"langs": []string{"go"}}, {"globs": []string{"!*.py"}}} {
		if filter["query"] = "greet"; len(search(filter).Results) != 1 {
			t.Errorf("%v does not leave one result", filter)
		}
	}
	p.write("later.py", "def farewell(): pass\n")
	if got := search(map[string]any{"query": "farewell"}).Results; len(got) != 1 {
		t.Errorf("a new file: %+v", got)
	}
	if got := search(map[string]any{"query": "greet", "globs": []string{"*.rs"}}); !strings.Contains(got.Notice, "*.rs") {
		t.Errorf("a glob that matches nothing: %+v", got)
	}
	for _, body := range []map[string]any{{}, {"query": "a", "mode": "x"}, {"query": "a", "limit": -1}, {"query": "a", "limit": 1001}, {"query": "a", "langs": []string{"nope"}},
		{"query": "greet", "mode": "dense"}, {"query": "(", "mode": "regex"}, {"query": "a", "globs": []string{"["}}} {
		c.call(http.StatusBadRequest, "POST", "/search", body)
	}
}

func TestWebUsageAgreesWithStats(t *testing.T) {
	c := newChatProject(t, modeltest.Use("task", `{"kind":"explore","prompt":"look at greet.py"}`), modeltest.Say("It greets."), editGreeting, modeltest.Say("Done.")).panelChat("-y")
	c.say("greet warmly")
	var bill stats.Bill
	c.server.Call("GET /sessions/"+c.idle().Session+"/usage", nil, &bill)
	cmd := exec.Command("lode", "stats", "--json")
	cmd.Dir, cmd.Env = c.dir, c.env
	var report stats.Report
	out, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(out, &report)
	}
	if err != nil || !reflect.DeepEqual(bill.Total, report.Total) || len(bill.Requests) != 4 || bill.Requests[1].Subagent == "" {
		t.Errorf("the route says %+v\nlode stats says %s (%v)", bill, out, err)
	}
	if status, _ := c.server.Do(c.server.Request("GET /sessions/zzzz/usage", nil)); status != http.StatusNotFound {
		t.Errorf("no such session: %d", status)
	}
}
