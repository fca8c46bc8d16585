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

// conclude is outcome, with the way to go on where the session has one.
func (c *cli) conclude(conversation *app.Conversation, done event.Done, flags agentFlags) error {
	flags.AgentOptions = conversation.Options()
	if p, open, _ := conversation.OpenPlan(); open && !flags.Rules.ReadOnly { // the status covers one that cannot be read
		return c.concludePlan(p, done, flags)
	} else if plan.IsPart(conversation.Journal().History().Last(session.Task)) {
		return outcome(done)
	}
	history, err := conversation.Journal().History(), outcome(done)
	command, waiting := c.resumeCommand(done, flags.after(history)), len(history.Waiting())
	hint := "to go on: " + command
	if waiting > 0 {
		hint = fmt.Sprintf("to go on, also with the messages that wait (%d): %s", waiting, command)
	}
	switch {
	case done.Awaits != nil:
		if c.quiet && done.Awaits.Diff != "" {
			c.notice("`lode sessions show " + done.Session + "` ends with the change")
		}
		return fmt.Errorf("%s %w\n  allow it:  %s --approve\n  refuse it: %[3]s --deny[=REASON]", console.Describe(*done.Awaits), errAwaitsApproval, command)
	case err == nil || errors.Is(err, errUsage) || flags.NoSession || waiting == 0 && !worthResuming(history):
		if errors.Is(err, context.Canceled) {
			c.notice("interrupted")
		}
		return err
	case errors.Is(err, context.Canceled): // which is not printed
		c.notice("interrupted; " + hint)
		return err
	}
	return fmt.Errorf("%w\n  %s", err, hint)
}

// worthResuming is false where starting again would lose nothing.
func worthResuming(h session.History) bool {
	return h.Unfinished() && slices.ContainsFunc(h, session.Entry.Answers)
}

// after leaves out --yes where it would allow nothing, which is on the branch of an edited request.
func (f agentFlags) after(h session.History) agentFlags {
	if f.Rules.Safety.Mode == approve.Bypass && h.SinceEdit() != nil {
		f.Rules.Safety.Mode = approve.Default
	}
	return f
}

// resumeCommand repeats the flags that a session does not keep.
func (c *cli) resumeCommand(done event.Done, flags agentFlags) string {
	command := "lode "
	if flags.safety.isGiven("directory") {
		command += "-C " + term.Quote(c.dir) + " "
	}
	command += commandFor(flags.Rules.ReadOnly) + " --resume " + done.Session
	bypasses := flags.Rules.Safety.Mode == approve.Bypass
	if bypasses {
		command += " --yes"
	}
	if flags.Sandbox.Kind == "none" {
		command += " --sandbox none"
	}
	if flags.defersApprovals() && (bypasses || done.Awaits == nil) {
		command += " --defer-approvals"
	}
	return command
}
