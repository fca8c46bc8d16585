package command

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/event"
	_ "github.com/lode/lode/internal/testkit/testenv/cleanenv"
)

func TestEachRowIsComplete(t *testing.T) {
	for _, c := range Table() {
		if c.Summary == "" || c.group == 0 || c.run == nil || c.editor != nil && c.editor.run == nil {
			t.Errorf("/%s lacks a summary, a group or a function", c.Name)
		}
		for _, name := range []string{c.Name, c.alias} {
			if found, _ := Find(name); name != "" && found.Summary != c.Summary {
				t.Errorf("/%s is taken twice", name)
			}
		}
	}
}

func TestEditorsGetTheirOwnList(t *testing.T) {
	var got []string
	for _, c := range ForEditors() {
		got = append(got, c.Name+":"+c.Arguments)
	}
	want := []string{"plan:the task", "run:", "cancel-plan:", "continue:", "compact:what comes next (optional)", "undo:", "redo:"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAdviceInAChat(t *testing.T) {
	for advice, want := range map[string]string{
		"set KEY, or run `lode login openai`":                "set KEY, or use /login openai",
		"`lode config` shows what, and `lode trust` accepts": "/settings shows what, and `lode trust` accepts",
		"`lode plan run a1`, or `lode plan edit a1`":         "/run a1, or /plans edit a1",
		"`lode plan list` or `lode plan TASK`":               "/plans or /plan TASK",
		"using a (the only one); -m chooses another":         "using a (the only one); /model chooses another",
	} {
		if got := InChat(advice); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	for _, advice := range []string{
		"`lode doctor --request`", "`lode plan edit a1 --file x`", "`lode plan revise a1`", "`lode logins`", "`lode login",
	} {
		if got := InChat(advice); got != advice {
			t.Errorf("%q became %q", advice, got)
		}
	}
}

func TestAllowingAllIsConfirmed(t *testing.T) {
	for reply, want := range map[string]approve.Mode{"yes": approve.Bypass, "no": approve.Default} {
		e := &Env{Mode: approve.Default, Show: func(...event.Event) {}}
		e.Ask = func(context.Context, Question) (Answer, error) { return Answer{Value: reply}, nil }
		e.SetMode = func(mode approve.Mode) { e.Mode = mode }
		c, _ := Find("permissions")
		err := c.Run(t.Context(), e, "bypass")
		if e.Mode != want || errors.Is(err, ErrDismissed) != (reply == "no") {
			t.Errorf("after %s the mode is %s, with the error %v", reply, e.Mode, err)
		}
	}
}
