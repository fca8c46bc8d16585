package agent

import (
	"context"
	"sync"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/agent/undo"
	"github.com/lode/lode/tools"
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

	team    *team
	member  *member            // nil unless the run is a subagent's
	awaited map[string]*member // by the id of the call that waits for the report
}

// Run carries out task, until it ends or ctx does. Its last event is the Done
// that it returns, and by then the agent is idle. If it is busy, there is no event.
func (a *Agent) Run(ctx context.Context, task Task) Done {
	r := &run{Agent: a, task: task}
	return r.work(ctx, r.prepare)
}

func (r *run) work(ctx context.Context, prepare func(context.Context) error) (done Done) {
	r.repeats = newRepeats()
	if err := r.whileIdle(func() error {
		r.config.Emit(Started{Session: r.journal.ID(), Journal: r.journal.Path(), Model: r.config.Model.Model, Window: r.config.Model.Window})
		r.team, r.awaited = newTeam(ctx), map[string]*member{}
		r.subagents.Store(r.team)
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

func (r *run) loop(ctx context.Context, prepare func(context.Context) error) error {
	if err := prepare(ctx); err != nil {
		return err
	}
	if err := r.openRecord(ctx); err != nil {
		return err
	}
	if err := r.recall(ctx); err != nil {
		return err
	}
	if err := r.retrieve(ctx); err != nil {
		return err
	}
	for {
		if err := r.act(ctx); err != nil {
			return err
		}
		failed, err := r.test(ctx)
		if err != nil || !failed {
			return err
		}
		if err := r.reflect(ctx); err != nil {
			return err
		}
	}
}

// act lets the model call tools until it answers without. Its plan opens its
// first reply, and costs no request of its own.
func (r *run) act(ctx context.Context) error {
	for {
		if final, err := r.callAll(ctx); err != nil || final {
			r.dismiss()
			return err
		}
		if err := r.tellUndone(); err != nil {
			return err
		}
		if err := r.gather(ctx); err != nil {
			return err
		}
		if err := r.heed(ctx); err != nil || r.journal.History().Answered() {
			return err
		}
		if err := r.reply(ctx); err != nil {
			return err
		}
	}
}
