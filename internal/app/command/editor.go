package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lode/lode/agent/compact"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/errkind"
	"github.com/lode/lode/internal/text/defuse"
	"github.com/lode/lode/tools/undo"
)

// editorForm is a command as editors have it. They cannot be asked a question, and show only text and Markdown.
type editorForm struct {
	place     int    // in their list
	arguments string // a hint; empty if it takes none
	summary   string // if it is not the chat's
	run       func(ctx context.Context, e *Env, arguments string) error
}

// ForEditors lists the commands that are offered to editors, each in its form for them.
func ForEditors() []Command {
	commands := slices.DeleteFunc(Table(), func(c Command) bool { return c.editor == nil })
	slices.SortStableFunc(commands, func(a, b Command) int { return a.editor.place - b.editor.place })
	for i := range commands {
		c := &commands[i]
		c.Arguments, c.Summary, c.run = c.editor.arguments, cmp.Or(c.editor.summary, c.Summary), c.editor.run
	}
	return commands
}

// work is a command that only starts the agent.
func work(w app.Work) func(context.Context, *Env, string) error {
	return func(ctx context.Context, e *Env, _ string) error { return e.Work(ctx, w) }
}

func draftPlanInEditor(ctx context.Context, e *Env, task string) error {
	switch _, open, err := e.Conversation.OpenPlan(); {
	case err != nil:
		return err
	case open:
		return app.ErrHasPlan
	case task == "":
		return errkind.Mark(app.ErrBadCommand, errors.New("name the task: /plan TASK"))
	}
	return e.Work(ctx, app.DraftPlan(strings.TrimSpace(task+"\n\n"+e.Attached)))
}

// compactInEditor ends with a Done, which tells the editor what the summary has cost.
func compactInEditor(ctx context.Context, e *Env, direction string) error {
	result, err := e.Conversation.Compact(ctx, direction)
	if errors.Is(err, compact.ErrNothingToCompact) {
		return e.tell(tooShortToCompact)
	} else if err != nil {
		return err
	}
	text := fmt.Sprintf("Compacted from %d to %d tokens.\n\n%s", result.Before, result.After, result.Summary)
	e.Show(Output{Markdown: text}, event.Done{Status: event.Completed, Usage: result.Usage})
	return nil
}

func showUndoneInEditor(_ context.Context, e *Env, outcome undo.Outcome) error {
	return e.show(Output{Markdown: defuse.Fenced(undoText(outcome))})
}
