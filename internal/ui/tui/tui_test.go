package tui

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/app/chat"
	"github.com/lode/lode/internal/app/command"
	"github.com/lode/lode/internal/testkit/ptytest"
	"github.com/lode/lode/internal/ui/markup"
	"github.com/lode/lode/internal/ui/tui/input"
	"github.com/lode/lode/internal/ui/tui/screen"
)

func TestPanicRestoresTheTerminal(t *testing.T) {
	if where := os.Getenv("LODE_FAULT"); where != "" {
		c := &client{inbox: make(chan uv.Event, 1)}
		c.chat = chat.Open(chat.Options{Dir: t.TempDir(), Launcher: func(string, string, func(string)) (app.Setup, error) { return app.Setup{}, errors.New("none") }})
		c.screen, _ = screen.Open(os.Stdin, os.Stdout)
		if where == "loop" {
			c.question = &question{} // which has no field to draw
		} else {
			c.start(func() uv.Event { panic("broken") })
		}
		t.Fatal(c.hold(Options{Out: os.Stdout}))
	}
	for _, where := range []string{"goroutine", "loop"} {
		cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), "LODE_FAULT="+where)
		s := ptytest.Start(t, cmd, ptytest.Options{Width: 200})
		s.WaitFor("a fault in lode")
		s.CheckRestored()
	}
}

func TestAQuestionWaitsForTypingToEnd(t *testing.T) {
	long := time.Now().Add(-time.Hour)
	c := &client{editor: input.New(input.Options{})}
	c.question = newQuestion(command.Question{Form: command.Approve, Choices: []command.Choice{{Value: chat.Once}}}, false)
	q := c.question
	takes := func(key rune) bool { return c.offerQuestion(uv.KeyPressEvent{Code: key}) }

	if takes(uv.KeyEnter) || takes('1') || takes(uv.KeyTab) {
		t.Error("it took a key before it was drawn")
	}
	q.shown, q.lastKey = long, time.Now().Add(time.Hour)
	if q.drawn(false); q.focused {
		t.Error("it has the focus while keys come")
	}
	q.lastKey = long
	if q.drawn(true); q.focused {
		t.Error("it took the focus from a draft")
	}
	if q.drawn(false); !q.focused {
		t.Error("it never has the focus")
	}
}

func TestFooterShedsParts(t *testing.T) {
	state := chat.State{
		Model: "anthropic:claude-sonnet-4-5", Mode: approve.AcceptEdits, Sandbox: "bubblewrap", Window: 200_000, Used: 50_000,
		Usage: llm.Usage{Input: 120_000, Output: 3400, Cached: 90_000, Cost: 1.5},
	}
	for width, want := range map[int]string{
		199: "anthropic:claude-sonnet-4-5 · accept-edits · bubblewrap 25% of 200k · ↑120k ↓3.4k · 75% cached · $1.50",
		59:  "claude-sonnet-4-5 · accept-edits 25% of 200k · $1.50",
		20:  "accept-edits",
	} {
		line := footer(state, &markup.Theme{}, width)
		if got := strings.Join(strings.Fields(line), " "); got != want || ansi.StringWidth(line) > width {
			t.Errorf("at %d: %q", width, line)
		}
	}
	state.Model, state.Sandbox = "a\x1b[2J\n", "none"
	if line := footer(state, &markup.Theme{}, 59); !strings.Contains(line, `a\x1b[2J\n`) || !strings.Contains(line, "no sandbox") {
		t.Errorf("%q", line)
	}
}

func TestLists(t *testing.T) {
	list := func(asked command.Question, typed string) string {
		c := &client{editor: input.New(input.Options{}), question: newQuestion(asked, true)}
		for _, r := range typed {
			c.offerQuestion(uv.KeyPressEvent{Code: r, Text: string(r)})
		}
		return strings.Join(c.question.list(&markup.Theme{}, 40, len(asked.Choices)), "\n")
	}
	numbered := command.Question{Form: command.Choose, Numbered: true, Other: "Other", Choices: []command.Choice{{Value: "1", Label: "5"}, {Value: "2", Label: "ten"}}}
	detailed := command.Question{Form: command.Choose, Choices: []command.Choice{{Label: "a", Detail: "now", Current: true}, {Label: strings.Repeat("b", 50), Detail: "then"}}}
	for got, want := range map[string]string{
		list(numbered, "2"):      "  1. 5\n▸ 2. ten",
		list(numbered, "5"):      "▸ 1. 5\n  2. ten",
		list(numbered, "2 days"): "▸ 2 days  Other",
		list(numbered, "en"):     "▸ en  Other\n  2. ten",
		list(detailed, ""):       "▸ a (current)" + strings.Repeat(" ", 23) + "now\n  " + strings.Repeat("b", 31) + "…  then",
	} {
		if got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}
