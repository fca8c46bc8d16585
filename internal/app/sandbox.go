package app

import (
	"context"

	"github.com/lode/lode/tools/shell"
)

// Sandbox says where commands run.
type Sandbox struct{}

func (p *Project) openRunner(_ context.Context, _ string, options AgentOptions) (runner shell.Runner, release func(), err error) {
	return shell.Local{Hidden: options.Model.KeyVariables}, func() {}, nil
}
