package loop

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/tools"
)

// Resumption is what a task needs to go on, beyond its journal.
type Resumption struct {
	// Decision answers the approval that was deferred. Without one it is asked for again.
	Decision *Decision
	// Tools are those of the Task.
	Tools []tools.Tool
	// Spent and Series are as in a Task.
	Spent  llm.Usage
	Series *Series
}

// verdict is an answer that was given ahead. It holds only for the action that the user was shown.
type verdict struct {
	Decision
	shown session.Entry
}

// Unfinished reports whether the last task of h stopped short of being completed.
func Unfinished(h session.History) bool {
	task := h.From(session.Task)
	return task != nil && task.Last(session.Done).Status != string(Completed)
}

// Resume goes on with an [Unfinished] task, with its limits counted afresh. No
// call that may have begun is run again.
func (a *Agent) Resume(ctx context.Context, with Resumption) Done {
	r := &run{Agent: a}
	return r.work(ctx, func(context.Context) error { return r.takeUp(with) })
}

// takeUp rebuilds the state of the last task from the journal.
func (r *run) takeUp(with Resumption) error {
	history := r.journal.History()
	if !Unfinished(history) {
		return errors.New("the session has no unfinished task: give it a new one")
	}
	task := history.From(session.Task)
	r.entry, r.task = task[0].ID, Task{Text: task[0].Text, Terms: *cmp.Or(task[0].Terms, &session.Terms{}), Tools: with.Tools, Spent: with.Spent, Series: with.Series}
	r.tests.stale = slices.ContainsFunc(task, func(e session.Entry) bool { return e.Kind == session.Action })
	if r.granted = grantedTests(task); r.taskEdited() {
		r.granted = grantedTests(task.SinceEdit())
	}

	switch awaited, ok := history.Awaited(); {
	case !ok:
		if err := r.closeCalls(); err != nil {
			return err
		}
	case with.Decision != nil:
		r.verdict = &verdict{*with.Decision, awaited}
	}
	if err := r.noteSetup(); err != nil {
		return err
	}
	onlyUntested := task.Last(session.Test).ID > task.Last(session.Reply).ID // the model has nothing to try again
	if history = r.journal.History(); history.Answered() && task.Last(session.Done).Status == string(Refused) && !onlyUntested {
		return r.journal.Append(session.Entry{Kind: session.Note, Text: prompt("try-again", nil)})
	} else if history.Answered() {
		r.answer = strings.TrimSpace(history.Last(session.Reply).Reply.Text)
	} else if messages := history.Request().Messages; messages[len(messages)-1].Role == llm.Assistant && len(history.OpenCalls()) == 0 {
		return r.journal.Append(session.Entry{Kind: session.Note, Text: prompt("go-on", nil)})
	}
	return nil
}

// grantedTests lists the test commands whose deferred approval the user gave during task.
func grantedTests(task session.History) (commands []string) {
	for i, e := range task {
		if e.Kind != session.Action || e.CallID != "" {
			continue
		}
		if awaited, ok := task[:i].Awaited(); ok && awaited.CallID == "" {
			commands = append(commands, awaited.Text)
		}
	}
	return commands
}
