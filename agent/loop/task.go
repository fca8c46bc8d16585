package loop

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"strings"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/attach"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/agent/verify"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/tools"
)

// Task is a piece of work for the model. A new one needs Text or a Brief.
type Task struct {
	Text   string // the user's own words
	Images []llm.Image
	Files  []session.File
	session.Terms
	// Plan is one that the user has approved. It stays in the model's context until another replaces it.
	Plan string
	// Detail, if not nil, is kept as JSON in the task's entry, for its owner to replay it by.
	Detail any
	// Queued is the entry in which it has waited, if it has.
	Queued int

	// Resume takes up the journal's unfinished task in place of all the above, with its limits counted afresh.
	Resume bool
	// Decision answers the approval that the unfinished task deferred. Without one, that is asked for again.
	Decision *approve.Decision

	// Tools are offered for this task, beside the conversation's.
	Tools []tools.Tool
	// Spent is what earlier tasks have used of the same limits.
	Spent llm.Usage
	// Verify, if not nil, gives the verifier that takes the place of the project's tests.
	Verify func(*verify.Tests) Verifier
}

// TaskOf is the message that waits in a Queued entry.
func TaskOf(queued session.Entry) Task {
	return Task{Text: queued.Text, Images: queued.Images, Files: queued.Files, Queued: queued.ID}
}

// Said is the event that shows the task as the user's message.
func (t Task) Said() event.Said { return event.Said{Text: t.Text, Images: t.Images, Files: t.Files} }

// SystemPrompt is that of a conversation's own tasks. testCommand is empty if no tests will run.
func SystemPrompt(toolset Toolset, retrieval bool, testCommand string) string {
	name := "run"
	if toolset.ReadOnly {
		name = "ask"
	}
	return fill(name, map[string]any{"Pack": retrieval, "Search": toolset.Find("search").Name != "", "TestCommand": testCommand})
}

// WithInstructions adds the user's and the project's standing instructions to a system prompt.
func WithInstructions(system, instructions string) string {
	if instructions == "" {
		return system
	}
	return system + "\n\n" + fill("instructions", instructions)
}

// Intake puts the user's words into a loop's journal. Its methods are steps.
type Intake struct {
	Loop      *Loop
	Workspace *tools.Workspace // has the files that the words attach
	Task      Task
}

// Open begins the task, or takes it up. No call that may have begun is run again.
func (in Intake) Open(ctx context.Context) error {
	if in.Task.Resume {
		return in.resume()
	}
	l, task := in.Loop, in.Task
	if l.Execute.Policy.Gate.Mode() == approve.Plan && !task.ReadOnly && !l.Tools.ReadOnly {
		task.Brief = strings.TrimSpace(task.Brief + "\n" + fill("plan-mode", nil))
	}
	entry := session.Entry{Kind: session.Task, Text: task.Text, Images: task.Images, Files: task.Files, Ref: task.Queued}
	if task.Terms != (session.Terms{}) {
		entry.Terms = &task.Terms
	}
	if task.Detail != nil {
		entry.Detail = event.Detail(task.Detail)
	}
	if err := in.admit(ctx, &entry, textsize.EstimateTokens(task.Plan)); err != nil {
		if task.Queued != 0 { // it is not to come up again
			err = errors.Join(err, l.Recorder.Record(notAdmitted(task.Queued)))
		}
		return err
	}

	if err := cmp.Or(l.CloseCalls(), in.recordSetup()); err != nil {
		return err
	}
	if task.Plan != "" && l.Recorder.Secrets.Mask(task.Plan) != l.Recorder.History().Last(session.Agreed).Text {
		if err := l.Recorder.Record(session.Entry{Kind: session.Agreed, Text: task.Plan}); err != nil {
			return err
		}
	}
	err := l.Recorder.Record(entry)
	l.begun, l.Execute.Policy.ReadOnly = err == nil, task.ReadOnly
	return err
}

func (in Intake) resume() error {
	l, policy := in.Loop, in.Loop.Execute.Policy
	history := l.Recorder.History()
	if !history.Unfinished() {
		return errors.New("the session has no unfinished task: give it a new one")
	}
	task := history.From(session.Task)
	l.begun, policy.ReadOnly, policy.Granted = true, task[0].TaskTerms().ReadOnly, grantedTests(task)
	if awaited, awaits := history.Awaited(); !awaits {
		if err := l.CloseCalls(); err != nil {
			return err
		}
	} else if in.Task.Decision != nil {
		policy.Answer = &approve.Answer{Decision: *in.Task.Decision, CallID: awaited.CallID, Shown: awaited.Text}
	}
	if err := in.recordSetup(); err != nil {
		return err
	}

	history = l.Recorder.History()
	messages := history.Request().Messages
	ended, tested := event.Status(task.Last(session.Done).Status), task.Last(session.Test)
	onlyUntested := tested.ID > task.Last(session.Reply).ID && tested.Status == string(event.TestNotRun) && event.TestResultOf(tested).Command != ""
	switch {
	case history.Answered() && ended == event.Refused && !onlyUntested:
		return l.Note(fill("try-again", nil))
	case history.Answered() && (ended == event.Incomplete || ended == event.GaveUp):
		return l.Note(fill("incomplete", task.Last(session.Done).Text))
	case !history.Answered() && messages[len(messages)-1].Role == llm.Assistant && len(history.OpenCalls()) == 0:
		return l.Note(fill("go-on", nil))
	}
	return nil
}

// grantedTests lists the test commands whose deferred approval the user gave during task, since any edit of it.
func grantedTests(task session.History) (commands []string) {
	if edited := task.SinceEdit(); edited != nil {
		task = edited
	}
	for i, e := range task {
		if e.Kind != session.Action || e.CallID != "" {
			continue
		}
		if awaited, ok := task[:i].Awaited(); ok && awaited.CallID == "" {
			commands = append(commands, awaited.Text)
		}
	}
	return commands
}

// recordSetup journals the model, the system prompt and the tools, where they are not the conversation's so far.
func (in Intake) recordSetup() error {
	l := in.Loop
	if err := l.Model.RecordChoice(); err != nil {
		return err
	}
	history := l.Recorder.History()
	was, is := history.Header(), session.Header{System: l.Recorder.Secrets.Mask(l.System), Tools: l.Tools.Offered()}
	if history.SinceEdit() != nil { // the user has seen to it
		is.System = was.System
	}
	if was.System == is.System && reflect.DeepEqual(was.Tools, is.Tools) {
		return nil
	}
	return l.Recorder.Record(session.Entry{Kind: session.Setup, Header: &is})
}

// Steer puts the steering messages that wait before the model.
// One that cannot be given is withdrawn with a notice, and the task goes on.
func (in Intake) Steer(ctx context.Context) error {
	recorder := in.Loop.Recorder
	for _, queued := range recorder.History().Waiting() {
		if queued.Turn != session.Steering {
			continue
		}
		entry := session.Entry{Kind: session.Steer, Text: queued.Text, Images: queued.Images, Files: queued.Files, Ref: queued.ID}
		err := in.admit(ctx, &entry, 0)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			recorder.Notify("your message was not given to the model: " + err.Error())
			entry = notAdmitted(queued.ID)
		}
		if err := recorder.Record(entry); err != nil {
			return err
		}
	}
	return nil
}

func notAdmitted(queued int) session.Entry {
	return session.Entry{Kind: session.Withdrawn, Ref: queued, Status: session.NotAdmitted}
}

// admit checks that the user's words fit beside so many other tokens, and attaches the files that they name.
func (in Intake) admit(ctx context.Context, entry *session.Entry, beside int) error {
	l := in.Loop
	model, room, size := l.Model.Model, l.Window.Budget().Task(), beside+textsize.EstimateTokens(entry.UserText())
	switch {
	case size > room:
		return event.TaskTooLong.Errorf("the task is about %d tokens, and a window of %d leaves room for %d", size, model.Window, room)
	case len(entry.Images) > 0 && !model.Vision:
		return event.BadAttachment.Errorf("%s cannot see images: choose a model that can, or describe it in words", model.Model)
	}
	files := attach.Attacher{Workspace: in.Workspace, History: l.Recorder.History(), Model: model.Choice, Vision: model.Vision, Notify: l.Recorder.Notify}
	return files.Attach(ctx, entry, min(room/2, room-size)) // a task is never snipped, so its files get only half of its room
}
