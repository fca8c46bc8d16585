// Package agent carries out a task with a model and tools:
//
//	prepare -> retrieve -> plan -> act <-> tools -> test -> done
//	               ^                                  |
//	               +------------ reflect -------------+
//
// It knows no front end. It reports through events, asks through an
// [Approver], and journals every step before the step takes effect.
package agent

import (
	"time"

	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/agent/suite"
	"github.com/lode/lode/tools"
)

// Config is what an agent works with. Every field but Tests must be set.
type Config struct {
	Model     llm.Model
	ModelName string
	Window    int // the model's, in tokens; every budget scales with it

	Workspace  *tools.Workspace
	JournalDir string
	Approver   Approver
	Emit       func(Event) // called from the goroutine that calls Run

	Rules
}

// Rules is what an agent may do, and for how long.
type Rules struct {
	ReadOnly bool // it answers a question, and changes nothing
	MaxTurns int  // model requests for one task
	Tests    Tests
}

// Tests says how changes are checked.
type Tests struct {
	Skip          bool
	Command       string // detected if empty
	Timeout       time.Duration
	MaxIterations int // test runs for one task
}

// Agent is one conversation.
type Agent struct {
	config  Config
	budget  budget
	tools   []tools.Tool
	journal *session.Journal
}

// New starts a conversation and its journal. The caller must close it.
func New(config Config) (*Agent, error) {
	a := &Agent{config: config, budget: budget(config.Window), tools: config.Workspace.Tools()}
	header := session.Header{Root: config.Workspace.Root(), Model: config.ModelName, Window: config.Window}
	if config.ReadOnly {
		header.System = prompt("ask", nil)
	} else {
		tests, _ := a.suite()
		header.System = prompt("run", tests.Command)
	}
	for _, tool := range a.tools {
		if tool.ReadOnly || !config.ReadOnly {
			header.Tools = append(header.Tools, llm.Tool{Name: tool.Name, Description: tool.Description, Parameters: tool.Parameters})
		}
	}
	var err error
	if a.journal, err = session.Create(config.JournalDir, header); err != nil {
		return nil, err
	}
	return a, nil
}

// Close closes the journal.
func (a *Agent) Close() error { return a.journal.Close() }

// suite is the project's tests as they are now, or the reason that there are none to run.
func (a *Agent) suite() (suite.Suite, string) {
	switch tests := a.config.Tests; {
	case tests.Skip:
		return suite.Suite{}, "they are turned off"
	case tests.Command != "":
		return suite.Suite{Command: tests.Command}, ""
	}
	return suite.Detect(a.config.Workspace.Root())
}
