package chat

import (
	"context"
	"slices"
	"strings"

	"github.com/lode/lode/agent/event"
)

// help has an Output for each group. One of lode's commands that no group names goes with the last.
func (c *Chat) help(context.Context, string) error {
	groups := []struct{ title, names string }{
		{"Code", "search diff undo"},
		{"Session", "new resume continue tree compact context session export copy"},
		{"Plans", "plan plans run cancel-plan"},
		{"Model", "model thinking login logout"},
		{"Agent", "permissions memory subagents skills mcp"},
		{"General", ""},
	}
	outputs := make([]Output, len(groups))
	for i, group := range groups {
		outputs[i].Title = group.title
	}
	own := Output{Title: "Your templates and skills"}
	for _, command := range c.Commands() {
		output := &outputs[len(outputs)-1]
		for i, group := range groups {
			if slices.Contains(strings.Fields(group.names), command.Name) {
				output = &outputs[i]
			}
		}
		if command.run == nil {
			output = &own
		}
		output.Rows = append(output.Rows, []string{strings.TrimSpace("/" + command.Name + " " + command.Arguments), command.Summary})
	}
	outputs[0].Rows = append(outputs[0].Rows,
		[]string{"@FILE", "Attach a file to a message"},
		[]string{"!COMMAND", "Run a command; the model gets its output"},
		[]string{"!!COMMAND", "Run a command for your eyes only"})
	var events []event.Event
	for _, output := range append(outputs, own) {
		if output.Rows != nil {
			events = append(events, output)
		}
	}
	c.out.put(events...)
	return nil
}
