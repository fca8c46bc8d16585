package permission

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// program is one that only reads, as long as it is given none but these options.
type program struct {
	shows reach
	short string // letters; digits always pass
	long  string
}

const grepOptions = "--color --colour --count --exclude --exclude-dir --extended-regexp --files-with-matches --fixed-strings " +
	"--ignore-case --include --invert-match --line-number --max-count --only-matching --word-regexp"

func lookUp(name string) (program, bool) {
	switch name {
	case "pwd", "true", "false", "echo", "basename", "dirname", "tr", "which", "whoami", "uname":
		return program{shows: nothing}, true
	case "ls":
		return program{names, "AaCcdFGghiklmnopRrSstUuvXx", "--all --almost-all --color --human-readable --recursive --sort"}, true
	case "du":
		return program{names, "abcdhkmsx", "--max-depth --summarize --human-readable"}, true
	case "tree":
		return program{names, "adfFiILP", "--dirsfirst --noreport --gitignore"}, true
	case "stat":
		return program{names, "c", "--format"}, true
	case "wc":
		return program{names, "clLmw", "--lines --words --bytes"}, true
	case "cat":
		return program{contents, "AbeEnsTtv", "--number"}, true
	case "head", "tail":
		return program{contents, "cnqv", "--lines --bytes"}, true
	case "nl":
		return program{contents, "abw", ""}, true
	case "cut":
		return program{contents, "bcdfs,-: ", "--delimiter --fields"}, true
	case "sort":
		return program{contents, "bdfghknrstuV,: ", "--reverse --unique --numeric-sort"}, true
	case "uniq":
		return program{contents, "cdiu", "--count"}, true
	case "cmp":
		return program{contents, "ls", ""}, true
	case "diff":
		return program{contents, "bBiqsuUwy", "--brief --unified"}, true
	case "grep", "egrep", "fgrep":
		return program{tree, "aABcCeEFGhHiIlLmnoPqrsvwxz", grepOptions + " --recursive"}, true
	case "rg":
		return program{tree, "ABcCeFgHiIlmnNoPqsStTUvwx", grepOptions + " --files --glob --type --no-heading --hidden --smart-case"}, true
	}
	return program{}, false
}

func (ck *checker) call(name string, args []string) bool {
	switch name {
	case "cd":
		return len(args) == 1 && ck.enter(args[0])
	case "git":
		return ck.git(args)
	case "find":
		return ck.find(args)
	case "sed": // only as in sed -n 10,20p FILE
		return len(args) >= 2 && args[0] == "-n" && strings.Trim(args[1], "0123456789,$p; ") == "" &&
			all(args[2:], func(arg string) bool { return !strings.HasPrefix(arg, "-") && ck.path(arg, contents) })
	}
	p, known := lookUp(name)
	if !known || p.shows == nothing {
		return known
	}
	operands, ok := p.operands(args)
	switch {
	case !ok, name == "uniq" && (len(operands) > 1 || slices.Contains(args, "--")): // a second one is its output
		return false
	case name == "diff" && slices.ContainsFunc(operands, ck.isFolder):
		return false
	case p.shows == tree:
		return ck.search(name, args, operands)
	}
	return all(operands, func(operand string) bool { return ck.path(operand, p.shows) })
}

// operands include the values of options, since to take them for paths errs on the safe side.
func (p program) operands(args []string) (operands []string, ok bool) {
	for i, arg := range args {
		option, _, _ := strings.Cut(arg, "=")
		switch {
		case arg == "--": // which may itself be an option's value, so what follows is checked as both
			operands = append(operands, slices.DeleteFunc(slices.Clone(args[i+1:]), func(s string) bool { return !strings.HasPrefix(s, "-") })...)
		case strings.HasPrefix(arg, "--"):
			if !slices.Contains(strings.Fields(p.long), option) {
				return nil, false
			}
		case strings.HasPrefix(arg, "-"):
			if strings.Trim(arg[1:], p.short+"0123456789") != "" {
				return nil, false
			}
		default:
			operands = append(operands, arg)
		}
	}
	return operands, true
}

func (ck *checker) isFolder(name string) bool {
	return slices.ContainsFunc(ck.folders, func(folder string) bool {
		info, err := os.Stat(join(folder, name))
		return err == nil && info.IsDir()
	})
}

func (ck *checker) exists(name string) bool {
	return slices.ContainsFunc(ck.folders, func(folder string) bool {
		_, err := os.Lstat(join(folder, name))
		return err == nil
	})
}

// search judges grep and its like, which may read the whole folder if they are given no path.
func (ck *checker) search(name string, args, operands []string) bool {
	// A first operand that names nothing is the pattern.
	if len(operands) > 0 && !ck.exists(operands[0]) {
		operands = operands[1:]
	} else if len(operands) == 1 {
		operands = append(operands, "")
	}
	recursive := name == "rg" || slices.ContainsFunc(args, func(arg string) bool {
		return arg == "--recursive" || strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.Contains(arg, "r")
	})
	if !recursive {
		return all(operands, func(operand string) bool { return ck.path(operand, contents) })
	}
	// The last argument is surely a path if it follows the pattern or another path.
	n := len(args)
	named := n >= 2 && ck.exists(args[n-1]) && !strings.HasPrefix(args[n-1], "-") && !strings.HasPrefix(args[n-2], "-") &&
		(n == 2 || !takesValue(args[n-3]))
	if !named {
		operands = append(operands, ".")
	}
	return all(operands, func(operand string) bool { return ck.path(operand, tree) })
}

func takesValue(arg string) bool {
	if strings.HasPrefix(arg, "--") {
		return !strings.Contains(arg, "=")
	}
	return strings.HasPrefix(arg, "-") && strings.ContainsAny(arg[len(arg)-1:], "ABCgmtT")
}

const findTests = "-a -and -o -or -not -name -iname -path -ipath -regex -iregex -type -size -empty -maxdepth -mindepth -mtime -mmin -newer -perm -prune -print -print0 -ls"

func (ck *checker) find(args []string) bool {
	return all(args, func(arg string) bool {
		if strings.HasPrefix(arg, "-") {
			return slices.Contains(strings.Fields(findTests), arg) || strings.Trim(arg, "-0123456789ckMG") == ""
		}
		return ck.path(arg, names)
	})
}

// gitHazards write, start a program, or read a file that git does not track.
// git has too many harmless options to list those.
const gitHazards = "--output --ext-diff --textconv --no-index --contents --ignore-revs-file --show-signature --help --exclude-from --exclude-per-directory --alternate-refs"

func (ck *checker) git(args []string) bool {
	for len(args) > 1 && (args[0] == "--no-pager" || args[0] == "-C" && ck.enter(args[1])) {
		if args[0] == "-C" {
			args = args[1:]
		}
		args = args[1:]
	}
	if len(args) == 0 || !all(ck.folders, ck.notBare) {
		return false
	}
	switch args[0] {
	case "status", "diff", "log", "show", "blame", "ls-files", "ls-tree", "rev-parse", "rev-list", "merge-base", "shortlog":
		return all(args[1:], ck.gitArgument)
	case "branch":
		return all(args[1:], func(arg string) bool {
			return slices.Contains(strings.Fields("-a -r -v -vv --all --list --show-current"), arg)
		})
	case "stash":
		return slices.Equal(args[1:], []string{"list"})
	}
	return false
}

// notBare reports that no folder from this one up to the root has a HEAD file.
// git would take a folder with a HEAD for a repository, and obey the config beside it.
func (ck *checker) notBare(folder string) bool {
	for ; ; folder = filepath.Dir(folder) {
		if _, err := os.Lstat(filepath.Join(folder, "HEAD")); err == nil {
			return false
		}
		if len(folder) <= len(ck.root) {
			return true
		}
	}
}

func (ck *checker) gitArgument(arg string) bool {
	option, _, _ := strings.Cut(arg, "=")
	switch {
	case arg == "--":
		return true
	case strings.HasPrefix(arg, "--"): // which may be cut short
		return !strings.Contains(arg, "%G") &&
			!slices.ContainsFunc(strings.Fields(gitHazards), func(hazard string) bool { return strings.HasPrefix(hazard, option) })
	case strings.HasPrefix(arg, "-"):
		return !strings.ContainsAny(arg, "OX/.") && all(strings.Split(arg, ":")[1:], func(part string) bool { return ck.path(part, contents) })
	}
	return all(append(strings.Split(arg, ":"), arg), func(part string) bool { return ck.path(part, contents) }) // as in HEAD:.env
}
