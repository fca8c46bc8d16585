package app

import (
	"context"

	"github.com/lode/lode/tools"
)

func (c *Conversation) openServers(context.Context) []tools.Tool { return nil }
