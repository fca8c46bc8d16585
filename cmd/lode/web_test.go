package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lode/lode/internal/testkit/browsertest"
	"github.com/lode/lode/internal/testkit/modeltest"
	"github.com/lode/lode/internal/testkit/testenv"
)

type jsonBody = map[string]any

// apiChat is a chat as a page has it.
type apiChat struct {
	*browsertest.Stream
	server *browsertest.Server
	id     string
}

func openAPIChat(server *browsertest.Server, body jsonBody) *apiChat {
	var opened struct{ ID string }
	server.Call("POST /chats", body, &opened)
	return &apiChat{server.Events(opened.ID, ""), server, opened.ID}
}

func (c *apiChat) post(action string, body jsonBody) {
	c.server.Call("POST /chats/"+c.id+"/"+action, body, nil)
}

// task returns the session, once the chat is idle again.
func (c *apiChat) task(text, answer string) string {
	c.post("input", jsonBody{"text": text})
	return c.finish(answer)
}

func (c *apiChat) finish(answer string) string {
	done := c.Next("done", answer)
	c.idle()
	return done["session"].(string)
}

func (c *apiChat) idle() {
	for {
		var now struct{ State struct{ Busy bool } }
		if c.server.Call("GET /chats/"+c.id, nil, &now); !now.State.Busy {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func wantAnswer(t *testing.T, server *browsertest.Server, request *http.Request, status int, parts ...string) string {
	t.Helper()
	got, text := server.Do(request)
	if got != status || status >= 400 && !strings.HasPrefix(text, `{"error":"`) {
		t.Errorf("%s %s: %d %.300s, want %d", request.Method, request.URL.Path, got, text, status)
	}
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s %s: %.600s lacks %q", request.Method, request.URL.Path, text, part)
		}
	}
	return text
}

// asker is wantAnswer by route.
func asker(t *testing.T, server *browsertest.Server) func(route string, body any, status int, parts ...string) string {
	return func(route string, body any, status int, parts ...string) string {
		t.Helper()
		return wantAnswer(t, server, server.Request(route, body), status, parts...)
	}
}

func (p *chatProject) output(args ...string) string {
	out, _ := p.command(args...).CombinedOutput() // the text says how it went
	return string(out)
}

func TestWebSharesSessionsWithTheCommandLine(t *testing.T) {
	p := newChatProject(t, modeltest.Say("First **answer**."), modeltest.Say("Second answer."), modeltest.Say("Third answer."))
	if out := p.output("run", "--yes", "first task"); !strings.Contains(out, "First") {
		t.Fatal(out)
	}
	server := p.serve()
	ask := asker(t, server)
	var list struct{ Sessions []struct{ ID string } }
	server.Call("GET /sessions", nil, &list)
	id := list.Sessions[0].ID

	c := openAPIChat(server, jsonBody{"session": id[:6]})
	c.Next("reset", "first task", "<strong>answer</strong>")
	ask("POST /chats", jsonBody{"session": id}, 200, c.id)
	ask("GET /sessions", nil, 200, `"chat":"`+c.id)
	c.task("second task", "Second answer.")
	if out := p.output("run", "--yes", "--resume", id, "too soon"); !strings.Contains(out, "open in another process") {
		t.Error(out)
	}
	if code := server.Stop(); code != 130 {
		t.Errorf("Ctrl-C: exit %d", code)
	}
	if out := p.output("run", "--yes", "--resume", id, "third task"); !strings.Contains(out, "Third answer.") {
		t.Fatal(out)
	}
	onceInOrder(t, string(p.model.Requests()[2].Body), "first task", "First **answer**.", "second task", "Second answer.", "third task")

	terminal := p.start("--resume", id)
	ask = asker(t, p.serve())
	ask("GET /sessions", nil, 200, `"elsewhere":true`)
	ask("POST /chats", jsonBody{"session": id}, 409, "close session "+id+" there first")
	ask("DELETE /sessions/"+id, nil, 409, "another process")
	quitChat(t, terminal)
	ask("POST /chats", jsonBody{"session": id}, 200)
}

func TestWebStreamResumesAndKeepsAQuestion(t *testing.T) {
	testenv.Slow(t, "it waits for the server's timers")
	last, release := held(t, modeltest.Say("All done."))
	p := newChatProject(t, greetEdit, last)
	server := p.serve()
	ask, c := asker(t, server), openAPIChat(server, nil)
	other := server.Events(c.id, "")
	c.post("input", jsonBody{"text": "change the greeting"})
	c.Next("question")
	other.Next("question") // a stream tells of the end only of a question that it has shown
	c.Drop()

	c.Stream = server.Events(c.id, "")
	c.Next("reset", "change the greeting", `"diff_html"`)
	id := c.Next("question", "Welcome", `"diff_html"`)["id"]
	ask("POST /chats/"+c.id+"/answer", jsonBody{"id": id, "value": "maybe"}, 400, "not one of the choices")
	c.Drop()
	c.post("answer", jsonBody{"id": id, "value": "once"})
	ask("POST /chats/"+c.id+"/answer", jsonBody{"id": id, "value": "once"}, 409, "no longer open")
	other.Next("settled")
	release()
	other.Next("done", "All done.")

	c.Stream = server.Events(c.id, fmt.Sprint("?after=", c.Seq))
	c.Next("done")
	onceInOrder(t, c.Log, `"type":"hello"`, `"type":"tool_result"`, `"type":"text"`, `"type":"done"`)
	if strings.Contains(c.Log, `"type":"reset"`) || strings.Contains(c.Log, `"type":"tool_call"`) || !p.holds("greet.py", "Welcome") {
		t.Error(c.Log)
	}
	for range 3 {
		server.Events(c.id, "").Next("hello")
	}
	other.Next("parked")
	ask("DELETE /chats/"+c.id, nil, 204)
	c.Next("closed")
	ask("GET /chats/"+c.id, nil, 404, "open its session again")
}

func TestWebSessionsBranchArchiveExportAndDelete(t *testing.T) {
	never, _ := held(t, modeltest.Say("too late"))
	p := newChatProject(t, modeltest.Say("One."), modeltest.Say("Two."), never)
	server := p.serve()
	ask, c := asker(t, server), openAPIChat(server, nil)
	c.task("first", "One.")
	id := c.task("second <b>", "Two.")
	path := "/sessions/" + id
	var shown struct {
		Branches []struct {
			Last  int
			Turns []struct{ Entry int }
		}
	}
	server.Call("GET "+path, nil, &shown)
	ask("GET /projects", nil, 200, `"sessions":1`, filepath.Base(p.dir))
	ask("GET "+path+"/export", nil, 200, "second &lt;b&gt;")
	ask("GET "+path+"/export?format=jsonl", nil, 200, `"kind":"task"`)
	ask("GET "+path+"/export?format=pdf", nil, 400, "html or jsonl")
	ask("POST "+path+"/branch", jsonBody{"entry": 999}, 404)
	ask("POST "+path+"/branch", jsonBody{"entry": shown.Branches[0].Turns[1].Entry}, 200, `"draft":"second <b>"`)
	c.Next("closed")
	c = openAPIChat(server, jsonBody{"session": id})
	if c.Next("reset", "One."); strings.Contains(c.Log, "Two.") {
		t.Error(c.Log)
	}
	ask("POST "+path+"/branch", jsonBody{"entry": shown.Branches[0].Last}, 200)
	c = openAPIChat(server, jsonBody{"session": id})
	c.Next("reset", "Two.")

	c.post("input", jsonBody{"text": "third"})
	c.Next("request_start")
	ask("POST "+path+"/archive", nil, 409, "at work")
	for _, text := range []string{"!true", "/undo"} {
		ask("POST /chats/"+c.id+"/input", jsonBody{"text": text}, 409, "stop it")
	}
	c.post("stop", nil)
	c.finish("interrupted")
	ask("POST "+path+"/archive", nil, 204)
	ask("GET /sessions", nil, 200, `"sessions":[]`)
	ask("GET /sessions?archived=true", nil, 200, id)
	ask("GET /sessions?archived=1", nil, 400, "true or false")
	ask("POST /chats", jsonBody{"session": id}, 409, "archived")
	ask("POST "+path+"/restore", nil, 204)
	ask("POST "+path+"/restore", nil, 409, "not archived")
	ask("DELETE "+path, nil, 204)
	ask("GET "+path, nil, 404)
}

func TestWebInputFilesModesAndCompletion(t *testing.T) {
	p := newChatProject(t, modeltest.Say("Read."))
	if err := os.Mkdir(filepath.Join(p.dir, "Sub folder"), 0o700); err != nil {
		t.Fatal(err)
	}
	server := p.serve()
	ask, c := asker(t, server), openAPIChat(server, nil)
	path := "/chats/" + c.id
	with := func(text, data string) jsonBody {
		return jsonBody{"text": text, "files": []jsonBody{{"name": "n.txt", "data": []byte(data)}}}
	}
	png := string(testenv.PNG(2, 2))
	ask("POST "+path+"/input", with("!true", "touch ran"), 400, "a command takes no pasted file")
	ask("POST "+path+"/input", with("", "!touch ran"), 400, "say what to do")
	ask("POST "+path+"/input", with("look", "\x00\x01\x02\x00\x00\x00\x07"), 400, "n.txt", "neither text nor")
	ask("POST "+path+"/input", with("look", png[:50]), 400, "n.txt", "damaged or incomplete")
	ask("POST "+path+"/input", jsonBody{"text": "look", "files": make([]jsonBody, 21)}, 400, "the limit is 20")
	ask("POST "+path+"/input", jsonBody{"text": "/mdoel"}, 400, "/model")
	c.post("input", with("read this", "\xff\xfe\xe9\x00\r\x00\n\x00`\x00`\x00`\x00"))
	c.finish("Read.")
	if body := string(p.model.Requests()[0].Body); !strings.Contains(body, "read this\\n\\nn.txt:\\n````\\né\\n```\\n````") {
		t.Error(body)
	}
	c.post("input", with("and this", png))
	c.Next("user", `"media_type":"image/png"`)
	c.idle()

	c.post("mode", nil)
	c.Next("state", `"mode":"accept`)
	c.post("mode", jsonBody{"mode": "bypass"})
	c.Next("question", "without asking")
	ask("POST "+path+"/mode", jsonBody{"mode": "wild"}, 400, "no mode")
	ask("GET "+path+"/commands", nil, 200, `"name":"undo"`, `"mode":"plan"`)
	ask("GET "+path+"/models", nil, 200, `"models":[`, `"low"`)
	ask("POST "+path+"/complete", jsonBody{"before": "é😀 @gree"}, 200, `"start":4,`, "greet.py")
	ask("GET /folders?path="+p.dir+"/su", nil, 200, `{"folders":["`+p.dir+`/Sub folder"]}`)
	ask("GET /folders?path=/no/such/", nil, 200, `{"folders":[]}`)
	ask("POST /chats", jsonBody{"dir": "Sub folder"}, 200, `Sub folder"`)
	ask("POST /chats", jsonBody{"dir": "greet.py"}, 400, "not a folder")
	ask("POST /chats", jsonBody{"dir": "~"}, 400, "--force")
}

func TestWebPlans(t *testing.T) {
	const text = "# Greet warmly\n\nGoal: welcome.\n\nFiles:\n- greet.py\n\nRisks:\n- none\n\n## Milestones\n\n" +
		"### 1. Change the word\nEdit greet.\nCriteria:\n- it welcomes\nCheck: `grep -q Welcome greet.py`\n"
	p := newChatProject(t, modeltest.Say(text), greetEdit, modeltest.Say("Done."))
	server := p.serve("--permission", "bypass")
	ask, c := asker(t, server), openAPIChat(server, nil)
	c.post("input", jsonBody{"text": "/plan welcome them"})
	id := c.Next("plan", "<h1>Greet warmly")["id"].(string)
	c.idle()
	ask("GET /plans", nil, 200, id)
	ask("GET /plans/"+id, nil, 200, `"base":1`, `"text":"# Greet warmly`)
	ask("GET /plans/none", nil, 404)
	ask("PUT /plans/"+id, jsonBody{"base": 1, "text": "no plan"}, 409)
	ask("PUT /plans/"+id, jsonBody{"base": 1, "text": strings.Replace(text, "warmly", "by hand", 1)}, 200, "<h1>Greet by hand", `"base":2`)
	c.post("input", jsonBody{"text": "/run"})
	if c.Next("plan", "by hand", `"run":`); !p.holds("greet.py", "Welcome") {
		t.Error(c.Log)
	}
}

func TestWebLetsGoOnlyOfAnIdleChatThatNoPageShows(t *testing.T) {
	testenv.Slow(t, "it waits for the server's timers")
	p := newChatProject(t, modeltest.Say("Shown."), greetEdit, modeltest.Say("Left."), modeltest.Say("Taken up."))
	server := p.serve()
	ask, shown, asking, left := asker(t, server), openAPIChat(server, nil), openAPIChat(server, nil), openAPIChat(server, nil)
	shown.task("one", "Shown.")
	asking.post("input", jsonBody{"text": "two"})
	asking.Next("question")
	asking.Drop()
	id := left.task("three", "Left.")
	left.Drop()
	eventually(t, "the chat to close", func() bool { return !strings.Contains(ask("GET /chats", nil, 200), left.id) })
	ask("GET /chats/"+shown.id, nil, 200)
	ask("GET /chats/"+asking.id, nil, 200, `"asking":true`)
	if out := p.output("run", "--yes", "--resume", id, "four"); !strings.Contains(out, "Taken up.") {
		t.Error(out)
	}
}
