package loop

import (
	"context"
)

// loop is a task from its first step to its last. An error says why it ended short of [Completed].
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
