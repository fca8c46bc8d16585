package command

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/project"
)

// Env is what a client gives one run of a command.
type Env struct {
	Dir          string
	Conversation *app.Conversation // nil while there is no model
	Attached     string            // what an editor has sent along with the command
	Show         func(...event.Event)
	// Work has the agent do a piece of work, and returns when that has ended.
	Work func(context.Context, app.Work) error

	// Only a chat has the rest, so a command's form for editors must do without.

	Aside   bool // it is a side conversation
	Mode    approve.Mode
	Plan    string           // the id of the open plan
	Project *project.Project // nil if the folder could not be opened
	// Ask waits for the answer. A dismissal is [ErrDismissed].
	Ask func(context.Context, Question) (Answer, error)
	// Open moves the chat to another conversation or model. If that fails, the present one stays.
	Open    func(context.Context, Destination) (*app.Conversation, error)
	Setup   func() (app.Setup, error) // of a new conversation
	SetMode func(approve.Mode)
	Replay  func()                  // shows the conversation again from its start
	Submit  func(text string) error // enters text as if the user had typed it
}

// Destination is what [Env.Open] opens. The zero value is the session that the chat was asked for.
type Destination struct {
	Session   string // a saved session
	New       bool   // a new session
	Model     string // the model to go on with; if empty, the session or the settings choose
	SameModel bool   // the model is that of the present conversation
}

var (
	// ErrDismissed ends a command without a word.
	ErrDismissed = errors.New("the question was dismissed")
	// ErrNoModel refuses what needs a conversation while there is none.
	ErrNoModel = errors.New("no model is open: /model chooses one")
	// ErrNotTaken is the kind of an error after which the user gets the input back, to send it again.
	ErrNotTaken = errors.New("the input was not taken")
)

// settings are read afresh, as a key or trust may have been given since.
func (e *Env) settings() *config.Settings { return config.Load(e.Dir, nil) }

// open is [Env.Open], after which e describes the conversation that was opened.
func (e *Env) open(ctx context.Context, to Destination) error {
	conversation, err := e.Open(ctx, to)
	if err == nil {
		e.Conversation, e.Dir = conversation, conversation.Project.Root
	}
	return err
}

// Fail shows an error, with its advice in slash commands and without secrets.
func (e *Env) Fail(err error) {
	e.Show(Output{Text: app.Secrets(e.settings()).Redact(InChat(err.Error())), Failed: true})
}

// show returns nil, so that a command can end with it.
func (e *Env) show(ev event.Event) error {
	e.Show(ev)
	return nil
}

// tell is show for plain words.
func (e *Env) tell(format string, args ...any) error {
	return e.show(Output{Text: fmt.Sprintf(format, args...)})
}

// choose asks for one of the choices, and gives its value.
func (e *Env) choose(ctx context.Context, title string, choices ...Choice) (string, error) {
	answer, err := e.Ask(ctx, Question{Form: Choose, Title: title, Choices: choices})
	return answer.Value, err
}

// pick checks that a value which the user has given is among the choices, or without one asks for it.
func (e *Env) pick(ctx context.Context, given, title string, choices []Choice) (string, error) {
	if given == "" {
		return e.choose(ctx, title, choices...)
	}
	var values []string
	for _, choice := range choices {
		if strings.EqualFold(choice.Value, given) {
			return choice.Value, nil
		}
		values = append(values, choice.Value)
	}
	return "", fmt.Errorf("there is no %.40q: use one of %s", given, strings.Join(values, ", "))
}

// confirm returns [ErrDismissed] for a no, which comes first as that is where a hasty Enter lands.
func (e *Env) confirm(ctx context.Context, title, no, yes string) error {
	value, err := e.choose(ctx, title, Choice{Value: "no", Label: no}, Choice{Value: "yes", Label: yes})
	if err == nil && value == "no" {
		return ErrDismissed
	}
	return err
}

// line asks for a line of text, unless one is given. An empty answer counts as a dismissal.
func (e *Env) line(ctx context.Context, given string, form Form, title string) (string, error) {
	if given != "" {
		return given, nil
	}
	answer, err := e.Ask(ctx, Question{Form: form, Title: title})
	text := strings.TrimSpace(answer.Text)
	if err == nil && text == "" {
		err = ErrDismissed
	}
	return text, err
}
