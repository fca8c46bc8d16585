package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/lode/lode/agent/ask"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/tools"
)

// maxQuestions is the most for one revision.
const maxQuestions = 6

// Question is one that the model asks the user while it drafts.
type Question = ask.Question

// Open lists the questions that have no answer yet.
func (p Plan) Open() []Question {
	return slices.DeleteFunc(slices.Clone(p.Questions), func(q Question) bool { return q.Answer != "" })
}

// answer settles the first open question. A number picks an option, unless it is one.
func (p *Plan) answer(text string) {
	q := &p.Questions[slices.IndexFunc(p.Questions, func(q Question) bool { return q.Answer == "" })]
	q.Answer = q.Pick(text)
	if len(p.Open()) == 0 {
		p.State = Drafting
	}
}

// IsAnswer reports whether a task does no more than give the model the answers to its questions.
func IsAnswer(task session.Entry) bool {
	_, err := fmt.Sscanf(task.Text, "Answer %d:", new(int))
	return err == nil && IsPart(task)
}

// askTool saves each question at once, and ends the task.
func (h *held) askTool() tools.Tool {
	return ask.Define(fill("ask-tool", nil), func(_ context.Context, _ tools.Scope, q Question) (tools.Output, error) {
		switch {
		case len(h.Questions) >= maxQuestions:
			return tools.Output{}, errors.New("you have asked enough. Decide yourself, and name the choice under Risks")
		case slices.ContainsFunc(h.Questions, func(asked Question) bool { return asked.Text == q.Text }):
			return tools.Output{}, errors.New("you have asked that already")
		}
		h.State, h.Questions = Waiting, append(h.Questions, q)
		return tools.Output{Status: tools.OK, Text: "Asked, as question " + strconv.Itoa(len(h.Questions)) + ".", Final: true}, h.save()
	})
}
