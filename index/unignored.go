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
	marked := map[string]bool{}
	for _, e := range l.all() {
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
	untracked := slices.DeleteFunc(slices.Concat(l.untracked...), func(e entry) bool { return inDependencies(e.path) })
	var paths []string
	for _, e := range append(slices.Concat(l.found...), untracked...) {
		if !strings.HasSuffix(e.path, "/") {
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
