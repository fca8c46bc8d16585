package app

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/semaphore"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/budget"
	"github.com/lode/lode/agent/checkpoint"
	"github.com/lode/lode/agent/compact"
	"github.com/lode/lode/agent/debug"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/loop"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/agent/subagent"
	"github.com/lode/lode/agent/verify"
	"github.com/lode/lode/agent/verify/suite"
	"github.com/lode/lode/tools"
)

// runTask lists the parts of a task's loop, and runs it. The caller keeps the conversation busy, and owns the turn.
func (c *Conversation) runTask(ctx context.Context, task loop.Task) event.Done {
	_ = c.keepMode() // a journal that fails stops the task
	ctx, stopListening := c.listen(ctx)
	defer stopListening()

	rules := c.options.Rules
	changes := &checkpoint.Task{Store: c.checkpoints, Recorder: c.recorder, Jobs: &c.jobWrites}
	defer changes.Close()
	l := &loop.Loop{
		Recorder: c.recorder, Model: c.client, Window: c.window, MaxTurns: rules.MaxTurns,
		Meter: &budget.Meter{Limits: rules.Spending, Earlier: task.Spent}, Execute: c.executor(changes),
	}
	team := subagent.NewTeam(ctx, subagent.Config{
		Kinds: c.kinds, Workspace: c.workspace, Instructions: c.instructions, Retrieval: !rules.NoRetrieval, Tools: c.toolsFor,
	}, l)
	c.team.Store(team)
	l.Tools, l.Execute.Stopping = c.toolset(team, task.Tools), team.Stop
	l.System = c.systemPrompt(l.Tools)

	intake := loop.Intake{Loop: l, Workspace: c.workspace, Task: task}
	tests := &verify.Tests{Runner: c.testRunner(l.Execute), Changes: changes}
	l.Start = []loop.Step{intake.Open, changes.Open, tests.Begin, c.recall}
	l.Between = []loop.Step{changes.TellUndone, team.Gather, intake.Steer, c.tellOfJobs(l)}
	l.Before = []loop.Step{c.Hold(c.recorder.Publish, intake.Steer)}
	if !rules.NoRetrieval {
		retrieval := loop.Retrieval{Loop: l, Workspace: c.workspace}
		l.Start, l.Reflect = append(l.Start, retrieval.ForTask), []loop.Step{retrieval.ForFailure}
	}
	verifier := tests.Verify
	if task.Verify != nil {
		verifier = task.Verify(tests)
	}
	if !rules.ReadOnly {
		l.Verify = func(ctx context.Context) (bool, error) {
			team.Dismiss() // a tool may have ended the task with subagents still at work
			return verifier(ctx)
		}
	}

	c.trace(loop.Started(c.Journal(), c.client.Model))
	c.window.Begin(l.Meter, changes.Paths)
	err := l.Run(ctx)
	team.Close()
	c.window.Rest(ctx.Err() == nil && l.Begun())
	done := l.Finish(ctx, err, changes.Summary(), tests.Outcome())
	c.trace(done)
	return done
}

func (c *Conversation) executor(changes *checkpoint.Task) *loop.Executor {
	return &loop.Executor{
		Recorder: c.recorder,
		Policy:   &approve.Policy{Gate: c.Gate, Approver: c.options.Approver, Notify: c.recorder.Notify},
		Turn:     semaphore.NewWeighted(1),
		Mark: func(request *approve.Request) {
			history := c.recorder.History()
			debug.MarkEdited(request, history)
			leavesMachine := request.Effect == tools.Reaches || request.Effect == tools.Invokes
			request.Strangers = leavesMachine && slices.ContainsFunc(history, func(e session.Entry) bool { return e.TaskTerms().Strangers })
		},
		Run: func(ctx context.Context, _ llm.Call, action tools.Action) (tools.Output, error) {
			return changes.Run(ctx, action)
		},
	}
}

func (c *Conversation) testRunner(executor *loop.Executor) verify.Runner {
	return verify.Runner{
		Config: c.options.Rules.Tests, Workspace: c.workspace, Recorder: c.recorder,
		Budget: c.window.Budget, Mode: c.Mode, Approve: executor.ApproveTests,
	}
}

func (r Rules) offers(tool string) bool {
	return r.Safety.Offers(tool) && (tool != "search" || !r.NoRetrieval)
}

// toolsFor gives the tools that the rules allow, for the conversation or a subagent.
func (c *Conversation) toolsFor(workspace *tools.Workspace, history func() session.History) (allowed []tools.Tool) {
	rules := c.options.Rules
	for _, tool := range slices.Concat(workspace.Tools(), c.moreTools) {
		if tool.Name == "read" {
			tool = compact.WithStored(tool, history)
		}
		if rules.offers(cmp.Or(tool.Family, tool.Name)) {
			allowed = append(allowed, tool)
		}
	}
	return allowed
}

func (c *Conversation) toolset(team *subagent.Team, own []tools.Tool) loop.Toolset {
	all := c.toolsFor(c.workspace, func() session.History { return c.recorder.History() })
	if len(team.Kinds) > 0 {
		all = append(all, team.Tool())
	}
	return loop.Toolset{All: append(all, own...), ReadOnly: c.options.Rules.ReadOnly}
}

func (c *Conversation) systemPrompt(toolset loop.Toolset) string {
	rules := c.options.Rules
	var tests []suite.Suite
	if !rules.ReadOnly {
		tests, _ = rules.Tests.Suites(c.workspace.Root())
	}
	return loop.WithInstructions(loop.SystemPrompt(toolset, !rules.NoRetrieval, suite.Lines(tests)), c.instructions)
}

// Team is the subagents of the running task, or else of the last. It is nil before the first, and then has none.
func (c *Conversation) Team() *subagent.Team { return c.team.Load() }

// Context measures how full the window is.
func (c *Conversation) Context() compact.Use { return c.window.Use() }

// Compact is [compact.Window.Compact]. It needs the conversation idle.
func (c *Conversation) Compact(ctx context.Context, direction string) (result event.Compacted, err error) {
	err = c.whileIdle(func() error {
		result, err = c.window.Compact(ctx, direction, c.options.Rules.Spending)
		return err
	})
	return result, err
}

// Retest is [verify.Runner.Rerun]. It needs the conversation idle.
func (c *Conversation) Retest(ctx context.Context, changed []string) (result event.TestResult, err error) {
	err = c.whileIdle(func() error {
		result, err = c.testRunner(c.executor(nil)).Rerun(ctx, changed)
		return err
	})
	return result, err
}

// Edit starts a branch whose next request is the edited one, for [GoOn] to send.
// From there on every call asks first. Files stay as they are. It needs the conversation idle.
func (c *Conversation) Edit(request debug.EditedRequest) error {
	return c.whileIdle(func() error {
		edit, err := request.Compile(c.Journal().Tree(), c.window.Budget())
		if err != nil {
			return err
		}
		c.window.Discard()
		return c.recorder.BranchEdited(request.Through, edit)
	})
}

// CheckEdit says why [Conversation.Edit] would refuse request. It may be called while a task runs.
func (c *Conversation) CheckEdit(request debug.EditedRequest) error {
	_, err := request.Compile(c.Journal().Tree(), c.window.Budget())
	return err
}
