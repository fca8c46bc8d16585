package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/lode/lode/internal/render"
	"github.com/lode/lode/retrieve"
	"github.com/lode/lode/retrieve/navigate"
	"github.com/lode/lode/tools"
)

const (
	maxResults = 50
	minTokens  = 200
	maxTokens  = 16_000

	nothingFound = "Nothing found. Try other words, or grep for exact text."
)

// lookups are the tools that are always offered.
func lookups() []offer {
	return []offer{lookup("search", search), lookup("context", pack), lookup("symbol", symbol), lookup("outline", outline)}
}

func lookup[A any](name string, find func(ctx context.Context, r *root, args A, shares int) (string, error)) offer {
	// Arguments are read as lode's own tools read theirs.
	reading := func(args *A) tools.Tool {
		return tools.Define(name, describe(name), true, func(_ tools.Scope, given A) (tools.Action, error) {
			*args = given
			return tools.Action{}, nil
		})
	}
	return offer{Tool: reading(nil), usesIndex: true, everyRoot: true, run: func(ctx context.Context, r *root, arguments string, shares int) (tools.Output, error) {
		var args A
		if _, err := reading(&args).Prepare(tools.Scope{}, arguments); err != nil {
			return tools.Output{}, err
		}
		text, err := find(ctx, r, args, shares)
		return tools.Output{Status: tools.OK, Text: text}, err
	}}
}

// within checks an optional number.
func within(name string, given, standard, least, most int) (int, error) {
	if n := cmp.Or(given, standard); n >= least && n <= most {
		return n, nil
	}
	return 0, fmt.Errorf("%s must be from %d to %d, not %d", name, least, most, given)
}

func globs(glob string) []string {
	if glob == "" {
		return nil
	}
	return []string{glob}
}

type searchArgs struct {
	Query string `json:"query"`
	Glob  string `json:"glob,omitempty"`
	Limit int    `json:"limit,omitempty"`
}

func search(ctx context.Context, r *root, args searchArgs, shares int) (string, error) {
	limit, err := within("limit", args.Limit, 10, 1, maxResults)
	if err != nil {
		return "", err
	}
	results, err := r.project.Searcher.Search(ctx, retrieve.Request{Query: args.Query, Globs: globs(args.Glob), Limit: (limit + shares - 1) / shares})
	if err != nil || len(results) == 0 {
		return nothingFound, err
	}
	var text strings.Builder
	render.Results(&text, args.Query, results)
	return tools.Clip(text.String(), resultTokens/shares, "Lower limit, or give glob."), nil
}

type contextArgs struct {
	Task   string `json:"task"`
	Glob   string `json:"glob,omitempty"`
	Tokens int    `json:"tokens,omitempty"`
}

func pack(ctx context.Context, r *root, args contextArgs, shares int) (string, error) {
	tokens, err := within("tokens", args.Tokens, 4000, minTokens, maxTokens)
	if err != nil {
		return "", err
	} else if strings.TrimSpace(args.Task) == "" {
		return "", errors.New("task is empty. Say what is to be done or found out")
	}
	results, err := r.project.Searcher.Search(ctx, retrieve.Request{Query: args.Task, Globs: globs(args.Glob), Limit: retrieve.PackDepth, Deep: true})
	if err != nil || len(results) == 0 {
		return nothingFound, err
	}
	return cmp.Or(retrieve.NewPack(results, retrieve.PackOptions{Tokens: tokens / shares}).Text, "Nothing fits in so few tokens."), nil
}

type symbolArgs struct {
	Name string `json:"name"`
}

func symbol(ctx context.Context, r *root, args symbolArgs, shares int) (string, error) {
	if strings.TrimSpace(args.Name) == "" {
		return "", errors.New("name is empty. Give one such as parse or Server.close")
	}
	arguments, _ := json.Marshal(map[string]string{"symbol": args.Name}) // strings always encode
	output, err := r.toolbox.Call(ctx, "search", string(arguments), resultTokens/shares)
	return strings.Replace(output.Text, "Give it as query to find", "Use search to find", 1), err
}

type outlineArgs struct {
	Path   string `json:"path,omitempty"`
	Tokens int    `json:"tokens,omitempty"`
}

func outline(ctx context.Context, r *root, args outlineArgs, shares int) (string, error) {
	tokens, err := within("tokens", args.Tokens, 2000, minTokens, maxTokens)
	if err != nil {
		return "", err
	}
	place := cmp.Or(args.Path, ".")
	if filepath.IsAbs(place) {
		place, _ = below(r.dir, place)
	}
	if !filepath.IsLocal(place) {
		return "", fmt.Errorf("%s is outside the project. Use a path relative to %s", args.Path, r.dir)
	}
	found, err := navigate.OutlineOf(ctx, r.project.Index, place, tokens/shares)
	return cmp.Or(found.Text, place+" has no symbols, or none that fit."), err
}
