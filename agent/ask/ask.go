// Package ask lets the model put a question to the user. A task waits for the answer, and a plan saves the question.
//
// Its names may change in any release.
package ask

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/tools"
)

// ToolName is that of the tool by which the model asks.
const ToolName = "ask_user"

const maxOptions = 9

// Question is one that the model asks the user.
type Question struct {
	Text    string   `json:"question"`
	Options []string `json:"options,omitempty"` // any other answer is allowed too
	Answer  string   `json:"answer,omitempty"`
	// Draft is an answer that was too long, for the user to shorten.
	Draft string `json:"-"`
	// Skippable says that the model goes on without an answer. Any other question stays open until it has one.
	Skippable bool `json:"-"`
}

// Func puts a question to the user. The answer is empty if they give none.
type Func func(context.Context, Question) (string, error)

// Pick is the answer that the user means by text. A number picks an option, unless it is one.
func (q Question) Pick(text string) string {
	text = strings.TrimSpace(text)
	if n, err := strconv.Atoi(text); err == nil && n >= 1 && n <= len(q.Options) && !slices.Contains(q.Options, text) {
		return q.Options[n-1]
	}
	return text
}

// Define gives the tool. Each question of the model's goes to run.
func Define(description string, run func(context.Context, tools.Scope, Question) (tools.Output, error)) tools.Tool {
	type args struct {
		Question string   `json:"question"`
		Options  []string `json:"options,omitempty"`
	}
	return tools.Define(ToolName, description, true, func(scope tools.Scope, a args) (tools.Action, error) {
		q := Question{Text: strings.TrimSpace(a.Question)}
		if q.Text == "" {
			return tools.Action{}, errors.New("question is empty")
		}
		for _, option := range a.Options {
			if option = strings.TrimSpace(option); option != "" && len(q.Options) < maxOptions {
				q.Options = append(q.Options, option)
			}
		}
		return tools.Action{Effect: tools.Looks, Subject: q.Text, Run: func(ctx context.Context) (tools.Output, error) {
			return run(ctx, scope, q)
		}}, nil
	})
}

// Tool waits for the user's answer, which is its result.
func Tool(ask Func) tools.Tool {
	return Define("Ask if only the user knows.", func(ctx context.Context, scope tools.Scope, q Question) (tools.Output, error) {
		shown := Question{Text: q.Text, Options: q.Options, Skippable: true}
		for {
			text, err := ask(ctx, shown)
			if err = errors.Join(err, ctx.Err()); err != nil {
				return tools.Output{}, err
			}
			answer := q.Pick(text)
			if answer == "" {
				const skipped = "The user gave no answer. Decide yourself, and say what you assumed."
				return tools.Output{Status: tools.Denied, Text: skipped, Refusal: tools.Refusal{ByUser: true}}, nil
			}
			size := textsize.EstimateTokens(answer)
			if size <= scope.Tokens {
				// The warning keeps final edits in the same reply from ending the task before the model has read the answer.
				return tools.Output{Status: tools.OK, Text: answer, Question: q.Text, Warning: true, Progress: true}, nil
			}
			const tooLong = "That answer is about %d tokens, and there is room for %d. Shorten it, or name a file that has it. %s"
			shown = Question{Text: fmt.Sprintf(tooLong, size, scope.Tokens, q.Text), Draft: answer, Skippable: true}
		}
	})
}
