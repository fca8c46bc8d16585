package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lode/lode/agent/loop"
	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/eval"
	"github.com/lode/lode/index"
	"github.com/lode/lode/index/embed"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/errkind"
	"github.com/lode/lode/internal/project"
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
	retrieve.ErrBadRequest, index.ErrBadRoot, embed.ErrUnknown, eval.ErrBadSet, project.ErrBadSetting,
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
var remedies = map[loop.Status]string{
	loop.MaxTurns:      "; --max-turns allows more",
	loop.MaxIterations: "; --max-iterations allows more",
	loop.MaxTokens:     "; --max-tokens allows more",
	loop.MaxCost:       "; --max-cost allows more",
	loop.CostUnknown:   "; give it a price in a profile, or use --max-tokens",
	loop.RateLimited:   "; try again later, or name another model with --fallback",
	loop.WindowFull:    "; set --window to what the model has, or split the task",
	loop.TaskTooLong:   "; shorten it, or raise --window",
}

// outcome turns how a task ended into the error that sets the exit code.
func outcome(done loop.Done) error {
	reason := term.Clean(done.Reason)
	message := fmt.Sprintf("%s: %s%s", done.Status, reason, remedies[done.Status])
	switch done.Status {
	case loop.Completed, loop.Unverified:
		return nil
	case loop.Interrupted:
		return context.Canceled
	case loop.AwaitingApproval:
		return fmt.Errorf("the task %w", errAwaitsApproval)
	case loop.TaskTooLong, loop.UnknownModel, loop.BadAttachment:
		return usageErrorf("%s", message)
	case loop.Failed:
		return errors.New(reason)
	}
	return errors.New(message)
}
