package agent

import "context"

// Memory holds what is worth knowing from earlier conversations.
type Memory interface{}

// recall gives the model the facts that bear on the task.
func (r *run) recall(context.Context) error { return nil }
