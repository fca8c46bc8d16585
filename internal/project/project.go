// Package project wires the search together as the user has set it: a folder's
// index, the embedder, the reranker and a team's cluster. It knows nothing of agents.
package project

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode/lode/index"
	"github.com/lode/lode/index/files"
	"github.com/lode/lode/retrieve"
	"github.com/lode/lode/retrieve/exact"
	"github.com/lode/lode/retrieve/navigate"
	"github.com/lode/lode/retrieve/opensearch"
)

// Project is a folder with its index.
type Project struct {
	Root     string // absolute
	Index    *index.Index
	Searcher *retrieve.Searcher // of the folder alone
	Team     *Team              // nil without a remote
}

// Open does no work until the project is searched.
func Open(dir string, r Retrieval) (*Project, error) {
	r.secrets = files.NewMasker(dir)
	ix, err := index.Open(dir, r.IndexOptions())
	if err != nil {
		return nil, err
	}
	root, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	searcher, err := r.Searcher()
	if err != nil {
		return nil, err
	}
	p := &Project{Root: root, Index: ix, Searcher: searcher(ix)}
	if r.HasRemote() {
		p.Team, err = r.teamOf(p)
	}
	return p, err
}

// Watch makes the project's later queries quicker and no less fresh, until stop
// is called. It is for commands that stay, and costs nothing between queries.
// Several callers may watch at once.
func (p *Project) Watch() (stop func()) { return p.Index.Watch() }

// Search searches the folder alone. Its globs may be absolute.
func (p *Project) Search(ctx context.Context, req retrieve.Request) ([]retrieve.Result, error) {
	req.Globs = p.anchored(req.Globs)
	if results, ok, err := navigate.Search(ctx, p.Index, req); ok || err != nil {
		return results, err
	}
	return p.Searcher.Search(ctx, req)
}

// SearchExactly finds the matching lines of the folder alone. Its globs may be absolute.
func (p *Project) SearchExactly(ctx context.Context, req exact.Request) (*exact.Found, error) {
	req.Globs = p.anchored(req.Globs)
	return exact.Search(ctx, p.Index, req)
}

// MatchingLines is SearchExactly for a request whose Mode is "regex" or "literal".
func (p *Project) MatchingLines(ctx context.Context, req retrieve.Request) ([]retrieve.Result, error) {
	pattern, err := exact.Compile(req.Query, exact.Syntax{Literal: req.Mode == "literal"})
	if err != nil {
		return nil, err
	}
	found, err := p.SearchExactly(ctx, exact.Request{Pattern: pattern, Globs: req.Globs, Langs: req.Langs, Limit: req.Limit, OnePerFile: req.OnePerFile})
	if err != nil {
		return nil, err
	}
	return slices.Collect(found.Results()), nil
}

var errNoRemote = fmt.Errorf("%w: other repositories can be searched only with a remote: give --remote URL, or set remote", retrieve.ErrBadRequest)

// SearchAll is Search in the team's repositories too, if there is a remote.
func (p *Project) SearchAll(ctx context.Context, req retrieve.Request) ([]retrieve.Result, error) {
	req.Globs = p.anchored(req.Globs)
	if len(req.Repos) == 0 || slices.Equal(req.Repos, []string{opensearch.Here}) {
		// The other repositories may have what this one lacks.
		if results, ok, err := navigate.Search(ctx, p.Index, req); ok && (p.Team == nil || len(results) > 0) || err != nil {
			return results, err
		}
	}
	if p.Team != nil {
		return p.Team.Search(ctx, req)
	} else if slices.ContainsFunc(req.Repos, func(pattern string) bool { return pattern != opensearch.Here }) {
		return nil, errNoRemote
	}
	results, err := p.Searcher.Search(ctx, req)
	if req.Like != nil && errors.Is(err, retrieve.ErrBadRequest) {
		if _, _, published := retrieve.CutOrigin(req.Like.Path); published {
			return nil, errNoRemote
		}
	}
	return results, err
}

// Unmatched explains an empty result that is due to there being no file to search, or none
// that globs match. Otherwise it is empty. It lists the whole project.
func (p *Project) Unmatched(ctx context.Context, globs []string) string {
	paths, err := p.Index.Paths(ctx)
	req := retrieve.Request{Globs: retrieve.EscapeNames(p.anchored(globs), retrieve.AmongPaths(paths))}
	if err != nil || slices.ContainsFunc(paths, func(path string) bool { return req.Admits(path, "") }) {
		return ""
	}
	if len(globs) == 0 {
		return fmt.Sprintf("%s has no file to search: it is empty, or its files are ignored or skipped", p.Root)
	}
	return fmt.Sprintf("no indexed file in %s matches the glob %.200s", p.Root, strings.Join(globs, " "))
}

// anchored takes the root, by whatever name, off the front of each glob.
func (p *Project) anchored(globs []string) []string {
	globs = slices.Clone(globs)
	for i, glob := range globs {
		path := strings.TrimPrefix(glob, "!")
		if rest, ok := p.inRoot(path); ok {
			globs[i] = strings.TrimSuffix(glob, path) + rest
		}
	}
	return globs
}

func (p *Project) inRoot(path string) (rest string, ok bool) {
	root, err := os.Stat(p.Root)
	if err != nil || !strings.HasPrefix(path, "/") {
		return "", false
	}
	for end := 1; end <= len(path); end++ {
		if end < len(path) && path[end] != '/' {
			continue
		}
		folder, err := os.Stat(path[:end])
		if err != nil {
			break
		} else if !os.SameFile(folder, root) {
			continue
		}
		rest = strings.TrimLeft(path[end:], "/")
		if rest == "" {
			rest = "**"
		}
		return "/" + rest, true
	}
	return "", false
}
