package files

import (
	"bytes"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/lode/lode/internal/secret"
)

// Reason says why a file is left out, or ranked lower.
type Reason uint8

// The reasons. Indexes store their numbers, so a new one goes at the end.
const (
	Indexable Reason = iota
	Dependencies
	Worktree
	Secret
	LockFile
	Bundle
	Symlink
	Special
	Unreadable
	BinaryFile
	TooLarge
	LargeData
	Generated
	Minified
	gone // listed, but no longer there
)

func (r Reason) String() string {
	return [...]string{
		Dependencies: "dependency or cache folder", Worktree: "nested worktree", Secret: "secret", LockFile: "lock file",
		Bundle: "minified bundle or source map", Symlink: "symbolic link", Special: "not a regular file", Unreadable: "unreadable",
		BinaryFile: "binary", TooLarge: "larger than 8 MiB", LargeData: "data larger than 1 MiB", Generated: "generated",
		Minified: "minified", gone: "deleted",
	}[r]
}

// holdsDependencies reports a folder that only a tool would name so.
func holdsDependencies(folder string) bool {
	switch folder {
	case "node_modules", "bower_components", "jspm_packages", "site-packages", "__pycache__", ".tox", ".nox", ".mypy_cache",
		".gradle", ".terraform", ".next", ".nuxt", ".svelte-kit", ".yarn", ".pnpm-store", ".dart_tool", ".stack-work",
		".zig-cache", "dist-newstyle", ".hg", ".svn", ".jj":
		return true
	}
	return false
}

// isMarker reports a name whose presence can make a folder one of dependencies.
func isMarker(name string) bool {
	return name == "pyvenv.cfg" || name == "CACHEDIR.TAG" || name == "Manifest.lock" || name == "Pods.xcodeproj"
}

// IsDependencies reports whether a folder with this name and these children holds installed packages or a cache.
func IsDependencies(name string, children []string) bool {
	switch {
	case holdsDependencies(name) || slices.Contains(children, "CACHEDIR.TAG"):
		return true
	case slices.Contains(children, "pyvenv.cfg"): // unless `python -m venv .` made one of a project
		return !slices.ContainsFunc(children, func(child string) bool {
			return strings.HasSuffix(child, ".py") || child == "pyproject.toml" || child == "requirements.txt"
		})
	}
	return name == "Pods" && slices.ContainsFunc(children, isMarker)
}

// isDependencies is [IsDependencies] for a folder that has been read.
func isDependencies(dir string, children []fs.DirEntry) bool {
	var names []string
	if hasChild(children, isMarker) {
		for _, child := range children {
			names = append(names, child.Name())
		}
	}
	return IsDependencies(path.Base(dir), names)
}

// markedFolders gives the folders of a sorted listing that their children show to hold dependencies.
func markedFolders(entries []Entry) map[string]bool {
	marked := map[string]bool{}
	for _, e := range entries {
		dir, name := path.Split(strings.TrimSuffix(e.Path, "/project.pbxproj"))
		if dir == "" || !isMarker(name) {
			continue
		}
		var children []string
		start, _ := slices.BinarySearchFunc(entries, Entry{Path: dir}, ByPath)
		for i := start; i < len(entries) && strings.HasPrefix(entries[i].Path, dir); i++ {
			child, _, _ := strings.Cut(entries[i].Path[len(dir):], "/")
			children = append(children, child)
		}
		marked[dir] = IsDependencies(path.Base(dir), children)
	}
	return marked
}

func skipByName(file string) Reason {
	name := path.Base(file)
	switch name {
	case "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "packages.lock.json", "go.sum", "go.work.sum", "Package.resolved":
		return LockFile
	}
	switch ending := path.Ext(name); {
	case secret.IsFile(file) && !secret.MayBePlain(file):
		return Secret
	case ending == ".lock" || ending == ".lockfile" || ending == ".lockb":
		return LockFile
	case ending == ".map" && slices.Contains([]string{".js", ".mjs", ".cjs", ".css", ".ts"}, path.Ext(strings.TrimSuffix(name, ending))):
		return Bundle
	}
	return Indexable
}

// IsSecret reports whether a file holds credentials or a private key, going by its name and, if that is given, its content.
func IsSecret(path string, content []byte) bool {
	return secret.HoldsCredentials(path, content) || HoldsPrivateKey(content)
}

// A key's body follows its first line closely, in a file of its own or quoted in code.
// Further off, it takes more than a long identifier to count as one.
var (
	privateKey = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----((?:\W*[A-Za-z0-9+/]{24}|.{0,200}?[A-Za-z0-9+/]{40}).*?)(?:-----END|$)`)
	})
	keyMaterial = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Za-z0-9+/=]{16,}`) })
)

// HoldsPrivateKey reports whether text has the body of a private key in it.
func HoldsPrivateKey(text []byte) bool {
	return bytes.Contains(text, []byte("PRIVATE KEY")) && privateKey().Match(text)
}

// HideKeys returns text with the body of each private key in it overwritten by
// asterisks, so that the code around a key can be shown.
func HideKeys(text []byte) []byte {
	text = bytes.Clone(text)
	for _, m := range privateKey().FindAllSubmatchIndex(text, -1) {
		for _, run := range keyMaterial().FindAll(text[m[2]:m[3]], -1) {
			copy(run, bytes.Repeat([]byte{'*'}, len(run)))
		}
	}
	return text
}

// InGit reports whether a slash path is or leads through a .git folder. It ignores case, as some file systems do.
func InGit(path string) bool { return strings.Contains("/"+strings.ToLower(path)+"/", "/.git/") }
