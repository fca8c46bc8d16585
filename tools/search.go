package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lode/lode/index"
	"github.com/lode/lode/internal/text/textsize"
	"github.com/lode/lode/retrieve"
)

// maxSearchTokens holds in large windows too: past the first few results, more
// code costs more than another search would.
const maxSearchTokens = 2000

// maxLikeResults is low because likeness falls off fast.
const maxLikeResults = 8

// retriever ranks the project's code and packs it into a budget, for the search tool and for the agent's own retrieval.
type retriever struct {
	tree
	index    *index.Index
	searcher Searcher
}

func (rt retriever) nothingFound() string {
	return "Nothing found. Try other words" + rt.hint("grep", ", grep for exact text") + rt.hint("find", ", or find for file names") + "."
}

type searchArgs struct {
	Query  string `json:"query,omitempty"`
	Symbol string `json:"symbol,omitempty"`
	Like   string `json:"like,omitempty"`
}

type teamSearchArgs struct {
	Query  string `json:"query,omitempty"`
	Symbol string `json:"symbol,omitempty"`
	Like   string `json:"like,omitempty"`
	Repo   string `json:"repo,omitempty"`
}

// tool is the search tool. It takes a repository, and says so, only if there is a team.
func (rt retriever) tool() Tool {
	if rt.team == nil {
		return looking("search", func(scope Scope, args searchArgs) (Action, error) { return rt.search(scope, args, rt.searcher) })
	}
	tool := looking("search", func(scope Scope, args teamSearchArgs) (Action, error) {
		repo := strings.TrimSpace(args.Repo)
		if repo != "" && repo != "." && args.Query == "" { // only the project's symbols are at hand, and a query finds a name too
			args.Query, args.Symbol = args.Symbol, ""
		}
		return rt.search(scope, searchArgs{args.Query, args.Symbol, args.Like}, narrowed{rt.team, repo})
	})
	tool.Description += " " + describe("team")
	return tool
}

func (rt retriever) search(scope Scope, args searchArgs, searcher Searcher) (Action, error) {
	scope.Tokens = min(scope.Tokens, maxSearchTokens)
	query, symbol, like := strings.TrimSpace(args.Query), strings.TrimSpace(args.Symbol), strings.TrimSpace(args.Like)
	switch query + symbol + like {
	case "":
		return Action{}, errors.New("query is empty. Say what the code does, or give symbol or like")
	case query:
		search := rt.searchFor(scope, query, searcher, taskRequest(query))
		if n, ok := searcher.(narrowed); ok && n.glob != "" && n.glob != "." {
			return search, nil
		}
		return rt.orAnswer(scope, query, search), nil
	case symbol:
		return rt.searchSymbol(scope, symbol), nil
	case like:
		return rt.searchLike(scope, like, searcher)
	}
	return Action{}, errors.New("give only one of query, symbol and like. For several, make several calls")
}

func (rt retriever) searchFor(scope Scope, subject string, searcher Searcher, req retrieve.Request) Action {
	return Action{Effect: Looks, Subject: subject, Run: func(ctx context.Context) (Output, error) {
		results, err := searcher.Search(ctx, req)
		if err != nil {
			return Output{}, err
		}
		if req.Like != nil {
			results = certain(results)
		}
		output := rt.pack(scope, results, false)
		if output.Text != "" {
			output.Text = Caveat(results) + output.Text
		}
		output.Text = cmp.Or(output.Text, rt.nothingFound())
		if rt.team != nil && rt.team.IsDown() {
			output.Text += "\n" + TeamIsDown
		}
		return output, nil
	}}
}

func (rt retriever) searchLike(scope Scope, place string, searcher Searcher) (Action, error) {
	colon := strings.LastIndexByte(place, ':')
	first, _, _ := strings.Cut(place[colon+1:], "-") // results name their places as ranges
	line, err := strconv.Atoi(first)
	if colon < 1 || err != nil || line < 1 {
		return Action{}, errors.New("like must be path:line, such as src/app.py:42. For words, give query")
	}
	f := file{path: place[:colon]}
	if !rt.isPublished(f.path) {
		if f, err = rt.open(f.path); err != nil {
			return Action{}, err
		}
	}
	req := retrieve.Request{Like: &retrieve.Location{Path: f.path, Line: line}, Limit: maxLikeResults}
	return rt.searchFor(scope, fmt.Sprintf("like %s:%d", f.path, line), searcher, req), nil
}

// Caveat is a line for a model to read before a search's results, or empty if they need none.
func Caveat(results []retrieve.Result) string {
	if caveat := retrieve.Caveat(results); caveat != "" {
		return "[" + caveat + "]\n"
	}
	return ""
}

func taskRequest(query string) retrieve.Request {
	return retrieve.PackRequest(textsize.Head(query, retrieve.MaxQueryBytes))
}

// certain has a pack show all the results that it has room for.
func certain(results []retrieve.Result) []retrieve.Result {
	for i := range results {
		results[i].Score = 1
	}
	return results
}

func (rt retriever) pack(scope Scope, results []retrieve.Result, sparing bool) Output {
	pack := retrieve.NewPack(results, retrieve.PackOptions{Tokens: scope.Tokens, Seen: scope.Seen, Sparing: sparing})
	output := Output{Status: OK, Text: strings.TrimRight(pack.Text, "\n"), Shown: pack.Spans}
	for i, span := range pack.Spans {
		if span.Commit != "" {
			output.Shown[i].Origin, output.Shown[i].Path = retrieve.Origin{}, span.Place(span.Path)
			continue
		}
		if slices.ContainsFunc(output.Sighted, func(s Sighting) bool { return s.Path == span.Path }) {
			continue
		}
		if f, err := rt.load(span.Path); err == nil {
			output.Sighted = append(output.Sighted, scope.sight(f))
		}
	}
	return output
}

// Team is the project together with the other repositories that search and read can look at.
type Team interface {
	Searcher
	// Names reports whether text has the form of another repository's file.
	Names(text string) bool
	// Read returns such a file as it is published now.
	Read(ctx context.Context, place string) (name retrieve.FileRef, text string, err error)
	// IsDown reports that searches are finding the project's code only.
	IsDown() bool
}

// TeamIsDown follows the results of a search while [Team.IsDown].
const TeamIsDown = "[The team's other repositories cannot be reached now, and were not searched.]"

// narrowed searches the repositories that match a glob, or without one all.
type narrowed struct {
	team Team
	glob string
}

func (n narrowed) Search(ctx context.Context, req retrieve.Request) ([]retrieve.Result, error) {
	if n.glob != "" {
		req.Repos = []string{n.glob}
	}
	results, err := n.team.Search(ctx, req)
	if err != nil && n.glob != "." && !errors.Is(err, retrieve.ErrBadRequest) {
		err = fmt.Errorf(`%w. With repo "." only this project is searched`, err)
	}
	return results, err
}
