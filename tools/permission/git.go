package permission

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// gitHazards write, start a program, or read a file that git does not track.
// git has too many harmless options to list those.
const gitHazards = "--output --ext-diff --textconv --no-index --contents --ignore-revs-file --show-signature --help --exclude-from --exclude-per-directory --alternate-refs"

func (j *judge) git(args []string) bool {
	for len(args) > 1 && (args[0] == "--no-pager" || args[0] == "-C" && j.enter(args[1])) {
		if args[0] == "-C" {
			args = args[1:]
		}
		args = args[1:]
	}
	if len(args) == 0 || !all(j.folders, j.notBare) {
		return false
	}
	switch args[0] {
	case "status", "diff", "log", "show", "blame", "ls-files", "ls-tree", "rev-parse", "rev-list", "merge-base", "shortlog":
		return all(args[1:], j.gitArgument)
	case "branch":
		return all(args[1:], func(arg string) bool {
			return slices.Contains(strings.Fields("-a -r -v -vv --all --list --show-current"), arg)
		})
	case "stash":
		return slices.Equal(args[1:], []string{"list"})
	}
	return false
}

// notBare: git would take a folder with a HEAD for a repository, and obey the config beside it.
func (j *judge) notBare(folder string) bool {
	for ; ; folder = filepath.Dir(folder) {
		if _, err := os.Lstat(filepath.Join(folder, "HEAD")); err == nil {
			return false
		}
		if len(folder) <= len(j.root) {
			return true
		}
	}
}

func (j *judge) gitArgument(arg string) bool {
	option, _, _ := strings.Cut(arg, "=")
	switch {
	case arg == "--":
		return true
	case strings.HasPrefix(arg, "--"): // which may be cut short
		return !strings.Contains(arg, "%G") &&
			!slices.ContainsFunc(strings.Fields(gitHazards), func(hazard string) bool { return strings.HasPrefix(hazard, option) })
	case strings.HasPrefix(arg, "-"):
		return !strings.ContainsAny(arg, "OX/.") && all(strings.Split(arg, ":")[1:], func(part string) bool { return j.path(part, contents) })
	}
	return all(append(strings.Split(arg, ":"), arg), func(part string) bool { return j.path(part, contents) }) // as in HEAD:.env
}
