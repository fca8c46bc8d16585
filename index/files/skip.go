package files

import (
	"bytes"
	"path"
	"regexp"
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

func holdsDependencies(folder string) bool {
	switch folder {
	case "node_modules", "bower_components", "jspm_packages", "site-packages", "__pycache__", ".tox", ".nox", ".mypy_cache",
		".gradle", ".terraform", ".next", ".nuxt", ".svelte-kit", ".yarn", ".pnpm-store", ".dart_tool", ".stack-work",
		".zig-cache", "dist-newstyle", "Pods", ".hg", ".svn", ".jj":
		return true
	}
	return false
}

// marksDependencies reports a file that virtual environments and caches have, whatever they are called.
func marksDependencies(name string) bool { return name == "pyvenv.cfg" || name == "CACHEDIR.TAG" }

func skipByName(file string) Reason {
	name := path.Base(file)
	switch name {
	case "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "packages.lock.json", "go.sum", "go.work.sum", "Package.resolved":
		return LockFile
	}
	switch ending := path.Ext(name); {
	case secret.IsFile(file):
		return Secret
	case ending == ".lock" || ending == ".lockfile" || ending == ".lockb":
		return LockFile
	case ending == ".js" || ending == ".css" || ending == ".mjs":
		if stem := strings.TrimSuffix(name, ending); strings.HasSuffix(stem, ".min") || strings.HasSuffix(stem, "-min") {
			return Bundle
		}
	case strings.HasSuffix(name, ".js.map") || strings.HasSuffix(name, ".css.map") || strings.HasSuffix(name, ".ts.map"):
		return Bundle
	}
	return Indexable
}

// IsSecret reports whether a file holds credentials, going by its name and, if
// that is given, its content.
func IsSecret(path string, content []byte) bool {
	return secret.IsFile(path) || HoldsPrivateKey(content)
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
