package files

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode/lode/internal/git"
)

// bringIn adds what git ignores and a .lodeignore asks for. What it adds may have such a file of its own.
func (l *lister) bringIn(ctx context.Context) {
	tried := map[string]bool{}
	for count := -1; count != l.count && ctx.Err() == nil; l.pending.Wait() {
		count = l.count
		rules, asking := l.lodeRules()
		for _, name := range l.candidates(ctx, asking) {
			if tried[name] {
				continue
			}
			tried[name] = true
			info, err := os.Lstat(filepath.Join(l.root, name))
			dir, _ := path.Split(name)
			if err != nil || !rules.at(dir).bringsIn(name, info.IsDir()) || InGit(name) || !l.isReal(dir) {
				continue
			}
			if !info.IsDir() {
				l.add([]Entry{{Path: name, Size: unknownSize}})
			} else if !l.hasEntered(name + "/") {
				l.enter(ctx, name+"/", nil)
			}
		}
	}
}

// rulesByFolder has the rules of each .lodeignore, with those above it.
type rulesByFolder map[string]*ignoreRules

func (all rulesByFolder) at(dir string) *ignoreRules {
	for ; dir != ""; dir, _ = path.Split(dir[:len(dir)-1]) {
		if rules, ok := all[dir]; ok {
			return rules
		}
	}
	return all[""]
}

// lodeRules reads the .lodeignore files that are listed so far. asking are those with a negated pattern.
func (l *lister) lodeRules() (all rulesByFolder, asking []*ignoreRules) {
	var dirs []string
	for _, entries := range slices.Concat(l.found, l.untracked) {
		for _, e := range entries {
			if dir, ok := strings.CutSuffix(e.Path, lodeIgnore); ok && (dir == "" || strings.HasSuffix(dir, "/")) {
				dirs = append(dirs, dir)
			}
		}
	}
	slices.Sort(dirs)
	all = rulesByFolder{"": Folder(l.root).rulesAbove()}
	for _, dir := range slices.Compact(dirs) {
		content, _ := Folder(l.root).Read(dir + lodeIgnore)
		all[dir] = all.at(dir).with(dir, lodeIgnore, content)
	}
	for _, rules := range all {
		for ; rules != nil; rules = rules.above {
			if slices.ContainsFunc(rules.patterns, func(p ignorePattern) bool { return p.negated }) && !slices.Contains(asking, rules) {
				asking = append(asking, rules)
			}
		}
	}
	return all, asking
}

// candidates gives the paths that the rules may ask for: those that git ignores, and, as git does not look into an
// ignored folder, those that a pattern spells out.
func (l *lister) candidates(ctx context.Context, asking []*ignoreRules) (names []string) {
	if len(asking) == 0 {
		return nil
	}
	for _, dir := range l.repositories {
		ignored, _ := git.Ignored(ctx, filepath.Join(l.root, dir)) // git has just listed it
		for _, name := range ignored {
			names = append(names, path.Join(dir, name))
		}
	}
	l.repositories = nil
	for _, rules := range asking {
		for _, p := range rules.patterns {
			if name, below := strings.CutPrefix(p.literal, rules.outside); p.negated && p.anchored && below && filepath.IsLocal(name) {
				l.trail.noteProbed(path.Join(rules.dir, name))
				names = append(names, path.Join(rules.dir, name))
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "." })
}

// isReal reports that no link leads to a folder.
func (l *lister) isReal(dir string) bool {
	absolute := filepath.Join(l.root, dir)
	resolved, _ := filepath.EvalSymlinks(absolute)
	return resolved == absolute
}

// hasEntered reports whether some file of a folder is listed. Such a folder is not ignored, so a pattern that names it
// changes nothing for what is ignored inside it.
func (l *lister) hasEntered(dir string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.ContainsFunc(slices.Concat(l.found, l.untracked), func(entries []Entry) bool {
		return slices.ContainsFunc(entries, func(e Entry) bool { return strings.HasPrefix(e.Path, dir) })
	})
}

// IgnoredClones names the repositories in the folder that git ignores, each with a slash at its end.
func (f Folder) IgnoredClones(ctx context.Context) (clones []string) {
	if f == "" || git.Top(string(f)) == "" {
		return nil
	}
	isClone := func(dir string) bool {
		info, err := os.Lstat(filepath.Join(string(f), dir, ".git"))
		return err == nil && info.IsDir()
	}
	folders, _ := git.IgnoredFolders(ctx, string(f)) // it only informs
	for _, dir := range folders {
		if isClone(dir) {
			clones = append(clones, dir)
		} else if !holdsDependencies(path.Base(dir)) {
			children, _ := os.ReadDir(filepath.Join(string(f), dir))
			for _, child := range children {
				if child.IsDir() && isClone(dir+child.Name()) {
					clones = append(clones, dir+child.Name()+"/")
				}
			}
		}
	}
	return clones
}
