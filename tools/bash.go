package tools

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/lode/lode/tools/shell"
)

type bashArgs struct {
	Command string `json:"command"`
}

func (w *Workspace) bash(scope Scope, args bashArgs) (Action, error) {
	if strings.TrimSpace(args.Command) == "" {
		return Action{}, errors.New("command is empty")
	}
	return Action{Effect: Executes, Subject: args.Command, Run: func(ctx context.Context) (Output, error) {
		var result shell.Result
		err := w.watch(ctx, func() (err error) {
			result, err = w.Shell(ctx, args.Command, w.config.CommandTimeout)
			return err
		})
		if err != nil {
			return Output{}, err
		}
		status, ending := w.ending(result)
		text := Clip(strings.TrimRight(result.Output, "\n"), scope.Tokens-hintTokens, "To see them, pipe the command through grep, head or tail.")
		return Output{Status: status, Text: strings.Trim(text+"\n"+ending, "\n")}, nil
	}}, nil
}

// Shell runs a command line in the project's root. What it changes is not
// counted among [Workspace.Changes].
func (w *Workspace) Shell(ctx context.Context, line string, timeout time.Duration) (shell.Result, error) {
	return w.RunIn(ctx, w.config.Root, line, timeout)
}

// RunIn is Shell in another folder, such as a copy of the project. In a
// sandbox, that folder is writable in the project's stead.
func (w *Workspace) RunIn(ctx context.Context, dir, line string, timeout time.Duration) (shell.Result, error) {
	return w.config.Runner.Run(ctx, shell.Command{Line: line, Dir: dir, Timeout: timeout})
}

func (w *Workspace) ending(result shell.Result) (Status, string) {
	switch {
	case result.TimedOut:
		return TimedOut, fmt.Sprintf("[Timed out after %s and stopped. Run a smaller part, and nothing that waits or serves.]", w.config.CommandTimeout)
	case result.Flooded:
		return Failed, fmt.Sprintf("[Stopped after printing %d MB.]", shell.MaxOutput>>20)
	case result.ExitCode != 0:
		return Failed, fmt.Sprintf("[exit %d]", result.ExitCode)
	case result.Orphans:
		return OK, "[exit 0. Its background jobs were stopped: start and use them in one command.]"
	}
	return OK, "[exit 0]"
}
