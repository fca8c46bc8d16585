package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/lode/lode/agent/compact"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/skill"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/ui/console"
	"github.com/lode/lode/internal/ui/markup"
	"github.com/lode/lode/tools/undo"
)

type command struct {
	name, about string
	hint        string // empty if it takes nothing
	run         func(context.Context, message) (event.Done, error)
}

func (t *thread) commands() []command {
	return []command{
		{"plan", "Draft a plan in milestones, without changing a file", "the task", t.draftPlan},
		{"run", "Carry out the plan, or go on where it stopped", "", t.runPlan},
		{"cancel-plan", "Close the plan; what it has changed stays", "", t.cancelPlan},
		{"continue", "Go on with a task that was stopped", "", t.goOn},
		{"compact", "Replace the conversation with a summary, to free the window", "what comes next (optional)", t.compact},
		{"undo", "Take back what the last task changed", "", t.undo},
	}
}

func (t *thread) offerCommands() {
	var offered []sdk.AvailableCommand
	offer := func(name, about, hint string) {
		c := sdk.AvailableCommand{Name: name, Description: term.CleanLine(about)}
		if hint != "" {
			c.Input = &sdk.AvailableCommandInput{Unstructured: &sdk.UnstructuredCommandInput{Hint: term.CleanLine(hint)}}
		}
		if !slices.ContainsFunc(offered, func(other sdk.AvailableCommand) bool { return other.Name == name }) {
			offered = append(offered, c)
		}
	}
	for _, c := range t.commands() {
		offer(c.name, c.about, c.hint)
	}
	for _, c := range app.Commands(t.settings()) {
		offer(c.Name, c.Description, cmp.Or(c.Hint, "arguments (optional)"))
	}
	t.send(sdk.SessionUpdate{AvailableCommandsUpdate: &sdk.SessionAvailableCommandsUpdate{AvailableCommands: offered}})
}

// respond runs the command that m begins with, or else gives m to the agent.
func (t *thread) respond(ctx context.Context, m message) (event.Done, error) {
	name, rest, isCommand := skill.ParseCommand(m.text)
	for _, c := range t.commands() {
		switch {
		case !isCommand || c.name != name:
		case c.hint == "" && rest != "":
			return event.Done{}, invalid("/%s takes no text: send that as a message of its own", name)
		case m.images != nil:
			return event.Done{}, invalid("/%s takes no pasted image: save it, and name it as @FILE", name)
		default:
			m.text = rest
			return c.run(ctx, m)
		}
	}
	task, err := app.ExpandCommand(t.settings(), m.text)
	if err != nil {
		return event.Done{}, invalid("%v", err)
	}
	// The context stays out of the user's words, from which lode takes attachments and learns.
	task.Images, task.Brief = m.images, paragraphs(task.Brief, m.context)
	if _, open, _ := t.conversation.OpenPlan(); open { // a plan takes only words; Say reports one that cannot be read
		task.Text = paragraphs(task.Text, task.Brief)
	}
	return t.conversation.Do(ctx, app.Message(task))
}

// settings are read afresh, as trust may have been given or have lapsed.
func (t *thread) settings() *config.Settings { return config.Load(t.conversation.Project.Root, nil) }

func paragraphs(a, b string) string { return strings.TrimSpace(a + "\n\n" + b) }

func (t *thread) goOn(ctx context.Context, _ message) (event.Done, error) {
	return t.conversation.Do(ctx, app.Continue())
}

// report ends a command that gave the agent no task.
func (t *thread) report(text string) (event.Done, error) {
	t.view.say(text)
	return event.Done{Status: event.Completed}, nil
}

func (t *thread) compact(ctx context.Context, m message) (event.Done, error) {
	result, err := t.conversation.Compact(ctx, m.text)
	switch {
	case errors.Is(err, compact.ErrNothingToCompact):
		return t.report("The conversation is too short to compact.")
	case err != nil:
		return event.Done{}, err
	}
	t.view.say(fmt.Sprintf("Compacted from %d to %d tokens.\n\n%s", result.Before, result.After, result.Summary))
	return event.Done{Status: event.Completed, Usage: result.Usage}, nil
}

func (t *thread) undo(ctx context.Context, _ message) (event.Done, error) {
	outcome, err := t.conversation.Undo(ctx)
	switch {
	case errors.Is(err, undo.ErrNoTask):
		return t.report("There is nothing to undo.")
	case err != nil:
		return event.Done{}, err
	}
	var text strings.Builder
	console.PrintUndo(&text, &text, outcome)
	return t.report(markup.Fenced(text.String()))
}
