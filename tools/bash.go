package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/tools/jobs"
	"github.com/lode/lode/tools/permission"
	"github.com/lode/lode/tools/shell"
)

// commands is the bash and job tools.
type commands struct {
	toolset
	runner     shell.Runner
	root, dir  string // as the user named it, and with symbolic links resolved
	timeout    time.Duration
	unconfined bool // see [Config]
	jobs       *jobs.Set
	owner      any // of the jobs that these tools start and see
}

type bashArgs struct {
	Command    string `json:"command"`
	Timeout    int    `json:"timeout,omitempty"`
	Background bool   `json:"background,omitempty"`
}

type sandboxedArgs struct {
	Command     string `json:"command"`
	Timeout     int    `json:"timeout,omitempty"`
	Background  bool   `json:"background,omitempty"`
	Unsandboxed bool   `json:"unsandboxed,omitempty"`
}

// confined is a Runner that is a sandbox.
type confined interface{ Outside() shell.Runner }

// maxCommand is in bytes, below the 128 KiB that Linux allows an argument.
const maxCommand = 120 << 10

// tool spends no tokens on a sandbox unless there is one.
func (c commands) tool() Tool {
	sandbox, ok := c.runner.(confined)
	if !ok {
		return acting("bash", func(scope Scope, args bashArgs) (Action, error) {
			return c.bash(scope, c.runner, args)
		})
	}
	tool := acting("bash", func(scope Scope, args sandboxedArgs) (Action, error) {
		common := bashArgs{args.Command, args.Timeout, args.Background}
		if !args.Unsandboxed {
			return c.bash(scope, c.runner, common)
		}
		action, err := c.bash(scope, sandbox.Outside(), common)
		if err == nil {
			action.Effect, action.Unsandboxed = Executes, true
		}
		return action, err
	})
	tool.Description += " " + describe("bash-sandboxed")
	return tool
}

func (c commands) bash(scope Scope, runner shell.Runner, args bashArgs) (Action, error) {
	line := args.Command
	timeout, err := c.seconds("timeout", args.Timeout)
	switch {
	case err != nil:
		return Action{}, err
	case strings.TrimSpace(line) == "":
		return Action{}, errors.New("command is empty")
	case strings.ContainsRune(line, 0):
		return Action{}, errors.New("a command cannot hold a NUL character")
	case patchCommand().MatchString(line):
		return Action{}, errors.New("there is no apply_patch here" + c.hint("edit", ". Call edit with path, old_text and new_text") +
			c.hint("write", "; write creates a file"))
	case len(line) > maxCommand:
		return Action{}, fmt.Errorf("the command is longer than %d KB. Put long text in a file%s", maxCommand>>10, c.hint("write", " with write"))
	}
	line, err = scope.restoreCommand(line)
	if err != nil {
		return Action{}, err
	}
	action := Action{Effect: Executes, Subject: line, Command: true, Background: args.Background, Forbidden: permission.Destructive(c.dir, line)}
	if permission.ReadOnly(c.dir, line) {
		action.Effect = Looks
	}
	action.Unsandboxed = c.unconfined && action.Effect != Looks
	action.Run = func(ctx context.Context) (Output, error) {
		if args.Background {
			return c.start(ctx, scope, runner, line, timeout)
		}
		timeout := cmp.Or(timeout, c.timeout)
		result, err := runner.Run(ctx, shell.Command{Line: line, Dir: c.root, Timeout: timeout})
		if err != nil {
			return Output{}, err
		}
		status, ending := endingOf(result, timeout)
		if _, ok := runner.(confined); ok && status == Failed && looksConfined(result.Output) {
			ending += sandboxHint
		}
		output := c.shorten(scope, strings.TrimRight(result.Output, "\n"), status)
		output.Text = strings.Trim(output.Text+"\n"+ending, "\n")
		return output, nil
	}
	return action, nil
}

const sandboxHint = "\n[The sandbox may be the cause: see unsandboxed.]"

// seconds reads an argument that says how long a call may take.
func (c commands) seconds(name string, value int) (time.Duration, error) {
	most := int(max(time.Hour, c.timeout).Seconds())
	if value < 0 || value > most {
		return 0, fmt.Errorf("%s is in seconds, from 1 to %d", name, most)
	}
	return time.Duration(value) * time.Second, nil
}

// patchCommand is how some models have learnt to edit.
var patchCommand = lazyRegexp(`^\s*(cd \S+ && )?apply_?patch\b`)

// CutPrefix begins the name of a [Cut].
const CutPrefix = "lode:cut-"

// maxCut is how many bytes are kept of what a result leaves out.
const maxCut = 256 << 10

// shorten keeps mostly the start of a success, which is read from the top, and as much of the end of a failure.
func (c commands) shorten(scope Scope, text string, status Status) Output {
	output, tokens := Output{Status: status}, scope.Tokens-hintTokens
	head := tokens / 2
	if status == OK {
		head = tokens * 4 / 5
	}
	text = scope.Secrets.Mask(text) // a secret that is cut in two is not known for one
	output.Text = cut(text, tokens, head, func(omitted string) string {
		if !scope.KeepsCuts || !c.offers("read") {
			return "To see them, pipe the command through grep, head or tail."
		}
		output.Cut = Cut{CutPrefix + sumOf([]byte(omitted))[:6], omitted}
		if len(omitted) > maxCut {
			output.Cut.Text = textsize.Head(omitted, maxCut) + "\n[The rest was not kept.]"
		}
		return "To read on, read the path " + output.Cut.Name + "."
	})
	return output
}

// looksConfined reports whether output has the words of a refused write or connection.
func looksConfined(output string) bool {
	output = strings.ToLower(output)
	return slices.ContainsFunc([]string{
		"read-only file system", "permission denied", "resource busy", "network is unreachable", "connection refused",
		"resolve host", "name resolution", "dial tcp", "eai_again",
		".mcp.json: is a directory", // its placeholder
	}, func(sign string) bool { return strings.Contains(output, sign) })
}

func endingOf(result shell.Result, timeout time.Duration) (Status, string) {
	switch {
	case result.TimedOut:
		return TimedOut, fmt.Sprintf("[Timed out after %s and stopped. Run a smaller part, raise timeout, or set background if it serves or watches.]", timeout)
	case result.Flooded:
		return Failed, fmt.Sprintf("[Stopped after printing %d MB.]", shell.MaxOutput>>20)
	case result.ExitCode != 0:
		return Failed, fmt.Sprintf("[exit %d]", result.ExitCode)
	case result.Orphans:
		return OK, "[exit 0. What it left running was stopped: set background to keep a job.]"
	}
	return OK, "[exit 0]"
}
