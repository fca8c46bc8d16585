package sandbox

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// triggers are the hooks, settings and pointers by which git would start a program in the repositories below a
// project's top. They are checked after a command and not mounted read-only, because builds and tests remove, move and
// make such repositories, and no mount could cover a new one.
type triggers map[string]trigger

type trigger struct {
	content string
	mode    fs.FileMode
	// essence is the part that can start a program. It is the same wherever the repository is moved to.
	essence  string
	harmless bool
}

// findTriggers passes over the git folders that are guarded by mounts.
func findTriggers(project string, guarded []string) triggers {
	var folders, pointers []string
	// The walk's only errors are those of folders that git could not open either.
	_ = filepath.WalkDir(project, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && entry.Name() == "node_modules": // too large to walk, and full of programs anyway
			return fs.SkipDir
		case entry.IsDir() && entry.Name() == ".git":
			folders = append(folders, gitFolders(path)...)
			return fs.SkipDir
		case entry.Name() == ".git":
			pointers = append(pointers, path)
		}
		return nil
	})

	found := triggers{}
	for _, dir := range folders {
		if slices.Contains(guarded, dir) {
			continue
		}
		for _, name := range []string{"config", "config.worktree", "commondir", "hooks"} {
			found.add(filepath.Join(dir, name), folders)
		}
		if hooks := filepath.Join(dir, "hooks"); isDirect(hooks) {
			for _, hook := range entriesOf(hooks) { // if it cannot be listed, it is a trigger itself
				found.add(hook, nil)
			}
		}
	}
	for _, path := range pointers {
		found.add(path, folders)
	}
	return found
}

// add records the file at path if there is one. A pointer is harmless if it leads to one of the checked folders.
func (t triggers) add(path string, checked []string) {
	info, err := os.Lstat(path)
	name := filepath.Base(path)
	if err != nil || info.IsDir() && info.Mode()&0o400 != 0 || strings.HasSuffix(name, ".sample") || strings.HasSuffix(name, ".refused") {
		return
	}
	content, plain := readPlain(path)
	essence, harmless := content, false
	switch {
	case !plain:
		content, _ = os.Readlink(path) // empty if it is no link
		essence = cmp.Or(content, info.ModTime().String())
	case name == "config" || name == "config.worktree":
		_, essence = sortConfig(content)
		harmless = essence == ""
	case name == ".git" || name == "commondir":
		essence = strings.TrimRight(strings.TrimPrefix(content, "gitdir: "), "\n")
		if !filepath.IsAbs(essence) {
			essence = filepath.Dir(path) + "/" + essence
		}
		essence = trueName(essence)
		harmless = slices.Contains(checked, essence)
	}
	t[path] = trigger{content, info.Mode(), name + " " + essence, harmless}
}

// revert sets aside each trigger that is new since before, and puts back what stood in its place.
func (t triggers) revert(before triggers, report func(path, done string, err error)) {
	known := map[string]bool{}
	for _, old := range before {
		known[old.essence] = true
	}
	for _, path := range slices.Sorted(maps.Keys(t)) {
		if t[path].harmless || known[t[path].essence] {
			continue
		}
		old := before[path]
		if old.content == "" && filepath.Base(path) == "config" {
			old.content, _ = sortConfig(t[path].content)
			old.mode = 0o644
		}
		err := setAside(path)
		if err == nil && old.mode&fs.ModeSymlink != 0 {
			err = os.Symlink(old.content, path)
		} else if err == nil && old.content != "" {
			err = os.WriteFile(path, []byte(old.content), old.mode)
		}
		report(path, wasSetAside, err)
	}
}
