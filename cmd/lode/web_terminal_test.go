package main

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/go-rod/rod/lib/proto"

	"github.com/lode/lode/internal/testkit/browsertest"
	"github.com/lode/lode/internal/testkit/modeltest"
	"github.com/lode/lode/internal/testkit/testenv"
)

// terminalPage shows the workbench's terminal, with bash at its prompt.
type terminalPage struct{ workPage }

func openTerminal(p *chatProject) terminalPage {
	bash, err := exec.LookPath("bash")
	testenv.Need(p.T, "bash", err)
	home := p.TempDir()
	testenv.Write(p.T, home, map[string]string{".bashrc": "PS1='ready> '; bind 'set enable-bracketed-paste on'\n"})
	p.env = append(p.env, "SHELL="+bash, "HOME="+home)
	page := terminalPage{openWorkPage(p.T, p.serve())}
	page.Press("Alt+w")
	page.Click("#bench-tab-terminal")
	page.waitRow("ready>")
	return page
}

func (p terminalPage) run(line string) {
	p.t.Helper()
	p.Type(".t-input", line)
	p.Press("Enter")
}

// waitRow waits for a row that is just text.
func (p terminalPage) waitRow(text string) {
	p.t.Helper()
	p.Wait(fmt.Sprintf(`[...document.querySelectorAll(".t-row")].some(row => row.checkVisibility() && row.textContent.trimEnd() === %q)`, text))
}

func TestWebTerminalRunsTheUsersShell(t *testing.T) {
	p := newChatProject(t, modeltest.Say("Hello."))
	p.write("page.html", panelMarkup+"\n")
	page := openTerminal(p)
	page.run(`kept=4$((1+1)); cat page.html; printf '\e[31mred \e[38;5;208morange \e[1;48;2;1;2;3;97mtrue\e[m\n日本語|\nabcdef|\n'`)
	page.waitRow("abcdef|")
	staysText(t, page.Page, ".t-screen")
	const looks = `[...document.querySelectorAll(".t-row span")].map(e => e.style.color + e.style.background + "/" + Math.round(e.offsetWidth / document.querySelector(".t-cursor").offsetWidth)).join(" ")`
	if got := page.Eval(looks); !strings.HasSuffix(fmt.Sprint(got), "var(--t-1)/4 rgb(255, 135, 0)/7 var(--t-15)rgb(1, 2, 3)/4 /2 /2 /2") {
		t.Errorf("colours and widths: %v", got)
	}
	page.run(`printf '\e[44m DEV \e[30;42m PASS \e[m\n'`)
	page.waitRow(" DEV  PASS")
	if got := page.Eval(looks); !strings.HasSuffix(fmt.Sprint(got), "var(--bg)var(--t-4)/5 var(--bg)var(--t-2)/6") {
		t.Errorf("a badge cannot be read: %v", got)
	}
	page.Shots("bench-terminal")

	// Alt+B moves back a word, and does not hide the sidebar. An input method sends only what it commits.
	page.Type(".t-input", "echo b")
	page.Press("Alt+b", "a", "Control+e")
	for _, step := range []interface{ Call(proto.Client) error }{proto.InputImeSetComposition{Text: "ni", SelectionStart: 2, SelectionEnd: 2}, proto.InputInsertText{Text: "你"}} {
		if err := step.Call(page.Rod); err != nil {
			t.Fatal(err)
		}
	}
	page.Press("Enter")
	page.waitRow("ab你")

	page.Eval(`(data => (data.setData("text/plain", "echo one\x1b[201~\necho two"), document.querySelector(".t-input").dispatchEvent(new ClipboardEvent("paste", {clipboardData: data, bubbles: true}))))(new DataTransfer())`)
	page.waitRow("echo two")
	if strings.Contains(page.Text(".t-row"), "\none") {
		t.Error("a paste ran before Enter")
	}
	page.Press("Control+c")

	page.run("clear; printf '%0300d\\n' 7")
	page.Wait(`document.querySelector(".t-row").textContent.startsWith("000")`)
	page.Eval(`getSelection().selectAllChildren(document.querySelector(".t-grid > div"))`)
	page.Press("Control+c")
	page.Type(pageField, "")
	if err := (proto.InputDispatchKeyEvent{Type: proto.InputDispatchKeyEventTypeKeyDown, Commands: []string{"paste"}}).Call(page.Rod); err != nil {
		t.Fatal(err)
	}
	page.Wait(`document.querySelector("` + pageField + `").value.startsWith("0".repeat(299) + "7\n")`)
	page.Eval(`document.querySelector("` + pageField + `").value = ""`)

	page.run("yes")
	page.Wait(`document.querySelector(".t-history").childElementCount >= 250`)
	page.Press("Control+c")
	page.run("seq 6000; echo after $kept")
	page.waitRow("after 42")
	page.Reload()
	page.waitRow("after 42")
	page.Wait(`document.querySelector(".t-history").childElementCount === 5000`)

	page.run(`(trap 'echo "now $(stty size)"' WINCH; echo trapped; while sleep 0.05; do :; done)`)
	page.waitRow("trapped")
	page.Look(browsertest.Narrow)
	page.Wait(`(screen => screen.textContent.includes("now " + screen.querySelector(".t-grid > div").childElementCount + " " + Math.floor(screen.clientWidth / screen.querySelector(".t-cursor").getBoundingClientRect().width)))(document.querySelector(".t-screen"))`)
	page.Look(browsertest.Light)
	page.Type(".t-input", "")
	page.Press("Control+c")

	page.run("exit 3")
	page.WaitText("The shell has ended: exit status 3.")
	page.ClickText("#bench-terminal button", "Start a new shell")
	page.run("echo fresh $kept")
	page.waitRow("fresh")

	page.send("say hello")
	page.WaitText("Hello.")
	if request := fmt.Sprint(p.model.Requests()); strings.Contains(request, "fresh $kept") {
		t.Errorf("the model saw the terminal: %s", request)
	}
}

func TestWebTerminalRunsVim(t *testing.T) {
	_, err := exec.LookPath("vim")
	testenv.Need(t, "vim", err)
	p := newChatProject(t)
	page := openTerminal(p)
	page.run("vim --clean greet.py")
	page.waitRow("def greet(name):")
	page.Shots("bench-vim")
	page.Type(".t-input", "")
	page.Press("ArrowDown", "End", "x", "Escape")
	page.run(":wq")
	page.waitRow("ready> vim --clean greet.py")
	if !p.holds("greet.py", "+ nam\n") {
		t.Error("the keys did not edit the file")
	}
}

func TestWebTerminalIsGuardedAndEndsWithTheServer(t *testing.T) {
	p := newChatProject(t)
	server := p.serve()
	dial := func(token, origin string) (*websocket.Conn, int) {
		socket, response, err := websocket.Dial(t.Context(), server.Origin+"/api/v1/terminal", //nolint:bodyclose // Dial does
			&websocket.DialOptions{Subprotocols: []string{"lode", token}, HTTPHeader: http.Header{"Origin": {origin}}})
		if response == nil {
			t.Fatal(err)
		}
		return socket, response.StatusCode
	}
	if _, status := dial("wrong", server.Origin); status != http.StatusUnauthorized {
		t.Errorf("with a wrong token: %d", status)
	}
	if _, status := dial(server.Token, strings.TrimSuffix(p.model.URL, "/v1")); status != http.StatusForbidden {
		t.Errorf("from another origin: %d", status)
	}
	socket, status := dial(server.Token, server.Origin)
	if socket == nil {
		t.Fatalf("with the token: %d", status)
	}
	for _, message := range []string{`{"size": {"columns": 99999, "rows": -1}}`, `{"keys": "trap '' HUP; env > env.txt; echo $$ > pid.txt; echo done > end.txt; exec sleep 600\r"}`} {
		if err := socket.Write(t.Context(), websocket.MessageText, []byte(message)); err != nil {
			t.Fatal(err)
		}
	}
	var frame struct{ Columns, Rows int }
	if err := wsjson.Read(t.Context(), socket, &frame); err != nil || frame.Columns != 500 || frame.Rows != 2 {
		t.Errorf("the first frame: %+v, %v", frame, err)
	}
	panelChat{chatProject: p}.until("the commands", func() bool { return p.holds("end.txt", "done") })
	if p.holds("env.txt", server.Token) || !p.holds("env.txt", "TERM=xterm-256color") {
		t.Error("the environment has the token, or no TERM")
	}
	server.Stop()
	text, _ := os.ReadFile(filepath.Join(p.dir, "pid.txt"))
	if pid, err := strconv.Atoi(strings.TrimSpace(string(text))); err != nil || syscall.Kill(pid, 0) == nil {
		t.Errorf("the shell %q outlived the server", text)
	}
}
