package acp

import (
	"context"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm/provider"
	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/term"
)

// thread is one open session.
type thread struct {
	server       *server
	id           sdk.SessionId
	conversation *app.Conversation
	view         *painter

	turn  chan struct{} // held by whatever needs the agent to itself
	ended chan struct{}
	once  sync.Once

	mu     sync.Mutex
	stop   context.CancelFunc // of the turn
	models []provider.Listing
	titled bool
}

func newThread(s *server) *thread {
	t := &thread{server: s, turn: make(chan struct{}, 1), ended: make(chan struct{}), stop: func() {}}
	t.view = newPainter(t.send, s.notices.Load())
	return t
}

// send outlasts a cancelled turn, whose last updates the host still needs.
func (t *thread) send(update sdk.SessionUpdate) {
	_ = t.server.conn.SessionUpdate(context.Background(), sdk.SessionNotification{SessionId: t.id, Update: update}) // a host that is gone ends the input too
}

// greet says what had to wait until the host knew the session.
func (t *thread) greet() {
	t.offerCommands()
	t.showUsage()
	t.view.release()
}

// alone runs work once the turn before it is over.
func (t *thread) alone(ctx context.Context, work func(context.Context) error) error {
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	case <-t.ended:
	case <-ctx.Done():
		return ctx.Err()
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if !t.stoppedBy(stop) {
		return notOpen(t.id)
	}
	return work(ctx)
}

// stoppedBy notes how to stop the turn, unless the session has ended.
func (t *thread) stoppedBy(stop context.CancelFunc) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	select {
	case <-t.ended:
		return false
	default:
		t.stop = stop
		return true
	}
}

func (t *thread) cancel() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.stop()
}

func (t *thread) close(ctx context.Context) {
	t.once.Do(func() {
		t.mu.Lock()
		close(t.ended)
		t.stop()
		t.mu.Unlock()
		t.turn <- struct{}{}
		ctx, stop := context.WithTimeout(ctx, learningTime)
		defer stop()
		t.conversation.FinishLearning(ctx)
		t.conversation.Close()
	})
}

// emit shows an event, with what only the conversation can add to it.
func (t *thread) emit(ev event.Event) {
	switch e := ev.(type) {
	case event.Requesting:
		t.showTitle()
		t.showUsage()
	case plan.Progress:
		t.showPlan(e.Plan)
	}
	t.view.show(ev)
}

func (t *thread) showTitle() {
	t.mu.Lock()
	titled := t.titled
	t.titled = true
	t.mu.Unlock()
	for _, e := range t.conversation.Journal().History() {
		if e.Kind == session.Task && !titled {
			t.send(sdk.SessionUpdate{SessionInfoUpdate: &sdk.SessionSessionInfoUpdate{Title: sdk.PatchSet(term.CleanLine(e.Headline()))}})
			return
		}
	}
}

// showUsage gives the size of the next request, and the cost of the session on all its branches.
func (t *thread) showUsage() {
	journal := t.conversation.Journal()
	update := &sdk.SessionUsageUpdate{Used: int64(journal.History().Fill().Total()), Size: int64(t.conversation.Model().Window)}
	spent := journal.Tree().Usage()
	if spent.Cost > 0 && !spent.Unpriced {
		update.Cost = &sdk.Cost{Amount: spent.Cost, Currency: "USD"}
	}
	t.send(sdk.SessionUpdate{UsageUpdate: update})
}
