package sandbox

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode/lode/tools/writes"
)

// triggers are the hooks, settings and pointers by which git would start a program in the repositories below a
// project's top. They are checked after a command and not mounted read-only, because builds and tests remove, move and
// make such repositories, and no mount could cover a new one.
type triggers map[string]trigger

// triggerNames are those in a git folder.
var triggerNames = []string{"config", "config.worktree", "commondir", "hooks"}

type trigger struct {
	content string
	mode    fs.FileMode
	// essence is the part that can start a program. It is the same wherever the repository is moved to.
	essence  string
	harmless bool
}

// findTriggers passes over the git folders that are guarded by mounts. It also lists the others.
func findTriggers(project string, guarded []string) (_ triggers, unguarded []string) {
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
		unguarded = append(unguarded, dir)
		for _, name := range triggerNames {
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
	return found, unguarded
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

// repositories are the nested git folders that were there before a command, wherever it moves them. The user or
// an editor may run git in one at any moment, so a trigger must not exist there even until the command ends.
type repositories []fs.FileInfo

func newRepositories(folders []string) (all repositories) {
	for _, dir := range folders {
		if info, err := os.Stat(dir); err == nil {
			all = append(all, info)
		}
	}
	return all
}

func (r repositories) index(dir string) int {
	info, _ := os.Stat(dir) // nil is the same as no file
	return slices.IndexFunc(r, func(known fs.FileInfo) bool { return os.SameFile(known, info) })
}

// plants reports whether a call would make or alter a trigger in one of them. Calls come one at a time.
func (r repositories) plants(call writes.Call) bool {
	if len(r) == 0 || !strings.Contains(call.Path, "/.git") {
		return false
	}
	path := call.Path
	dir, name := filepath.Dir(path), filepath.Base(path)
	switch {
	case call.Op == writes.Remove:
		if at := r.index(path); at >= 0 && len(entriesOf(path)) == 0 {
			r[at] = nil // a new folder may get its inode
		}
		return false
	case call.Op == writes.Mode, call.Op == writes.Move && call.From == "": // the second takes it away
		return false
	case filepath.Base(dir) == "hooks":
		return !strings.HasSuffix(name, ".sample") && r.index(filepath.Dir(dir)) >= 0
	case !slices.Contains(triggerNames, name) || r.index(dir) < 0:
		return false
	case call.Op == writes.Move && strings.HasPrefix(name, "config"): // git writes a new one beside it first
		both := triggers{}
		both.add(path, nil)
		text, plain := readPlain(call.From)
		_, essence := sortConfig(text)
		return !plain || essence != "" && name+" "+essence != both[path].essence
	}
	_, missing := os.Lstat(path)
	return name != "hooks" || call.Op == writes.Move || missing != nil // git init tries to make the folder that is there
}
