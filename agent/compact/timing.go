package compact

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lode/lode/agent/budget"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/text/textsize"
)

const (
	// maxFailures in a row end all summaries but one in each run, where the task would otherwise end.
	maxFailures = 3
	// retryAfter is how many entries have to follow a failure before a summary that can wait is tried again.
	retryAfter = 8
)

// backingOff reports whether a summary that can wait should, as earlier ones have failed.
func (s state) backingOff() bool {
	return s.failed.times >= maxFailures || s.failed.times > 0 && len(s.history) < s.failed.at+retryAfter
}

// prepareSummary starts one in the background once snips alone would leave the window too full.
func (w *Window) prepareSummary(delay time.Duration) {
	s := w.now()
	underWay := w.summaries.job.Load() != nil || s.history.Last(session.Summary).Status == session.SummaryCandidate
	if underWay || s.backingOff() || s.snippedSize() <= int(s.window)*3/8 {
		return
	}
	if d := s.nextDraft(s.recent(), s.worthSummary()); d != nil && w.summaries.afford(d) == nil {
		w.summaries.launch(d, delay)
	}
}

// summariseToFit waits for summaries while snips would leave no room for one
// more result, or for more tokens. It returns why the last one failed, if it did.
func (w *Window) summariseToFit(ctx context.Context, more int) (err error) {
	for {
		s := w.now()
		_, size := s.planSnip()
		fits := size <= s.window.Request()
		if size+max(more, s.window.Result(1)) <= s.window.Request() || fits && !w.summaries.model.Serial() {
			return nil
		}
		if w.summaries.job.Load() != nil {
			if err := errors.Join(w.summaries.await(ctx), w.useCandidate()); err != nil {
				return err
			}
			continue
		}
		least := budget.MinShare
		if fits {
			least = s.worthSummary()
		}
		d := s.nextDraft(0, least)
		switch {
		case d == nil:
			return err
		case fits && s.backingOff():
			return nil
		case s.failed.times >= maxFailures && s.failed.inThisRun:
			return cmp.Or(err, fmt.Errorf("%w %d times in a row", ErrRejected, s.failed.times))
		}
		err = w.summariseNow(ctx, d)
		if err != nil && !errors.Is(err, ErrRejected) {
			return err
		}
	}
}

// summariseAll covers the whole conversation, as the user has asked.
func (w *Window) summariseAll(ctx context.Context, direction string) error {
	if size, most := textsize.EstimateTokens(direction), w.now().share(16); size > most {
		return fmt.Errorf("%w: it has about %d tokens, and there is room for %d", ErrLongDirection, size, most)
	}
	if err := w.summaries.await(ctx); err != nil {
		return err
	}
	outcome := ErrNothingToCompact
	for d := w.now().directedDraft(direction); d != nil; d = w.now().directedDraft(direction) {
		outcome = w.summariseNow(ctx, d)
		if errors.Is(outcome, ErrRejected) { // the model is told why, once
			outcome = w.summariseNow(ctx, w.now().directedDraft(direction))
		}
		if outcome != nil {
			break
		}
	}
	return outcome
}

// summariseNow waits for a summary, and puts it into effect.
func (w *Window) summariseNow(ctx context.Context, d *draft) error {
	if err := w.summaries.afford(d); err != nil {
		return err
	}
	job := w.summaries.launch(d, 0)
	if err := w.summaries.await(ctx); err != nil || job.err != nil {
		return cmp.Or(err, job.err)
	}
	return w.useCandidate()
}

// useCandidate puts the summary that waits into effect, if it is still one of this conversation.
func (w *Window) useCandidate() error {
	s := w.now()
	candidate := s.history.Last(session.Summary)
	if candidate.Status != session.SummaryCandidate || candidate.Digest == nil {
		return nil
	}
	digest, edit := *candidate.Digest, s.history.SinceEdit()
	entry := session.Entry{Kind: session.Summary, Status: session.SummaryRejected, Digest: &digest}
	switch {
	case s.history.Entry(digest.Through).ID == 0 || s.history.Summary().ID != digest.Base:
		entry.Text = "the conversation has gone back since"
	case edit != nil && edit[0].ID > candidate.ID:
		entry.Text = "the conversation has been edited since"
	default:
		entry = s.framed(digest, w.changed())
	}
	return w.recorder.Record(entry)
}

// refresh lets go of what the summary in effect keeps for an earlier task.
func (w *Window) refresh() error {
	s := w.now()
	summary := s.history.Summary()
	if summary.Digest == nil {
		return nil
	}
	digest := *summary.Digest
	digest.Form, digest.Base = session.Refresh, summary.ID
	if entry := s.framed(digest, w.changed()); entry.Room.After+budget.MinSaving < entry.Room.Before {
		return w.recorder.Record(entry)
	}
	return nil
}
