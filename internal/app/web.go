package app

import (
	"github.com/lode/lode/tools"
)

func (c *Conversation) openWeb() []tools.Tool { return nil }
