package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm/provider"
	"github.com/lode/lode/agent/plan"
	"github.com/lode/lode/internal/app"
)

// learningTime is how long a session that is left may go on learning.
const learningTime = 10 * time.Second

// destination is a conversation to open.
type destination struct {
	session   string // empty for a new one
	model     string // if empty, the session or the settings choose
	sameModel bool   // as that of the present conversation
}

func (c *Chat) launch(session string) app.Launch {
	return app.Launch{Dir: c.State().Dir, Session: session, Approver: approver{c}, Emit: c.relay, Ask: c.askForPlan, Notify: c.remark, Progress: c.progress}
}

// open is the first job.
func (c *Chat) open(ctx context.Context, session string) error {
	defer close(c.opened)
	c.wanted = session
	setup, err := c.launcher.Setup(c.launch(session))
	if err != nil && session != "" {
		c.fail(fmt.Errorf("%w\nThis is a new session; /resume lists the others", err))
		c.wanted = ""
		setup, err = c.launcher.Setup(c.launch(""))
	}
	if err != nil {
		return err
	}
	c.update(func() {
		if c.mayBypass = setup.Agent.Rules.Safety.Mode == approve.Bypass; !c.modeChosen {
			c.state.Mode = cmp.Or(setup.Agent.Rules.Safety.Mode, approve.Default)
		}
	})
	err = c.enterWith(ctx, setup, destination{session: c.wanted})
	if !errors.Is(err, provider.ErrNoModel) {
		return withWayOn(err)
	}
	c.update(func() {
		if len(c.main.waiting) == 0 { // a message asks for itself, and a command may need no model
			c.push(&c.main, &job{run: func(ctx context.Context) error {
				err := c.welcome(ctx)
				if err != nil {
					c.abandon(ctx)
				}
				return err
			}})
		}
	})
	return nil
}

func withWayOn(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w\nThe model is not open. A message tries again, /model chooses another, and /search works without one", err)
}

// connect gives the conversation, and opens one if there is none.
func (c *Chat) connect(ctx context.Context) (*app.Conversation, error) {
	if conversation := c.current(); conversation != nil {
		return conversation, nil
	}
	err := c.enter(ctx, destination{session: c.wanted})
	if errors.Is(err, provider.ErrNoModel) {
		err = c.welcome(ctx)
	} else {
		err = withWayOn(err)
	}
	if err != nil {
		return nil, err
	}
	return c.withModel()
}

// enter opens a conversation in place of the present one, which stays if that fails.
func (c *Chat) enter(ctx context.Context, to destination) error {
	defer c.holdRemarks()()
	setup, err := c.launcher.Setup(c.launch(to.session))
	if err != nil {
		return err
	}
	return c.enterWith(ctx, setup, to)
}

// enterWith is enter for one who has the Setup, which costs a reading of the journal.
func (c *Chat) enterWith(ctx context.Context, setup app.Setup, to destination) error {
	defer c.holdRemarks()()
	old := c.current()
	f, err := c.folderFor(setup)
	if err != nil {
		return err
	}
	if old == nil { // searching need not wait for a model
		c.moveTo(f)
	}
	if setup.Project = f.Project; to.sameModel {
		setup.ChooseAs(old)
	} else if to.model != "" {
		setup.Choose(to.model)
	}
	conversation, err := setup.Open(ctx)
	if err != nil {
		if f != c.folder {
			f.close()
		}
		return err
	}
	if old != nil {
		learning, stop := context.WithTimeout(ctx, learningTime)
		defer stop()
		old.FinishLearning(learning)
		old.Close()
		c.ran = nil
	}
	c.moveTo(f)
	c.wanted = ""
	c.update(func() {
		if c.conversation = conversation; old != nil && to.session != "" || !c.modeChosen {
			c.state.Mode, c.modeChosen = conversation.Mode(), false
		}
		conversation.SetMode(c.state.Mode)
		if old != nil || to.session != "" {
			c.replay()
		}
		c.takeMeasure()
	})
	c.sayWhatIsLeft(conversation)
	return nil
}

func (c *Chat) moveTo(f *folder) {
	if old := c.folder; f != old {
		c.update(func() { c.folder, c.state.Dir = f, f.Root })
		old.close()
	}
	c.mentionTrust()
}

// replay needs the lock.
func (c *Chat) replay() {
	journal := c.conversation.Journal()
	began, events := Began{Session: journal.ID()}, []event.Event{}
	for _, past := range plan.Replay(journal.History()) {
		if events = append(events, past.Event); past.Event.Type() == (event.Said{}).Type() {
			began.Messages++
		}
	}
	began.Events = len(events)
	c.out.put(append([]event.Event{began}, events...)...)
}

// sayWhatIsLeft tells how to go on with a conversation that was taken up.
func (c *Chat) sayWhatIsLeft(conversation *app.Conversation) {
	history := conversation.Journal().History()
	_, awaits := history.Awaited()
	var text string
	switch p, open, _ := conversation.OpenPlan(); {
	case open:
		text = app.PlanAdvice(p)
	case app.CheckPlan(history, true, false) != nil: // what is unfinished belongs to a plan that is closed
		return
	case awaits:
		text = "The last task waits for an approval: /continue shows it, and a message starts a new task."
	case history.Unfinished():
		text = "The last task is unfinished: /continue goes on with it, and a message starts a new one."
	case len(history.Waiting()) > 0:
		text = "Messages still wait in this session: /continue sends them."
	default:
		return
	}
	c.out.put(Output{Text: text})
}
