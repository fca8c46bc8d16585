package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lode/lode/retrieve"
)

// maxSearchTokens holds in large windows too: past the first few results, more
// code costs more than another search would.
const maxSearchTokens = 2000

// maxLikeResults is low because likeness falls off fast.
const maxLikeResults = 8

func (w *Workspace) nothingFound() string {
	return "Nothing found. Try other words" + w.hint("grep", ", grep for exact text") + w.hint("find", ", or find for file names") + "."
}

type searchArgs struct {
	Query  string `json:"query,omitempty"`
	Symbol string `json:"symbol,omitempty"`
	Like   string `json:"like,omitempty"`
}

func (w *Workspace) search(scope Scope, args searchArgs) (Action, error) {
	scope.Tokens = min(scope.Tokens, maxSearchTokens)
	query, symbol, like := strings.TrimSpace(args.Query), strings.TrimSpace(args.Symbol), strings.TrimSpace(args.Like)
	switch query + symbol + like {
	case "":
		return Action{}, errors.New("query is empty. Say what the code does, or give symbol or like")
	case query:
		return w.searchWords(scope, query), nil
	case symbol:
		return w.searchSymbol(scope, symbol), nil
	case like:
		return w.searchLike(scope, like)
	}
	return Action{}, errors.New("give only one of query, symbol and like. For several, make several calls")
}

func (w *Workspace) searchWords(scope Scope, query string) Action {
	return Action{Effect: Looks, Subject: query, Run: func(ctx context.Context) (Output, error) {
		output, err := w.Retrieve(ctx, scope, query)
		output.Text = cmp.Or(output.Text, w.nothingFound())
		return output, err
	}}
}

func (w *Workspace) searchLike(scope Scope, place string) (Action, error) {
	colon := strings.LastIndexByte(place, ':')
	first, _, _ := strings.Cut(place[colon+1:], "-") // results name their places as ranges
	line, err := strconv.Atoi(first)
	if colon < 1 || err != nil || line < 1 {
		return Action{}, errors.New("like must be path:line, such as src/app.py:42. For words, give query")
	}
	f, err := w.open(place[:colon])
	if err != nil {
		return Action{}, err
	}
	return Action{Effect: Looks, Subject: fmt.Sprintf("like %s:%d", f.path, line), Run: func(ctx context.Context) (Output, error) {
		results, err := w.config.Searcher.Search(ctx, retrieve.Request{Like: &retrieve.Location{Path: f.path, Line: line}, Limit: maxLikeResults})
		if err != nil {
			return Output{}, err
		}
		output := w.pack(scope, results)
		output.Text = cmp.Or(output.Text, w.nothingFound())
		return output, nil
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
	output := Output{Status: OK, Text: strings.TrimRight(pack.Text, "\n"), Shown: pack.Spans}
	for _, span := range pack.Spans {
		if slices.ContainsFunc(output.Sighted, func(s Sighting) bool { return s.Path == span.Path }) {
			continue
		}
		if f, err := w.load(span.Path); err == nil {
			output.Sighted = append(output.Sighted, scope.sight(f))
		}
	}
	return output
}
