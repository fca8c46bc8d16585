package loop

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/tools"
	"github.com/lode/lode/tools/undo"
)

// Task is one turn of a conversation. It needs Text or a Brief.
type Task struct {
	Text   string // the user's own words
	Images []llm.Image
	session.Terms
	// Plan is one that the user has approved. It stays in the model's context until another replaces it.
	Plan string
	// Tools are offered for this task, beside the conversation's.
	Tools []tools.Tool
	// Spent is what earlier tasks have used of the same [Spending].
	Spent llm.Usage
	// Series, if not nil, holds the task to the tests as they were before the first task that had it.
	Series *Series
	// Detail, if not nil, is kept as JSON in the task's entry, for its owner to replay it by.
	Detail any

	queued int // the entry in which it waited
}

// run is the state of one task. What the model knows is in the journal, not here.
type run struct {
	*Agent
	task    Task
	entry   int // the task's, in the journal
	turns   int
	usage   llm.Usage
	spent   spent
	answer  string
	repeats repeats
	tests   testState
	verdict *verdict
	granted []string // test commands that were approved for earlier runs of the task

	record     *undo.Recorder // nil until the task has begun
	recording  sync.Mutex     // guards record, to which subagents add
	toldUndone bool

	team   *team
	member *member // nil unless the run is a subagent's
}

// Run carries out task, until it ends or ctx does. Its last event is the Done
// that it returns, and by then the agent is idle. If it is busy, there is no event.
func (a *Agent) Run(ctx context.Context, task Task) Done {
	r := &run{Agent: a, task: task}
	return r.work(ctx, r.prepare)
}

// work holds the agent for one run of the loop. prepare puts the task in the journal, or takes it up from there.
func (r *run) work(ctx context.Context, prepare func(context.Context) error) (done Done) {
	r.repeats = newRepeats()
	if err := r.whileIdle(func() error {
		r.config.Emit(r.started())
		r.formTeam(ctx)
		err := r.loop(ctx, prepare)
		r.disband()
		r.rest(ctx)
		done = r.finish(ctx, err)
		return nil
	}); err != nil {
		return Done{Status: Failed, Reason: err.Error(), Session: r.journal.ID(), Changes: r.changes()}
	}
	r.config.Emit(done)
	return done
}

func (r *run) started() Started {
	return Started{Session: r.journal.ID(), Journal: r.journal.Path(), Model: r.config.Model.Model, Window: r.config.Model.Window}
}

// notify tells the user something, now and in a replay.
func (r *run) notify(text string) {
	r.journal.Notice(text)
	r.config.Emit(Notice{text})
}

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
	if task.Detail != nil {
		entry.Detail = event.Detail(task.Detail)
	}
	if err := r.admit(ctx, &entry, textsize.EstimateTokens(task.Plan)); err != nil {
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
	size := beside + textsize.EstimateTokens(entry.UserText())
	switch model := r.config.Model; {
	case size > r.budget.task():
		return stopf(TaskTooLong, "the task is about %d tokens, and a window of %d leaves room for %d", size, model.Window, r.budget.task())
	case len(entry.Images) > 0 && !model.Vision:
		return stopf(BadAttachment, "%s cannot see images: choose a model that can, or describe it in words", model.Model)
	}
	// A task is never snipped, so what it attaches gets only half of its room.
	return r.attach(ctx, entry, min(r.budget.task()/2, r.budget.task()-size))
}

// taskText is what the task asks for.
func (r *run) taskText() string { return cmp.Or(r.task.Text, r.task.Query) }

func (r *run) finish(ctx context.Context, err error) Done {
	done := Done{Session: r.journal.ID(), Answer: r.answer, Turns: r.turns, Usage: r.usage, Changes: r.changes()}
	if r.member == nil {
		done.Usage = r.used()
	}
	done.Retries, done.Fallbacks = r.spent.retries, r.spent.fallbacks
	done.Status, done.Reason = statusOf(ctx, err)
	if !r.config.ReadOnly {
		done.Test = new(r.tests.outcome(len(done.Changes) > 0))
	}
	if deferred, ok := errors.AsType[deferral](err); ok {
		done.Awaits = &deferred.Approval
	}
	if r.entry != 0 { // or else it never began
		entry := session.Entry{Kind: session.Done, Status: string(done.Status), Text: done.Reason, Detail: event.Detail(event.DoneDetail{Changes: done.Changes, Test: brief(done.Test)})}
		for _, change := range done.Changes {
			entry.Changed = append(entry.Changed, change.Path)
		}
		if err := r.journal.Append(entry); err != nil {
			done.Status, done.Reason = Failed, err.Error()
		}
	}
	r.journal.DropNotices() // a task that never began has left them
	if r.record != nil {
		_ = r.record.Close() // the record is whole, and the next task clears out what this one could not
	}
	return done
}
