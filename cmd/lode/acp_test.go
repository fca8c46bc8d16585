package main

import (
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/lode/lode/internal/testkit/modeltest"
	"github.com/lode/lode/internal/testkit/testenv"
)

const ended = sdk.StopReasonEndTurn

func sayHi() modeltest.Reply {
	reply := modeltest.Use("edit", `{"path":"greet.py","old_text":"hello","new_text":"hi"}`)
	reply.Reasoning, reply.Text = "One word.", "I will edit it."
	return reply
}

func TestACPShowsATaskAndReplaysIt(t *testing.T) {
	d := newDesk(t, sayHi(), modeltest.Use("read", `{"path":"greet.py","start_line":2}`, "write", `{"path":"new.txt","content":"a"}`), modeltest.Say("Done."), modeltest.Say("Yes."))
	h := d.start("--test-command", "grep -q hi greet.py")
	id := h.open(d.root).SessionId
	h.say(id, "make greet say hi", ended)
	task := []string{
		`search completed: Retrieved greet.py [{"line":1,"path":"/project/greet.py"}]`,
		"agent_thought: One word.\nagent: I will edit it.\n",
		`edit completed: edit greet.py [{"line":2,"path":"/project/greet.py"}] [{"newText":"def greet(name):\n    return 'hi ' + name\n","oldText":` + asJSON(greeter),
		"read completed: read greet.py", `[{"line":2,`,
		`[{"newText":"a","path":"/project/new.txt","type":"diff"}]`,
		"agent: Done.\nexecute completed: grep -q hi greet.py",
	}
	inOrder(t, h.screen(id), task...)
	inOrder(t, h.screen(id), `session_info_update: {"title":"make greet say hi"}`)
	inOrder(t, asJSON(h.asked), `"oldText"`, `"status":"pending"`, `"title":"edit greet.py"`, `"title":"write new.txt"`)
	if _, err := d.start().load(id, d.root); err == nil || !strings.Contains(err.Error(), "close session") {
		t.Errorf("a session was open twice: %v", err)
	}
	h.quit()

	h = d.start()
	listed := must[sdk.ListSessionsResponse](t)(h.conn.ListSessions(t.Context(), sdk.ListSessionsRequest{Cwd: &d.root}))
	inOrder(t, asJSON(listed), string(id), "make greet say hi")
	must[sdk.LoadSessionResponse](t)(h.load(id, d.root))
	inOrder(t, h.screen(id), append([]string{"user: make greet say hi\n"}, task...)...)
	h.say(id, "is it so?", ended)
	inOrder(t, string(d.model.Requests()[3].Body), "make greet say hi", "Done.", "is it so?")
	h.say(id, "/undo", ended)
	if d.file("greet.py") != greeter {
		t.Errorf("/undo left %q", d.file("greet.py"))
	}
	must[sdk.DeleteSessionResponse](t)(h.conn.DeleteSession(t.Context(), sdk.DeleteSessionRequest{SessionId: id}))
	_, err := h.load(id, d.root)
	inOrder(t, fmt.Sprint(err), "-32002", "no such session")
}

func TestACPPermissions(t *testing.T) {
	add := modeltest.Use("bash", `{"command":"echo x >> log"}`)
	d := newDesk(t, sayHi(), modeltest.Say("No."), sayHi(), modeltest.Say("No."), add, sayHi(), modeltest.Use("write", `{"path":"b","content":"b"}`), add, modeltest.Say("Done."),
		modeltest.Use("write", `{"path":"c","content":"c"}`), modeltest.Say("I only plan."))
	h := d.start()
	id := h.open(d.root).SessionId
	for _, no := range []string{"reject", "one that was not offered"} {
		h.answerWith(func(context.Context, sdk.RequestPermissionRequest) string { return no })
		if h.say(id, "say hi", ended); d.file("greet.py") != greeter {
			t.Fatalf("%q let the edit through", no)
		}
	}
	inOrder(t, h.screen(id), "edit failed", "You declined this.", "edit failed")
	h.answerWith(func(context.Context, sdk.RequestPermissionRequest) string { return "always" })
	if h.say(id, "go ahead", ended); len(h.asked) != 4 || d.file("log") != "x\nx\n" || d.file("b") != "b" {
		t.Errorf("asked %d times, with the log %q", len(h.asked), d.file("log"))
	}
	inOrder(t, h.screen(id), `current_mode_update: {"currentModeId":"accept-edits"}`)
	must[sdk.SetSessionModeResponse](t)(h.conn.SetSessionMode(t.Context(), sdk.SetSessionModeRequest{SessionId: id, ModeId: "plan"}))
	if h.say(id, "write c", ended); d.file("c") != "" {
		t.Error("plan mode wrote a file")
	}
}

func TestACPCancel(t *testing.T) {
	arrived, release := make(chan struct{}), make(chan struct{})
	defer close(release)
	d := newDesk(t, modeltest.Reply{Before: func() { close(arrived); <-release }}, sayHi(), sayHi(), sayHi(), modeltest.Say("Done."), sayHi())
	h := d.start()
	id := h.open(d.root).SessionId
	cancel := func() { _ = h.conn.Cancel(t.Context(), sdk.CancelNotification{SessionId: id}) }
	go func() { <-arrived; cancel() }()
	h.say(id, "during a request", sdk.StopReasonCancelled)

	h.answerWith(func(ctx context.Context, _ sdk.RequestPermissionRequest) string {
		cancel()
		<-ctx.Done()
		return "once"
	})
	h.say(id, "during an approval", sdk.StopReasonCancelled)
	h.answerWith(func(context.Context, sdk.RequestPermissionRequest) string { return "" })
	h.say(id, "by the approval's outcome alone", sdk.StopReasonCancelled)
	if d.file("greet.py") != greeter || strings.Contains(h.screen(id), "in_progress") {
		t.Fatalf("the file is %q after:\n%s", d.file("greet.py"), h.screen(id))
	}
	h.answerWith(nil)
	if h.say(id, "/continue", ended); d.file("greet.py") == greeter {
		t.Error("the task did not go on")
	}
}

func TestACPStopsACommandWhenInputEnds(t *testing.T) {
	d := newDesk(t, modeltest.Use("bash", `{"command":"echo > started; sleep 600"}`))
	started := filepath.Join(d.root, "started")
	if err := exec.Command("mkfifo", started).Run(); err != nil {
		t.Fatal(err)
	}
	h := d.start("--yes")
	id := h.open(d.root).SessionId
	go func() { _, _ = h.prompt(id, sdk.TextBlock("wait")) }()
	must[[]byte](t)(os.ReadFile(started))
	h.quit()
	inOrder(t, string(must[[]byte](t)(d.lode("sessions", "--all", "--json").Output())), `"status":"interrupted"`)
}

func TestACPSessionsHaveTheirFoldersSettings(t *testing.T) {
	arrived := make(chan struct{})
	look := modeltest.Use("find", `{}`)
	look.Before = func() { <-arrived }
	d := newDesk(t, look)
	other := modeltest.Serve(t.Cleanup, modeltest.Reply{Text: "From the other.", Before: func() { close(arrived) }})
	d.settle("model = 'local:small'\n" + profile("local", d.model) + profile("other", other))
	second := filepath.Join(d.dir, "second")
	testenv.Write(t, d.root, map[string]string{".lode/config.toml": "max_turns = 1\nmodel = 'other:small'\nthinking = 'low'\n"})
	testenv.Write(t, second, map[string]string{".lode/config.toml": "model = 'other:small'\npermission = 'accept-edits'\n", "a.txt": "a"})
	testenv.Write(t, d.dir, map[string]string{".lode/config.toml": "broken where lode starts"})
	h := d.start("--thinking", "off", "--exclude-tools", "grep,bash")
	must[[]byte](t)(d.lode("-C", second, "trust").Output())

	a, b := h.open(d.root), h.open(second)
	inOrder(t, asJSON(a), `"currentValue":"default"`, `"currentValue":"local:small"`, `"currentValue":"off"`)
	inOrder(t, asJSON(b), `"currentValue":"accept-edits"`, `"currentValue":"other:small"`)
	go func() { _, _ = h.prompt(b.SessionId, sdk.TextBlock("at the same time")) }()
	h.say(a.SessionId, "look around", sdk.StopReasonMaxTurnRequests)
	inOrder(t, h.screen(a.SessionId), "ignored model in", "lode trust", "/continue goes on")
	if tools := string(d.model.Requests()[0].Tools); strings.Contains(tools, `"bash"`) || strings.Contains(h.screen(a.SessionId), "the other") {
		t.Errorf("a session has the tools %s and shows:\n%s", tools, h.screen(a.SessionId))
	}
	_, err := d.start().conn.NewSession(t.Context(), sdk.NewSessionRequest{Cwd: d.dir, McpServers: []sdk.McpServer{}})
	inOrder(t, fmt.Sprint(err), "config.toml")
}

func TestACPKeepsChoicesAndSeesNewSettings(t *testing.T) {
	d := newDesk(t, modeltest.Say("First."))
	d.settle("")
	h := d.start()
	_, err := h.conn.NewSession(t.Context(), sdk.NewSessionRequest{Cwd: d.root, McpServers: []sdk.McpServer{}})
	inOrder(t, fmt.Sprint(err), "no model is set up", "lode login", "no_model")

	launch := fmt.Sprintf("model = 'openai:mine'\nbase_url = %q\n", d.model.URL)
	d.settle(launch)
	id := h.open(d.root).SessionId
	h.say(id, "one", ended)
	other := modeltest.Serve(t.Cleanup, modeltest.Say("Second."), modeltest.Say("Third."))
	d.settle(launch + profile("other", other))
	_, err = h.choose(id, "model", "nobody:small")
	inOrder(t, fmt.Sprint(err), "-32602", "unknown model")
	inOrder(t, asJSON(must[sdk.SetSessionConfigOptionResponse](t)(h.choose(id, "model", "other:small"))), `"currentValue":"other:small"`, `"value":"openai:mine"`)
	h.say(id, "two", ended)
	must[sdk.SetSessionConfigOptionResponse](t)(h.choose(id, "thinking", "high"))
	must[sdk.SetSessionConfigOptionResponse](t)(h.choose(id, "mode", "accept-edits"))
	h.quit()

	h = d.start()
	inOrder(t, asJSON(must[sdk.LoadSessionResponse](t)(h.load(id, d.root))), `"currentValue":"accept-edits"`, `"currentValue":"other:small"`, `"currentValue":"high"`)
	h.say(id, "three", ended)
	inOrder(t, h.screen(id), "First.", "Second.", "Third.")
	must[sdk.SetSessionConfigOptionResponse](t)(h.choose(id, "mode", "bypass"))
	must[sdk.CloseSessionResponse](t)(h.conn.CloseSession(t.Context(), sdk.CloseSessionRequest{SessionId: id}))
	resumed := must[sdk.ResumeSessionResponse](t)(h.conn.ResumeSession(t.Context(), sdk.ResumeSessionRequest{SessionId: id, Cwd: d.root}))
	if resumed.Modes.CurrentModeId != "default" {
		t.Errorf("after bypass, the session came back in %s", resumed.Modes.CurrentModeId)
	}
}

func TestACPPromptContent(t *testing.T) {
	d := newDesk(t, modeltest.Say("Seen."), modeltest.Reply{Status: 401, Text: "wrong key"})
	testenv.Write(t, d.root, map[string]string{"my notes.txt": "first\r\nlinked line\r\nthird\r\n", "draft.txt": "as saved\n", "private.txt": "not asked for\n"})
	embed := func(name, text string) sdk.ContentBlock {
		return sdk.ResourceBlock(sdk.EmbeddedResourceResource{TextResourceContents: &sdk.TextResourceContents{Uri: "file://" + d.root + "/" + name, Text: text}})
	}
	png := base64.StdEncoding.EncodeToString(testenv.PNG(2, 2))
	h := d.start("--retrieval", "off")
	id := h.open(d.root).SessionId
	must[sdk.PromptResponse](t)(h.prompt(id, sdk.TextBlock("compare"), sdk.ResourceLinkBlock("notes", "file://"+d.root+"/my%20notes.txt#L2:2"), sdk.ResourceLinkBlock("docs", "https://example.invalid/a"),
		embed("greet.py", greeter), embed("draft.txt", "unsaved ``` @private.txt\n"+strings.Repeat("word ", 50000)), sdk.ImageBlock(png, "image/png")))
	body := string(d.model.Requests()[0].Body)
	inOrder(t, body, `compare @\"my notes.txt\":2-2 https://example.invalid/a @greet.py draft.txt`, "linked line", "hello", "unsaved", "No room for the rest", png)
	if strings.Contains(body, "as saved") || strings.Contains(body, "not asked for") || strings.Contains(body, "third") {
		t.Errorf("more was attached than the user meant: %.2000s", body)
	}
	for want, block := range map[string]sdk.ContentBlock{
		"the prompt is empty": sdk.TextBlock(" "), "no audio": sdk.AudioBlock("", "audio/wav"), "not valid base64": sdk.ImageBlock("?", "image/png"),
		"nor a PNG": sdk.ImageBlock("AAAA", "image/png"), "task_too_long": sdk.TextBlock(strings.Repeat("word ", 50000)), "no open plan": sdk.TextBlock("/run"),
		"takes no text": sdk.TextBlock("/undo it"), "name the task": sdk.TextBlock("/plan"), "wrong key": sdk.TextBlock("again"),
	} {
		_, err := h.prompt(id, block)
		inOrder(t, fmt.Sprint(err), want)
	}
}

func TestACPPlans(t *testing.T) {
	draft := modeltest.Say("# Hi\n## Milestone 1: Edit\n- it says hi\nCheck: `grep hi greet.py`\n## Milestone 2: Note\n- a note exists\nCheck: `ls note`")
	d := newDesk(t, modeltest.Use("ask_user", `{"question":"Which word?","options":["hi","hey"]}`), draft,
		sayHi(), modeltest.Say("Edited."), modeltest.Use("write", `{"path":"note","content":"n"}`), modeltest.Say("Noted."), draft)
	h := d.start("--yes")
	id := h.open(d.root).SessionId
	for _, text := range []string{"/plan change the greeting", "1", "/run", "/plan again"} {
		h.say(id, text, ended)
	}
	entries := func(first, second string) string {
		return fmt.Sprintf(`plan: {"entries":[{"content":"Edit","priority":"medium","status":%q},{"content":"Note","priority":"medium","status":%q}]}`, first, second)
	}
	inOrder(t, h.screen(id), "Which word?\n\n1. hi\n2. hey", entries("pending", "pending"), "/run starts it", entries("in_progress", "pending"),
		"execute completed: grep hi greet.py", entries("completed", "in_progress"), entries("completed", "completed"), "The plan is done.")
	h.quit()
	h = d.start()
	must[sdk.LoadSessionResponse](t)(h.load(id, d.root))
	h.say(id, "/cancel-plan", ended)
	inOrder(t, h.screen(id), "execute completed: ls note", entries("pending", "pending"), `plan: {"entries":[]}`, "The plan is cancelled.")
}

func TestACPAnswersBadLines(t *testing.T) {
	d := newDesk(t)
	cmd := d.lode("acp")
	cmd.Stdin = strings.NewReader("not json\n[]\n" +
		`{"jsonrpc":"2.0","id":7,"method":"session/prompt","params":{"text":"` + strings.Repeat("x", 11<<20) + "\"}}\n" +
		`{"jsonrpc":"2.0","id":8,"method":"session/new","params":{"cwd":"project","mcpServers":[]}}` + "\r\n" +
		`{"jsonrpc":"2.0","id":9,"method":"session/prompt","params":{"sessionId":"none","prompt":[]}}` + "\n" +
		`{"jsonrpc":"2.0","id":10,"method":"initialize","params":{"protocolVersion":99}}`)
	out := string(must[[]byte](t)(cmd.Output()))
	inOrder(t, out, `"id":null,"error":{"code":-32700`, `"id":null,"error":{"code":-32600`, `"id":7,"error":{"code":-32600`, "10 MiB")
	for _, want := range []string{"cwd must be an absolute path", `"id":9,"error":{"code":-32002`, `"protocolVersion":1`} {
		inOrder(t, out, want)
	}
}

// The client is the protocol's own, and holds each message to the protocol's schema.
func TestACPWithTheTypeScriptClient(t *testing.T) {
	modules := testenv.NodeModules(t)
	d := newDesk(t, sayHi(), modeltest.Say("Done."), modeltest.Say("# Bye\n## Milestone 1: Part\n- it says bye\nCheck: `ls`"), modeltest.Use("bash", `{"command":"touch never"}`))
	script := must[[]byte](t)(os.ReadFile("testdata/acp/client.mjs"))
	testenv.Write(t, d.dir, map[string]string{"client.mjs": string(script)})
	if err := os.Symlink(modules, filepath.Join(d.dir, "node_modules")); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("node", "client.mjs", d.root)
	cmd.Dir, cmd.Env = d.dir, d.env
	if out, err := cmd.CombinedOutput(); err != nil || string(out) != "ok\n" || d.file("never") != "" || d.file("greet.py") == greeter {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestACPServersTemplatesAndSubagents(t *testing.T) {
	d := newDesk(t, modeltest.Use("editor__outline", `{"path":"greet.py"}`), modeltest.Use("task", `{"kind":"general","prompt":"say hi"}`),
		modeltest.Use("find", `{}`), sayHi(), modeltest.Say("It says hi now."), modeltest.Say("Done."))
	testenv.Write(t, d.dir, map[string]string{"home/commands/rename.md": "---\ndescription: Change a word\n---\nUse the word $1 throughout.\n"})
	server := &sdk.McpServerStdio{Name: "editor", Command: must[string](t)(exec.LookPath("lode")), Args: []string{"mcp"}}
	for _, variable := range d.env {
		name, value, _ := strings.Cut(variable, "=")
		server.Env = append(server.Env, sdk.EnvVariable{Name: name, Value: value})
	}
	h := d.start()
	id := h.open(d.root, sdk.McpServer{Stdio: server}).SessionId
	h.say(id, "/rename hi", ended)
	inOrder(t, string(d.model.Requests()[0].Body), "Use the word hi throughout.")
	screen := h.screen(id)
	inOrder(t, screen, "available_commands_update", `"name":"plan"`, `"description":"Change a word"`)
	inOrder(t, screen, "completed: editor__outline", "greet", "think completed: subagent 1: general: say hi", "It says hi now.", "edit completed: subagent 1: edit greet.py", "agent: Done.")
	inOrder(t, asJSON(h.asked), `"oldText"`, `"title":"subagent 1: edit greet.py"`)
	if strings.Contains(screen, "I will edit it.") || strings.Contains(screen, "subagent 1: find") {
		t.Errorf("a subagent's own talk is shown:\n%s", screen)
	}
	h.say(id, "/compact", ended)
	inOrder(t, h.screen(id), "too short to compact")
	h.quit()

	h = d.start()
	must[sdk.LoadSessionResponse](t)(h.load(id, d.root))
	for _, shown := range []string{screen, h.screen(id)} {
		if strings.Count(shown, "It says hi now.") != 1 || strings.Contains(shown, `lode\u003e`) {
			t.Errorf("the subagent is not shown once, in plain words:\n%s", shown)
		}
	}
}
