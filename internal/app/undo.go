package app

import (
	"context"

	"github.com/lode/lode/agent"
)

func (p *Project) openCheckpoints(context.Context, string, AgentOptions) (checkpoints agent.Checkpoints, finish func(), err error) {
	return nil, func() {}, nil
}
