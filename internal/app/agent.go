package app

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/lode/lode/agent"
	"github.com/lode/lode/internal/config"
	"github.com/lode/lode/tools"
)

// AgentOptions is what a front end brings to a task.
type AgentOptions struct {
	Model          Model
	Rules          agent.Rules
	Sandbox        Sandbox
	CommandTimeout time.Duration
	Approver       agent.Approver
	Emit           func(agent.Event)
}

// RunTask carries out task in a new conversation. An error means that it could
// not begin; how it ended is in the Done.
func (p *Project) RunTask(ctx context.Context, task string, options AgentOptions) (agent.Done, error) {
	home, err := config.Home()
	if err != nil {
		return agent.Done{}, err
	}
	emit, flush := traced(ctx, options.Emit)
	defer flush()
	options.Emit = emit
	runner, release, err := p.openRunner(ctx, home, options)
	if err != nil {
		return agent.Done{}, err
	}
	defer release()
	checkpoints, finish, err := p.openCheckpoints(ctx, home, options)
	if err != nil {
		return agent.Done{}, err
	}
	defer finish()
	workspace, err := tools.Open(tools.Config{
		Root:           p.Root,
		Index:          p.Index,
		Searcher:       p.Searcher,
		Runner:         runner,
		CommandTimeout: options.CommandTimeout,
	})
	if err != nil {
		return agent.Done{}, err
	}
	defer workspace.Close()
	conversation, err := agent.New(agent.Config{
		Model:        options.Model,
		ModelName:    options.Model.Name,
		Window:       options.Model.Window,
		Vision:       options.Model.Vision,
		Instructions: p.instructions(home, options),
		Checkpoints:  checkpoints,
		Workspace:    workspace,
		JournalDir:   filepath.Join(home, "sessions"),
		Approver:     options.Approver,
		Emit:         options.Emit,
		Rules:        options.Rules,
	})
	if err != nil {
		return agent.Done{}, fmt.Errorf("%w (LODE_HOME says where journals are kept)", err)
	}
	defer conversation.Close()
	return conversation.Run(ctx, task), nil
}
