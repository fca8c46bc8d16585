package chat

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/ask"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/app/command"
	"github.com/lode/lode/tools"
)

// The values of an approval's choices.
const (
	Once   = "once"
	Always = "always"
	No     = "no"
)

// questions puts those of commands, approvals and the model to the user, one at a time.
type questions struct {
	out    *outbox
	status *status
	slot   chan struct{} // held while one is open

	mu    sync.Mutex
	last  command.Question
	reply chan command.Answer // nil unless the last is open
}

// ask is [command.Env.Ask]. It waits for its turn first.
func (q *questions) ask(ctx context.Context, question command.Question) (answer command.Answer, err error) {
	select {
	case q.slot <- struct{}{}:
		defer func() { <-q.slot }()
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return answer, ctx.Err()
	}
	reply := make(chan command.Answer, 1)
	q.mu.Lock()
	question.ID = q.last.ID + 1
	q.last, q.reply = question, reply
	q.out.put(question)
	q.mu.Unlock()
	select {
	case answer = <-reply:
	case <-ctx.Done():
		_ = q.answer(question.ID, command.Answer{Dismissed: true}) // it fails if the user has just answered
	}
	if ctx.Err() == nil && answer.Dismissed {
		return answer, command.ErrDismissed
	}
	return answer, ctx.Err()
}

func (q *questions) answer(id int, a command.Answer) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	offered := slices.ContainsFunc(q.last.Choices, func(c command.Choice) bool { return c.Value == a.Value })
	switch {
	case q.reply == nil || q.last.ID != id:
		return notNow("that question is no longer open")
	case len(a.Text) > MaxInput:
		return fmt.Errorf("the answer is longer than the limit of %d MiB", MaxInput>>20)
	case a.Dismissed:
	case a.Value != "" && !offered:
		return errors.New("that is not one of the choices")
	case a.Value == "" && q.last.Form == command.Choose && (q.last.Other == "" || strings.TrimSpace(a.Text) == ""):
		return errors.New("pick one of the choices")
	}
	q.out.put(Settled{id})
	q.reply <- a
	q.reply = nil
	return nil
}

func (q *questions) isOpen() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.reply != nil
}

// Approve implements [approve.Approver]. Whatever is not a yes is a no.
func (q *questions) Approve(ctx context.Context, request approve.Request) (approve.Decision, error) {
	once, always := app.ApprovalChoices(request)
	choices := []command.Choice{{Value: Once, Label: once}}
	if always != "" {
		choices = append(choices, command.Choice{Value: Always, Label: always})
	}
	// The rules come last, so that the key for Refuse does not depend on whether there are any.
	choices = append(choices, command.Choice{Value: No, Label: "Refuse"})
	for _, c := range app.RuleChoices(request) {
		choices = append(choices, command.Choice{Value: string(c.Keep), Label: c.Label})
	}
	answer, err := q.ask(ctx, command.Question{
		Form: command.Approve, Title: app.Caution(request) + approvalTitle(request), Approval: &request,
		Choices: choices, Other: "Refuse, and say why",
	})
	switch {
	case errors.Is(err, command.ErrDismissed):
		return approve.Decision{}, nil
	case err != nil:
		return approve.Decision{}, err
	case answer.Value == "" || answer.Value == No:
		return approve.Decision{Reason: app.KeyHider(q.status.settings()).Replace(strings.TrimSpace(answer.Text))}, nil
	}
	q.status.update(func() {
		if answer.Value == Always && request.Effect == tools.Changes && q.status.state.Mode == approve.Default {
			q.status.setMode(approve.AcceptEdits)
		}
	})
	return app.Yes(answer.Value), nil
}

// askForModel is an [ask.Func].
func (q *questions) askForModel(ctx context.Context, asked ask.Question) (string, error) {
	question := command.Question{Form: command.Line, Title: asked.Text, Text: asked.Draft, Skippable: asked.Skippable}
	for i, option := range asked.Options {
		question.Form, question.Other, question.Numbered = command.Choose, "Another answer", true
		question.Choices = append(question.Choices, command.Choice{Value: strconv.Itoa(i + 1), Label: option})
	}
	answer, err := q.ask(ctx, question)
	if errors.Is(err, command.ErrDismissed) {
		return "", nil
	}
	if n, _ := strconv.Atoi(answer.Value); n > 0 {
		return asked.Options[n-1], err
	}
	return app.KeyHider(q.status.settings()).Replace(answer.Text), err
}

func approvalTitle(request approve.Request) string {
	title := "Allow " + request.Subject + "?"
	switch {
	case request.Unsandboxed:
		title = "Run this command outside the sandbox?"
	case request.Effect == tools.Changes && strings.HasPrefix(request.Diff, "--- /dev/null\n"):
		title = "Create " + request.Subject + "?"
	case request.Effect == tools.Changes:
		title = "Change " + request.Subject + "?"
	case request.Check:
		title = "Run the milestone's check?"
	case request.Effect == tools.Executes && request.CallID == "":
		title = "Run the tests?"
	case request.Effect == tools.Executes || request.Command:
		title = "Run this command?"
	case request.Effect == tools.Looks:
		title = "Allow the call " + request.Call() + "?"
	case request.Effect == tools.Reveals:
		title = "Read " + request.Subject + "?"
	}
	if request.Subagent != "" {
		return "Subagent " + request.Subagent + " asks: " + title
	}
	return title
}
