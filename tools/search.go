package tools

import (
	"context"
	"errors"
	"strings"

	"github.com/lode/lode/retrieve"
)

// maxSearchTokens holds in large windows too: past the first few results, more
// code costs more than another search would.
const maxSearchTokens = 2000

type searchArgs struct {
	Query string `json:"query"`
}

func (w *Workspace) search(scope Scope, args searchArgs) (Action, error) {
	if strings.TrimSpace(args.Query) == "" {
		return Action{}, errors.New("query is empty. Say what the code does, or give a name from it")
	}
	scope.Tokens = min(scope.Tokens, maxSearchTokens)
	return Action{Effect: Looks, Subject: args.Query, Run: func(ctx context.Context) (Output, error) {
		output, err := w.Retrieve(ctx, scope, args.Query)
		if err == nil && output.Text == "" {
			output.Text = "Nothing found. Try other words, grep for exact text, or find for file names."
		}
		return output, err
	}}, nil
}

// Retrieve packs the code that best matches query, for the model to see. The
// text is empty if nothing matches.
func (w *Workspace) Retrieve(ctx context.Context, scope Scope, query string) (Output, error) {
	results, err := w.rank(ctx, query, retrieve.PackDepth)
	if err != nil {
		return Output{}, err
	}
	return w.pack(scope, results), nil
}

func (w *Workspace) rank(ctx context.Context, query string, limit int) ([]retrieve.Result, error) {
	if len(query) > retrieve.MaxQueryBytes {
		query = query[:runeStart(query, retrieve.MaxQueryBytes)]
	}
	return w.config.Searcher.Search(ctx, retrieve.Request{Query: query, Limit: limit, Deep: true})
}

func (w *Workspace) pack(scope Scope, results []retrieve.Result) Output {
	pack := retrieve.NewPack(results, retrieve.PackOptions{Tokens: scope.Tokens, Seen: scope.Seen})
	for _, span := range pack.Spans {
		if f, err := w.load(span.Path); err == nil {
			w.sight(f)
		}
	}
	return Output{Status: OK, Text: strings.TrimRight(pack.Text, "\n"), Shown: pack.Spans}
}
