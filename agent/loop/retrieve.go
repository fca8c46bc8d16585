package loop

import (
	"cmp"
	"context"
	"strings"

	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/tools"
)

// retrieve gives the model the code that best matches the task, unless it has begun on it.
func (r *run) retrieve(ctx context.Context) error {
	query := r.task.Query
	if r.task.Part == "" { // what a user says of a plan, such as "the second", is no query
		query = cmp.Or(query, r.task.Text)
	}
	if r.config.NoRetrieval || query == "" || r.taskEdited() || r.journal.History().Last(session.Task, session.Context, session.Reply).Kind != session.Task {
		return nil
	}
	tokens, err := r.roomForPack(ctx)
	if err != nil {
		return err
	}
	r.config.Emit(Retrieving{Step: session.Plan, Query: query})
	pack, err := r.config.Workspace.Retrieve(ctx, r.scope(tokens), query)
	if err != nil {
		return err
	}
	return r.give(pack)
}

// reflect follows a failure with the code that it points to.
func (r *run) reflect(ctx context.Context) error {
	failures := r.tests.last.Failures
	if r.config.NoRetrieval || strings.TrimSpace(failures) == "" {
		return nil
	}
	r.config.Emit(Retrieving{Step: session.Reflect, Query: failures})
	pack, err := r.config.Workspace.RetrieveFailure(ctx, r.scope(r.budget.failure()), failures)
	if err != nil {
		return err
	}
	if pack.Text == "" {
		r.config.Emit(Retrieved{Places: []Place{}})
		return nil
	}
	return r.give(pack)
}

func (r *run) give(pack tools.Output) error {
	event := Retrieved{Places: []Place{}, Tokens: textsize.EstimateTokens(pack.Text), Pack: pack.Text}
	for _, span := range pack.Shown {
		event.Places = append(event.Places, Place{span.Path, span.StartLine, span.EndLine, span.Symbol})
	}
	r.config.Emit(event)
	return r.journal.Append(showing(session.Entry{Kind: session.Context, Text: prompt("context", pack.Text)}, pack))
}
