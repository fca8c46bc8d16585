package app

import (
	"context"

	"github.com/lode/lode/agent/approve"
	"github.com/lode/lode/agent/ask"
	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/llm/provider"
	"github.com/lode/lode/internal/project"
)

// OpenModel fills in the agent's model.
func (s *Setup) OpenModel(ctx context.Context) (err error) {
	s.Agent.Model, err = openFor(ctx, s.Model, s.Agent.Rules, s.Kept)
	return err
}

// Converse opens the conversation, once the model is open. The caller must close it.
func (s Setup) Converse(ctx context.Context) (c *Conversation, err error) {
	if s.Project == nil {
		if s.Project, err = project.Open(s.Dir, s.Retrieval); err != nil {
			return nil, err
		}
	}
	c, err = Converse(ctx, s.Project, s.Agent)
	if err != nil {
		return nil, err
	}
	c.chosen.first = s.Model
	return c, nil
}

// Launcher gives the Setup of a folder, for a front end that outlives its
// conversations. It reads the settings at each call, and so sees a login or a
// trust that was given since. With a journal, it restores that session's choices.
// It is safe for concurrent use.
type Launcher func(dir, journal string, notify func(string)) (Setup, error)

// Launch is what a front end brings to a [Launcher]. Any field may be empty, but
// for Dir or Session, and Approver for a conversation.
type Launch struct {
	Dir string
	// Session is the id, or its start, of one to take up. It goes on in its own
	// folder, which must be in the project of Dir.
	Session string

	Approver approve.Approver
	Emit     func(event.Event)
	Ask      ask.Func
	Notify   func(string) // remarks on settings, models and the index, from any goroutine
	Progress func(what string, done, total int64)

	// Adjust may change the Setup last, for example to add servers or to name another model.
	Adjust func(*Setup)
}

// Open starts an interactive conversation, or takes one up. ctx bounds only the
// opening. The error is [provider.ErrNoModel] if none is set up. The caller must close
// the conversation, after [Conversation.FinishLearning].
func (l Launcher) Open(ctx context.Context, launch Launch) (*Conversation, error) {
	setup, err := l.Setup(launch)
	if err != nil {
		return nil, err
	}
	return setup.Open(ctx)
}

// Open is [Launcher.Open], for a front end that has looked at the Setup first.
func (s Setup) Open(ctx context.Context) (*Conversation, error) {
	if err := s.OpenModel(ctx); err != nil {
		return nil, err
	}
	lasting, end := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, end)()
	c, err := s.Converse(lasting)
	if err != nil {
		end()
		return nil, err
	}
	c.closers = append([]func(){end}, c.closers...)
	return c, nil
}

// Project opens a folder for searching, which needs no model.
func (l Launcher) Project(launch Launch) (*project.Project, error) {
	setup, err := l.Setup(launch)
	if err != nil {
		return nil, err
	}
	return project.Open(setup.Dir, setup.Retrieval)
}

// Models lists those that are ready for a new conversation.
func (l Launcher) Models(ctx context.Context, launch Launch) ([]provider.Listing, error) {
	setup, err := l.Setup(launch)
	if err != nil {
		return nil, err
	}
	return setup.Model.Ready(ctx)
}

// Setup is what Open would work with. It asks no server.
func (l Launcher) Setup(launch Launch) (Setup, error) {
	dir, journal, err := launch.place()
	if err != nil {
		return Setup{}, err
	}
	if launch.Notify == nil {
		launch.Notify = func(string) {}
	}
	if launch.Emit == nil {
		launch.Emit = func(event.Event) {}
	}
	s, err := l(dir, journal, launch.Notify)
	if err != nil {
		return Setup{}, err
	}
	s.Model.Notify, s.Retrieval.Notify, s.Retrieval.Progress = launch.Notify, launch.Notify, launch.Progress
	s.Agent.Approver, s.Agent.Emit, s.Agent.Ask = launch.Approver, launch.Emit, launch.Ask
	s.Agent.Journal, s.Agent.Background = journal, true
	if launch.Adjust != nil {
		launch.Adjust(&s)
	}
	return s, nil
}

func (l Launch) place() (dir, journal string, err error) {
	if l.Session == "" {
		return l.Dir, "", NeedFolder(l.Dir)
	}
	saved, err := FindSession(l.Session)
	if err != nil {
		return "", "", err
	}
	dir, err = resumableRoot(saved, l.Dir)
	return dir, saved.Path, err
}
