package app

import (
	"github.com/lode/lode/tools"
)

func (c *Conversation) openSkills() []tools.Tool { return nil }
