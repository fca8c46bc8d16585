// Command lode searches code, and works on it with a model.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/lode/lode/cmd/lode/internal/cli"
	"github.com/lode/lode/internal/term"
)

func main() {
	cli.TuneCollector()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop) // a second signal is not caught
	os.Exit(execute(ctx, cli.NewConsole(os.Stdin, os.Stdout, os.Stderr), os.Args[1:]))
}

// execute runs a command line, and returns the exit code.
func execute(ctx context.Context, c *cli.Console, args []string) int {
	env := &cli.Env{Console: c}

	cobra.EnableCommandSorting = false
	root, started := rootFor(env, args), false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		started = true
		return env.Prepare(cmd)
	}
	root.SetArgs(args)
	root.SetIn(c.In)
	root.SetOut(c.Out)
	root.SetErr(c.Err)
	cmd, err := root.ExecuteContextC(ctx)
	c.Status.Clear()

	if err != nil && ctx.Err() != nil {
		return exitInterrupted
	}
	if err != nil && !started {
		err = cli.UsageErrorf("%w\nSee `%s --help`.", err, cmd.CommandPath())
	}
	code := exitCode(err)
	if err != nil && code != exitInterrupted && !errors.Is(err, cli.ErrSilent) {
		fmt.Fprintln(c.Err, "lode:", term.Clean(strings.TrimSpace(err.Error())))
	}
	return code
}
