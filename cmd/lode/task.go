package main

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/ui/console"
)

// Work gives the agent the task or question in args. A session that is taken up needs none, and goes on.
func (f *agentFlags) Work(ctx context.Context, args []string, what string) (err error) {
	var text string
	f.GoOn = len(args) == 0 && (f.Resumes() || f.Decision() != nil)
	if !f.GoOn {
		if text, err = f.text(args, what); err != nil {
			return err
		}
	}
	task, err := app.ExpandCommand(f.settings, text)
	if err != nil {
		return err
	}
	return f.Converse(ctx, func(conversation *app.Conversation) error {
		work := app.Task(task)
		if f.GoOn {
			work = app.GoOn(f.Decision())
		}
		done, err := conversation.Do(ctx, work)
		if err != nil {
			return err
		}
		return f.Conclude(conversation, done)
	})
}

// Converse opens the conversation that the flags ask for, with its events on the console, for the length of use.
func (f *agentFlags) Converse(ctx context.Context, use func(*app.Conversation) error) error {
	setup, err := f.setUp()
	if err != nil {
		return err
	}
	if err := setup.OpenModel(ctx); err != nil {
		return err
	}
	agent := &setup.Agent
	agent.Emit = f.Renderer()
	if agent.Approver, err = f.approver(agent.Rules.Safety); err != nil {
		return err
	}
	if asker, ok := agent.Approver.(*console.Asker); ok {
		agent.Ask, agent.Emit = asker.Ask, asker.Undisturbed(agent.Emit)
	}
	if f.Remember && f.json {
		var flush func()
		agent.Emit, flush = console.DoneLast(agent.Emit)
		defer flush()
	}
	conversation, err := setup.Converse(ctx)
	if err != nil {
		return err
	}
	defer conversation.Close()
	if unattended, ok := agent.Approver.(*console.Unattended); ok {
		defer unattended.Report(f.stderr)
	}
	return use(conversation)
}

// Renderer prints events in the form that the flags ask for.
func (f *agentFlags) Renderer() func(event.Event) {
	switch {
	case f.json:
		return console.JSON(f.stdout)
	case f.quiet:
		return console.Quiet(f.stdout, f.stderr)
	}
	return console.NewPrinter(f.stdout, f.stderr).Print
}

// approver answers what the permission mode leaves open.
func (f *agentFlags) approver(safety app.Safety) (approve.Approver, error) {
	switch {
	case f.defersApprovals():
		return console.Deferring{}, nil
	case term.IsTerminal(f.stdin) && term.IsTerminal(f.stderr):
		return console.NewAsker(f.stdin.(*os.File), f.stderr, !f.json && !f.quiet), nil
	case term.IsTerminal(f.stdin): // a question must not vanish into a redirected stderr
		return console.NewAsker(f.stdin.(*os.File), f.stdin.(*os.File), false), nil
	case f.ReadOnly || f.Drafts: // these can do their work without any approval
	case safety.Mode == approve.Default && !f.Given("permission") && slices.ContainsFunc([]string{"edit", "write", "bash"}, safety.Offers):
		ways := "pass --yes to allow them all, or choose a --permission"
		if f.HasFlag("defer-approvals") {
			ways += ", or --defer-approvals"
		}
		return nil, usageErrorf("edits and commands need approval, and stdin is no terminal to ask on: %s", ways)
	}
	return &console.Unattended{}, nil
}

// setUp moves to the folder of the session that is named, if any, and takes its settings.
func (f *agentFlags) setUp() (app.Setup, error) {
	if err := f.Check(); err != nil {
		return app.Setup{}, err
	}
	values, err := app.ResumedValues(f.values, f.SettingsFrom, f.overrides)
	if err != nil {
		f.notice("going on without the last session's settings: " + err.Error())
	}
	if !f.Resumes() && f.Journal == "" {
		return f.NewSetup(f.dir, values, f.settings)
	}
	saved, err := f.Session()
	if err != nil {
		return app.Setup{}, err
	}
	history, err := app.Resumable(saved, f.dir)
	if err == nil {
		err = f.checkResume(history)
	}
	if err != nil {
		return app.Setup{}, err
	}
	if root, folders := history.Header().Root, config.Folders(f.dir); folders[len(folders)-1] != root {
		f.notice("working in the session's own folder, " + root)
		f.dir, f.settings = root, config.Load(root, nil) // for its profiles and keys
		f.settings.Notify = f.notice
	}
	setup, err := f.NewSetup(f.dir, values.Resume(app.SettingsOf(history), f.overrides), f.settings)
	setup.Agent.Journal = saved.Path
	return setup, err
}

// Session finds the one that is named.
func (f *agentFlags) Session() (session.Saved, error) {
	switch {
	case f.Journal != "":
		return app.FindSession(strings.TrimSuffix(filepath.Base(f.Journal), ".jsonl"))
	case f.latest:
		return app.LatestSession(f.dir)
	}
	return app.FindSession(f.id)
}

// checkResume refuses a step that the session's state does not allow.
func (f *agentFlags) checkResume(h session.History) error {
	if f.Resumes() && f.Decision() == nil {
		if err := app.CheckPlan(h, f.GoOn, f.ReadOnly); err != nil {
			return err
		}
	}
	id := h.Header().Session
	switch _, awaits := h.Awaited(); {
	case !f.GoOn:
	case f.Decision() != nil && !awaits:
		return usageErrorf("session %s awaits no approval: leave out --approve and --deny", id)
	case !h.Unfinished() && len(h.Waiting()) == 0:
		return usageErrorf("session %s has no unfinished task: give it a new one", id)
	case app.IsQuestion(h) != f.ReadOnly:
		return usageErrorf("session %s was left by another command: go on with `lode %s --resume %[1]s`, or give a new task", id, commandFor(app.IsQuestion(h)))
	}
	return nil
}
