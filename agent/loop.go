package agent

import (
	"context"

	"github.com/lode/lode/agent/llm"
)

// run is the state of one task. What the model knows is in the journal, not here.
type run struct {
	*Agent
	turns   int
	usage   llm.Usage
	spent   spent
	answer  string
	hidden  int // tokens by which the provider's last count exceeded the estimate
	repeats repeats
	tests   testState
}

// Run carries out task. Its last event is the Done that it returns.
func (a *Agent) Run(ctx context.Context, task string) Done {
	r := &run{Agent: a, repeats: newRepeats()}
	return r.finish(ctx, r.loop(ctx, task))
}

func (r *run) loop(ctx context.Context, task string) error {
	if err := r.prepare(ctx, task); err != nil {
		return err
	}
	if err := r.retrieve(ctx, task); err != nil {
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
		reply, err := r.reply(ctx)
		if err != nil || len(reply.Calls) == 0 {
			return err
		}
		if err := r.callAll(ctx, reply); err != nil {
			return err
		}
	}
}
