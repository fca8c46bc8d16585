package console

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/ask"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/tools"
)

var questions = map[tools.Effect]string{
	tools.Looks:    "Allow this call?",
	tools.Changes:  "Apply this change?",
	tools.Reaches:  "Send this request?",
	tools.Invokes:  "Call this tool?",
	tools.Executes: "Run this command?",
	tools.Reveals:  "This file may hold secrets. Show it to the model?",
}

// Asker asks for approvals on a terminal.
type Asker struct {
	in    *os.File
	out   io.Writer
	shown bool

	mu     sync.Mutex
	asking bool
	held   []func() // events that came while asking
	last   string   // the subagent of the last event that was shown
}

// NewAsker returns an Asker. With shown, a [Printer] on the same terminal has
// just displayed each action that is asked about.
func NewAsker(in *os.File, out io.Writer, shown bool) *Asker {
	return &Asker{in: in, out: out, shown: shown}
}

// Undisturbed is emit, except that it holds events back while a question is open, as subagents go on working.
func (a *Asker) Undisturbed(emit func(event.Event)) func(event.Event) {
	return func(ev event.Event) {
		show := func() {
			a.last = subagentOf(ev)
			emit(ev)
		}
		a.mu.Lock()
		defer a.mu.Unlock()
		if a.asking {
			a.held = append(a.held, show)
		} else {
			show()
		}
	}
}

func subagentOf(ev event.Event) string {
	switch e := ev.(type) {
	case event.Nested:
		return e.Subagent
	case event.Subagent:
		return e.ID
	}
	return ""
}

func (a *Asker) showHeld() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, show := range a.held {
		show()
	}
	a.asking, a.held = false, nil
}

// Approve implements [approve.Approver]. Anything but a yes declines, and words
// other than a no go to the model. What was typed before the question is
// dropped, and a paste is one answer.
func (a *Asker) Approve(ctx context.Context, request approve.Request) (approve.Decision, error) {
	a.mu.Lock()
	a.asking = true
	justShown := a.shown && a.last == request.Subagent
	a.mu.Unlock()
	defer a.showHeld()
	return a.approve(ctx, request, justShown)
}

func (a *Asker) approve(ctx context.Context, request approve.Request, shown bool) (approve.Decision, error) {
	if _, err := takePending(ctx, a.in); err != nil {
		return approve.Decision{}, err
	}
	style := term.NewStyle(a.out)
	if !shown {
		fmt.Fprintf(a.out, "%s\n%s", stepLine(style, cmp.Or(request.Tool, string(request.Effect)), request.Subject), colourDiff(style, request.Diff))
	}
	question, choices := questions[request.Effect], "y/N"
	if request.Command {
		question = questions[tools.Executes]
	}
	switch {
	case request.Unsandboxed:
		question = "Run this command OUTSIDE the sandbox, with all your rights?"
	case request.Grant != "" && request.Repeatable():
		choices += ", a for always (" + term.CleanLine(request.Grant) + ")"
	case request.Repeatable():
		choices += ", a for always"
	}
	for _, c := range app.RuleChoices(request) {
		fmt.Fprintf(a.out, "  %c: %s\n", c.Keep[0], c.Label)
		choices += ", " + string(c.Keep[0])
	}
	question = app.Caution(request) + question
	if request.Subagent != "" {
		question = "Subagent " + request.Subagent + " asks: " + question
	}
	fmt.Fprintf(a.out, "%s [%s, or say what to do instead] ", style.Bold(question), choices)

	answer, err := readAnswer(ctx, a.in)
	if err != nil {
		return approve.Decision{}, err
	}
	if answer == "" {
		fmt.Fprintln(a.out)
	}
	answer = strings.TrimSpace(answer)
	switch strings.ToLower(answer) {
	case "y", "yes":
		return approve.Decision{Allowed: true}, ctx.Err()
	case "a", "always":
		if request.Repeatable() {
			return approve.Decision{Allowed: true, Always: true}, ctx.Err()
		}
		fmt.Fprintln(a.out, "This can be allowed only once.")
		return a.approve(ctx, request, true)
	case "c", "p":
		if len(request.Rules) > 0 {
			keep := map[string]approve.Span{"c": approve.ForChat, "p": approve.ForProject}[strings.ToLower(answer)]
			return approve.Decision{Allowed: true, Keep: keep}, ctx.Err()
		}
		fmt.Fprintln(a.out, "No rule can allow this.")
		return a.approve(ctx, request, true)
	case "n", "no":
		answer = ""
	}
	return approve.Decision{Reason: answer}, ctx.Err()
}

// Ask puts one of the model's questions. It is an [ask.Func].
func (a *Asker) Ask(ctx context.Context, q ask.Question) (string, error) {
	a.mu.Lock()
	a.asking = true
	a.mu.Unlock()
	defer a.showHeld()
	if _, err := takePending(ctx, a.in); err != nil {
		return "", err
	}
	hint, without := "Your answer", "answer later"
	if q.Skippable {
		without = "let the model decide"
	}
	if len(q.Options) > 0 {
		hint = "A number, or your own answer"
	}
	fmt.Fprintf(a.out, "\n%s%s (Enter to %s): ", question(term.NewStyle(a.out), q), hint, without)
	answer, err := readAnswer(ctx, a.in)
	if answer == "" {
		fmt.Fprintln(a.out)
	}
	return answer, err
}

// Confirm asks a question on a terminal. Anything but a yes is a no.
func Confirm(ctx context.Context, in *os.File, out io.Writer, question string) (bool, error) {
	if _, err := takePending(ctx, in); err != nil {
		return false, err
	}
	fmt.Fprint(out, question+" [y/N] ")
	answer, err := readAnswer(ctx, in)
	answer = strings.ToLower(strings.TrimSpace(answer))
	return err == nil && (answer == "y" || answer == "yes"), err
}
