package agent

import (
	"context"
	"slices"

	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/retrieve"
	"github.com/lode/lode/tools"
)

func (r *run) prepare(ctx context.Context, task string) error {
	r.config.Emit(Started{Session: r.journal.ID(), Journal: r.journal.Path(), Model: r.config.ModelName, Window: r.config.Window})
	size := retrieve.EstimateTokens(task)
	if size > r.budget.task() {
		return stopf(TaskTooLong, "the task is about %d tokens, and a window of %d leaves room for %d", size, r.config.Window, r.budget.task())
	}
	entry := session.Entry{Kind: session.Task, Text: task}
	// A task is never snipped, so what it attaches gets only half of its room.
	if err := r.attach(ctx, &entry, min(r.budget.task()/2, r.budget.task()-size)); err != nil {
		return err
	}
	return r.journal.Append(entry)
}

func (a *Agent) systemPrompt() string {
	offered, _ := a.allowedTools() // New reports the error
	facts := struct {
		Pack, Search, Plan bool
		TestCommand        string
	}{
		Pack:   !a.config.NoRetrieval,
		Search: slices.ContainsFunc(offered, func(tool tools.Tool) bool { return tool.Name == "search" }),
		Plan:   a.config.Safety.Mode == Plan,
	}
	name := "ask"
	if !a.config.ReadOnly {
		tests, _ := a.suite()
		name, facts.TestCommand = "run", tests.Command
	}
	if a.config.Instructions == "" {
		return prompt(name, facts)
	}
	return prompt(name, facts) + "\n\n" + prompt("instructions", a.config.Instructions)
}
