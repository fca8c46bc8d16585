package pinned

import (
	"bufio"
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"
)

// editor drives `lode acp`.
type editor struct {
	*scene
	in      io.WriteCloser
	out     *bufio.Reader
	wait    func() error
	lastID  int
	answers []string // the kinds of option to choose when lode asks for permission
}

func (s *scene) edit() *editor {
	cmd := s.command(binary, "acp", "--remember=false")
	in, err := cmd.StdinPipe()
	s.check(err)
	out, err := cmd.StdoutPipe()
	s.check(err)
	s.check(cmd.Start())
	e := &editor{scene: s, in: in, out: bufio.NewReader(out), wait: cmd.Wait}
	e.call("initialize", `{"protocolVersion":1,"clientCapabilities":{}}`)
	return e
}

func (e *editor) send(message object) {
	message["jsonrpc"] = "2.0"
	_, err := fmt.Fprintln(e.in, encode(message))
	e.check(err)
}

var (
	callPrefix = regexp.MustCompile(`"toolCallId":"(\w+)-`)
	version    = regexp.MustCompile(`"version":"[^"]*"`)
)

// call makes a request, and records all that comes until its answer, and until any updates that are to follow that.
func (e *editor) call(method, params string, updates ...string) {
	e.Helper()
	e.lastID++
	e.send(object{"id": e.lastID, "method": method, "params": decode(e.expand(params))})
	var lines string
	for answered := false; !answered || !containsAll(lines, updates); {
		line, err := e.out.ReadString('\n')
		if err != nil {
			e.Fatalf("%s: %v, after\n%s", method, err, lines)
		}
		message := decode(line)
		switch field[string](message, "method") {
		case "":
			answered = true
		case "session/request_permission":
			e.choose(message)
		}
		if id := field[string](message, "result", "sessionId"); id != "" {
			e.number(id, "$SESSION")
		}
		if match := callPrefix.FindStringSubmatch(line); match != nil {
			e.number(match[1], "$CALLS")
		}
		if field[string](message, "method") == "session/update" {
			line = encode(field[any](message, "params", "update")) + "\n"
		}
		lines += version.ReplaceAllString(line, `"version":"$$VERSION"`)
	}
	e.findIDs()
	e.step(method+" "+params, "")
	e.addJSON("messages", lines)
	e.addRequests()
}

func containsAll(text string, parts []string) bool {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			return false
		}
	}
	return true
}

func (e *editor) choose(request any) {
	if len(e.answers) == 0 {
		e.Fatalf("lode asks once too often: %s", encode(request))
	}
	outcome := object{"outcome": "cancelled"}
	for _, option := range field[[]any](request, "params", "options") {
		if field[string](option, "kind") == e.answers[0] {
			outcome = object{"outcome": "selected", "optionId": field[any](option, "optionId")}
			break
		}
	}
	e.answers = e.answers[1:]
	e.send(object{"id": field[any](request, "id"), "result": object{"outcome": outcome}})
}

func (e *editor) prompt(text string) {
	e.Helper()
	e.call("session/prompt", encode(object{"sessionId": "$SESSION1", "prompt": []any{object{"type": "text", "text": text}}}))
}

func (e *editor) load(session string) {
	e.Helper()
	params := object{"sessionId": session, "cwd": "$WORK/project", "mcpServers": []any{}}
	e.call("session/load", encode(params), "available_commands_update")
}

func (e *editor) quit() {
	e.check(e.in.Close())
	rest, err := io.ReadAll(e.out)
	e.check(err)
	e.check(e.wait())
	e.addJSON("at the end", string(rest))
}

func TestACP(t *testing.T) {
	s := newScene(t)
	s.index()
	e := s.edit()
	e.call("session/new", `{"cwd":"$WORK/project","mcpServers":[]}`, "available_commands_update")
	s.model.will(
		read("test.sh").thinking("Look first.").saying("I will look."),
		edit("greet.sh", "Hello", "Howdy"), bash("touch no"), bash("touch yes"), bash("touch yes"),
		delegate("explore", "find the shipping rule"), read("AGENTS.md"), say("It is in shipping.sh."),
		say("It says Howdy."),
	)
	e.answers = []string{"allow_once", "reject_once", "allow_always"}
	e.prompt("make @greet.sh greet like a cowboy")
	e.prompt("/undo")

	e.call("session/set_mode", `{"sessionId":"$SESSION1","modeId":"accept-edits"}`)
	s.model.will(say(twoMilestones))
	e.prompt("/plan give a receipt")
	s.model.will(write("receipt.txt", "Total\n"), say("Written."), edit("greet.sh", "Hello", "Howdy"), say("Edited."))
	e.prompt("/run")
	s.model.summaries = []string{"Done: a receipt and a greeting."}
	e.prompt("/compact")
	s.model.will(reply{status: 401, text: "bad key"})
	e.prompt("thanks")
	s.model.will(say("You are welcome."))
	e.prompt("/continue")

	e.call("session/close", `{"sessionId":"$SESSION1"}`)
	e.call("session/list", `{"cwd":"$WORK/project"}`)
	e.load("$SESSION1")
	e.quit()
	s.addAftermath()
	s.compare("acp")
	s.keepStored("acp")
}
