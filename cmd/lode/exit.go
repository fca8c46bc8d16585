package main

import (
	"context"
	"errors"
	"slices"

	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/cmd/lode/internal/cli"
	"github.com/lode/lode/eval"
	"github.com/lode/lode/index"
	"github.com/lode/lode/index/embed"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/config"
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

// badInput are the errors that the user can mend by asking otherwise.
var badInput = []error{
	cli.ErrUsage, plan.ErrRefused, session.ErrNoSession, session.ErrNoEntry, app.ErrSessionState,
	retrieve.ErrBadRequest, index.ErrBadRoot, embed.ErrUnknown, eval.ErrBadSet, config.ErrBadSetting,
	app.ErrBadCommand, navigate.ErrBadPlace, opensearch.ErrBadAddress, opensearch.ErrBadName,
}

func exitCode(err error) int {
	switch {
	case err == nil:
		return exitDone
	case errors.Is(err, context.Canceled):
		return exitInterrupted
	case errors.Is(err, cli.ErrAwaitsApproval):
		return exitAwaitingApproval
	case slices.ContainsFunc(badInput, func(kind error) bool { return errors.Is(err, kind) }):
		return exitBadUsage
	}
	return exitFailed
}
