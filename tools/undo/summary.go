package undo

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/lode/lode/index/files"
)

// Change is the net change to one file, or to something else that Category names.
type Change struct {
	Path string `json:"path"`
	Kind string `json:"kind"` // created, modified or deleted
	// Added and Removed count lines. Both are 0 for a file that is binary, or not covered.
	Added   int `json:"added"`
	Removed int `json:"removed"`
	// Category is empty for a file of the project.
	Category string `json:"category,omitempty"`
	// Folder ends in a slash, and is the topmost that was created or deleted with the file, or that of an ignored file.
	Folder string `json:"folder,omitempty"`
	Detail string `json:"detail,omitempty"` // for a person
}

// The values of [Change.Category].
const (
	CategoryIgnored = "ignored" // an ignored file that only commands changed, and that holds no credentials
	CategoryFolder  = "folder"  // one that is empty or wholly ignored, with all that is in it
	CategoryTests   = "tests"   // a file of the project that only a test run rewrote
	CategoryGit     = "git"     // a branch, a tag, the stash, HEAD or the index
)

// Changes is those of [Recorder.Summary] that are files of the project.
func (r *Recorder) Changes() []Change {
	return slices.DeleteFunc(r.Summary(), func(c Change) bool { return c.Category != "" })
}

// Summary lists all that the task's edits and commands have changed, and that has not been taken back:
// files and folders by path, and then what is git's. It leaves out only the caches that running anything fills.
func (r *Recorder) Summary() []Change {
	steps := only(r.task.applied(), isAction)
	history, net := historyOf(steps), map[string]change{}
	for name, changes := range history {
		if changes = slices.DeleteFunc(changes, func(c change) bool { return c.Before.Gap == unclaimed }); len(changes) > 0 {
			history[name], net[name] = changes, change{Path: quoted(name), Before: changes[0].Before, After: changes[len(changes)-1].After}
		}
	}
	meant := historyOf(only(steps, func(s step) bool { return !s.ofTests }))
	found, hasIgnored := map[string]Change{}, map[string]bool{}
	wholeAbove := topmost(net)
	for name, c := range net {
		whole := wholeAbove(name)
		asFile := change{Path: c.Path, Before: c.Before.asFile(), After: c.After.asFile()}
		isFile, under := asFile.Before.Kind != absent || asFile.After.Kind != absent, string(history[name][0].Under)
		switch {
		case c.gap() == special, c.Before.Kind == absent && c.After.Kind == absent:
		case isFile && (!incidental(history[name]) || under == "" && files.IsSecret(name, nil)):
			sum := r.sum(asFile, history[name], whole)
			if meant[name] == nil {
				sum.Category, sum.Detail = CategoryTests, "by the tests"
			}
			found[name] = sum
		case under != "":
			kind := cmp.Or(verbOf(net, under), "modified")
			if kind == "deleted" || !isCache(under) {
				found[under+"/"] = Change{Path: under + "/", Kind: kind, Category: CategoryFolder}
				hasIgnored[under+"/"] = hasIgnored[under+"/"] || isFile || c.gap() != ""
			}
		case isFile:
			found[name] = Change{Path: name, Kind: asFile.verb(), Category: CategoryIgnored, Folder: cmp.Or(whole, strings.TrimPrefix(path.Dir(name)+"/", "./"))}
		default:
			found[name+"/"] = Change{Path: name + "/", Kind: c.verb(), Category: CategoryFolder}
		}
	}
	list, paths := []Change{}, sortedKeys(found)
	for i, name := range paths {
		// What is listed inside a folder speaks for it.
		if filled := i+1 < len(paths) && strings.HasPrefix(paths[i+1], name); found[name].Category != CategoryFolder || !filled || hasIgnored[name] {
			list = append(list, found[name])
		}
	}
	return append(list, netRefs(steps)...)
}

// topmost returns a function that gives the highest folder above a path that came or went, with a slash, or "".
func topmost(net map[string]change) (above func(name string) string) {
	known := map[string]string{".": ""}
	return func(name string) string {
		dir := parent(name)
		whole, ok := known[dir]
		if !ok {
			if whole = above(dir); whole == "" && cmp.Or(verbOf(net, dir), "modified") != "modified" {
				whole = dir + "/"
			}
			known[dir] = whole
		}
		return whole
	}
}

// verbOf is "" for a path that has not changed.
func verbOf(net map[string]change, name string) string {
	if c, ok := net[name]; ok {
		return c.verb()
	}
	return ""
}

// isCache knows the like of __pycache__ and .pytest_cache.
func isCache(dir string) bool {
	matches, _ := path.Match("[._]*cache*", path.Base(dir))
	return matches
}

func (r *Recorder) sum(net change, parts []change, folder string) Change {
	sum := Change{Path: string(net.Path), Kind: net.verb(), Folder: folder}
	for _, c := range parts {
		added, removed := r.count(c)
		sum.Added, sum.Removed = sum.Added+added, sum.Removed+removed
	}
	return sum
}

// asFile treats a folder as absent, as its files have changes of their own.
func (s state) asFile() state {
	if s.Kind == folder {
		return state{}
	}
	return s
}

// count compares two versions of a file only once.
func (r *Recorder) count(c change) (added, removed int) {
	if c.gap() != "" {
		return 0, 0
	}
	key := [2]string{c.Before.Hash, c.After.Hash}
	lines, known := r.counted[key]
	if !known {
		f, _ := r.task.store.diff(change{Path: c.Path, Before: c.Before.asFile(), After: c.After.asFile()}) // undo and diff report a damaged copy
		lines = [2]int{f.Added, f.Removed}
		r.counted[key] = lines
	}
	return lines[0], lines[1]
}
