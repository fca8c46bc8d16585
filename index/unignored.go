package index

import (
	"context"
	"path"
	"slices"
	"strings"
)

// Unignored lists the files in the absolute folder root that git does not
// ignore, whether or not an index would take them: secrets, links and binary
// files too. Of dependency and cache folders it gives only tracked files. The
// paths are in no order, and some may be gone.
func Unignored(ctx context.Context, root string) ([]string, error) {
	l := lister{root: root}
	if err := l.run(ctx); err != nil {
		return nil, err
	}
	entries, marked := slices.Concat(l.found...), map[string]bool{}
	for _, e := range entries {
		if marksDependencies(path.Base(e.path)) {
			marked[path.Dir(e.path)] = true
		}
	}
	inDependencies := func(file string) bool {
		for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
			if marked[dir] || holdsDependencies(path.Base(dir)) {
				return true
			}
		}
		return false
	}
	var paths []string
	for _, e := range entries {
		// The lister has looked at every file but those that git calls untracked.
		if !strings.HasSuffix(e.path, "/") && (e.size != unknownSize || !inDependencies(e.path)) {
			paths = append(paths, e.path)
		}
	}
	return paths, nil
}

// IsDependencies reports whether a folder with this name and these children
// holds installed packages or a cache.
func IsDependencies(name string, children []string) bool {
	return holdsDependencies(name) || slices.ContainsFunc(children, marksDependencies)
}
