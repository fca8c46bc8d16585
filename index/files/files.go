// Package files says which files a project has. It lists a folder or a commit, applies the ignore rules, tells
// which files are skipped or hold secrets, and watches a folder so that an unchanged one is not listed again.
//
// Its names may change in any release.
package files

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

// Limits on what is listed.
const (
	MaxFiles     = 500_000
	MaxFileBytes = 8 << 20
)

// maxBytesOf allows a notebook more, as only its cells count, and not their outputs.
func maxBytesOf(file string) int64 {
	if strings.HasSuffix(file, ".ipynb") {
		return 32 * MaxFileBytes
	}
	return MaxFileBytes
}

// ErrBadRoot is wrapped by the error for a folder that cannot or should not be indexed.
var ErrBadRoot = errors.New("cannot index")

// Tree is where files come from.
type Tree interface {
	// List returns the files in order of path. A folder that is left out whole
	// appears once, with a slash at its end.
	List(ctx context.Context) ([]Entry, error)
	// Read returns the content of a listed file.
	Read(path string) ([]byte, error)
}

// Entry is a listed file.
type Entry struct {
	Path  string
	Stamp uint64 // changes when the content may have; 0 if it cannot be trusted
	Size  int64
	Skip  Reason
}

// ByPath is the order of a listing.
func ByPath(a, b Entry) int { return strings.Compare(a.Path, b.Path) }

func tooManyFiles(root string) error {
	return fmt.Errorf("%w %s: it has more than %d files; index a part of it with -C, or list what to leave out in .lodeignore", ErrBadRoot, root, MaxFiles)
}

// admit sorts a listing and applies the rules that need only names.
func admit(t Tree, entries []Entry, above *ignoreRules) []Entry {
	slices.SortFunc(entries, ByPath)
	entries = slices.CompactFunc(entries, func(a, b Entry) bool { return a.Path == b.Path })

	g := folderRules{tree: t, marked: markedFolders(entries), hasRules: map[string]bool{"": true}, folders: map[string]folderState{}}
	for _, e := range entries {
		if dir, name := path.Split(e.Path); name == lodeIgnore {
			g.hasRules[dir] = true
		}
	}
	g.folders[""] = folderState{rules: g.rules("", above)}

	admitted, skipped := entries[:0], ""
	var folders []Entry
	for _, e := range entries {
		dir, name := path.Split(e.Path)
		switch v := g.folder(dir); {
		case v.ignored || v.skipped == "" && name != "" && v.rules.ignores(e.Path, false):
			continue
		case v.skipped != "":
			if v.skipped != skipped {
				skipped = v.skipped
				folders = append(folders, Entry{Path: skipped, Skip: Dependencies})
			}
			continue
		case e.Skip == Indexable || e.Skip == TooLarge:
			if why := skipByName(e.Path); why != Indexable {
				e.Skip, e.Stamp, e.Size = why, 0, min(e.Size, 0) // its changes are of no interest
			}
		}
		admitted = append(admitted, e)
	}
	if len(folders) > 0 { // a part of one may have been brought in, so they are put in their places only now
		admitted = append(admitted, folders...)
		slices.SortFunc(admitted, ByPath)
	}
	return slices.CompactFunc(admitted, func(a, b Entry) bool { return a.Path == b.Path })
}

// folderRules works out once for each folder whether it is left out, and which ignore rules hold in it.
// Folders are named with a slash at the end.
type folderRules struct {
	tree             Tree
	marked, hasRules map[string]bool
	folders          map[string]folderState
}

type folderState struct {
	rules   *ignoreRules
	ignored bool
	skipped string // the folder of dependencies that this is, or is in
}

func (g *folderRules) folder(dir string) folderState {
	v, ok := g.folders[dir]
	if ok {
		return v
	}
	parent, name := path.Split(dir[:len(dir)-1])
	v = g.folder(parent)
	switch {
	case v.skipped != "" && v.rules.spellsOut(dir[:len(dir)-1]):
		v = folderState{rules: g.rules(dir, v.rules)}
	case v.ignored || v.skipped != "":
	case v.rules.ignores(dir[:len(dir)-1], true):
		v.ignored = true
	case (g.marked[dir] || holdsDependencies(name)) && !v.rules.bringsIn(dir[:len(dir)-1], true):
		v.skipped = dir
	default:
		v.rules = g.rules(dir, v.rules)
	}
	g.folders[dir] = v
	return v
}

func (g *folderRules) rules(dir string, above *ignoreRules) *ignoreRules {
	if !g.hasRules[dir] {
		return above
	}
	content, _ := g.tree.Read(dir + lodeIgnore)
	return above.with(dir, lodeIgnore, content)
}
