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

	turn chan struct{}   // held by whatever needs the agent to itself
	life context.Context // ends when the session is closed
	end  context.CancelFunc
	once sync.Once

	keyRefused bool // in the last turn; only a turn uses it

	mu     sync.Mutex
	stop   context.CancelFunc // of the turn
	models []provider.Listing
	titled bool
}

func newThread(s *server) *thread {
	t := &thread{server: s, turn: make(chan struct{}, 1), stop: func() {}}
	t.life, t.end = context.WithCancel(context.Background())
	t.view = newPainter(t.send, s.notices.Load())
	return t
}

// send outlasts a cancelled turn, whose last updates the host still needs.
func (t *thread) send(update sdk.SessionUpdate) {
	_ = t.server.conn.SessionUpdate(context.Background(), sdk.SessionNotification{SessionId: t.id, Update: update}) // a host that is gone ends the input too
}

// greet says what had to wait until the host knew the session. The commands come after the usage,
// so that a prompt which a host sends on getting them does not overtake it.
func (t *thread) greet() {
	t.showUsage()
	t.offerCommands()
	t.view.release()
}

// inTurn runs work once the turn before it is over. Closing the session cancels it.
func (t *thread) inTurn(ctx context.Context, work func(context.Context) error) error {
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	case <-t.life.Done():
	case <-ctx.Done():
		return ctx.Err()
	}
	if t.life.Err() != nil {
		return notOpen(t.id)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(t.life, stop)()
	t.mu.Lock()
	t.stop = stop
	t.mu.Unlock()
	return work(ctx)
}

func (t *thread) cancel() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.stop()
}

func (t *thread) close(ctx context.Context) {
	t.once.Do(func() {
		t.end()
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
