package task

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/ask"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/cmd/lode/internal/cli"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/ui/console"
)

// Work gives the agent the task or question in args. A session that is taken up needs none, and goes on.
func (o *Options) Work(ctx context.Context, args []string, what string) (err error) {
	var text string
	o.GoOn = len(args) == 0 && (o.Resumes() || o.Decision() != nil)
	if !o.GoOn {
		if text, err = o.Text(args, what); err != nil {
			return err
		}
	}
	task, err := app.ExpandCommand(o.Settings, text)
	if err != nil {
		return err
	}
	return o.Converse(ctx, func(conversation *app.Conversation) error {
		work := app.Task(task)
		if o.GoOn {
			work = app.GoOn(o.Decision())
		}
		done, err := conversation.Do(ctx, work)
		if err != nil {
			return err
		}
		return o.Conclude(conversation, done)
	})
}

// Converse opens the conversation that the flags ask for, with its events on the console, for the length of use.
func (o *Options) Converse(ctx context.Context, use func(*app.Conversation) error) error {
	setup, err := o.setUp()
	if err != nil {
		return err
	}
	if err := setup.OpenModel(ctx); err != nil {
		return err
	}
	agent := &setup.Agent
	agent.Emit = o.Renderer()
	if agent.Approver, err = o.approver(agent.Rules.Safety); err != nil {
		return err
	}
	if asker, ok := agent.Approver.(*console.Asker); ok {
		agent.Ask, agent.Emit = asker.Ask, asker.Undisturbed(agent.Emit)
	}
	if o.Unattended || o.JSON || o.Values.Yes { // a script may have a terminal too, and must not be held up
		agent.Rules.Safety.Exclude = append(slices.Clip(agent.Rules.Safety.Exclude), ask.ToolName)
	}
	if o.Remember && o.JSON {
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
		defer unattended.Report(o.Err)
	}
	return use(conversation)
}

// Renderer prints events in the form that the flags ask for.
func (o *Options) Renderer() func(event.Event) {
	switch {
	case o.JSON:
		return console.JSON(o.Out)
	case o.Quiet:
		return console.Quiet(o.Out, o.Err)
	}
	return console.NewPrinter(o.Out, o.Err).Print
}

// approver answers what the permission mode leaves open.
func (o *Options) approver(safety app.Safety) (approve.Approver, error) {
	switch {
	case o.defersApprovals():
		return console.Deferring{}, nil
	case term.IsTerminal(o.In) && term.IsTerminal(o.Err):
		return console.NewAsker(o.In.(*os.File), o.Err, !o.JSON && !o.Quiet), nil
	case term.IsTerminal(o.In): // a question must not vanish into a redirected stderr
		return console.NewAsker(o.In.(*os.File), o.In.(*os.File), false), nil
	case o.ReadOnly || o.Drafts: // these can do their work without any approval
	case safety.Mode == approve.Default && !o.Given("permission") && slices.ContainsFunc([]string{"edit", "write", "bash"}, safety.Offers):
		ways := "pass --yes to allow them all, or choose a --permission"
		if o.HasFlag("defer-approvals") {
			ways += ", or --defer-approvals"
		}
		return nil, cli.UsageErrorf("edits and commands need approval, and stdin is no terminal to ask on: %s", ways)
	}
	return &console.Unattended{}, nil
}

// setUp moves to the folder of the session that is named, if any, and takes its settings.
func (o *Options) setUp() (app.Setup, error) {
	if err := o.Check(); err != nil {
		return app.Setup{}, err
	}
	values, err := app.ResumedValues(o.Values, o.SettingsFrom, o.Overrides)
	if err != nil {
		o.Notice("going on without the last session's settings: " + err.Error())
	}
	if !o.Resumes() && o.Journal == "" {
		return o.NewSetup(o.Dir, values, o.Settings)
	}
	saved, err := o.Session()
	if err != nil {
		return app.Setup{}, err
	}
	history, err := app.Resumable(saved, o.Dir)
	if err == nil {
		err = o.checkResume(history)
	}
	if err != nil {
		return app.Setup{}, err
	}
	if root, folders := history.Header().Root, config.Folders(o.Dir); folders[len(folders)-1] != root {
		o.Notice("working in the session's own folder, " + root)
		o.Dir, o.Settings = root, config.Load(root, nil) // for its profiles and keys
		o.Settings.Notify = o.Notice
	}
	setup, err := o.NewSetup(o.Dir, values.Resume(app.SettingsOf(history), o.Overrides), o.Settings)
	setup.Agent.Journal = saved.Path
	return setup, err
}

// Session finds the one that is named.
func (o *Options) Session() (session.Saved, error) {
	switch {
	case o.Journal != "":
		return app.FindSession(strings.TrimSuffix(filepath.Base(o.Journal), ".jsonl"))
	case o.latest:
		return app.LatestSession(o.Dir)
	}
	return app.FindSession(o.id)
}

// checkResume refuses a step that the session's state does not allow.
func (o *Options) checkResume(h session.History) error {
	if o.Resumes() && o.Decision() == nil {
		if err := app.CheckPlan(h, o.GoOn, o.ReadOnly); err != nil {
			return err
		}
	}
	id := h.Header().Session
	switch _, awaits := h.Awaited(); {
	case !o.GoOn:
	case o.Decision() != nil && !awaits:
		return cli.UsageErrorf("session %s awaits no approval: leave out --approve and --deny", id)
	case !h.Unfinished() && len(h.Waiting()) == 0:
		return cli.UsageErrorf("session %s has no unfinished task: give it a new one", id)
	case app.IsQuestion(h) != o.ReadOnly:
		return cli.UsageErrorf("session %s was left by another command: go on with `lode %s --resume %[1]s`, or give a new task", id, commandFor(app.IsQuestion(h)))
	}
	return nil
}
