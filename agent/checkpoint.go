package agent

import (
	"context"

	"github.com/lode/lode/tools"
)

// Checkpoints records what a task does to the project's files.
type Checkpoints any

// runAction carries out an action that has been allowed.
func (r *run) runAction(ctx context.Context, action tools.Action) (tools.Output, error) {
	return action.Run(ctx)
}
