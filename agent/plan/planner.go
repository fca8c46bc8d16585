package plan

import (
	"context"
	"embed"
	"slices"
	"strings"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/ask"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/loop"
	"github.com/lode/lode/agent/prompt"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/tools/undo"
)

// The statuses with which drafting or a run stops short, beside those of any task.
const (
	AwaitingAnswers event.Status = "awaiting_answers"
	BadPlan         event.Status = "bad_plan"  // the model's replies were no plan, even after corrections
	Unchanged       event.Status = "unchanged" // a milestone changed no file, and the model did not say that it needed none
)

//go:embed prompts
var prompts embed.FS

var fill = prompt.Load(prompts)

// Planner works on a store's plans in one conversation.
// Its methods check a request and lock the plan. Unless they give an error, the caller must run the [Work].
type Planner struct {
	Store Store
	Agent Agent
	Emit  func(event.Event) // gets each Progress, and at the end a Report
	// Ask puts a question to the user. If it is nil, or gives no answer, the plan waits.
	Ask ask.Func
	// Moved, if not nil, is called before a run, if another session last worked on the plan.
	Moved func(from string)
}

// Work gives the agent several tasks, and returns their sum: the Done of the last, with the usage and changes of all.
type Work = func(context.Context) event.Done

// Agent is what a Planner needs of a conversation.
type Agent struct {
	Run     func(context.Context, loop.Task) event.Done
	Journal *session.Journal
	Mode    func() approve.Mode
}

// job is one piece of a Planner's work.
type job struct {
	Planner
	*held
	sum event.Done
}

// work runs steps on a plan, releases it, and reports where that has left it.
func (p Planner) work(h *held, steps func(context.Context, *job) error) Work {
	return func(ctx context.Context) event.Done {
		defer h.release()
		j := &job{p, h, event.Done{Status: event.Completed, Session: p.Agent.Journal.ID(), Changes: []undo.Change{}}}
		h.Session = j.sum.Session
		if err := steps(ctx, j); err != nil {
			j.sum.Status, j.sum.Reason = event.Failed, err.Error()
		}
		if report, err := p.Store.Show(h.ID, 0); err == nil { // or else the status says why there is none
			p.Emit(report)
		}
		return j.sum
	}
}

// carryOut runs task, and adds it to the sum.
func (j *job) carryOut(ctx context.Context, task loop.Task) event.Done {
	earlier := j.sum
	task.Spent = earlier.Usage
	done := j.Agent.Run(ctx, task)
	j.sum = done
	j.sum.Usage.Add(earlier.Usage)
	j.sum.Turns += earlier.Turns
	j.sum.Retries += earlier.Retries
	j.sum.Fallbacks += earlier.Fallbacks
	j.sum.Changes = addChanges(earlier.Changes, done.Changes)
	return done
}

func (j *job) history() session.History { return j.Agent.Journal.History() }

// addChanges counts a line that two tasks changed twice.
func addChanges(sum, more []undo.Change) []undo.Change {
	for _, change := range more {
		at := slices.IndexFunc(sum, func(c undo.Change) bool { return c.Path == change.Path })
		if at < 0 {
			sum = append(sum, change)
			continue
		}
		was := sum[at]
		change.Added, change.Removed = change.Added+was.Added, change.Removed+was.Removed
		switch {
		case was.Kind == "created" && change.Kind == "deleted":
			sum = slices.Delete(sum, at, at+1)
			continue
		case was.Kind == "created":
			change.Kind = was.Kind
		case change.Kind == "created":
			change.Kind = "modified"
		}
		sum[at] = change
	}
	slices.SortFunc(sum, func(a, b undo.Change) int { return strings.Compare(a.Path, b.Path) })
	return sum
}

// inContext is all that the model has before it.
func inContext(h session.History) string {
	var text strings.Builder
	for _, message := range h.Request().Messages {
		text.WriteString(message.Text + "\n")
	}
	return text.String()
}

// decidable refuses a decision unless the given part awaits one.
func (p Planner) decidable(decision *approve.Decision, part string) error {
	history := p.Agent.Journal.History()
	if _, awaits := history.Awaited(); decision != nil && (!awaits || !left(history, part)) {
		return refusef("nothing here awaits an approval: leave out --approve and --deny")
	}
	return nil
}
