package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/llm/provider"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/app/command"
	"github.com/lode/lode/internal/project"
	"github.com/lode/lode/retrieve"
)

// learningTime is how long a session that is left may go on learning.
const learningTime = 10 * time.Second

// opener opens the chat's conversations, one in place of another, and the folder that they work in. Only the main
// lane opens anything.
type opener struct {
	launcher app.Launcher
	hooks    app.Launch // all of a Launch but the folder and the session
	aside    bool
	life     context.Context
	guard    panicGuard
	status   *status
	notices  *notices
	left     func() // called when a conversation has been closed for another

	wanted string // the session to resume as soon as there is a model
	folder atomic.Pointer[folder]
}

// setup gives a side conversation the tools of lode ask, and has it learn and save nothing.
func (o *opener) setup(session string) (app.Setup, error) {
	launch := o.hooks
	launch.Dir, launch.Session = o.status.snapshot().Dir, session
	setup, err := o.launcher.Setup(launch)
	if o.aside {
		setup.Agent.Rules.ReadOnly, setup.Agent.Remember, setup.Agent.NoSession = true, false, true
	}
	return setup, err
}

// firstSetup falls back on a new session, and gives the chat the permission mode that it begins in.
func (o *opener) firstSetup(session string, warn func(error)) (app.Setup, error) {
	o.wanted = session
	setup, err := o.setup(session)
	if err != nil && session != "" {
		warn(fmt.Errorf("%w\nThis is a new session; /resume lists the others", err))
		return o.firstSetup("", warn)
	} else if err != nil {
		return setup, err
	}
	s, mode := o.status, cmp.Or(setup.Agent.Rules.Safety.Mode, approve.Default)
	s.update(func() {
		s.mayBypass = mode == approve.Bypass
		if !s.modeChosen {
			s.state.Mode = mode
		}
	})
	return setup, nil
}

// open is [command.Env.Open].
func (o *opener) open(ctx context.Context, to command.Destination) (*app.Conversation, error) {
	old := o.status.current()
	if old != nil && to.Model != "" {
		err := old.SwitchModel(ctx, to.Model)
		o.status.update(o.status.measure)
		return old, err
	}
	if to.New {
		o.wanted = ""
	}
	to.Session = cmp.Or(to.Session, o.wanted)
	o.notices.hold(true)
	defer o.notices.hold(false)
	setup, err := o.setup(to.Session)
	if err == nil {
		err = o.enter(ctx, setup, to)
	}
	if _, badModel := errors.AsType[provider.ChoiceError](err); badModel && old == nil {
		o.wanted = to.Session
	}
	return o.status.current(), err
}

// enter opens a conversation in place of the present one, which stays if that fails.
func (o *opener) enter(ctx context.Context, setup app.Setup, to command.Destination) error {
	o.notices.hold(true)
	defer o.notices.hold(false)
	s, old := o.status, o.status.current()
	f, err := o.folderFor(setup)
	if err != nil {
		return err
	}
	if old == nil { // searching need not wait for a model
		o.moveTo(f)
	}
	setup.Project = f.Project
	if to.SameModel {
		setup.ChooseAs(old)
	} else if to.Model != "" {
		setup.Choose(to.Model)
	}
	conversation, err := setup.Open(ctx)
	if err != nil {
		if f != o.folder.Load() {
			f.close()
		}
		return err
	}
	if old != nil {
		learning, stop := context.WithTimeout(ctx, learningTime)
		defer stop()
		old.FinishLearning(learning)
		old.Close()
		o.left()
	}
	o.moveTo(f)
	o.wanted = ""
	advice := adviceOnResuming(conversation)
	s.update(func() {
		s.conversation, s.state.Jobs = conversation, nil
		if keepsMode := old == nil && s.modeChosen || old != nil && to.New; !keepsMode {
			s.state.Mode = conversation.Mode()
		}
		conversation.SetMode(s.state.Mode)
		if old != nil || to.Session != "" {
			s.replay()
		}
		s.measure()
		// These go ahead of the state, which tells the client that the opening is over.
		s.out.tell(advice)
		o.notices.hold(false)
	})
	return nil
}

func (o *opener) moveTo(f *folder) {
	if old := o.folder.Swap(f); old != f {
		o.status.update(func() { o.status.state.Dir = f.Root })
		old.close()
	}
	o.notices.mentionTrust(&o.status.settings().Project)
}

// folder is a project that is watched. It outlasts conversations, and needs no model.
type folder struct {
	*project.Project
	mode retrieve.Mode
	stop func()
}

func (f *folder) close() {
	if f != nil {
		f.stop()
	}
}

// folderFor gives the present folder if it suits setup, and else a new one, whose index it starts to update.
func (o *opener) folderFor(setup app.Setup) (*folder, error) {
	if f := o.folder.Load(); f != nil && f.Root == absolute(setup.Dir) && f.mode == setup.Retrieval.Mode {
		return f, nil
	}
	p, err := project.Open(setup.Dir, setup.Retrieval)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(o.life)
	unwatch, updated := p.Watch(), make(chan struct{})
	o.guard.spawn(func() {
		defer close(updated)
		defer o.status.progress("", 0, 0)
		err := updateIndex(ctx, p, !setup.Agent.Rules.NoRetrieval && setup.Retrieval.Mode != retrieve.BM25)
		if err != nil && ctx.Err() == nil {
			o.notices.add("the index cannot be updated: " + err.Error())
		}
	})
	return &folder{p, setup.Retrieval.Mode, func() {
		cancel()
		<-updated
		unwatch()
	}}, nil
}

func updateIndex(ctx context.Context, p *project.Project, embed bool) error {
	snapshot, err := p.Index.Update(ctx)
	if err != nil {
		return err
	}
	defer snapshot.Close()
	if embed {
		_ = snapshot.Embed(ctx) // a search says what it has to do without
	}
	return nil
}
