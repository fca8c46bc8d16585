package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lode/lode/agent/session"
)

const (
	// maxSummaryFailures in a row end all summaries but one a task, where the task would otherwise end.
	maxSummaryFailures = 3
	// retryAfter is how many entries have to follow a failure before a summary that can wait is tried again.
	retryAfter = 8
)

// restDelay is how long the agent is idle before a summary begins between
// tasks. A program that ends with its task is gone by then, and pays for none.
var restDelay = time.Second

// catchUp takes in what was done in the background. A scarce model has to finish that first.
func (r *run) catchUp(ctx context.Context) error {
	if r.scarce(r.config.Model) {
		return r.await(ctx)
	}
	if job := r.context.job.Load(); job != nil {
		job.wake()
	}
	r.collect()
	return nil
}

// rest ends a task's part in the upkeep, and leaves a summary to be written if one is due.
func (r *run) rest(ctx context.Context) {
	if r.collect(); ctx.Err() == nil && r.entry != 0 {
		r.prepareSummary(restDelay)
	}
}

// prepareSummary starts one in the background once snips alone would leave the window too full.
func (r *run) prepareSummary(delay time.Duration) {
	c, history := &r.context, r.journal.History()
	switch {
	case c.job.Load() != nil, history.Last(session.Summary).Status == session.SummaryCandidate:
	case c.failures >= maxSummaryFailures, c.failures > 0 && len(history) < c.failedAt+retryAfter:
	case floor(history)+r.context.hidden <= r.budget.summaryDue():
	default:
		if job := r.nextSummary(r.budget.recent(), r.budget.worthSummary()); job != nil && r.afford(job.tokens()) == nil {
			r.launch(job, delay)
		}
	}
}

// summariseToFit waits for summaries while snips would leave no room for one
// more result, or for more tokens. It returns why the last one failed, if it did.
func (r *run) summariseToFit(ctx context.Context, more int) (err error) {
	c := &r.context
	for {
		_, size := r.planSnip()
		fits := size <= r.budget.request()
		if size+max(more, r.budget.result(1)) <= r.budget.request() || fits && !r.scarce(r.config.Model) {
			return nil
		}
		if c.job.Load() != nil {
			if err := errors.Join(r.await(ctx), r.useCandidate()); err != nil {
				return err
			}
			continue
		}
		least := minShare
		if fits {
			least = r.budget.worthSummary()
		}
		job := r.nextSummary(0, least)
		switch {
		case job == nil:
			return err
		case fits && c.failures > 0 && (c.failures >= maxSummaryFailures || len(r.journal.History()) < c.failedAt+retryAfter):
			return nil
		case c.failures >= maxSummaryFailures && c.failedIn == r.entry:
			return cmp.Or(err, fmt.Errorf("%w %d times in a row", ErrSummaryRejected, c.failures))
		}
		if err = r.summariseNow(ctx, job); err != nil && !errors.Is(err, ErrSummaryRejected) {
			return err
		}
	}
}

// summariseNow waits for job, and puts its summary into effect.
func (r *run) summariseNow(ctx context.Context, job *summaryJob) error {
	if err := r.afford(job.tokens()); err != nil {
		return err
	}
	r.launch(job, 0)
	if err := r.await(ctx); err != nil {
		return err
	}
	if job.err != nil {
		return job.err
	}
	return r.useCandidate()
}
