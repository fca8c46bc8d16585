package tools

import (
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/lode/lode/index"
	"github.com/lode/lode/retrieve"
)

// finder goes through the project's files one by one: by name for the find tool, and by text for grep.
type finder struct {
	tree
	index    *index.Index
	searcher Searcher // may be nil
}

type findArgs struct {
	Pattern string `json:"pattern,omitempty"`
	Path    string `json:"path,omitempty"`
}

func (fd finder) find(scope Scope, args findArgs) (Action, error) {
	folder, err := fd.locate(args.Path)
	if err != nil {
		return Action{}, err
	}
	info, err := fd.root.Stat(folder)
	if err != nil {
		return Action{}, fd.pathError(folder, err)
	}
	if !info.IsDir() {
		return Action{}, fmt.Errorf("%s is a file, not a folder%s", folder, fd.hint("read", ". Use read to see it"))
	}
	return Action{Effect: Looks, Subject: path.Join(folder, args.Pattern), Run: func(ctx context.Context) (Output, error) {
		if args.Pattern == "" {
			return fd.listFolder(folder, scope.Tokens)
		}
		paths, err := fd.glob(ctx, folder, args.Pattern)
		if err == nil && paths == nil {
			return success("No file matches; ignored files are left out. Try part of the name, or leave pattern out to list a folder."), nil
		}
		return success(list(paths, scope.Tokens, "Narrow the pattern, or give path.")), err
	}}, nil
}

func isGlob(pattern string) bool { return strings.ContainsAny(pattern, "*?[{") }

// glob lists the project's files under folder that match pattern at any depth,
// or that have it in their path.
func (fd finder) glob(ctx context.Context, folder, pattern string) ([]string, error) {
	pattern = strings.TrimPrefix(pattern, "./")
	paths, err := fd.index.Paths(ctx)
	if err != nil {
		return nil, err
	}
	named := retrieve.AmongPaths(paths)
	glob := retrieve.EscapeNames([]string{pattern}, named)[0]
	if !doublestar.ValidatePattern(glob) && !named(pattern) {
		return nil, fmt.Errorf("%q is not a valid glob. Close its brackets, or give part of a name", pattern)
	}
	var found []string
	for _, p := range paths {
		if within(folder, p) && (doublestar.MatchUnvalidated("**/"+glob, p) || strings.Contains(strings.ToLower(p), strings.ToLower(pattern))) {
			found = append(found, p)
		}
	}
	return found, nil
}
