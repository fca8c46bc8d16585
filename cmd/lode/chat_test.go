package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/lode/lode/internal/testkit/modeltest"
	pt "github.com/lode/lode/internal/testkit/ptytest"
)

// What the client shows when it is idle, and when an approval takes keys.
const idlePrompt, approvalHint = "Describe a task", "or a number"

// chatProject is a folder, a home and a model for any number of runs.
type chatProject struct {
	*testing.T
	dir   string
	env   []string
	model *modeltest.Server
}

func newChatProject(t *testing.T, script ...modeltest.Reply) *chatProject {
	t.Parallel()
	home := t.TempDir()
	p := &chatProject{T: t, dir: t.TempDir(), model: modeltest.Serve(t.Cleanup, script...)}
	// The emulator, like xterm, does not wrap lines anew.
	p.env = append(agentEnv(t, home), "HOME="+home, "PATH="+os.Getenv("PATH"), "TMPDIR="+os.TempDir(), "XTERM_VERSION=XTerm")
	p.write("greet.py", "def greet(name):\n    return 'Hello ' + name\n")
	return p
}

func (p *chatProject) write(name, text string) {
	if err := os.WriteFile(filepath.Join(p.dir, name), []byte(text), 0o700); err != nil {
		p.Fatal(err)
	}
}

func (p *chatProject) holds(name, text string) bool {
	data, _ := os.ReadFile(filepath.Join(p.dir, name))
	return strings.Contains(string(data), text)
}

func (p *chatProject) command(args ...string) *exec.Cmd {
	cmd := exec.Command("lode", append(args, "-m", "openai:scripted", "--base-url", p.model.URL, "--no-test", "--remember=false", "--embedder", "none")...)
	cmd.Dir, cmd.Env = p.dir, p.env
	return cmd
}

func (p *chatProject) start(args ...string) *pt.Terminal {
	s := pt.Start(p, p.command(args...), pt.Options{})
	s.WaitFor("openai:scripted")
	return s
}

// held is a reply that comes when release is called, or the test ends.
func held(t *testing.T, reply modeltest.Reply) (_ modeltest.Reply, release func()) {
	released := make(chan struct{})
	reply.Before = func() {
		select {
		case <-released:
		case <-t.Context().Done():
		}
	}
	return reply, func() { close(released) }
}

func (p *chatProject) awaitRequests(s *pt.Terminal, n int) {
	s.Until(fmt.Sprint("request ", n), func() bool { return len(p.model.Requests()) >= n })
}

// awaitEnd waits until the client is idle, with text above it.
func awaitEnd(s *pt.Terminal, text string) {
	s.WaitFor(text)
	s.WaitFor(idlePrompt)
}

func quitChat(t *testing.T, s *pt.Terminal) {
	t.Helper()
	s.Send(pt.Ctrl('d'))
	if s.CheckRestored(); s.Wait() != 0 {
		t.Fatalf("exit %d:\n%s", s.Wait(), s.Text())
	}
	if text := s.Text(); strings.Contains(text, idlePrompt) || strings.Contains(text, "esc to stop") || strings.Contains(text, "┃") {
		t.Errorf("some of the live region is left:\n%s", text)
	}
}

func onceInOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found || strings.Count(text, part) != 1 {
			t.Fatalf("%q is missing, repeated or out of order in:\n%s", part, text)
		}
	}
}

var greetEdit = modeltest.Use("edit", `{"path":"greet.py","old_text":"Hello","new_text":"Welcome"}`)

func TestChatApprovalInterruptionUndoAndResume(t *testing.T) {
	edit := greetEdit
	edit.Reasoning = "The word is in greet.\nOne edit will do."
	never, _ := held(t, modeltest.Say("too late"))
	p := newChatProject(t, edit, modeltest.Say("It now says **welcome**."), never, modeltest.Say("Still here."))

	s := p.start()
	s.Send("change how greet greets", pt.Enter)
	s.WaitFor("'Welcome ' + name", approvalHint)
	if p.holds("greet.py", "Welcome") {
		t.Fatal("the edit did not wait")
	}
	s.Send(pt.Enter)
	awaitEnd(s, "✓ done · greet.py +1 -1")
	if !p.holds("greet.py", "Welcome") {
		t.Fatal("the edit was not made")
	}

	s.Send(pt.Ctrl('o'))
	s.WaitFor("One edit will do.", "def greet(name):", "esc close")
	s.Send("q")
	s.WaitGone("esc close")

	s.Send("now say goodbye", pt.Enter)
	p.awaitRequests(s, 3)
	s.Send(pt.Esc)
	awaitEnd(s, "■ stopped")

	s.Send("/undo ", pt.Enter)
	s.Until("the undo", func() bool { return p.holds("greet.py", "Hello") })
	s.WaitFor(idlePrompt)
	quitChat(t, s)
	past := []string{"› change how greet greets", "∴ Thought", "● edit greet.py", "It now says welcome.", "✓ done", "› now say goodbye", "■ stopped"}
	onceInOrder(t, s.Text(), append(past, "› /undo")...)

	hint := regexp.MustCompile(`To go on: lode --resume (\S+)`).FindStringSubmatch(s.Text())
	if hint == nil {
		t.Fatalf("no way to resume in:\n%s", s.Text())
	}
	s = p.start("chat", "--resume", hint[1], "are you there")
	awaitEnd(s, "Still here.")
	quitChat(t, s)
	onceInOrder(t, s.Text(), past[0], past[2], past[3], past[5], "› are you there", "Still here.")
	if body := string(p.model.Requests()[3].Body); !strings.Contains(body, "It now says") {
		t.Errorf("the model is not given the past: %s", body)
	}
}

func TestChatTypingNeverAnswersAnApproval(t *testing.T) {
	edit, release := held(t, greetEdit)
	p := newChatProject(t, edit, modeltest.Say("Left alone."))
	s := p.start("chat", "greet")
	p.awaitRequests(s, 1)
	s.Send("step ")
	s.WaitFor("› step")
	release()
	s.WaitFor("tab to answer")
	s.Send("1 y")
	s.WaitFor("› step 1 y")

	s.WaitFor("tab to answer")
	s.Send(pt.Tab)
	s.WaitFor(approvalHint)
	s.Send(pt.Up, pt.Enter)
	s.WaitFor("enter refuse")
	s.Send("keep the word", pt.Enter)
	s.WaitFor("Left alone.", "declined", "› step 1 y")
	if told := p.model.Requests()[1].Last(); p.holds("greet.py", "Welcome") || !strings.Contains(told, "keep the word") {
		t.Errorf("the edit was made, or the model was told %q", told)
	}
}

func TestChatScrollsALongApproval(t *testing.T) {
	var content strings.Builder
	for i := range 60 {
		fmt.Fprintf(&content, `row %02d\n`, i)
	}
	p := newChatProject(t, modeltest.Use("write", `{"path":"rows.txt","content":"`+content.String()+`"}`))
	s := p.start("chat", "write rows")
	s.WaitFor("row 00", approvalHint, "pgup/pgdn")
	s.Send(strings.Repeat(pt.PageDown, 12))
	s.WaitFor("row 59")
	s.Send(pt.Esc)
	awaitEnd(s, "■ stopped")
	if quitChat(t, s); p.holds("rows.txt", "row") {
		t.Error("the file was written")
	}
}

func TestChatLongReplyPasteAndResize(t *testing.T) {
	var reply strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&reply, "- line %d 日本語\n", i)
	}
	p := newChatProject(t, modeltest.Say(reply.String()))
	s := p.start()
	s.Paste("first\nsecond")
	s.WaitFor("second")
	s.Resize(60, 16)
	s.Until("a narrower frame", func() bool { return strings.Contains(s.Screen(), "\n"+strings.Repeat("─", 59)+"\n› first") })
	if len(p.model.Requests()) != 0 {
		t.Fatal("the paste was sent")
	}
	s.Send(pt.Enter)
	awaitEnd(s, "✓ done")
	s.Resize(200, 40)
	s.WaitFor(strings.Repeat("─", 199))
	quitChat(t, s)

	lines := regexp.MustCompile(`line (\d+) 日本語`).FindAllStringSubmatch(s.Text(), -1)
	for i, line := range lines {
		if line[1] != fmt.Sprint(i) {
			t.Fatalf("line %d is %q", i, line[0])
		}
	}
	if len(lines) != 5000 || strings.Contains(s.Text(), "────") {
		t.Errorf("%d lines are shown, or a rule is left", len(lines))
	}
	if body := string(p.model.Requests()[0].Body); !strings.Contains(body, `first\nsecond`) {
		t.Errorf("the paste is not one message: %s", body)
	}
}

func TestChatShowsEscapesAndHonoursNoColor(t *testing.T) {
	const title, inJSON = "\x1b]0;owned\a", `\u001b]0;owned\u0007`
	first := modeltest.Use("write", `{"path":"a`+inJSON+`","content":"`+inJSON+`"}`, "bash", `{"command":"tee copy < greet.py # `+inJSON+`"}`, "no"+title, `{}`)
	first.Reasoning = title
	p := newChatProject(t, first, modeltest.Say("Look: "+title+" `"+title+"`"))
	p.dir = filepath.Join(p.dir, "in"+title)
	if err := os.Mkdir(p.dir, 0o700); err != nil {
		t.Fatal(err)
	}
	p.write("greet.py", "def greet():\n    return '"+title+"'\n")
	p.env = append(p.env, "NO_COLOR=1")
	s := p.start("chat", "greet "+title)
	s.WaitFor(approvalHint)
	s.Send(pt.Enter)
	s.WaitFor("● write", "tee copy")
	s.WaitFor(approvalHint)
	s.Send(pt.Enter)
	awaitEnd(s, "✓ done")
	s.Send("!cat greet.py", pt.Enter)
	awaitEnd(s, "$ cat greet.py")
	s.Send(pt.Ctrl('o'))
	s.WaitFor("esc close")
	s.Send("g", "q")
	s.WaitGone("esc close")
	quitChat(t, s)
	if raw := s.Raw(); strings.Contains(raw, "\x1b]0;") || !strings.Contains(s.Text(), `Look: \x1b]0;owned\x07`) {
		t.Errorf("an escape is obeyed, or not shown: %q", raw)
	}
	if colour := regexp.MustCompile(`\x1b\[([0-9]+;)*([349][0-8]|10[0-7])(;[0-9;]*)?m`).FindString(s.Raw()); colour != "" {
		t.Errorf("a colour in spite of NO_COLOR: %q", colour)
	}
}

func TestChatKeys(t *testing.T) {
	p := newChatProject(t, modeltest.Say("An answer."))
	p.write("edit.sh", "#!/bin/sh\necho ' and more' >> \"$1\"\n")
	p.env = append(p.env, "EDITOR="+filepath.Join(p.dir, "edit.sh"))
	s := pt.Start(t, p.command("--no-session"), pt.Options{Light: true})
	s.Send("typed early")
	s.WaitFor("› typed early", "openai:scripted")
	s.Send(pt.Ctrl('g'))
	s.WaitFor("and more")
	s.Send(pt.ShiftTab)
	s.WaitFor("accept-edits")
	s.Send(pt.Enter)
	awaitEnd(s, "✓ done")
	s.Send("/copy ", pt.Enter)
	s.Until("OSC 52", func() bool { return strings.Contains(s.Raw(), "\x1b]52;c;QW4gYW5zd2VyLg==") })
	s.Send("unwanted", pt.Ctrl('c'), pt.Ctrl('c'))
	if s.CheckRestored(); s.Wait() != 0 || strings.Contains(s.Text(), "unwanted") || strings.Contains(s.Text(), "--resume") {
		t.Errorf("exit %d:\n%s", s.Wait(), s.Text())
	}
}

func TestChatRestoresTheTerminalAtASignal(t *testing.T) {
	p := newChatProject(t)
	for _, signal := range []os.Signal{syscall.SIGTERM, syscall.SIGHUP, os.Interrupt} {
		s := p.start()
		s.Send(pt.Ctrl('o'))
		s.WaitFor("esc close")
		s.Signal(signal)
		if s.CheckRestored(); s.Wait() != 130 {
			t.Errorf("%v: exit %d", signal, s.Wait())
		}
	}
}

func TestChatRefusals(t *testing.T) {
	p := newChatProject(t)
	for args, want := range map[string]string{"": "lode run", "chat hello": "lode run", "serach": "unknown command", "-c --no-session": "cannot be used"} {
		cmd := p.command(strings.Fields(args)...)
		if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 2 || !strings.Contains(string(out), want) {
			t.Errorf("lode %s: exit %d: %s", args, cmd.ProcessState.ExitCode(), out)
		}
	}
	for _, args := range []string{"--resume nothing", "--continue", "--permission sometimes"} {
		if s := pt.Start(t, p.command(strings.Fields(args)...), pt.Options{}); s.Wait() != 2 || !strings.HasPrefix(strings.TrimSpace(s.Text()), "lode: ") {
			t.Errorf("lode %s: exit %d: %s", args, s.Wait(), s.Text())
		}
	}
}
