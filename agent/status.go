package agent

import (
	"context"
	"errors"
	"fmt"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
)

// Status is how a task ended. Only Completed is a success.
type Status string

// The statuses.
const (
	Completed        Status = "completed"      // the model finished, and the tests, if any ran, passed
	TestsFailed      Status = "tests_failed"   // the model was shown a failure, and left it
	MaxIterations    Status = "max_iterations" // the last allowed test run failed
	MaxTurns         Status = "max_turns"
	Repeating        Status = "repeating"   // the model kept making one call
	BadReplies       Status = "bad_replies" // several in a row were empty, cut off or malformed
	WindowFull       Status = "window_full"
	TaskTooLong      Status = "task_too_long"
	UnknownModel     Status = "unknown_model"
	BadAttachment    Status = "bad_attachment" // a file named in the task was refused
	RateLimited      Status = "rate_limited"   // the provider's rate limit or quota outlasted the retries
	MaxTokens        Status = "max_tokens"
	MaxCost          Status = "max_cost"
	CostUnknown      Status = "cost_unknown"      // there is a limit on the cost, and no way to tell it
	AwaitingApproval Status = "awaiting_approval" // the Approver deferred one
	Interrupted      Status = "interrupted"
	Failed           Status = "error" // the provider, the index or the journal failed
)

// stop ends a task early, with a status.
type stop struct {
	status Status
	reason string
}

func (s *stop) Error() string { return s.reason }

func stopf(status Status, format string, args ...any) error {
	return &stop{status, fmt.Sprintf(format, args...)}
}

func statusOf(ctx context.Context, err error) (Status, string) {
	stopped, isStop := errors.AsType[*stop](err)
	switch {
	case err == nil:
		return Completed, ""
	case ctx.Err() != nil:
		return Interrupted, interruption(ctx)
	case errors.Is(err, ErrDeferred):
		return AwaitingApproval, "the task waits for an approval"
	case isStop:
		return stopped.status, stopped.reason
	case errors.Is(err, llm.ErrOverflow):
		return WindowFull, err.Error()
	case errors.Is(err, llm.ErrRateLimited):
		return RateLimited, err.Error()
	case errors.Is(err, llm.ErrUnknownModel):
		return UnknownModel, err.Error()
	}
	return Failed, err.Error()
}

func (r *run) finish(ctx context.Context, err error) Done {
	done := Done{Session: r.journal.ID(), Answer: r.answer, Turns: r.turns, Usage: r.usage, Changes: r.changes()}
	if r.member == nil {
		done.Usage = r.used()
	}
	done.Retries, done.Fallbacks = r.spent.retries, r.spent.fallbacks
	done.Status, done.Reason = statusOf(ctx, err)
	if !r.config.ReadOnly {
		done.Test = new(r.tests.outcome(len(done.Changes) > 0))
	}
	if deferred, ok := errors.AsType[deferral](err); ok {
		done.Awaits = &deferred.Approval
	}
	if r.entry != 0 { // or else it never began
		entry := session.Entry{Kind: session.Done, Status: string(done.Status), Text: done.Reason, Event: keep(keptDone{done.Changes, brief(done.Test)})}
		for _, change := range done.Changes {
			entry.Changed = append(entry.Changed, change.Path)
		}
		if err := r.journal.Append(entry); err != nil {
			done.Status, done.Reason = Failed, err.Error()
		}
	}
	if r.record != nil {
		_ = r.record.Close() // the record is whole, and the next task clears out what this one could not
	}
	return done
}
