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
	"github.com/lode/lode/agent/llm"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/tools"
)

// Config is what an agent works with. Model, Window, Workspace, JournalDir,
// Approver, Emit and MaxTurns must be set.
type Config struct {
	Model     llm.Model
	ModelName string
	Vision    bool // the model can see images
	Window    int  // the model's, in tokens; every budget scales with it

	Workspace    *tools.Workspace
	JournalDir   string
	Approver     Approver
	Checkpoints  Checkpoints // may be nil
	Instructions string      // the user's and the project's, for the system prompt
	Emit         func(Event) // called from the goroutine that calls Run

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

// Agent is one conversation.
type Agent struct {
	config  Config
	budget  budget
	tools   []tools.Tool
	journal *session.Journal
}

// New starts a conversation and its journal. The caller must close it.
func New(config Config) (*Agent, error) {
	// The mode stands before the Approver, so that it holds for all who ask.
	config.Approver = &gate{mode: config.Safety.Mode, user: config.Approver, always: map[string]bool{}}
	a := &Agent{config: config, budget: budget(config.Window)}
	header := session.Header{Root: config.Workspace.Root(), Model: config.ModelName, Window: config.Window}
	header.System = a.systemPrompt()
	var err error
	if a.tools, err = a.allowedTools(); err != nil {
		return nil, err
	}
	for _, tool := range a.tools {
		if tool.ReadOnly || !config.ReadOnly {
			header.Tools = append(header.Tools, llm.Tool{Name: tool.Name, Description: tool.Description, Parameters: tool.Parameters})
		}
	}
	if a.journal, err = session.Create(config.JournalDir, header); err != nil {
		return nil, err
	}
	return a, nil
}

// Close closes the journal.
func (a *Agent) Close() error { return a.journal.Close() }
