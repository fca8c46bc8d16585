package memory

import (
	"context"
	"embed"
	"slices"
	"strings"
	"sync"

	"github.com/lode/lode/agent/budget"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/prompt"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/parallel"
)

//go:embed prompts
var prompts embed.FS

var fill = prompt.Load(prompts)

// Recall gives the model the facts that bear on the journal's latest task, in so many tokens, and takes back those
// that no longer hold. A memory that cannot be read vouches for none.
func (s *Store) Recall(ctx context.Context, recorder *event.Recorder, tokens int) error {
	facts, err := s.InForce()
	if err != nil {
		recorder.Notify("going on without memory: " + err.Error())
	}
	held, err := withdraw(recorder, IDs(facts))
	// Nothing may come between a call and its result, or reopen what the model has answered.
	h := recorder.History()
	if err != nil || len(facts) == 0 || len(h.OpenCalls()) > 0 || h.Answered() || h.TaskEdited() {
		return err
	}
	task := h.Last(session.Task)
	facts = s.Relevant(ctx, facts, strings.TrimSpace(task.Text+"\n"+task.TaskTerms().Query), tokens)
	facts = slices.DeleteFunc(facts, func(f Fact) bool { return slices.Contains(held, f.ID) })
	if len(facts) == 0 {
		return nil
	}
	recorder.Publish(Recalled{facts}) // no replay gives it, as the facts may have been forgotten by then
	if err := recorder.Record(session.Entry{Kind: session.Recalled, Text: fill("recalled", facts), Facts: IDs(facts)}); err != nil {
		return err
	}
	// Another process may have forgotten one meanwhile, and searched this journal before it was there.
	if v, err := s.load(); err == nil {
		if late := slices.DeleteFunc(slices.Clone(facts), func(f Fact) bool { return !v.forgotten[f.ID] }); len(late) > 0 {
			return s.eraseFromJournals(late)
		}
	}
	return nil
}

// withdraw snips each entry with a fact that is not in force, and returns the facts that the model still has.
func withdraw(recorder *event.Recorder, inForce []string) (held []string, err error) {
	var stale []int
	for _, e := range recorder.History().Visible() {
		if slices.ContainsFunc(e.Facts, func(id string) bool { return !slices.Contains(inForce, id) }) {
			stale = append(stale, e.ID)
		} else {
			held = append(held, e.Facts...)
		}
	}
	if stale == nil {
		return held, nil
	}
	return held, recorder.Record(session.Entry{Kind: session.Snip, Snipped: stale})
}

// Learner has a conversation's store learn in the background, one lesson after another.
type Learner struct {
	Store    *Store
	Recorder *event.Recorder
	Limits   budget.Limits // of the task that a lesson follows

	mu     sync.Mutex
	cancel func()        // ends every lesson
	done   chan struct{} // of the last
}

// Asker asks a model something outside the conversation.
type Asker func(context.Context, session.Step, llm.Request) (llm.Reply, error)

// Start keeps what is lasting in the user's words up to the last completed task, and does not wait: the channel
// is closed when that has ended. If it ends early, with ctx or with Stop, the next lesson reads those words too.
func (l *Learner) Start(ctx context.Context, ask Asker, tokens int) <-chan struct{} {
	history := l.Recorder.History()
	for len(history) > 0 && !history[len(history)-1].Completes() {
		history = history[:len(history)-1]
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	ctx, cancel := context.WithCancel(ctx)
	cancelEarlier, earlier, done := l.cancel, l.done, make(chan struct{})
	l.done, l.cancel = done, func() {
		cancel()
		if cancelEarlier != nil {
			cancelEarlier()
		}
	}
	go func() {
		defer close(done)
		defer cancel()
		if earlier != nil {
			<-earlier
		}
		if ctx.Err() != nil || len(history) == 0 {
			return
		}
		err := parallel.Guard(func() { l.learn(ctx, history, ask, tokens) })
		if err != nil {
			l.Recorder.Notify("nothing was learned: " + err.Error())
		}
	}()
	return done
}

// Stop returns once no lesson is left.
func (l *Learner) Stop() {
	l.mu.Lock()
	cancel, done := l.cancel, l.done
	l.cancel, l.done = nil, nil
	l.mu.Unlock()
	if cancel != nil {
		cancel()
		<-done
	}
}

func (l *Learner) learn(ctx context.Context, history session.History, ask Asker, tokens int) {
	meter := &budget.Meter{Limits: l.Limits}
	for _, e := range history.From(session.Task) {
		if e.Reply != nil {
			meter.Charge(*e.Reply, e.Reply.Usage.Input)
		}
	}
	var outcome Remembered
	asked := false
	lesson, err := l.Store.Learn(ctx, history, tokens, func(request llm.Request) (llm.Reply, error) {
		if err := meter.Afford(session.RequestTokens(request)); err != nil {
			return llm.Reply{}, err
		}
		reply, err := ask(ctx, session.Remember, request)
		asked, outcome.Usage = true, reply.Usage
		return reply, err
	})
	outcome.Lesson = lesson
	if lesson.Facts == nil {
		outcome.Facts = []Fact{}
	}
	if err != nil {
		outcome.Error = err.Error()
	}
	if err == nil && asked || err != nil && ctx.Err() == nil {
		l.Recorder.Publish(outcome)
	}
}
