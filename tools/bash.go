package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lode/lode/tools/permission"
	"github.com/lode/lode/tools/shell"
)

type bashArgs struct {
	Command string `json:"command"`
}

type sandboxedArgs struct {
	Command     string `json:"command"`
	Unsandboxed bool   `json:"unsandboxed,omitempty"`
}

// confined is a Runner that is a sandbox.
type confined interface{ Outside() shell.Runner }

// maxCommand is in bytes, below the 128 KiB that Linux allows an argument.
const maxCommand = 120 << 10

// bashTool spends no tokens on a sandbox unless there is one.
func (w *Workspace) bashTool() Tool {
	sandbox, ok := w.config.Runner.(confined)
	if !ok {
		return define("bash", false, func(scope Scope, args bashArgs) (Action, error) {
			return w.bash(scope, w.config.Runner, args.Command)
		})
	}
	tool := define("bash", false, func(scope Scope, args sandboxedArgs) (Action, error) {
		if !args.Unsandboxed {
			return w.bash(scope, w.config.Runner, args.Command)
		}
		action, err := w.bash(scope, sandbox.Outside(), args.Command)
		if err == nil {
			action.Effect, action.Unsandboxed = Executes, true
		}
		return action, err
	})
	tool.Description += " " + describe("bash-sandboxed")
	return tool
}

func (w *Workspace) bash(scope Scope, runner shell.Runner, line string) (Action, error) {
	switch {
	case strings.TrimSpace(line) == "":
		return Action{}, errors.New("command is empty")
	case strings.ContainsRune(line, 0):
		return Action{}, errors.New("a command cannot hold a NUL character")
	case len(line) > maxCommand:
		return Action{}, fmt.Errorf("the command is longer than %d KB. Put long text in a file%s", maxCommand>>10, w.hint("write", " with write"))
	}
	action := Action{Effect: Executes, Subject: line, Forbidden: permission.Destructive(w.dir, line)}
	if permission.ReadOnly(w.dir, line) {
		action.Effect = Looks
	}
	action.Run = func(ctx context.Context) (Output, error) {
		result, err := runner.Run(ctx, shell.Command{Line: line, Dir: w.config.Root, Timeout: w.config.CommandTimeout})
		if err != nil {
			return Output{}, err
		}
		status, ending := w.ending(result)
		if _, ok := runner.(confined); ok && status == Failed && looksConfined(result.Output) {
			ending += "\n[The sandbox may be the cause: see unsandboxed.]"
		}
		text := Clip(strings.TrimRight(result.Output, "\n"), scope.Tokens-hintTokens, "To see them, pipe the command through grep, head or tail.")
		return Output{Status: status, Text: strings.Trim(text+"\n"+ending, "\n")}, nil
	}
	return action, nil
}

// looksConfined reports whether output has the words of a refused write or connection.
func looksConfined(output string) bool {
	output = strings.ToLower(output)
	return slices.ContainsFunc([]string{
		"read-only file system", "permission denied", "resource busy", "network is unreachable", "resolve host", "name resolution", "dial tcp", "eai_again",
		".mcp.json: is a directory", // its placeholder
	}, func(sign string) bool { return strings.Contains(output, sign) })
}

// Shell runs a command line in the project's root.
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
		return TimedOut, fmt.Sprintf("[Timed out after %s (--command-timeout) and stopped. Run a smaller part, and nothing that waits or serves.]", w.config.CommandTimeout)
	case result.Flooded:
		return Failed, fmt.Sprintf("[Stopped after printing %d MB.]", shell.MaxOutput>>20)
	case result.ExitCode != 0:
		return Failed, fmt.Sprintf("[exit %d]", result.ExitCode)
	case result.Orphans:
		return OK, "[exit 0. Its background jobs were stopped: start and use them in one command.]"
	}
	return OK, "[exit 0]"
}
