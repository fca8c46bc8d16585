package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/lode/lode/internal/testkit/modeltest"
	"github.com/lode/lode/internal/testkit/testenv"
)

// agentTerminal is lode running on a pseudo-terminal.
type agentTerminal struct {
	*testing.T
	cmd      *exec.Cmd
	keyboard io.Writer
	screen   *bufio.Reader
	model    *modeltest.Server
}

func startAgentTerminal(t *testing.T, flag string, script ...modeltest.Reply) agentTerminal {
	model := modeltest.Serve(t.Cleanup, script...)
	cmd := exec.CommandContext(t.Context(), "lode", "run", flag, "-m", "openai:scripted", "--base-url", model.URL, "greet")
	cmd.Dir = t.TempDir()
	cmd.Env = append(agentEnv(t, t.TempDir()), "PATH="+os.Getenv("PATH"), "TMPDIR="+os.TempDir(), "NO_COLOR=1")
	terminal, err := pty.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { terminal.Close() })
	return agentTerminal{t, cmd, terminal, bufio.NewReader(terminal), model}
}

// answer waits for prompt, types keys, and returns what was shown meanwhile.
func (a agentTerminal) answer(prompt, keys string) string {
	a.Helper()
	var shown []byte
	for !strings.HasSuffix(string(shown), prompt) {
		b, err := a.screen.ReadByte()
		if err != nil {
			a.Fatalf("no %q in:\n%s", prompt, shown)
		}
		shown = append(shown, b)
	}
	if _, err := io.WriteString(a.keyboard, keys); err != nil {
		a.Fatal(err)
	}
	return string(shown)
}

func (a agentTerminal) exitCode() int {
	_, _ = io.Copy(io.Discard, a.screen) // ends with an error when the terminal closes
	_ = a.cmd.Wait()
	return a.cmd.ProcessState.ExitCode()
}

func (a agentTerminal) has(name string) bool {
	_, err := os.Stat(filepath.Join(a.cmd.Dir, name))
	return err == nil
}

func TestApprovalsOnATerminal(t *testing.T) {
	testenv.Slow(t, "it waits for processes or timeouts")
	for _, flag := range []string{"--no-test", "--quiet", "--json"} {
		a := startAgentTerminal(t, flag,
			modeltest.Use("write", `{"path":"hello.txt","content":"hello\n"}`),
			modeltest.Use("bash", `{"command":"touch unwanted # \u001b[2K\rls"}`),
			modeltest.Use("bash", `{"command":"touch unwanted"}`),
			modeltest.Say("Done."))
		if shown := a.answer("Apply this change?", "y\n"); strings.Count(shown, "\n+hello\r\n") != 1 {
			t.Errorf("%s: the diff is not shown once:\n%s", flag, shown)
		}
		if shown := a.answer("Run this command?", "use make instead\n"); !strings.Contains(shown, `touch unwanted # \x1b[2K\x0dls`) {
			t.Errorf("%s: the command is not shown as text: %q", flag, shown)
		}
		a.answer("Run this command?", "\n")
		if code := a.exitCode(); code != 1 || !a.has("hello.txt") || a.has("unwanted") {
			t.Fatalf("%s: exit %d, or the wrong files", flag, code)
		}
		if told := a.model.Requests()[2].Last(); !strings.Contains(told, "use make instead") {
			t.Errorf("%s: the model was told %q", flag, told)
		}
	}
}

func TestCtrlCAtAQuestion(t *testing.T) {
	a := startAgentTerminal(t, "--no-test", modeltest.Use("bash", `{"command":"touch unwanted"}`))
	a.answer("Run this command?", "\x03")
	if code := a.exitCode(); code != 130 || a.has("unwanted") {
		t.Errorf("exit %d", code)
	}
}

func TestCtrlCBeforeTheFirstReplyIsAcknowledged(t *testing.T) {
	asked := make(chan struct{})
	a := startAgentTerminal(t, "--yes", modeltest.Reply{Before: func() { close(asked); <-t.Context().Done() }})
	<-asked
	a.answer("", "\x03")
	a.answer("lode: interrupted\r\n", "")
	if code := a.exitCode(); code != 130 {
		t.Errorf("exit %d", code)
	}
}

func TestCtrlCInACommand(t *testing.T) {
	a := startAgentTerminal(t, "--yes", modeltest.Use("bash", `{"command":"sleep 3600"}`))
	a.answer("> bash sleep 3600", "\x03")
	a.answer("Status:  interrupted", "")
	if code := a.exitCode(); code != 130 {
		t.Errorf("exit %d", code)
	}
}

func TestACommandCannotPromptOnTheTerminal(t *testing.T) {
	a := startAgentTerminal(t, "--yes", modeltest.Use("bash", `{"command":"read password </dev/tty"}`), modeltest.Say("Done."))
	if code := a.exitCode(); code != 0 || !strings.Contains(a.model.Requests()[1].Last(), "[exit 1]") {
		t.Errorf("exit %d", code)
	}
}

func TestKeysTypedAheadAnswerNothing(t *testing.T) {
	testenv.Slow(t, "it waits for processes or timeouts")
	for _, ahead := range []string{"y\n", "y", "y\ny\ny\n"} {
		a := startAgentTerminal(t, "--no-test",
			modeltest.Use("bash", `{"command":"touch started; until test -e go; do sleep 0.05; done"}`),
			modeltest.Use("bash", `{"command":"touch unwanted"}`), modeltest.Say("Done."))
		a.answer("Run this command?", "y\n")
		for !a.has("started") {
			time.Sleep(10 * time.Millisecond)
		}
		a.answer("instead] y\r\n", ahead)
		a.answer("y", "") // the echo shows that the terminal has the keys
		if err := os.WriteFile(filepath.Join(a.cmd.Dir, "go"), nil, 0o600); err != nil {
			t.Fatal(err)
		}
		a.answer("Run this command?", "\n")
		if code := a.exitCode(); code != 1 || a.has("unwanted") {
			t.Errorf("%q: exit %d, or the command ran", ahead, code)
		}
	}
}

func TestAPasteIsOneAnswer(t *testing.T) {
	for _, paste := range []string{"no, do this\ny\nand that\n", "y\nand that"} {
		touch := modeltest.Use("bash", `{"command":"touch unwanted"}`)
		a := startAgentTerminal(t, "--no-test", touch, touch, modeltest.Say("Done."))
		a.answer("Run this command?", paste)
		a.answer("Run this command?", "\n")
		if code := a.exitCode(); code != 1 || a.has("unwanted") {
			t.Fatalf("%q: exit %d, or the command ran", paste, code)
		}
		if told := a.model.Requests()[1].Last(); !strings.Contains(told, strings.TrimSpace(paste)) {
			t.Errorf("the model was told %q", told)
		}
	}
}

func TestADeclinedCallIsNoRepeatOnceAllowed(t *testing.T) {
	touch := modeltest.Use("bash", `{"command":"touch a.txt"}`)
	a := startAgentTerminal(t, "--no-test", touch, touch, touch, modeltest.Say("Done."))
	a.answer("Run this command?", "n\n")
	a.answer("  declined", "")
	a.answer("Run this command?", "y\n")
	a.answer("Run this command?", "y\n")
	if shown := a.answer("Done.", ""); strings.Contains(shown, "lode>") || a.exitCode() != 0 {
		t.Fatalf("it failed, or showed a note for the model:\n%s", shown)
	}
	requests := a.model.Requests()
	if first, second := requests[2].Last(), requests[3].Last(); strings.Contains(first, "same call") || !strings.Contains(second, "same call 2 times") {
		t.Errorf("the model was told %q, then %q", first, second)
	}
}
