package agent

import (
	"context"
	"strings"

	"github.com/lode/lode/agent/session"
	"github.com/lode/lode/retrieve"
	"github.com/lode/lode/tools"
)

// retrieve gives the model the code that best matches query.
func (r *run) retrieve(ctx context.Context, query string, tokens int) error {
	pack, err := r.config.Workspace.Retrieve(ctx, r.scope(tokens), query)
	if err != nil {
		return err
	}
	event := Retrieved{Places: []Place{}, Tokens: retrieve.EstimateTokens(pack.Text)}
	for _, span := range pack.Shown {
		event.Places = append(event.Places, Place{span.Path, span.StartLine, span.EndLine, span.Symbol})
	}
	r.config.Emit(event)
	if strings.TrimSpace(pack.Text) == "" && r.turns > 0 {
		return nil
	}
	return r.journal.Append(session.Entry{Kind: session.Context, Text: prompt("context", pack.Text), Shown: shown(pack)})
}

// reflect follows a failure with the code that it points to.
func (r *run) reflect(ctx context.Context) error {
	if strings.TrimSpace(r.tests.last.Failures) == "" {
		return nil
	}
	return r.retrieve(ctx, r.tests.last.Failures, r.budget.failure())
}

func (r *run) scope(tokens int) tools.Scope {
	return tools.Scope{Tokens: tokens, Seen: r.journal.History().Seen()}
}

func shown(output tools.Output) []session.Lines {
	var lines []session.Lines
	for _, span := range output.Shown {
		lines = append(lines, session.NewLines(span.Path, span.StartLine, span.Text))
	}
	return lines
}
