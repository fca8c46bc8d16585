package task

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/cmd/lode/internal/cli"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/term"
	"github.com/lode/lode/internal/ui/console"
)

// remedies name the flag that moves each limit.
var remedies = map[event.Status]string{
	event.TestsNotRun:   "; mend that, or pass --test-command or --no-test",
	event.MaxTurns:      "; --max-turns allows more",
	event.MaxIterations: "; --max-iterations allows more",
	event.MaxTokens:     "; --max-tokens allows more",
	event.MaxCost:       "; --max-cost allows more",
	event.CostUnknown:   "; give it a price in a profile, or use --max-tokens",
	event.RateLimited:   "; try again later, or name another model with --fallback",
	event.Filtered:      "; reword the task, or choose another model",
	event.CutShort:      "; try again, or name another model with --fallback",
	event.WindowFull:    "; set --window to what the model has, or split the task",
	event.TaskTooLong:   "; shorten it, or raise --window",
}

// Outcome turns how a task ended into the error that sets the exit code.
func Outcome(done event.Done) error {
	reason := term.Clean(done.Reason)
	message := fmt.Sprintf("%s: %s%s", done.Status, reason, remedies[done.Status])
	if done.Status == event.TestsNotRun && done.Test != nil && !done.Test.Blocked { // they were declined
		message = fmt.Sprintf("%s: %s", done.Status, reason)
	}
	switch done.Status {
	case event.Completed, event.Unverified:
		return nil
	case event.Interrupted:
		return context.Canceled
	case event.AwaitingApproval:
		return fmt.Errorf("the task %w", cli.ErrAwaitsApproval)
	case event.TaskTooLong, event.UnknownModel, event.BadAttachment:
		return cli.UsageErrorf("%s", message)
	case event.Failed:
		return errors.New(reason)
	}
	return errors.New(message)
}

// Conclude is [Outcome], with the command that goes on where the session has more to do.
func (o *Options) Conclude(conversation *app.Conversation, done event.Done) error {
	options := conversation.Options()
	if p, open, _ := conversation.OpenPlan(); open && !o.ReadOnly { // the status covers one that cannot be read
		return o.concludePlan(p, done, options)
	}
	history, err := conversation.Journal().History(), Outcome(done)
	if plan.IsPart(history.Last(session.Task)) {
		return err
	}
	step := commandFor(o.ReadOnly) + " --resume " + done.Session
	command := o.resumeCommand(step, done, yesHelps(options.Rules.Safety.Mode, history), options.Sandbox)
	hint, waiting := "to go on: "+command, len(history.Waiting())
	if waiting > 0 {
		hint = fmt.Sprintf("to go on, also with the messages that wait (%d): %s", waiting, command)
	}
	switch {
	case done.Awaits != nil:
		if o.Quiet && done.Awaits.Diff != "" {
			o.Notice("`lode sessions show " + done.Session + "` ends with the change")
		}
		return awaiting(*done.Awaits, command)
	case err == nil || errors.Is(err, cli.ErrUsage) || o.NoSession || waiting == 0 && !worthResuming(history):
		if errors.Is(err, context.Canceled) {
			o.Notice("interrupted")
		}
		return err
	}
	return o.withHint(err, hint)
}

// concludePlan is Conclude for a conversation whose plan is still open.
func (o *Options) concludePlan(p plan.Plan, done event.Done, options app.AgentOptions) error {
	step := "plan revise "
	if p.State == plan.Stopped {
		step = "plan run "
	}
	command := o.resumeCommand(step+p.ID, done, options.Rules.Safety.Mode == approve.Bypass, options.Sandbox)
	hint := "to go on: " + command
	if p.State != plan.Stopped && p.State != plan.Drafting {
		hint = p.Advice()
	}
	switch err := Outcome(done); {
	case done.Awaits != nil:
		return awaiting(*done.Awaits, command)
	case done.Status == plan.AwaitingAnswers:
		return errors.New(hint)
	case err != nil:
		return o.withHint(err, hint)
	}
	o.Notice(hint)
	return nil
}

func awaiting(request approve.Request, command string) error {
	return fmt.Errorf("%s %w\n  allow it:  %s --approve\n  refuse it: %[3]s --deny[=REASON]", console.Describe(request), cli.ErrAwaitsApproval, command)
}

func (o *Options) withHint(err error, hint string) error {
	if errors.Is(err, context.Canceled) { // which is not printed
		o.Notice("interrupted; " + hint)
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
func (o *Options) CommandLine(step string) string {
	if o.Given("directory") {
		return "lode -C " + term.Quote(o.Dir) + " " + step
	}
	return "lode " + step
}

// resumeCommand repeats the flags that a session does not keep.
func (o *Options) resumeCommand(step string, done event.Done, yes bool, sandbox app.Sandbox) string {
	command := o.CommandLine(step)
	if yes {
		command += " --yes"
	}
	if sandbox.Kind == "none" {
		command += " --sandbox none"
	}
	if o.defersApprovals() && (yes || done.Awaits == nil) {
		command += " --defer-approvals"
	}
	return command
}
func commandFor(question bool) string {
	if question {
		return "ask"
	}
	return "run"
}
