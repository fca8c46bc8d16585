package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/ui/console"
)

// Conclude is [outcome], with the command that goes on where the session has more to do.
func (f *agentFlags) Conclude(conversation *app.Conversation, done event.Done) error {
	options := conversation.Options()
	if p, open, _ := conversation.OpenPlan(); open && !f.ReadOnly { // the status covers one that cannot be read
		return f.concludePlan(p, done, options)
	}
	history, err := conversation.Journal().History(), outcome(done)
	if plan.IsPart(history.Last(session.Task)) {
		return err
	}
	step := commandFor(f.ReadOnly) + " --resume " + done.Session
	command := f.resumeCommand(step, done, yesHelps(options.Rules.Safety.Mode, history), options.Sandbox)
	hint, waiting := "to go on: "+command, len(history.Waiting())
	if waiting > 0 {
		hint = fmt.Sprintf("to go on, also with the messages that wait (%d): %s", waiting, command)
	}
	switch {
	case done.Awaits != nil:
		if f.quiet && done.Awaits.Diff != "" {
			f.notice("`lode sessions show " + done.Session + "` ends with the change")
		}
		return awaiting(*done.Awaits, command)
	case err == nil || errors.Is(err, errUsage) || f.NoSession || waiting == 0 && !worthResuming(history):
		if errors.Is(err, context.Canceled) {
			f.notice("interrupted")
		}
		return err
	}
	return f.withHint(err, hint)
}

// concludePlan is Conclude for a conversation whose plan is still open.
func (f *agentFlags) concludePlan(p plan.Plan, done event.Done, options app.AgentOptions) error {
	step := "plan revise "
	if p.State == plan.Stopped {
		step = "plan run "
	}
	command := f.resumeCommand(step+p.ID, done, options.Rules.Safety.Mode == approve.Bypass, options.Sandbox)
	hint := "to go on: " + command
	if p.State != plan.Stopped && p.State != plan.Drafting {
		hint = p.Advice()
	}
	switch err := outcome(done); {
	case done.Awaits != nil:
		return awaiting(*done.Awaits, command)
	case done.Status == plan.AwaitingAnswers:
		return errors.New(hint)
	case err != nil:
		return f.withHint(err, hint)
	}
	f.notice(hint)
	return nil
}

func awaiting(request approve.Request, command string) error {
	return fmt.Errorf("%s %w\n  allow it:  %s --approve\n  refuse it: %[3]s --deny[=REASON]", console.Describe(request), errAwaitsApproval, command)
}

func (f *agentFlags) withHint(err error, hint string) error {
	if errors.Is(err, context.Canceled) { // which is not printed
		f.notice("interrupted; " + hint)
		return err
	}
	return fmt.Errorf("%w\n  %s", err, hint)
}

// worthResuming is false where starting again would lose nothing.
func worthResuming(h session.History) bool {
	return h.Unfinished() && slices.ContainsFunc(h, session.Entry.Answers)
}

// yesHelps is false on the branch of an edited request, where --yes allows nothing.
func yesHelps(mode approve.Mode, h session.History) bool {
	return mode == approve.Bypass && h.SinceEdit() == nil
}

// CommandLine is what the user types to run step in the same folder.
func (f *agentFlags) CommandLine(step string) string {
	if f.Given("directory") {
		return "lode -C " + term.Quote(f.dir) + " " + step
	}
	return "lode " + step
}

// resumeCommand repeats the flags that a session does not keep.
func (f *agentFlags) resumeCommand(step string, done event.Done, yes bool, sandbox app.Sandbox) string {
	command := f.CommandLine(step)
	if yes {
		command += " --yes"
	}
	if sandbox.Kind == "none" {
		command += " --sandbox none"
	}
	if f.defersApprovals() && (yes || done.Awaits == nil) {
		command += " --defer-approvals"
	}
	return command
}
