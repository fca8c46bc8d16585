package main

import (
	"context"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/ui/console"
	"github.com/lode/lode/retrieve"
)

// taskIn is text, except that a session which is taken up needs no new task.
func (c *cli) taskIn(args []string, what string, flags agentFlags) (string, error) {
	if len(args) == 0 && (flags.resumes() || flags.decision() != nil) {
		return "", nil
	}
	return c.text(args, what)
}

// work gives a task or a question to the agent, or without one has it go on.
func (c *cli) work(ctx context.Context, task string, flags agentFlags) error {
	flags.session.goOn = task == ""
	expanded, err := app.ExpandCommand(c.settings, task)
	if err != nil {
		return err
	}
	return c.converse(ctx, flags, func(conversation *app.Conversation) error {
		work := app.Task(expanded)
		if flags.session.goOn {
			work = app.GoOn(flags.decision())
		}
		done, err := conversation.Do(ctx, work)
		if err != nil {
			return err
		}
		return c.conclude(conversation, done, flags)
	})
}

// converse opens the conversation that the flags ask for, with its events on the console, for the length of use.
func (c *cli) converse(ctx context.Context, flags agentFlags, use func(*app.Conversation) error) (err error) {
	if c.json && c.quiet {
		return usageErrorf("--json and --quiet cannot be used together")
	}
	setup, err := c.setUp(&flags)
	if err != nil {
		return err
	}
	if err := setup.OpenModel(ctx); err != nil {
		return err
	}
	flags.AgentOptions = setup.Agent
	if err := c.attend(&flags); err != nil {
		return err
	}
	flags.Emit = c.renderer()
	if asker, ok := flags.Approver.(*console.Asker); ok {
		flags.Emit = asker.Undisturbed(flags.Emit)
	}
	if flags.Remember && c.json {
		var flush func()
		flags.Emit, flush = console.DoneLast(flags.Emit)
		defer flush()
	}
	setup.Agent = flags.AgentOptions
	conversation, err := setup.Converse(ctx)
	if err != nil {
		return err
	}
	defer conversation.Close()
	if unattended, ok := flags.Approver.(*console.Unattended); ok {
		defer unattended.Report(c.stderr)
	}
	return use(conversation)
}

// setUp settles the flags, with the choices of the session that they name.
func (c *cli) setUp(flags *agentFlags) (app.Setup, error) {
	kept, err := c.applySession(flags)
	if err != nil {
		return app.Setup{}, err
	}
	if flags.Rules.NoRetrieval = flags.retrieval == "off"; !flags.Rules.NoRetrieval {
		if c.retrieval.Mode, err = retrieve.ParseMode(flags.retrieval); err != nil {
			return app.Setup{}, usageErrorf("unknown --retrieval %q: use hybrid, bm25, dense or off", flags.retrieval)
		}
	}
	if err := flags.settleSafety(); err != nil {
		return app.Setup{}, err
	}
	flags.Settings, flags.model.Settings, flags.model.Notify = c.settings, c.settings, c.notice
	return app.Setup{Dir: c.dir, Retrieval: c.retrieval, Model: flags.model, Agent: flags.AgentOptions, Kept: kept}, nil
}

func (c *cli) renderer() func(event.Event) {
	switch {
	case c.json:
		return console.JSON(c.stdout)
	case c.quiet:
		return console.Quiet(c.stdout, c.stderr)
	}
	return console.NewPrinter(c.stdout, c.stderr).Print
}
