package tasks

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/tools/shell"
)

// Shell runs a command that may hold a model's code, confined to its folder.
type Shell func(ctx context.Context, command shell.Command) (shell.Result, error)

// check is a command that judges a tree, after steps that bring in hidden tests or a fault.
type check struct {
	Steps   []step `toml:"step"`
	Run     string `toml:"run"`
	Fails   bool   `toml:"fails"`  // the command must exit with an error
	Expect  string `toml:"expect"` // its output must hold this
	Seconds int    `toml:"seconds"`
}

const (
	defaultCheckSeconds = 300
	maxCheckSeconds     = 24 * 60 * 60
	keptOutput          = 2000 // bytes
)

// Judge runs the checks, each on its own copy of dir. It returns why the tree
// fails the task, or "" if it passes. An error means that it could not tell.
func (t Task) Judge(ctx context.Context, dir string, run Shell) (failure string, err error) {
	for i, c := range t.Checks {
		failure, err := t.check(ctx, c, dir, run)
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return "", err
		}
		if failure != "" {
			return fmt.Sprintf("check %d: %s", i+1, failure), nil
		}
	}
	return "", nil
}

func (t Task) check(ctx context.Context, c check, dir string, run Shell) (failure string, err error) {
	copied, remove, err := scratch()
	if err != nil {
		return "", err
	}
	defer remove()
	// The steps were tried on the reference solution, so what stops them is the agent's doing.
	if err := cmp.Or(copyTree(copied, dir), t.apply(ctx, copied, c.Steps)); err != nil {
		return "the tree cannot be tested: " + err.Error(), nil
	}
	limit := time.Duration(cmp.Or(c.Seconds, defaultCheckSeconds)) * time.Second
	ran, err := run(ctx, shell.Command{Line: c.Run, Dir: copied, Timeout: limit})
	switch {
	case err != nil:
		return "", fmt.Errorf("cannot run the hidden tests: %w", err)
	case ran.TimedOut:
		failure = fmt.Sprint("still running after ", limit)
	case c.Fails && ran.ExitCode == 0:
		failure = "it passed, and should have failed"
	case !c.Fails && ran.ExitCode != 0:
		failure = fmt.Sprint("exit ", ran.ExitCode)
	case !strings.Contains(ran.Output, c.Expect):
		failure = fmt.Sprintf("the output lacks %q", c.Expect)
	default:
		return "", nil
	}
	tail := textsize.Tail(ran.Output, keptOutput)
	return strings.TrimSpace(failure + "\n" + tail), nil
}

// dryRun applies all of the task's steps and runs nothing, so that a step
// which no longer fits the code costs no tokens and is held against no agent.
func (t Task) dryRun(ctx context.Context) error {
	for _, c := range t.Checks {
		dir, remove, err := scratch()
		if err != nil {
			return err
		}
		err = cmp.Or(t.apply(ctx, dir, t.Start), t.apply(ctx, dir, t.Reference), t.apply(ctx, dir, c.Steps))
		remove()
		if err != nil {
			return cmp.Or(ctx.Err(), badInputf("task %s: %w", t.ID, err))
		}
	}
	return nil
}

// Ready reports a program that the checks need and cannot find, which would fail every task.
func (s *Suite) Ready(ctx context.Context, run Shell) error {
	dir, remove, err := scratch()
	if err != nil {
		return err
	}
	defer remove()
	for _, program := range s.needs {
		quoted := "'" + strings.ReplaceAll(program, "'", `'\''`) + "'"
		ran, err := run(ctx, shell.Command{Line: "command -v " + quoted, Dir: dir, Timeout: time.Minute})
		if err != nil {
			return err
		} else if ran.ExitCode != 0 {
			return fmt.Errorf("the tests of %s need %s, which is not installed where commands run", s.Name, program)
		}
	}
	return nil
}
