package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/eval"
	"github.com/lode/lode/index"
	"github.com/lode/lode/index/embed"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/errkind"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/retrieve"
	"github.com/lode/lode/retrieve/navigate"
	"github.com/lode/lode/retrieve/opensearch"
)

// The exit codes.
const (
	exitDone             = 0
	exitFailed           = 1 // or nothing was found
	exitBadUsage         = 2 // or bad input
	exitAwaitingApproval = 3
	exitInterrupted      = 130
)

var (
	errSilent         = errors.New("failed, and has said why")
	errUsage          = errors.New("bad usage")
	errAwaitsApproval = errors.New("awaits approval")
)

func usageError(err error) error { return errkind.Mark(errUsage, err) }

func usageErrorf(format string, args ...any) error {
	return errkind.Mark(errUsage, fmt.Errorf(format, args...))
}

// badInput are the errors that the user can mend by asking otherwise.
var badInput = []error{
	errUsage, plan.ErrRefused, session.ErrNoSession, session.ErrNoEntry, app.ErrSessionState,
	retrieve.ErrBadRequest, index.ErrBadRoot, embed.ErrUnknown, eval.ErrBadSet, config.ErrBadSetting,
	app.ErrBadCommand, navigate.ErrBadPlace, opensearch.ErrBadAddress, opensearch.ErrBadName,
}

func exitCode(err error) int {
	switch {
	case err == nil:
		return exitDone
	case errors.Is(err, context.Canceled):
		return exitInterrupted
	case errors.Is(err, errAwaitsApproval):
		return exitAwaitingApproval
	case slices.ContainsFunc(badInput, func(kind error) bool { return errors.Is(err, kind) }):
		return exitBadUsage
	}
	return exitFailed
}

// remedies name the flag that moves each limit.
var remedies = map[event.Status]string{
	event.MaxTurns:      "; --max-turns allows more",
	event.MaxIterations: "; --max-iterations allows more",
	event.MaxTokens:     "; --max-tokens allows more",
	event.MaxCost:       "; --max-cost allows more",
	event.CostUnknown:   "; give it a price in a profile, or use --max-tokens",
	event.RateLimited:   "; try again later, or name another model with --fallback",
	event.WindowFull:    "; set --window to what the model has, or split the task",
	event.TaskTooLong:   "; shorten it, or raise --window",
}

// outcome turns how a task ended into the error that sets the exit code.
func outcome(done event.Done) error {
	reason := term.Clean(done.Reason)
	message := fmt.Sprintf("%s: %s%s", done.Status, reason, remedies[done.Status])
	switch done.Status {
	case event.Completed, event.Unverified:
		return nil
	case event.Interrupted:
		return context.Canceled
	case event.AwaitingApproval:
		return fmt.Errorf("the task %w", errAwaitsApproval)
	case event.TaskTooLong, event.UnknownModel, event.BadAttachment:
		return usageErrorf("%s", message)
	case event.Failed:
		return errors.New(reason)
	}
	return errors.New(message)
}
