package acp

import (
	"cmp"
	"context"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/agent/skill"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/app/command"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/term"
)

// offerCommands lists lode's own, and then the user's templates and skills.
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
	for _, c := range command.ForEditors() {
		offer(c.Name, c.Summary, c.Arguments)
	}
	for _, c := range app.OpenLibrary(t.settings()).Commands() {
		offer(c.Name, c.Description, cmp.Or(c.Hint, "arguments (optional)"))
	}
	t.send(sdk.SessionUpdate{AvailableCommandsUpdate: &sdk.SessionAvailableCommandsUpdate{AvailableCommands: offered}})
}

// respond runs the command that m begins with, or else gives m to the agent.
func (t *thread) respond(ctx context.Context, m message) (event.Done, error) {
	name, arguments, isCommand := skill.ParseCommand(m.text)
	for _, c := range command.ForEditors() {
		if isCommand && c.Name == name {
			return t.runCommand(ctx, c, arguments, m)
		}
	}
	task, err := app.ExpandCommand(t.settings(), m.text)
	if err != nil {
		return event.Done{}, err
	}
	// The context stays out of the user's words, from which lode takes attachments and learns.
	task.Images, task.Brief = m.images, paragraphs(task.Brief, m.context)
	if t.hasPlan() { // a plan takes only words
		task.Text = paragraphs(task.Text, task.Brief)
	}
	return t.conversation.Do(ctx, app.Message(task))
}

// runCommand returns how the agent's work ended, if the command gave it any.
func (t *thread) runCommand(ctx context.Context, c command.Command, arguments string, m message) (event.Done, error) {
	done, hadPlan := event.Done{Status: event.Completed}, t.hasPlan()
	env := &command.Env{Dir: t.conversation.Project.Root, Conversation: t.conversation, Attached: m.context}
	env.Work = func(ctx context.Context, work app.Work) (err error) {
		done, err = t.conversation.Do(ctx, work)
		return err
	}
	env.Show = func(events ...event.Event) {
		if hadPlan && !t.hasPlan() { // the command has closed it
			t.send(milestones(plan.Report{}))
		}
		for _, ev := range events {
			switch e := ev.(type) {
			case command.Output:
				t.view.say(cmp.Or(e.Markdown, e.Text))
			case event.Done:
				done = e
			}
		}
	}
	if err := c.Check(env, arguments, m.images != nil); err != nil {
		return event.Done{}, invalid("%v", err)
	}
	err := c.Run(ctx, env, arguments)
	return done, err
}

// hasPlan leaves a plan that cannot be read for the work to report.
func (t *thread) hasPlan() bool {
	_, open, _ := t.conversation.OpenPlan()
	return open
}

// settings are read afresh, as trust may have been given or have lapsed.
func (t *thread) settings() *config.Settings { return config.Load(t.conversation.Project.Root, nil) }

func paragraphs(a, b string) string { return strings.TrimSpace(a + "\n\n" + b) }
