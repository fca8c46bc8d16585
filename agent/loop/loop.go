// Package loop carries out one task with a model and tools:
//
//	start -> request -> tools -> verify -> done
//	            ^         |        |
//	            +---------+--------+ on failure
//
// It knows no front end, and no feature by name: memory, subagents, plans and the debugger are steps, tools and
// verifiers that its owner lists. What the model knows is in the journal, from which every request is derived.
//
// Its names may change in any release.
package loop

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"strings"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/budget"
	"github.com/lode/lode/agent/compact"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/prompt"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/tools/undo"
)

//go:embed prompts
var prompts embed.FS

var fill = prompt.Load(prompts)

// Step is work that plugs into a [Loop]. An error ends the task, with the status that [event.StatusOf] gives it.
type Step = func(context.Context) error

// Verifier judges the work once the model has answered. After a failure that it has journalled, the model goes on.
type Verifier = func(context.Context) (failed bool, err error)

// Loop is one run of a task.
type Loop struct {
	Recorder *event.Recorder
	Model    *Client
	Window   *compact.Window // makes the next request fit
	Meter    *budget.Meter
	MaxTurns int // requests to the model
	System   string
	Tools    Toolset
	Execute  *Executor

	Start   []Step   // the first puts the task in the journal, or takes it up from there
	Between []Step   // once every call has its result; what they add, the model has to answer
	Before  []Step   // ahead of each request
	After   []Step   // after each usable reply, ahead of its calls
	Verify  Verifier // may be nil
	Reflect []Step   // after a failure

	begun   bool // the task is in the journal
	turns   int
	answer  string
	repeats repeats
}

// Run goes from the task's first step to its last. An error says why it ended short of being completed.
func (l *Loop) Run(ctx context.Context) error {
	if err := runSteps(ctx, l.Start); err != nil {
		return err
	}
	for {
		if err := l.act(ctx); err != nil || l.Verify == nil {
			return err
		}
		if failed, err := l.Verify(ctx); err != nil || !failed {
			return err
		}
		if err := runSteps(ctx, l.Reflect); err != nil {
			return err
		}
	}
}

// act lets the model call tools until it answers, without a call or along with its final edits.
// Its plan opens its first reply, and costs no request of its own.
func (l *Loop) act(ctx context.Context) error {
	for {
		if final, err := l.runCalls(ctx); err != nil || final {
			return err
		}
		if err := runSteps(ctx, l.Between); err != nil {
			return err
		}
		if history := l.Recorder.History(); history.Answered() {
			l.answer = cmp.Or(l.answer, strings.TrimSpace(history.Last(session.Reply).Reply.Text))
			return nil
		}
		if err := l.nextReply(ctx); err != nil {
			return err
		}
		if err := runSteps(ctx, l.After); err != nil {
			return err
		}
	}
}

func runSteps(ctx context.Context, steps []Step) error {
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Begun reports whether the task is in the journal. One that was refused is not.
func (l *Loop) Begun() bool { return l.begun }

// Started is the event with which the owner opens the task's turn.
func Started(journal *session.Journal, model Model) event.Started {
	return event.Started{Session: journal.ID(), Journal: journal.Path(), Model: model.Model, Window: model.Window}
}

// Finish journals how the run ended with err, and gives the event with which the owner closes its turn.
func (l *Loop) Finish(ctx context.Context, err error, changes []undo.Change, test event.TestResult) event.Done {
	journal, totals := l.Recorder.Journal, l.Meter.Totals()
	defer journal.DropNotices() // a task that never began has left them
	done := event.Done{
		Session: journal.ID(), Answer: l.answer, Changes: changes,
		Usage: totals.Usage, Turns: totals.Turns, Retries: totals.Retries, Fallbacks: totals.Fallbacks,
	}
	done.Status, done.Reason = event.StatusOf(ctx, err)
	done.KeyRefused = errors.Is(err, llm.ErrKeyRefused)
	if deferred, ok := errors.AsType[approve.Deferral](err); ok {
		done.Awaits = &deferred.Request
	}
	detail := event.DoneDetail{Changes: changes}
	if !l.Tools.ReadOnly {
		done.Test, detail.Test = &test, new(test)
		detail.Test.Failures = ""
	}
	if !l.begun {
		return done
	}
	entry := session.Entry{Kind: session.Done, Status: string(done.Status), Text: done.Reason, Detail: event.Detail(detail)}
	for _, change := range changes {
		if change.Category == "" {
			entry.Changed = append(entry.Changed, change.Path)
		}
	}
	if err := l.Recorder.Record(entry); err != nil {
		done.Status, done.Reason = event.Failed, err.Error()
	}
	return done
}

// Note adds words of lode's own to the conversation.
func (l *Loop) Note(text string) error {
	return l.Recorder.Record(session.Entry{Kind: session.Note, Text: text})
}
