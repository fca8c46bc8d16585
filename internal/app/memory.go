package app

import (
	"context"

	"github.com/lode/lode/agent"
)

func (c *Conversation) openMemory() agent.Memory { return nil }

// remember learns from the task that has just been completed.
func (c *Conversation) remember(context.Context) {}
