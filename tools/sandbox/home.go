package sandbox

import (
	"context"
	_ "embed"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode/lode/internal/disk"
	"github.com/lode/lode/internal/git"
)

//go:embed places.txt
var places string

// defaults are below the home folder, for the variables of places that are not set.
var defaults = map[string]string{
	"XDG_CACHE_HOME": ".cache", "XDG_CONFIG_HOME": ".config", "XDG_DATA_HOME": ".local/share", "XDG_STATE_HOME": ".local/state",
	"CARGO_HOME": ".cargo", "GRADLE_USER_HOME": ".gradle", "NVM_DIR": ".nvm",
}

// ForUser adds to p the rules that hide the user's home folder, but for the toolchains and caches that work on a
// project needs. What p already shows, it shows whole.
func (p Policy) ForUser(ctx context.Context, project string) Policy {
	homes := homeFolders()
	listed := listedPlaces(homes)
	goRoot, caches := goFolders(ctx)
	excerpts, gitFiles := gitExcerpts(ctx, project, homes)
	for _, file := range listed["excerpt"] {
		if content, err := os.ReadFile(file); err == nil {
			text, cache := excerpt(file, content)
			excerpts[file], caches = text, append(caches, cache)
		}
	}

	named := resolved(slices.Concat(p.Readable, p.Writable))
	maps.DeleteFunc(excerpts, func(file, _ string) bool { return slices.Contains(named, trueName(file)) })
	p.Excerpts, p.Scratch, p.Private = excerpts, listed["scratch"], slices.Concat(p.Private, listed["private"])

	// A variable such as PYTHONPATH=~ must not undo the hiding of that very folder.
	hidden := resolved(slices.Concat(p.Private, p.Scratch))
	unhidden := func(paths ...[]string) []string {
		return slices.DeleteFunc(slices.Concat(paths...), func(path string) bool {
			return !filepath.IsAbs(path) || slices.Contains(hidden, trueName(path))
		})
	}
	p.Readable = slices.Concat(p.Readable, unhidden(listed["readable"], goRoot, programs(hidden), gitFiles, repository(ctx, project, homes)))
	p.Writable = slices.Concat(p.Writable, []string{"/tmp", "/var/tmp"}, unhidden(listed["writable"], caches))
	return p
}

// homeFolders are HOME and the account's own folder, which Java and ssh go by.
func homeFolders() []string {
	homes := []string{os.Getenv("HOME")}
	if account, err := user.Current(); err == nil && !disk.SameFile(account.HomeDir, homes[0]) {
		homes = append(homes, account.HomeDir)
	}
	return slices.DeleteFunc(homes, func(home string) bool { return !filepath.IsAbs(home) })
}

// listedPlaces gives the paths of places by their rule.
func listedPlaces(homes []string) map[string][]string {
	listed := map[string][]string{}
	for line := range strings.Lines(places) {
		rule, patterns, _ := strings.Cut(line, " ")
		if rule == "#" {
			continue
		}
		for _, pattern := range strings.Fields(patterns) {
			name, rest, _ := strings.Cut(pattern[1:], "/")
			for _, dir := range valuesOf(name, homes) {
				if (rule == "writable" || rule == "scratch") && rest == "" && dir == os.Getenv(name) {
					_ = os.MkdirAll(dir, 0o777) // its tool could not make it from inside, and will say so if this fails
				}
				matches := []string{rest}
				if strings.Contains(rest, "*") {
					matches, _ = fs.Glob(os.DirFS(dir), rest) // the patterns are valid
				}
				for _, match := range matches {
					listed[rule] = append(listed[rule], filepath.Join(dir, match))
				}
			}
		}
	}
	return listed
}

// valuesOf gives the folders that a variable names, and those that it stands for when it is not set.
func valuesOf(name string, homes []string) []string {
	dirs := filepath.SplitList(os.Getenv(name))
	if below, ok := defaults[name]; ok || name == "HOME" {
		for _, home := range homes {
			dirs = append(dirs, filepath.Join(home, below))
		}
	}
	return slices.Compact(slices.DeleteFunc(dirs, func(dir string) bool { return !filepath.IsAbs(dir) }))
}

// programs lists the folders on PATH, and what their programs need of the hidden folders. Beside a bin folder that is
// only the parts of an installation, because many tools keep their login there too.
func programs(hidden []string) (paths []string) {
	isHidden := func(path string) bool {
		return slices.ContainsFunc(hidden, func(dir string) bool { return disk.Within(dir, path) })
	}
	install := func(dir string) {
		paths = append(paths, dir)
		if filepath.Base(dir) != "bin" || !isHidden(trueName(dir)) {
			return
		}
		prefix, parts := filepath.Dir(dir), "lib lib64 libexec include"
		if !slices.Contains(hidden, trueName(prefix)) { // ~/share is the user's own
			parts += " share conf boot jmods pyvenv.cfg"
		}
		for part := range strings.FieldsSeq(parts) {
			paths = append(paths, filepath.Join(prefix, part))
		}
	}
	for _, dir := range valuesOf("PATH", nil) {
		install(filepath.Clean(dir))
		entries, _ := os.ReadDir(dir) // what cannot be listed has no programs to offer
		for _, entry := range entries {
			link := filepath.Join(dir, entry.Name())
			if entry.Type()&fs.ModeSymlink == 0 || !isHidden(trueName(link)) {
				continue
			}
			paths = append(paths, link)
			if folder := filepath.Dir(trueName(link)); filepath.Base(folder) == "bin" {
				install(folder)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// repository lists the project, whose dependencies a copy of it links to, and the rest of its checkout.
func repository(ctx context.Context, project string, homes []string) []string {
	paths := []string{project}
	out, _ := git.Output(ctx, project, "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir")
	top, common, _ := strings.Cut(strings.TrimSpace(string(out)), "\n")
	dotfiles := slices.ContainsFunc(resolved(homes), func(home string) bool { return disk.Within(top, home) })
	if top != "" && !dotfiles && disk.Within(top, trueName(project)) {
		paths = append(paths, top, common)
	}
	return paths
}

// goFolders asks go, which has a settings file of its own. It makes the build cache, so that what is built is kept.
func goFolders(ctx context.Context) (root, caches []string) {
	cmd := exec.CommandContext(ctx, "go", "env", "GOROOT", "GOCACHE", "GOMODCACHE")
	cmd.Dir, cmd.Env = "/", append(os.Environ(), "GOTOOLCHAIN=local")
	out, err := cmd.Output()
	dirs := strings.Split(strings.TrimSpace(string(out)), "\n")
	if err != nil || len(dirs) != 3 {
		return nil, nil
	}
	if filepath.IsAbs(dirs[1]) {
		_ = os.MkdirAll(dirs[1], 0o777) // if this fails, go says so when it is used
	}
	return dirs[:1], dirs[1:]
}
