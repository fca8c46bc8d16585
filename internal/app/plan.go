package app

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/loop"
	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/config"
)

// Plans holds the plans of the project in dir. It lists, shows, edits and
// cancels them; what needs a model is [Work] for a conversation.
func Plans(dir string) (plan.Store, error) {
	home, err := config.Home()
	if err != nil {
		return plan.Store{}, err
	}
	return plan.Open(plansIn(home), dir)
}

func plansIn(home string) string { return filepath.Join(home, "plans") }

// ErrHasPlan refuses a second plan in one session.
var ErrHasPlan = badState("this session has a plan already: say what to change, or close it with /cancel-plan")

// DraftPlan makes a plan for task, and changes no file. Like all work on a plan, it is one turn however many tasks
// that takes, with a [plan.Progress] as each milestone starts and ends, and a [plan.Report] before its end.
func DraftPlan(task string) Work {
	return onPlan(true, func(p plan.Planner) (plan.Work, error) { return p.Draft(task) })
}

// RevisePlan is [plan.Planner.Revise].
func RevisePlan(id, text string, decision *approve.Decision) Work {
	return onPlan(true, func(p plan.Planner) (plan.Work, error) { return p.Revise(id, text, decision) })
}

// AnswerPlan is [plan.Planner.Answer].
func AnswerPlan(id string, answers ...string) Work {
	return onPlan(true, func(p plan.Planner) (plan.Work, error) { return p.Answer(id, answers) })
}

// RunPlan is [plan.Planner.Run]. In a new conversation, it takes over the messages that wait in the plan's last.
func RunPlan(id string, revision int, decision *approve.Decision) Work {
	return onPlan(false, func(p plan.Planner) (plan.Work, error) { return p.Run(id, revision, decision) })
}

func onPlan(drafts bool, prepare func(plan.Planner) (plan.Work, error)) Work {
	return func(c *Conversation) (turn, error) {
		store, err := Plans(c.Project.Root)
		if err != nil {
			return turn{}, err
		}
		if c.options.Rules.ReadOnly {
			return turn{}, badState("a conversation that only answers questions cannot work on a plan")
		}
		run, err := prepare(plan.Planner{
			Store: store, Agent: plan.Agent{Run: c.runTask, Journal: c.Journal(), Mode: c.Mode},
			Emit: c.recorder.Publish, Ask: c.options.Ask, Moved: c.carryOver,
		})
		return turn{run, drafts}, err
	}
}

// Message is a user's plain message. While the conversation has an open plan,
// it answers the next question or else revises the plan. Otherwise it is a task.
func Message(task loop.Task) Work {
	return byPlan(Task(task), func(p plan.Plan) Work {
		text := session.WithFiles(task.Text, task.Files)
		switch {
		case len(task.Images) > 0:
			return refuse("a plan takes no pasted image: save it, and name it as @FILE")
		case p.State == plan.Waiting:
			return AnswerPlan(p.ID, text)
		}
		return RevisePlan(p.ID, text, nil)
	})
}

// Continue goes on with the open plan, or else with the unfinished task.
func Continue() Work {
	return byPlan(GoOn(nil), func(p plan.Plan) Work {
		switch p.State {
		case plan.Drafting:
			return RevisePlan(p.ID, "", nil)
		case plan.Stopped:
			return RunPlan(p.ID, 0, nil)
		}
		return refuse(PlanAdvice(p))
	})
}

// RunOpenPlan carries out the conversation's open plan.
func RunOpenPlan() Work {
	return byPlan(refuse(noOpenPlan), func(p plan.Plan) Work {
		if p.State == plan.Waiting || p.State == plan.Drafting {
			return refuse(PlanAdvice(p))
		}
		return RunPlan(p.ID, 0, nil)
	})
}

const noOpenPlan = "this session has no open plan: /plan TASK drafts one"

// byPlan picks the work by whether the conversation has an open plan.
func byPlan(without Work, with func(plan.Plan) Work) Work {
	return func(c *Conversation) (turn, error) {
		p, open, err := c.OpenPlan()
		switch {
		case err != nil:
			return turn{}, err
		case open:
			return with(p)(c)
		}
		return without(c)
	}
}

func refuse(reason string) Work {
	return func(*Conversation) (turn, error) { return turn{}, badState("%s", reason) }
}

// CancelOpenPlan closes the conversation's open plan.
func (c *Conversation) CancelOpenPlan() error {
	p, open, err := c.OpenPlan()
	if !open {
		return cmp.Or(err, badState(noOpenPlan))
	}
	store, err := Plans(c.Project.Root)
	if err == nil {
		_, err = store.Cancel(p.ID)
	}
	return err
}

// OpenPlan is the plan that the conversation last worked on, unless that is finished or cancelled.
func (c *Conversation) OpenPlan() (p plan.Plan, open bool, err error) {
	return openPlan(c.Journal().History())
}

func openPlan(h session.History) (p plan.Plan, open bool, err error) {
	id := plan.Of(h)
	if id == "" {
		return p, false, nil
	}
	store, err := Plans(h.Header().Root)
	if err == nil {
		p, err = store.Find(id)
	}
	if errors.Is(err, plan.ErrNotFound) {
		return p, false, nil
	}
	return p, err == nil && !p.State.Closed(), err
}

// CheckPlan refuses what would do a plan's work outside its run: a new task in a
// session with an open plan, or with goOn, going on with a task of a plan's.
func CheckPlan(h session.History, goOn, readOnly bool) error {
	ours := goOn && plan.IsPart(h.Last(session.Task))
	if readOnly && !ours {
		return nil
	}
	switch p, open, err := openPlan(h); {
	case err != nil:
		return err
	case open:
		return badState("session %s is taken up by a plan\n  %s\n  `lode plan cancel %s` frees the session for other work", h.Header().Session, p.Advice(), p.ID)
	case ours && h.Unfinished():
		return badState("the last task of session %s was part of a plan that is closed: give it a new one", h.Header().Session)
	}
	return nil
}

// PlanAdvice says where p stands, and which /commands take it further.
func PlanAdvice(p plan.Plan) string {
	switch p.State {
	case plan.Waiting:
		q := p.Open()[0]
		text := q.Text + "\n"
		for i, option := range q.Options {
			text += fmt.Sprintf("\n%d. %s", i+1, option)
		}
		return text + "\n\nYour next message is the answer."
	case plan.Drafting:
		return "The draft is not finished: /continue goes on with it, and /cancel-plan closes it."
	case plan.Ready:
		return "The plan is ready: /run starts it, a message revises it, and /cancel-plan closes it."
	case plan.Stopped:
		return fmt.Sprintf("The plan stopped at milestone %d: /run goes on, a message revises it, and /cancel-plan closes it.", p.Current().Number)
	case plan.Unverified:
		return "The plan is finished, but some of it has no check."
	}
	return fmt.Sprintf("The plan is %s.", p.State)
}

// carryOver moves here the messages that wait in the session which a plan has left.
func (c *Conversation) carryOver(from string) {
	moved, err := c.takeWaiting(from)
	if moved > 0 {
		c.notify(fmt.Sprintf("the messages that waited in session %s (%d) wait in this one now", from, moved))
	}
	if err != nil && !errors.Is(err, session.ErrNoSession) {
		c.notify(fmt.Sprintf("messages may still wait in session %s, which `lode sessions show %[1]s` shows: %v", from, err))
	}
}

// takeWaiting writes each message here before it withdraws it there, so that a kill loses none.
func (c *Conversation) takeWaiting(from string) (moved int, err error) {
	saved, err := FindSession(from)
	if err != nil {
		return 0, err
	}
	if tree, err := session.Read(saved.Path); err != nil || len(tree.Latest().Waiting()) == 0 {
		return 0, err
	}
	old, err := session.Open(saved.Path)
	if err != nil {
		return 0, err
	}
	defer old.Close()
	for _, e := range old.History().Waiting() {
		if err := c.queue(e.Turn, loop.TaskOf(e)); err != nil {
			return moved, err
		}
		moved++
		if err := old.Append(session.Entry{Kind: session.Withdrawn, Ref: e.ID}); err != nil {
			return moved, err
		}
	}
	return moved, nil
}
