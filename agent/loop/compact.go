package loop

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/text/textsize"
)

var (
	// ErrNothingToCompact means that a summary would free nothing.
	ErrNothingToCompact = errors.New("nothing to compact: a summary would be no shorter than what it replaces")
	// ErrLongDirection is matched by the error for a direction that does not fit.
	ErrLongDirection = errors.New("the direction is too long")
)

// Compact replaces the conversation so far with one summary, which keeps what
// direction, if there is one, will need. It needs the agent idle. A conversation
// that one request cannot hold takes several, and a failure leaves the earlier ones in effect.
func (a *Agent) Compact(ctx context.Context, direction string) (result Compacted, err error) {
	r := &run{Agent: a}
	err = a.whileIdle(func() error {
		result.Room = session.Room{Window: int(r.budget), Before: r.size()}
		err := r.compact(ctx, strings.TrimSpace(direction))
		result.After, result.Usage = r.size(), r.usage
		if digest := r.journal.History().Summary().Digest; digest != nil {
			result.Summary = strings.Join(digest.Notes, "\n\n")
		}
		return err
	})
	return result, err
}

func (r *run) compact(ctx context.Context, direction string) error {
	if size, most := textsize.EstimateTokens(direction), int(r.budget)/16; size > most {
		return fmt.Errorf("%w: it has about %d tokens, and there is room for %d", ErrLongDirection, size, most)
	}
	if err := r.await(ctx); err != nil {
		return err
	}
	for done, rejections := 0, 0; ; {
		history := r.journal.History()
		_, visible := uncovered(history)
		n := r.compactEnd(visible)
		if whole, _ := weigh(visible[:n], history.Last(session.Task).ID); whole < 2*minShare {
			if done == 0 {
				return ErrNothingToCompact
			}
			return nil
		}
		switch err := r.summariseNow(ctx, r.draftSummary(history, n, &direction)); {
		case err == nil:
			done, rejections = done+1, 0
		case errors.Is(err, ErrSummaryRejected) && rejections == 0: // it is told why, once
			rejections++
		default:
			return err
		}
	}
}

// compactEnd is how much of h to cover: all but a last exchange that is short, or that is not over.
func (r *run) compactEnd(h session.History) int {
	last := 0
	if places := cuts(h); places != nil {
		last = places[len(places)-1]
	}
	if size, _ := weigh(h[last:], 0); size <= r.budget.recent() || !h.Answered() {
		return last
	}
	return len(h)
}
