package chat

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lode/lode/agent/event"
	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/internal/app"
	"github.com/lode/lode/internal/text/amount"
)

func (c *Chat) subagents(ctx context.Context, arguments string) error {
	conversation, err := c.withModel()
	if err != nil {
		return err
	}
	if action, id := firstWord(arguments); action == "stop" {
		return c.stopSubagent(ctx, conversation, id)
	}
	journal := conversation.Journal()
	var list []session.SubagentOverview
	if journal.Path() != "" {
		if list, err = (session.Saved{ID: journal.ID(), Path: journal.Path()}).Subagents(); err != nil {
			return err
		}
	}
	output := Output{Title: "Subagents", Text: "/subagents ID shows a report, and /subagents stop stops one.", Columns: []string{"Id", "Kind", "Status", "Requests", "Tokens", "Task"}}
	for _, s := range list {
		id := strings.TrimPrefix(s.ID, journal.ID()+".")
		if id == arguments || s.ID == arguments {
			return c.showSubagent(id, s)
		}
		output.Rows = append(output.Rows, []string{id, s.Kind, spaced(s.Status), strconv.Itoa(s.Requests), amount.Grouped(s.Tokens), s.Title})
	}
	if arguments != "" {
		return fmt.Errorf("this session has no subagent %.40q: /subagents lists them", arguments)
	} else if len(list) > 0 {
		return c.show(output)
	}
	output = Output{Title: "Subagents", Text: "None has run in this session. The model can start these:"}
	kinds, _ := app.SubagentKinds(c.settings()) // the opening has said what is left out
	for _, kind := range kinds {
		output.Rows = append(output.Rows, []string{kind.Name, kind.Description})
	}
	return c.show(output)
}

func (c *Chat) showSubagent(id string, s session.SubagentOverview) error {
	tree, err := session.Read(s.Path)
	if err != nil {
		return err
	}
	return c.show(Output{Title: fmt.Sprintf("Subagent %s (%s, %s)", id, s.Kind, spaced(s.Status)), Text: s.Title, Markdown: cmp.Or(lastAnswer(tree.Latest()), "It has said nothing yet.")})
}

func (c *Chat) stopSubagent(ctx context.Context, conversation *app.Conversation, id string) error {
	var choices []Choice
	for _, s := range slices.DeleteFunc(conversation.Team().List(), func(s event.Subagent) bool { return s.State == event.SubagentEnded }) {
		choices = append(choices, Choice{Value: s.ID, Label: s.Task, Detail: s.Kind + " " + s.ID})
	}
	if choices == nil {
		return c.tell("No subagent is running.")
	}
	id, err := c.pick(ctx, id, "Stop which subagent?", choices)
	if err == nil {
		err = conversation.Team().Cancel(id)
	}
	if err != nil {
		return err
	}
	return c.tell("Subagent %s is stopped. The task goes on with what it had found.", id)
}
