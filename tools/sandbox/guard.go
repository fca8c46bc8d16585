package sandbox

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"unicode"

	"github.com/gofrs/flock"

	"github.com/lode/lode/tools/shell"
	"github.com/lode/lode/tools/writes"

	"github.com/bmatcuk/doublestar/v4"
)

// guard protects, for one command, the files of a project that make git or
// lode start programs later, outside any sandbox.
//
// A mount needs something to cover. Where a path is missing, an empty folder
// stands in, which git does not list. Where that would break git, and for a
// symbolic link, the path is checked afterwards.
type guard struct {
	frozen bool      // the whole project is read-only, and needs nothing else
	job    *jobCalls // nil unless the command is a job whose calls are judged

	pinned   []string // writable, but mounted so that they cannot be renamed
	readOnly []string
	covers   []cover

	repositories []string // the git folders that those protect
	scratch      string   // holds the covers
	placeholders []*flock.Flock
	watched      map[string]string // to where each links; empty if it is missing
	nested       triggers          // as they were before the command
	nestedRepos  repositories
}

// settings are the names, at a project's top, that tell lode what to start.
var settings = []string{".lode", ".mcp.json"}

// newGuard is told whether it will get to judge the command's calls.
func newGuard(command shell.Command, judges bool) *guard {
	project := command.Dir
	g := &guard{watched: map[string]string{}, frozen: command.ReadOnly}
	g.makeScratch()
	if g.frozen {
		return g
	}
	if command.Background && judges {
		g.job = &jobCalls{}
	}
	for _, name := range settings {
		g.protect(filepath.Join(project, name), g.job == nil)
	}
	g.hideFromGit(project)

	git := filepath.Join(project, ".git")
	if info, err := os.Lstat(git); err == nil && !info.IsDir() { // a worktree's pointer, or a link
		g.protect(git, false)
	} else {
		for _, dir := range gitFolders(git) {
			g.protectRepository(dir)
		}
	}
	var folders []string
	g.nested, folders = findTriggers(project, g.repositories)
	g.nestedRepos = newRepositories(folders)
	return g
}

// judge is the [writes.Guard] for what has come too late for a mount, or must stay movable.
func (g *guard) judge(call writes.Call) syscall.Errno {
	switch {
	case call.Op == writes.Connect && isOutsideSocket(call.Root+call.Path):
		return syscall.ECONNREFUSED // as for one that is masked
	case call.Op != writes.Connect && (g.nestedRepos.plants(call) || g.job != nil && g.job.refuses(call)):
		return syscall.EROFS
	}
	return 0
}

func (g *guard) protectRepository(dir string) {
	g.repositories, g.pinned = append(g.repositories, dir), append(g.pinned, resolved([]string{dir})...)
	g.protect(filepath.Join(dir, "hooks"), true)
	for _, name := range []string{"config", "config.worktree", "commondir"} { // the last names another config
		g.protect(filepath.Join(dir, name), false)
	}
}

// gitFolders lists a repository's own, and those of its submodules and linked worktrees.
func gitFolders(git string) []string {
	folders := []string{git}
	// The walk's only errors are those of folders that a command could not open either.
	_ = doublestar.GlobWalk(os.DirFS(git), "{modules,worktrees}/**", func(name string, entry fs.DirEntry) error {
		dir := filepath.Join(git, name)
		if _, err := os.Stat(filepath.Join(dir, "HEAD")); err != nil || !entry.IsDir() {
			return nil
		}
		folders = append(folders, gitFolders(dir)...)
		return doublestar.SkipDir
	}, doublestar.WithNoFollow())
	return folders
}

func (g *guard) protect(path string, withPlaceholder bool) {
	if withPlaceholder {
		g.holdPlaceholder(path)
	}
	if info, err := os.Lstat(path); err != nil || info.Mode()&fs.ModeSymlink != 0 {
		g.watched[path], _ = os.Readlink(path) // empty if it is missing
	}
	g.readOnly = append(g.readOnly, resolved([]string{path})...)
	if _, err := os.Lstat(filepath.Dir(path)); err == nil && g.job != nil { // or else git init could not run
		g.job.protected = append(g.job.protected, path, trueName(path))
	}
}

// release removes the placeholders, sets aside what the command put at a
// watched path unless it is harmless, and returns lines that say so.
func (g *guard) release(project string) (remarks string) {
	_ = os.RemoveAll(g.scratch) // at worst, a temporary folder stays
	if g.frozen {
		return ""
	}
	for _, dir := range g.placeholders {
		releasePlaceholder(dir)
	}
	report := func(path, done string, err error) {
		name := strings.TrimPrefix(path, project+"/")
		if err != nil {
			remarks += fmt.Sprintf("\n[%s is protected, but the change to it could not be taken back: %v]", name, err)
		} else if done != "" {
			remarks += fmt.Sprintf("\n[%s is protected: %s]", name, done)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(g.watched)) {
		if g.job.mayHaveMade(path) {
			done, err := revert(path, g.watched[path])
			report(path, done, err)
		}
	}
	now, _ := findTriggers(project, g.repositories)
	maps.DeleteFunc(now, func(path string, _ trigger) bool { return !g.job.mayHaveMade(path) })
	now.revert(g.nested, report)
	return remarks
}

const wasSetAside = "what the command put there was renamed to end in .refused"

// revert undoes a change to a path that led to link, or was missing if that
// is empty. It says what it did, if anything.
func revert(path, link string) (done string, err error) {
	if _, err := os.Lstat(path); err != nil {
		if link == "" {
			return "", nil
		}
		return "the link was put back", os.Symlink(link, path)
	}
	now, _ := os.Readlink(path) // empty if it is no link
	config, harmless := harmlessPart(path)
	if link != "" && now == link || link == "" && harmless {
		return "", nil
	}
	if err := setAside(path); err != nil {
		return "", err
	}
	if link != "" {
		err = os.Symlink(link, path)
	} else if config != "" {
		err = os.WriteFile(path, []byte(config), 0o644)
	}
	return wasSetAside, err
}

func setAside(path string) error {
	for aside := path + ".refused"; ; aside += ".refused" {
		if _, err := os.Lstat(aside); err != nil {
			return os.Rename(path, aside)
		}
	}
}

// harmlessKeys are those that git init and git clone write, and the author. None names a program.
const harmlessKeys = "[core]repositoryformatversion [core]filemode [core]bare [core]logallrefupdates [core]ignorecase " +
	"[core]precomposeunicode [core]symlinks [user]name [user]email [extensions]objectformat [extensions]refstorage " +
	"[remote]url [remote]fetch [branch]remote [branch]merge"

// harmlessPart judges what a command made at a protected path. It reports
// whether all of it may stay, and gives the lines of a git config that may.
func harmlessPart(path string) (config string, whole bool) {
	switch filepath.Base(path) {
	case "hooks":
		if info, err := os.Lstat(path); err != nil || !info.IsDir() || !isDirect(path) {
			return "", false
		}
		entries, err := os.ReadDir(path)
		return "", err == nil && !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
			return !entry.Type().IsRegular() || !strings.HasSuffix(entry.Name(), ".sample")
		})
	case "config":
		if text, ok := readPlain(path); ok {
			config, _ = sortConfig(text)
			var stat syscall.Stat_t // under a second name, the file would stay writable
			return config, config == text && syscall.Lstat(path, &stat) == nil && stat.Nlink == 1
		}
	}
	return "", false
}

// sortConfig splits a git config into its harmless lines and the others, each of those after its section.
// It knows only the layout that git itself writes, and takes no other for harmless.
func sortConfig(config string) (harmless, others string) {
	var kept, dropped strings.Builder
	keys, header, section := strings.Fields(harmlessKeys), "", ""
	for line := range strings.Lines(config) {
		text := strings.Trim(line, " \t\n")
		key, _, _ := strings.Cut(text, " = ")
		keep := false
		if strings.HasPrefix(text, "[") {
			header, section = text, ""
			if match := harmlessSection().FindStringSubmatch(text); match != nil {
				section, keep = "["+match[1]+match[2]+"]", true
			}
		} else {
			keep = section != "" && slices.Contains(keys, section+strings.ToLower(key)) &&
				!strings.HasSuffix(text, `\`) && !strings.ContainsFunc(text, unicode.IsControl) &&
				(!strings.EqualFold(key, "url") || !strings.Contains(text, ":")) // a push must not be sent to another machine
		}
		if keep {
			kept.WriteString(line)
		} else {
			dropped.WriteString(header + line)
		}
	}
	return kept.String(), dropped.String()
}

var harmlessSection = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\[(?:(core|user|extensions)|(remote|branch) "[\w./-]+")\]$`)
})
