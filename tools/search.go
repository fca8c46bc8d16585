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

func (w *Workspace) searchTool() Tool {
	if w.config.Team != nil {
		return w.teamSearchTool()
	}
	return define("search", true, func(scope Scope, args searchArgs) (Action, error) {
		return w.search(scope, args, w.config.Searcher)
	})
}

func (w *Workspace) search(scope Scope, args searchArgs, searcher Searcher) (Action, error) {
	scope.Tokens = min(scope.Tokens, maxSearchTokens)
	query, symbol, like := strings.TrimSpace(args.Query), strings.TrimSpace(args.Symbol), strings.TrimSpace(args.Like)
	switch query + symbol + like {
	case "":
		return Action{}, errors.New("query is empty. Say what the code does, or give symbol or like")
	case query:
		return w.searchFor(scope, query, searcher, wordsRequest(query, retrieve.PackDepth)), nil
	case symbol:
		return w.searchSymbol(scope, symbol), nil
	case like:
		return w.searchLike(scope, like, searcher)
	}
	return Action{}, errors.New("give only one of query, symbol and like. For several, make several calls")
}

func (w *Workspace) searchFor(scope Scope, subject string, searcher Searcher, req retrieve.Request) Action {
	return Action{Effect: Looks, Subject: subject, Run: func(ctx context.Context) (Output, error) {
		results, err := searcher.Search(ctx, req)
		if err != nil {
			return Output{}, err
		}
		output := w.pack(scope, results)
		if output.Text = cmp.Or(output.Text, w.nothingFound()); w.config.Team != nil && w.config.Team.IsDown() {
			output.Text += "\n" + TeamIsDown
		}
		return output, nil
	}}
}

func (w *Workspace) searchLike(scope Scope, place string, searcher Searcher) (Action, error) {
	colon := strings.LastIndexByte(place, ':')
	first, _, _ := strings.Cut(place[colon+1:], "-") // results name their places as ranges
	line, err := strconv.Atoi(first)
	if colon < 1 || err != nil || line < 1 {
		return Action{}, errors.New("like must be path:line, such as src/app.py:42. For words, give query")
	}
	f := file{path: place[:colon]}
	if !w.isPublished(f.path) {
		if f, err = w.open(f.path); err != nil {
			return Action{}, err
		}
	}
	req := retrieve.Request{Like: &retrieve.Location{Path: f.path, Line: line}, Limit: maxLikeResults}
	return w.searchFor(scope, fmt.Sprintf("like %s:%d", f.path, line), searcher, req), nil
}

// Retrieve packs the project's code that best matches query, for the model to see. The
// text is empty if nothing matches.
func (w *Workspace) Retrieve(ctx context.Context, scope Scope, query string) (Output, error) {
	results, err := w.rank(ctx, query, retrieve.PackDepth)
	if err != nil {
		return Output{}, err
	}
	return w.pack(scope, results), nil
}

func (w *Workspace) rank(ctx context.Context, query string, limit int) ([]retrieve.Result, error) {
	return w.config.Searcher.Search(ctx, wordsRequest(query, limit))
}

func wordsRequest(query string, limit int) retrieve.Request {
	if len(query) > retrieve.MaxQueryBytes {
		query = query[:runeStart(query, retrieve.MaxQueryBytes)]
	}
	return retrieve.Request{Query: query, Limit: limit, Deep: true}
}

func (w *Workspace) pack(scope Scope, results []retrieve.Result) Output {
	pack := retrieve.NewPack(results, retrieve.PackOptions{Tokens: scope.Tokens, Seen: scope.Seen})
	output := Output{Status: OK, Text: strings.TrimRight(pack.Text, "\n"), Shown: pack.Spans}
	for i, span := range pack.Spans {
		if span.Commit != "" {
			output.Shown[i].Origin, output.Shown[i].Path = retrieve.Origin{}, span.Place(span.Path)
			continue
		}
		if slices.ContainsFunc(output.Sighted, func(s Sighting) bool { return s.Path == span.Path }) {
			continue
		}
		if f, err := w.load(span.Path); err == nil {
			output.Sighted = append(output.Sighted, scope.sight(f))
		}
	}
	return output
}
