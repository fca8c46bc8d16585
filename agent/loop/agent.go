// Package loop carries out tasks with a model and tools:
//
//	prepare -> retrieve -> plan -> act <-> tools -> test -> done
//	               ^                                  |
//	               +------------ reflect -------------+
//
// It knows no front end. It reports through events, asks through an
// [Approver], and journals every step before the step takes effect.
//
// Start at loop.go. The other files are named for the step or feature that they
// hold, and those of one feature share a prefix: calls, tests, summary, subagent.
package loop

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/agent/subagent"
	"github.com/lode/lode/tools"
	"github.com/lode/lode/tools/undo"
)

// Config is what an agent works with. Workspace and Checkpoints must be set,
// and for it to run a task, Model, Approver and MaxTurns.
type Config struct {
	Model        Model
	Workspace    *tools.Workspace
	MoreTools    []tools.Tool    // beside the workspace's
	Subagents    []subagent.Kind // those that the task tool can start; without any there is no such tool
	Approver     Approver
	Checkpoints  *undo.Store // where the changes of each task are recorded
	Memory       Memory      // may be nil
	Instructions string      // the user's and the project's, for the system prompt
	Emit         func(Event) // called for one event at a time
	Witness      Witness     // may be nil

	Rules
}

// Rules is what an agent may do, and for how long.
type Rules struct {
	ReadOnly bool // it answers a question, and changes nothing
	MaxTurns int  // model requests for one task
	Tests    Tests
	Safety   Safety
	Spending Spending
	// NoRetrieval gives the model no pack and no search tool, to compare with.
	NoRetrieval bool
}

// Agent is one conversation. It does one thing at a time: while a task runs,
// a method that needs it idle fails with [ErrBusy], and the rest may be called
// from any goroutine.
type Agent struct {
	config  Config
	budget  budget
	tools   []tools.Tool
	gate    *gate
	journal *session.Journal
	context contextState
	learner learner
	pace    pacer

	subagents atomic.Pointer[team] // of the latest task
	role      string               // a subagent's system prompt

	busy sync.Mutex
}

// ErrBusy means that a task is running.
var ErrBusy = errors.New("a task is running: wait for it, or stop it")

// New starts a conversation, with its journal in dir, or without a dir in
// memory alone. The caller must close it.
func New(config Config, dir string) (*Agent, error) {
	a, err := newAgent(config)
	if err != nil {
		return nil, err
	}
	header := a.setup(nil)
	header.Root, header.Choice = config.Workspace.Root(), config.Model.Choice
	if a.journal, err = session.Create(dir, header); err != nil {
		return nil, err
	}
	return a, nil
}

// Open takes up the conversation whose journal is at path. The caller must close it.
func Open(config Config, path string) (*Agent, error) {
	a, err := newAgent(config)
	if err != nil {
		return nil, err
	}
	if a.journal, err = session.Open(path); err != nil {
		return nil, fmt.Errorf("taking up the session: %w", err)
	}
	return a, nil
}

func newAgent(config Config) (a *Agent, err error) {
	var emitting sync.Mutex
	emit := config.Emit
	config.Emit = func(event Event) {
		emitting.Lock()
		defer emitting.Unlock()
		if a.witness(event); emit != nil {
			emit(event)
		}
	}
	a = &Agent{config: config, gate: &gate{mode: config.Safety.Mode, always: map[string]bool{}, floor: make(semaphore, 1)}}
	a.useModel(config.Model)
	a.tools, err = a.allowedTools()
	return a, err
}

// Journal is the record of the conversation. Only the agent may add to it.
func (a *Agent) Journal() *session.Journal { return a.journal }

// Close closes the journal.
func (a *Agent) Close() error {
	a.learner.stop()
	a.context.close()
	return a.journal.Close()
}

// whileIdle runs work unless a task is running.
func (a *Agent) whileIdle(work func() error) error {
	if !a.busy.TryLock() {
		return ErrBusy
	}
	defer a.busy.Unlock()
	return work()
}
