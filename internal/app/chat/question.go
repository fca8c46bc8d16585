package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/tools"
)

// The values of an approval's choices.
const (
	Once   = "once"
	Always = "always"
	No     = "no"
)

// errDismissed ends a command without a word.
var errDismissed = errors.New("the question was dismissed")

type asked struct {
	Question
	answer chan Answer
}

// Answer answers the open [Question]. After an error it is still open, if it was.
func (c *Chat) Answer(id int, answer Answer) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	q := c.question
	if q == nil || q.ID != id {
		return notNow("that question is no longer open")
	}
	if err := q.check(answer); err != nil {
		return err
	}
	q.answer <- answer
	c.settle(q)
	return nil
}

func (q Question) check(a Answer) error {
	switch {
	case len(a.Text) > MaxInput:
		return fmt.Errorf("the answer is longer than the limit of %d MiB", MaxInput>>20)
	case a.Dismissed:
	case a.Value != "" && !slices.ContainsFunc(q.Choices, func(choice Choice) bool { return choice.Value == a.Value }):
		return errors.New("that is not one of the choices")
	case a.Value == "" && q.Form == Choose && (q.Other == "" || strings.TrimSpace(a.Text) == ""):
		return errors.New("pick one of the choices")
	}
	return nil
}

// settle needs the lock.
func (c *Chat) settle(q *asked) {
	if c.question == q {
		c.question = nil
		c.out.put(Settled{q.ID})
	}
}

// ask waits for its turn and then for the answer. A dismissal is errDismissed.
func (c *Chat) ask(ctx context.Context, question Question) (answer Answer, err error) {
	select {
	case c.floor <- struct{}{}:
		defer func() { <-c.floor }()
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return answer, ctx.Err()
	}
	q := &asked{question, make(chan Answer, 1)}
	c.update(func() {
		c.questions++
		q.ID, c.question = c.questions, q
		c.out.put(q.Question)
	})
	select {
	case answer = <-q.answer:
	case <-ctx.Done():
		c.update(func() { c.settle(q) })
	}
	if err = ctx.Err(); err == nil && answer.Dismissed {
		err = errDismissed
	}
	return answer, err
}

// choose gives the value of one of the choices.
func (c *Chat) choose(ctx context.Context, title string, choices ...Choice) (string, error) {
	answer, err := c.ask(ctx, Question{Form: Choose, Title: title, Choices: choices})
	return answer.Value, err
}

// confirm has the refusal first, where a hasty Enter lands.
func (c *Chat) confirm(ctx context.Context, title, no, yes string) error {
	value, err := c.choose(ctx, title, Choice{Value: No, Label: no}, Choice{Value: "yes", Label: yes})
	if err == nil && value == No {
		return errDismissed
	}
	return err
}

// line takes an empty answer for a dismissal.
func (c *Chat) line(ctx context.Context, form Form, title string) (string, error) {
	answer, err := c.ask(ctx, Question{Form: form, Title: title})
	text := strings.TrimSpace(answer.Text)
	if err == nil && text == "" {
		err = errDismissed
	}
	return text, err
}

// approver keeps Approve out of the chat's own methods.
type approver struct{ *Chat }

// Approve implements [approve.Approver]. Whatever is not a yes is a no.
func (c approver) Approve(ctx context.Context, request approve.Request) (approve.Decision, error) {
	once, always := app.ApprovalChoices(request)
	choices := []Choice{{Value: Once, Label: once}}
	if always != "" {
		choices = append(choices, Choice{Value: Always, Label: always})
	}
	answer, err := c.ask(ctx, Question{
		Form: Approve, Title: approvalTitle(request), Approval: &request,
		Choices: append(choices, Choice{Value: No, Label: "Refuse"}), Other: "Refuse, and say why",
	})
	switch {
	case errors.Is(err, errDismissed):
		return approve.Decision{}, nil
	case err != nil:
		return approve.Decision{}, err
	case answer.Value == "" || answer.Value == No:
		return approve.Decision{Reason: c.redactor().Replace(strings.TrimSpace(answer.Text))}, nil
	}
	c.update(func() {
		if answer.Value == Always && request.Effect == tools.Changes && c.state.Mode == approve.Default {
			c.setMode(approve.AcceptEdits)
		}
	})
	return approve.Decision{Allowed: true, Always: answer.Value == Always}, nil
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
	case request.Effect == tools.Executes:
		title = "Run this command?"
	case request.Effect == tools.Looks:
		title = "Let the model look at " + cmp.Or(request.Subject, "the project") + "?"
	case request.Effect == tools.Reveals:
		title = "Read " + request.Subject + "?"
	}
	if request.Subagent != "" {
		return "Subagent " + request.Subagent + " asks: " + title
	}
	return title
}

// askForPlan leaves a question that is dismissed for the next message to answer.
func (c *Chat) askForPlan(ctx context.Context, q plan.Question) (string, error) {
	question := Question{Form: Line, Title: q.Text}
	for i, option := range q.Options {
		question.Form, question.Other, question.Numbered = Choose, "Another answer", true
		question.Choices = append(question.Choices, Choice{Value: strconv.Itoa(i + 1), Label: option})
	}
	answer, err := c.ask(ctx, question)
	if errors.Is(err, errDismissed) {
		return "", nil
	}
	if n, _ := strconv.Atoi(answer.Value); n > 0 {
		return q.Options[n-1], err
	}
	return c.redactor().Replace(answer.Text), err
}
