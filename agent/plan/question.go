package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/tools"
)

// The most questions for one revision, and options for one question.
const maxQuestions, maxOptions = 6, 9

// AskTool names the tool by which the model asks a [Question].
const AskTool = "ask_user"

// Question is one that the model asks the user while it drafts.
type Question struct {
	Text    string   `json:"question"`
	Options []string `json:"options,omitempty"` // any other answer is allowed too
	Answer  string   `json:"answer,omitempty"`
}

// Open lists the questions that have no answer yet.
func (p Plan) Open() []Question {
	return slices.DeleteFunc(slices.Clone(p.Questions), func(q Question) bool { return q.Answer != "" })
}

// answer settles the first open question. A number picks an option, unless it is one.
func (p *Plan) answer(text string) {
	q := &p.Questions[slices.IndexFunc(p.Questions, func(q Question) bool { return q.Answer == "" })]
	q.Answer = strings.TrimSpace(text)
	if n, err := strconv.Atoi(q.Answer); err == nil && n >= 1 && n <= len(q.Options) && !slices.Contains(q.Options, q.Answer) {
		q.Answer = q.Options[n-1]
	}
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
	type args struct {
		Question string   `json:"question"`
		Options  []string `json:"options,omitempty"`
	}
	return tools.Define(AskTool, fill("ask-tool", nil), true, func(_ tools.Scope, a args) (tools.Action, error) {
		q := Question{Text: strings.TrimSpace(a.Question)}
		for _, option := range a.Options {
			if option = strings.TrimSpace(option); option != "" && len(q.Options) < maxOptions {
				q.Options = append(q.Options, option)
			}
		}
		switch {
		case q.Text == "":
			return tools.Action{}, errors.New("question is empty")
		case len(h.Questions) >= maxQuestions:
			return tools.Action{}, errors.New("you have asked enough. Decide yourself, and name the choice under Risks")
		case slices.ContainsFunc(h.Questions, func(asked Question) bool { return asked.Text == q.Text }):
			return tools.Action{}, errors.New("you have asked that already")
		}
		return tools.Action{Effect: tools.Looks, Subject: q.Text, Run: func(context.Context) (tools.Output, error) {
			h.State, h.Questions = Waiting, append(h.Questions, q)
			return tools.Output{Status: tools.OK, Text: "Asked, as question " + strconv.Itoa(len(h.Questions)) + ".", Final: true}, h.save()
		}}, nil
	})
}
