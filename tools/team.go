package tools

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/lode/lode/internal/text/textfile"
	"github.com/lode/lode/retrieve"
)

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

type teamSearchArgs struct {
	Query  string `json:"query,omitempty"`
	Symbol string `json:"symbol,omitempty"`
	Like   string `json:"like,omitempty"`
	Repo   string `json:"repo,omitempty"`
}

func (w *Workspace) teamSearchTool() Tool {
	return Define("search", describe("search")+" "+describe("team"), true, func(scope Scope, args teamSearchArgs) (Action, error) {
		repo := strings.TrimSpace(args.Repo)
		if repo != "" && repo != "." && args.Query == "" { // only the project's symbols are at hand, and a query finds a name too
			args.Query, args.Symbol = args.Symbol, ""
		}
		return w.search(scope, searchArgs{args.Query, args.Symbol, args.Like}, narrowed{w.config.Team, repo})
	})
}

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

// isPublished lets a file of the project have such a name too.
func (w *Workspace) isPublished(name string) bool {
	return w.config.Team != nil && w.config.Team.Names(name) && !exists(filepath.Join(w.dir, name))
}

func (w *Workspace) readPublished(scope Scope, args readArgs) Action {
	return Action{Effect: Looks, Subject: args.subject(args.Path), Run: func(ctx context.Context) (Output, error) {
		name, text, err := w.config.Team.Read(ctx, args.Path)
		if err != nil {
			return Output{}, err
		}
		noHint := func(_, _ string) string { return "" } // grep does not reach it
		l := listing{hint: noHint, file: file{path: name.Place(name.Path), text: text}, lines: textfile.Lines(text), scope: scope}
		return l.show(args)
	}}
}
