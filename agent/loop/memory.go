package loop

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/memory"
	"github.com/lode/lode/agent/session"
)

// Memory holds what is worth knowing from earlier conversations, as a [memory.Store] does.
type Memory interface {
	InForce() ([]memory.Fact, error)
	Relevant(ctx context.Context, facts []memory.Fact, task string, tokens int) []memory.Fact
	Learn(ctx context.Context, h session.History, tokens int, ask func(llm.Request) (llm.Reply, error)) (memory.Lesson, error)
}

// recall gives the model the facts that bear on the task, and takes back those
// that no longer hold. A memory that cannot be read vouches for none.
func (r *run) recall(ctx context.Context) error {
	if r.config.Memory == nil {
		return nil
	}
	if r.scarce(r.config.Model) {
		r.learner.stop()
	}
	facts, err := r.config.Memory.InForce()
	if err != nil {
		r.notify("going on without memory: " + err.Error())
	}
	held, err := r.withdrawFacts(memory.IDs(facts))
	// Nothing may come between a call and its result, or reopen what the model has answered.
	if h := r.journal.History(); err != nil || len(facts) == 0 || len(h.OpenCalls()) > 0 || h.Answered() || r.taskEdited() {
		return err
	}
	facts = r.config.Memory.Relevant(ctx, facts, strings.TrimSpace(r.task.Text+"\n"+r.task.Query), r.budget.recall())
	if facts = slices.DeleteFunc(facts, func(f memory.Fact) bool { return slices.Contains(held, f.ID) }); len(facts) == 0 {
		return nil
	}
	r.config.Emit(Recalled{facts})
	return r.journal.Append(session.Entry{Kind: session.Recalled, Text: prompt("recalled", facts), Facts: memory.IDs(facts)})
}

// withdrawFacts snips each entry with a fact that is not in force, and returns the facts that the model still has.
func (r *run) withdrawFacts(inForce []string) (held []string, err error) {
	var stale []int
	for _, e := range r.journal.History().Visible() {
		if slices.ContainsFunc(e.Facts, func(id string) bool { return !slices.Contains(inForce, id) }) {
			stale = append(stale, e.ID)
		} else {
			held = append(held, e.Facts...)
		}
	}
	if stale == nil {
		return held, nil
	}
	return held, r.journal.Append(session.Entry{Kind: session.Snip, Snipped: stale})
}

// Learn has the memory keep what is lasting in the user's words up to the last
// completed task, and does not wait: the channel is closed when it has ended. It
// ends early with ctx, with Close, or with the next task if the model is Scarce.
// The next Learn then reads those words too. During a task it does nothing.
func (a *Agent) Learn(ctx context.Context) <-chan struct{} {
	work := func(context.Context) {}
	if !a.busy.TryLock() {
		return a.learner.start(ctx, work)
	}
	defer a.busy.Unlock()
	history, model, tokens := a.journal.History(), a.config.Model, a.budget.lesson()
	for i, e := range slices.Backward(history) {
		if e.Kind == session.Done && e.Status == string(Completed) && a.config.Memory != nil {
			work = func(ctx context.Context) { a.learn(ctx, history[:i], model, tokens) }
			break
		}
	}
	return a.learner.start(ctx, work)
}

func (a *Agent) learn(ctx context.Context, history session.History, model Model, tokens int) {
	task := &run{Agent: a} // the request comes under the task's limits on spending
	for _, e := range history.From(session.Task) {
		if e.Reply != nil {
			task.usage.Add(e.Reply.Usage)
			task.spent.noteRate(e.Reply.Usage)
		}
	}
	var event Remembered
	asked := false
	lesson, err := a.config.Memory.Learn(ctx, history, tokens, func(request llm.Request) (llm.Reply, error) {
		if err := task.afford(session.RequestTokens(request)); err != nil {
			return llm.Reply{}, err
		}
		reply, err := a.aside(ctx, model, session.Remember, request)
		asked, event.Usage = true, reply.Usage
		return reply, err
	})
	if event.Lesson = lesson; lesson.Facts == nil {
		event.Facts = []memory.Fact{}
	}
	if err != nil {
		event.Error = err.Error()
	}
	if err == nil && asked || err != nil && ctx.Err() == nil {
		a.config.Emit(event)
	}
}

// learner does work in the background, one piece after another.
type learner struct {
	mu     sync.Mutex
	cancel func()        // ends every piece
	done   chan struct{} // of the last piece
}

func (l *learner) start(ctx context.Context, work func(context.Context)) <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	ctx, cancel := context.WithCancel(ctx)
	cancelEarlier, earlier, done := l.cancel, l.done, make(chan struct{})
	l.done, l.cancel = done, func() {
		if cancel(); cancelEarlier != nil {
			cancelEarlier()
		}
	}
	go func() {
		defer close(done)
		defer cancel()
		if earlier != nil {
			<-earlier
		}
		if ctx.Err() == nil {
			work(ctx)
		}
	}()
	return done
}

// stop returns once no work is left.
func (l *learner) stop() {
	l.mu.Lock()
	cancel, done := l.cancel, l.done
	l.cancel, l.done = nil, nil
	l.mu.Unlock()
	if cancel != nil {
		cancel()
		<-done
	}
}
