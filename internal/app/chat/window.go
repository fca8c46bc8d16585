package chat

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/lode/lode/agent/compact"
	"github.com/lode/lode/internal/text/amount"
	"github.com/lode/lode/retrieve"
)

func (c *Chat) compact(ctx context.Context, direction string) error {
	conversation, err := c.withModel()
	if err != nil {
		return err
	}
	result, err := conversation.Compact(ctx, direction)
	switch {
	case errors.Is(err, compact.ErrNothingToCompact):
		return c.tell("The conversation is too short to compact.")
	case errors.Is(err, compact.ErrRejected):
		return fmt.Errorf("%w; try again, or choose another model with /model", err)
	case err != nil:
		return err
	}
	return c.show(Output{Title: fmt.Sprintf("Compacted from %s to %s tokens", amount.Grouped(result.Before), amount.Grouped(result.After)), Markdown: result.Summary})
}

func (c *Chat) showContext(context.Context, string) error {
	conversation, err := c.withModel()
	if err != nil {
		return err
	}
	use := conversation.Context()
	output := Output{Title: fmt.Sprintf("About %s of %s tokens", amount.Grouped(use.Used), amount.Grouped(use.Window)), Columns: []string{"Part", "Tokens", "Share", ""}}
	if use.Summarising {
		output.Text = "A summary is being written."
	} else if use.Used > use.Window/2 {
		output.Text = "lode makes room as it needs to; /compact does it now."
	}
	add := func(part string, tokens int) {
		output.Rows = append(output.Rows, []string{part, amount.Grouped(tokens), percent(tokens, use.Window), strings.Repeat("█", (20*tokens+use.Window/2)/use.Window)})
	}
	add("Instructions", use.Parts.System)
	add("Tools", use.Parts.Tools)
	add("Summaries", use.Parts.Summaries)
	add("Retrieved code", use.Parts.Retrieved)
	add("Tool results", use.Parts.Results)
	add("Messages", use.Parts.Messages)
	add("Free", max(use.Window-use.Used, 0))
	return c.show(output)
}

func (c *Chat) search(ctx context.Context, query string) (err error) {
	project := c.Project()
	if project == nil {
		return errors.New("the folder could not be opened: /doctor says why")
	}
	if query == "" {
		if query, err = c.line(ctx, Line, "Search for what?"); err != nil {
			return err
		}
	}
	results, err := project.Searcher.Search(ctx, retrieve.Request{Query: query, Limit: 8})
	if err != nil {
		return err
	} else if len(results) == 0 {
		return c.tell("Nothing found.")
	}
	return c.show(Output{Query: query, Results: results})
}
