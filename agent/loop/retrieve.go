package loop

import (
	"cmp"
	"context"
	"strings"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/tools"
)

// Retrieval gives the model code without being asked. Its methods are steps.
type Retrieval struct {
	Loop      *Loop
	Workspace *tools.Workspace
}

// ForTask gives the code that best matches the task, unless the model has begun on it.
func (r Retrieval) ForTask(ctx context.Context) error {
	l := r.Loop
	history := l.Recorder.History()
	task := history.Last(session.Task, session.Context, session.Reply)
	query := task.TaskTerms().Query
	if task.TaskTerms().Part == "" { // what a user says of a plan, such as "the second", is no query
		query = cmp.Or(query, session.WithFiles(task.Text, task.Files))
	}
	if task.Kind != session.Task || query == "" || history.TaskEdited() {
		return nil
	}
	// Room is made first, as a pack refers to lines that the model has and does not repeat them.
	if err := l.Window.Reserve(ctx, l.Window.Budget().Pack(0)); err != nil {
		return err
	}
	l.Recorder.Publish(event.Retrieving{Step: session.Plan, Query: query})
	followUp := history.Last(session.Reply).ID != 0
	pack, err := r.Workspace.Retrieve(ctx, l.Scope(l.Window.Budget().Pack(l.Window.Size())), query, followUp)
	if err != nil {
		return err
	}
	return r.give(pack)
}

// ForFailure follows failed tests with the code that their output points to.
func (r Retrieval) ForFailure(ctx context.Context) error {
	l := r.Loop
	failures := event.TestResultOf(l.Recorder.History().Last(session.Test)).Failures
	failures = l.Recorder.Secrets.Mask(failures) // as a query it may go to a team's cluster
	if strings.TrimSpace(failures) == "" {
		return nil
	}
	l.Recorder.Publish(event.Retrieving{Step: session.Reflect, Query: failures})
	pack, err := r.Workspace.RetrieveFailure(ctx, l.Scope(l.Window.Budget().Failure()), failures)
	if err != nil {
		return err
	}
	return r.give(pack)
}

// give records an empty pack too, of which the model is told nothing.
func (r Retrieval) give(pack tools.Output) error {
	entry := session.Entry{Kind: session.Context}
	if pack.Text != "" {
		entry.Text = fill("context", pack.Text)
	}
	return r.Loop.Recorder.Record(entry.Showing(pack))
}
