package event

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
)

// Status is how a task ended.
type Status string

// The statuses.
const (
	Completed        Status = session.Completed // the model finished, and the tests, if any ran, passed
	Unverified       Status = "unverified"      // a plan is finished, and some of it has no check
	TestsFailed      Status = "tests_failed"    // the model was shown a failure, and left it
	AlreadyFailing   Status = "already_failing" // only those tests fail that did so, in the same way, before the task
	TestsNotRun      Status = "tests_not_run"   // there are tests, and they were declined or could not run
	Incomplete       Status = "incomplete"      // the model stopped at an edit that failed
	CheckNotRun      Status = "check_not_run"   // the task's check was declined or refused
	GaveUp           Status = "gave_up"         // the model said that it cannot do the task
	Refused          Status = "refused"         // the model stopped at an edit or command that was denied, or nobody could approve the tests
	MaxIterations    Status = "max_iterations"  // the last allowed test run failed
	MaxTurns         Status = "max_turns"
	Repeating        Status = "repeating"   // the model kept making one call
	BadReplies       Status = "bad_replies" // several in a row were empty, cut off or malformed
	WindowFull       Status = "window_full"
	TaskTooLong      Status = "task_too_long"
	UnknownModel     Status = "unknown_model"
	BadAttachment    Status = "bad_attachment" // a file named in the task was refused
	RateLimited      Status = "rate_limited"   // the provider's rate limit or quota outlasted the retries
	Filtered         Status = "filtered"       // the model refused to answer, or the provider's content filter stopped it
	CutShort         Status = "cut_short"      // the provider ended the reply early, and no retry mended that
	MaxTokens        Status = "max_tokens"
	MaxCost          Status = "max_cost"
	CostUnknown      Status = "cost_unknown"      // there is a limit on the cost, and no way to tell it
	AwaitingApproval Status = "awaiting_approval" // the Approver deferred one
	Interrupted      Status = "interrupted"
	Failed           Status = "error" // the provider, the index or the journal failed
)

// Finished reports whether the work came to its end, with no test or check left failing.
func (s Status) Finished() bool { return s == Completed || s == Unverified }

// Errorf gives an error that ends a task with this status.
func (s Status) Errorf(format string, args ...any) error {
	return &stop{s, fmt.Sprintf(format, args...)}
}

type stop struct {
	status Status
	reason string
}

func (s *stop) Error() string { return s.reason }

// Cancellation is a cause for cancelling a task's context that the user should be told of.
type Cancellation string

func (c Cancellation) Error() string { return string(c) }

// StatusOf gives the status and the reason of a task that ran in ctx, and ended with err.
func StatusOf(ctx context.Context, err error) (Status, string) {
	stopped, isStop := errors.AsType[*stop](err)
	switch {
	case err == nil:
		return Completed, ""
	case ctx.Err() != nil:
		cause, _ := errors.AsType[Cancellation](context.Cause(ctx))
		return Interrupted, cmp.Or(string(cause), "the task was interrupted")
	case errors.Is(err, approve.ErrDeferred):
		return AwaitingApproval, "the task waits for an approval"
	case isStop:
		return stopped.status, stopped.reason
	case errors.Is(err, llm.ErrOverflow):
		return WindowFull, err.Error()
	case errors.Is(err, llm.ErrRateLimited):
		return RateLimited, err.Error()
	case errors.Is(err, llm.ErrFiltered):
		return Filtered, err.Error()
	case errors.Is(err, llm.ErrCutShort):
		return CutShort, err.Error()
	case errors.Is(err, llm.ErrUnknownModel):
		return UnknownModel, err.Error()
	}
	return Failed, err.Error()
}

// StoppedReply is the id of the reply that the user cut off, if that is how done ends the task, or else 0.
// The reply's own entry says only that its request failed.
func StoppedReply(before session.History, done session.Entry) int {
	reply := before.Last(session.Reply, session.Done, session.Note, session.Snip) // after these it had gone on
	if done.Status != string(Interrupted) || reply.Kind != session.Reply || reply.Answers() {
		return 0
	}
	return reply.ID
}
