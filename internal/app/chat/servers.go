package chat

import "github.com/lode/lode/tools/jobs"

// Jobs are the conversation's background jobs, whose servers a client can dial. It is nil until there is a conversation.
func (c *Chat) Jobs() *jobs.Set {
	if conversation := c.status.current(); conversation != nil {
		return conversation.Jobs()
	}
	return nil
}
