package agent

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/retrieve"
	"github.com/lode/lode/tools"
)

// prepare puts a new task in the journal.
func (r *run) prepare(ctx context.Context) error {
	task := r.task
	if r.Mode() == Plan && !task.ReadOnly && !r.config.ReadOnly {
		task.Brief = strings.TrimSpace(task.Brief + "\n" + prompt("plan-mode", nil))
	}
	entry := session.Entry{Kind: session.Task, Text: task.Text, Images: task.Images, Ref: task.queued}
	if task.Terms != (session.Terms{}) {
		entry.Terms = &task.Terms
	}
	if err := r.admit(ctx, &entry, retrieve.EstimateTokens(task.Plan)); err != nil {
		return r.drop(task.queued, err)
	}
	if err := r.closeCalls(); err != nil {
		return err
	}
	if err := r.noteSetup(); err != nil {
		return err
	}
	if task.Plan != "" && task.Plan != r.journal.History().Last(session.Agreed).Text {
		if err := r.journal.Append(session.Entry{Kind: session.Agreed, Text: task.Plan}); err != nil {
			return err
		}
	}
	if err := r.journal.Append(entry); err != nil {
		return err
	}
	r.entry = r.journal.History().Last(session.Task).ID
	return nil
}

// admit checks that the user's words fit beside so many other tokens, and attaches the files that they name.
func (r *run) admit(ctx context.Context, entry *session.Entry, beside int) error {
	size := beside + retrieve.EstimateTokens(entry.UserText())
	switch model := r.config.Model; {
	case size > r.budget.task():
		return stopf(TaskTooLong, "the task is about %d tokens, and a window of %d leaves room for %d", size, model.Window, r.budget.task())
	case len(entry.Images) > 0 && !model.Vision:
		return stopf(BadAttachment, "%s cannot see images: choose a model that can, or describe it in words", model.Model)
	}
	// A task is never snipped, so what it attaches gets only half of its room.
	return r.attach(ctx, entry, min(r.budget.task()/2, r.budget.task()-size))
}

// noteSetup journals the model, the system prompt and the tools, where they are not the conversation's so far.
func (r *run) noteSetup() error {
	if err := r.noteModel(); err != nil {
		return err
	}
	was, is := r.journal.History().Header(), r.setup(r.task.Tools)
	if r.journal.History().SinceEdit() != nil { // the user has seen to it
		is.System = was.System
	}
	if was.System == is.System && reflect.DeepEqual(was.Tools, is.Tools) {
		return nil
	}
	return r.journal.Append(session.Entry{Kind: session.Setup, Header: &is})
}

// setup is the system prompt and the tools.
func (a *Agent) setup(more []tools.Tool) session.Header {
	header := session.Header{System: a.systemPrompt()}
	for _, tool := range slices.Concat(a.tools, more) {
		if tool.ReadOnly || !a.config.ReadOnly {
			header.Tools = append(header.Tools, llm.Tool{Name: tool.Name, Description: tool.Description, Parameters: tool.Parameters})
		}
	}
	return header
}

func (a *Agent) systemPrompt() string {
	facts := struct {
		Pack, Search bool
		TestCommand  string
	}{
		Pack:   !a.config.NoRetrieval,
		Search: slices.ContainsFunc(a.tools, func(tool tools.Tool) bool { return tool.Name == "search" }),
	}
	name := "ask"
	if !a.config.ReadOnly {
		tests, _ := a.suite()
		name, facts.TestCommand = "run", tests.Command
	}
	role := cmp.Or(a.role, prompt(name, facts))
	if a.config.Instructions == "" {
		return role
	}
	return role + "\n\n" + prompt("instructions", a.config.Instructions)
}
