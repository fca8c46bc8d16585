package index

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
)

// Limits on what is indexed.
const (
	MaxFiles     = 500_000
	MaxFileBytes = 8 << 20
	// MaxDataBytes is the limit for files that are neither code nor prose.
	MaxDataBytes = 1 << 20
)

// tree is where files come from.
type tree interface {
	// list returns the files in order of path. A folder that is left out whole
	// appears once, with a slash at its end.
	list(ctx context.Context) ([]entry, error)
	read(path string) ([]byte, error)
}

type entry struct {
	path  string
	stamp uint64 // changes when the content may have; 0 if it cannot be trusted
	size  int64
	skip  reason
}

func tooManyFiles(root string) error {
	return fmt.Errorf("%w %s: it has more than %d files; index a part of it with -C, or list what to leave out in .lodeignore", ErrBadRoot, root, MaxFiles)
}

// admit sorts a listing and applies the rules that need only names.
func admit(t tree, entries []entry, above *ignoreRules) []entry {
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.path, b.path) })
	entries = slices.CompactFunc(entries, func(a, b entry) bool { return a.path == b.path })

	g := gate{tree: t, marked: map[string]bool{}, hasRules: map[string]bool{"": true}, folders: map[string]verdict{}}
	for _, e := range entries {
		switch dir, name := path.Split(e.path); {
		case name == lodeIgnore:
			g.hasRules[dir] = true
		case dir != "" && marksDependencies(name):
			g.marked[dir] = true
		}
	}
	g.folders[""] = verdict{rules: g.rules("", above)}

	admitted := entries[:0]
	for _, e := range entries {
		dir, name := path.Split(e.path)
		switch v := g.folder(dir); {
		case v.ignored || v.skipped == "" && name != "" && v.rules.ignores(e.path, false):
			continue
		case v.skipped != "":
			if n := len(admitted); n > 0 && admitted[n-1].path == v.skipped {
				continue
			}
			e = entry{path: v.skipped, skip: dependencies}
		case e.skip == indexable || e.skip == tooLarge:
			if why := skipByName(e.path); why != indexable {
				e.skip, e.stamp, e.size = why, 0, min(e.size, 0) // its changes are of no interest
			}
		}
		admitted = append(admitted, e)
	}
	return admitted
}

// gate decides once for each folder. Folders are named with a slash at the end.
type gate struct {
	tree             tree
	marked, hasRules map[string]bool
	folders          map[string]verdict
}

type verdict struct {
	rules   *ignoreRules
	ignored bool
	skipped string // the folder of dependencies that this is, or is in
}

func (g *gate) folder(dir string) verdict {
	v, ok := g.folders[dir]
	if ok {
		return v
	}
	parent, name := path.Split(dir[:len(dir)-1])
	switch v = g.folder(parent); {
	case v.ignored || v.skipped != "":
	case v.rules.ignores(dir[:len(dir)-1], true):
		v.ignored = true
	case g.marked[dir] || holdsDependencies(name):
		v.skipped = dir
	default:
		v.rules = g.rules(dir, v.rules)
	}
	g.folders[dir] = v
	return v
}

func (g *gate) rules(dir string, above *ignoreRules) *ignoreRules {
	if !g.hasRules[dir] {
		return above
	}
	content, _ := g.tree.read(dir + lodeIgnore)
	return above.with(dir, content)
}
