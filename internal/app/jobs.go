package app

import "github.com/lode/lode/tools/jobs"

// Jobs are the conversation's commands in the background.
func (c *Conversation) Jobs() *jobs.Set { return &c.jobs }
