package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/lode/lode/agent"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/console"
	"github.com/lode/lode/internal/term"
)

// remedies name the flag that moves each limit.
var remedies = map[agent.Status]string{
	agent.MaxTurns:      "; --max-turns allows more",
	agent.MaxIterations: "; --max-iterations allows more",
	agent.WindowFull:    "; set --window to what the model has, or split the task",
	agent.TaskTooLong:   "; shorten it, or raise --window",
}

// work gives a task or a question to the agent.
func (c *cli) work(ctx context.Context, task string, flags agentFlags) error {
	if flags.json && flags.quiet {
		return usageErrorf("--json and --quiet cannot be used together")
	}
	flags.model.Name = cmp.Or(flags.model.Name, os.Getenv("LODE_MODEL"))
	flags.model.BaseURL = cmp.Or(flags.model.BaseURL, os.Getenv("LODE_BASE_URL"))
	model, err := app.OpenModel(ctx, flags.model)
	if _, ok := errors.AsType[app.ModelChoiceError](err); ok {
		return usageErrorf("%s", err)
	} else if err != nil {
		return err
	}
	approver, err := c.approver(flags)
	if err != nil {
		return err
	}
	project, err := c.openProject()
	if err != nil {
		return err
	}
	done, err := project.RunTask(ctx, task, app.AgentOptions{
		Model:          model,
		Rules:          flags.rules,
		CommandTimeout: flags.commandTimeout,
		Approver:       approver,
		Emit:           c.renderer(flags),
	})
	if err != nil {
		return err
	}
	return outcome(done)
}

func (c *cli) approver(flags agentFlags) (agent.Approver, error) {
	switch {
	case flags.yes:
		return agent.Always{Allowed: true}, nil
	case term.IsTerminal(c.stdin) && term.IsTerminal(c.stderr):
		return console.NewAsker(c.stdin, c.stderr, !flags.json && !flags.quiet), nil
	case term.IsTerminal(c.stdin): // a question must not vanish into a redirected stderr
		return console.NewAsker(c.stdin, c.stdin.(io.Writer), false), nil
	case flags.rules.ReadOnly:
		return agent.Always{Reason: "this file may hold secrets; answer without it"}, nil
	}
	return nil, usageErrorf("edits and commands need approval, and stdin is no terminal to ask on: pass --yes to allow them all")
}

func (c *cli) renderer(flags agentFlags) func(agent.Event) {
	switch {
	case flags.json:
		return console.JSON(c.stdout)
	case flags.quiet:
		return console.Quiet(c.stdout)
	}
	return console.NewPrinter(c.stdout, c.stderr).Print
}

// outcome turns how a task ended into the error that sets the exit code.
func outcome(done agent.Done) error {
	reason := term.Clean(done.Reason)
	message := fmt.Sprintf("%s: %s%s", done.Status, reason, remedies[done.Status])
	switch done.Status {
	case agent.Completed:
		return nil
	case agent.Interrupted:
		return context.Canceled
	case agent.TaskTooLong, agent.UnknownModel:
		return usageErrorf("%s", message)
	case agent.Failed:
		return errors.New(reason)
	}
	return errors.New(message)
}
