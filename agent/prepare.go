package agent

import (
	"context"

	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/retrieve"
)

func (r *run) prepare(_ context.Context, task string) error {
	r.config.Emit(Started{Session: r.journal.ID(), Journal: r.journal.Path(), Model: r.config.ModelName, Window: r.config.Window})
	if size := retrieve.EstimateTokens(task); size > r.budget.task() {
		return stopf(TaskTooLong, "the task is about %d tokens, and a window of %d leaves room for %d", size, r.config.Window, r.budget.task())
	}
	return r.journal.Append(session.Entry{Kind: session.Task, Text: task})
}

func (a *Agent) systemPrompt() string {
	if a.config.ReadOnly {
		return prompt("ask", nil)
	}
	tests, _ := a.suite()
	return prompt("run", tests.Command)
}
