package chat

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/loop"
	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/app/command"
	"github.com/lode/lode/tools/jobs"
)

// runner has the agent work on the main lane's job, gives it the messages that come meanwhile, and relays its events.
type runner struct {
	out     *outbox
	status  *status
	queue   *queue
	notices *notices
	env     func() *command.Env
	ran     ShellLog // belongs to the main lane

	// The status's lock guards these.
	running   bool     // the agent is at work, on a task or its follow-ups
	accepting bool     // and has not been stopped, so it takes messages
	ended     bool     // one of its tasks has ended, so the conversation begins any further one by itself
	followUps []string // the messages that waited when its last task ended
	checked   int      // the journal's entries up to this one have been searched for refused messages
}

// message is the job of giving task to the agent. One that it never begins goes back to the user.
func (r *runner) message(input Input, task loop.Task) *job {
	var plain *loop.Task
	if task.Brief == "" {
		plain = &task
	}
	return &job{input: input, task: true, plain: plain, run: func(ctx context.Context) error {
		e := r.env()
		if err := command.Connect(ctx, e); err != nil {
			return notTaken(err)
		}
		_, planning, _ := e.Conversation.OpenPlan()
		if planning && task.Brief != "" {
			return notTaken(errors.New("a plan is open, and takes only your own words: /run starts it, and /cancel-plan closes it"))
		} else if !planning {
			task.Brief = strings.TrimSpace(task.Brief + "\n\n" + r.ran.brief(e.Conversation.Model().Window))
		}
		r.out.put(task.Said())
		lastTask := func() int { return e.Conversation.Journal().History().Last(session.Task).ID }
		before := lastTask()
		err := r.work(ctx, app.Message(task))
		switch began := lastTask() != before; {
		case !began && (!planning || err != nil): // a plan keeps the words that it was given
			r.queue.abandon(ctx, input)
		case !planning:
			r.ran.clear()
		}
		return err
	}}
}

// work is [command.Env.Work]. Messages that the agent did not come to go next if all went well, and else back to the user.
func (r *runner) work(ctx context.Context, work app.Work) error {
	conversation := r.status.current()
	r.status.update(func() { r.begin(ctx) })
	done, err := conversation.Do(ctx, work)
	r.status.update(func() {
		r.running, r.accepting, r.ended = false, false, false
		conversation.Release()
	})
	if r.queue.life.Err() != nil {
		return err // what waits stays in the journal, for a resume
	}
	withdrawn, withdrawErr := conversation.Withdraw()
	var left []Input
	for _, message := range withdrawn {
		left = append(left, inputOf(message))
	}
	r.status.update(func() {
		if done.Status.Finished() && ctx.Err() == nil {
			for i, input := range left {
				task := loop.Task{Text: input.Text, Images: input.Images, Files: input.Files}
				r.queue.main.waiting = slices.Insert(r.queue.main.waiting, i, r.message(input, task))
			}
			left = nil
		}
	})
	if left != nil {
		r.queue.abandon(ctx, left...)
	}
	if err == nil {
		r.out.tell(adviceOnEnding(conversation, done.Status))
	}
	return errors.Join(err, withdrawErr)
}

// begin hands the agent the messages that were entered before it could take them. It needs the lock.
func (r *runner) begin(ctx context.Context) {
	conversation, main := r.status.conversation, &r.queue.main
	r.running, r.accepting = true, ctx.Err() == nil
	r.checked = len(conversation.Journal().Tree())
	if input := main.now.input; input.hold {
		conversation.Pause()
	} else if input.step {
		conversation.Step()
	}
	main.waiting = slices.DeleteFunc(main.waiting, func(j *job) bool {
		return r.accepting && j.plain != nil && !j.input.FollowUp && conversation.Steer(*j.plain) == nil
	})
}

// say gives a message to the running task, or has it wait. It needs the lock.
func (r *runner) say(message *job) (err error) {
	input, joins := message.input, r.accepting && message.plain != nil
	switch {
	case joins && !input.FollowUp:
		err = r.status.conversation.Steer(*message.plain)
	case joins && len(r.queue.main.waiting) == 0: // or else it would overtake them
		err = r.status.conversation.FollowUp(*message.plain)
	default:
		r.queue.push(message)
		return nil
	}
	if err == nil && input.hold {
		r.status.conversation.Pause()
	} else if err == nil && input.step {
		r.step()
	}
	return err
}

// step has a held task make one more request, and any other hold as soon as it can. It needs the lock.
func (r *runner) step() {
	switch s := r.status; {
	case !r.accepting:
		for _, j := range r.queue.main.jobs() {
			j.input.step, j.input.hold = true, false
		}
	case s.state.Held:
		s.conversation.Step()
	case !s.state.Stepping:
		s.conversation.Pause()
	}
}

// release ends stepping. It needs the lock.
func (r *runner) release() {
	for _, j := range r.queue.main.jobs() {
		j.input.step, j.input.hold = false, false
	}
	if r.running {
		r.status.conversation.Release()
	}
}

// relay passes on an event of the agent's.
func (r *runner) relay(ev event.Event) {
	if isStreamed(ev) {
		r.out.put(ev)
		return
	}
	r.status.update(func() {
		switch e := ev.(type) {
		case event.Notice:
			if r.notices.isHolding() {
				r.notices.add(e.Text)
				return
			}
			e.Text = command.InChat(e.Text)
			ev = e
		case jobs.Info:
			r.status.noteJob(e)
			return
		case event.Held: // the state tells of it
			return
		case event.Started:
			r.announceFollowUp()
		case event.Done:
			e.Reason = command.InChat(e.Reason)
			ev = e
			if r.running {
				r.ended, r.followUps = true, waitingIn(r.status.conversation)
			}
		case plan.Progress:
			r.status.state.Plan = e.Plan
		}
		r.out.put(ev)
		r.returnRefused()
		r.status.measure()
	})
}

// returnRefused gives back the waiting messages that the agent could not take, such as one that is too long.
// It needs the lock.
func (r *runner) returnRefused() {
	if !r.running {
		return
	}
	tree := r.status.conversation.Journal().Tree()
	for _, e := range tree[min(r.checked, len(tree)):] {
		if e.Kind == session.Withdrawn && e.Status == session.NotAdmitted {
			r.queue.giveBack([]Input{inputOf(loop.TaskOf(tree[e.Ref-1]))})
		}
	}
	r.checked = len(tree)
}

// isStreamed reports whether ev is a piece of a reply, which changes no state.
func isStreamed(ev event.Event) bool {
	switch e := ev.(type) {
	case event.Text, event.Reasoning:
		return true
	case event.Nested:
		return isStreamed(e.Event)
	}
	return false
}

// announceFollowUp gives a Said to a task that the conversation has begun by itself. It needs the lock.
func (r *runner) announceFollowUp() {
	if !r.ended {
		return
	}
	said := event.Said{Text: strings.Join(r.followUps, "\n\n")} // a plan takes them all at once
	if task, waits := r.status.conversation.Next(); waits {
		said = task.Said()
	}
	if said.Text != "" {
		r.out.put(said)
	}
}

// adviceOnEnding says what takes the work further, if anything has to.
func adviceOnEnding(conversation *app.Conversation, status event.Status) string {
	if p, open, _ := conversation.OpenPlan(); open {
		return app.PlanAdvice(p)
	}
	if history := conversation.Journal().History(); plan.IsPart(history.Last(session.Task)) || !history.Unfinished() {
		return ""
	}
	switch status {
	case event.MaxTurns, event.MaxIterations, event.MaxTokens, event.MaxCost, event.Failed:
		return "/continue goes on with the task."
	case event.RateLimited, event.UnknownModel, event.BadReplies, event.CostUnknown, event.Filtered, event.CutShort:
		return "/model chooses another model, and /continue goes on with the task."
	case event.WindowFull:
		return "/model chooses a model with a larger window, and /new starts afresh."
	}
	return ""
}

// adviceOnResuming says how to go on with a conversation that has work left.
func adviceOnResuming(conversation *app.Conversation) string {
	history := conversation.Journal().History()
	_, awaits := history.Awaited()
	switch p, open, _ := conversation.OpenPlan(); {
	case open:
		return app.PlanAdvice(p)
	case app.CheckPlan(history, true, false) != nil: // what is unfinished belongs to a plan that is closed
		return ""
	case awaits:
		return "The last task waits for an approval: /continue shows it, and a message starts a new task."
	case history.Unfinished():
		return "The last task is unfinished: /continue goes on with it, and a message starts a new one."
	case len(history.Waiting()) > 0:
		return "Messages still wait in this session: /continue sends them."
	}
	return ""
}
