package permission

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxNesting is how deep a command is followed into sh -c and eval.
const maxNesting = 4

var (
	// wrappers run the command that follows their own options.
	wrappers = []string{
		"sudo", "doas", "env", "command", "builtin", "exec", "nohup", "nice", "time", "timeout", "busybox", "xargs",
		"setsid", "stdbuf", "ionice", "watch",
	}
	shells = []string{"sh", "bash", "zsh", "dash"}
)

// Destructive says what harm line would do if run in root, or returns "". It
// catches mistakes. A command that hides what it does is for the sandbox to contain.
func Destructive(root, line string) string {
	home, _ := os.UserHomeDir() // without one, ~ is just unknown
	h := &harmFinder{root: root, home: home, folder: root}
	h.script(line, 0)
	return h.found
}

type harmFinder struct {
	root, home string
	folder     string // after the last cd; empty if that is not known
	found      string
}

func (h *harmFinder) script(line string, depth int) {
	statements, _ := parse(line) // the shell, too, runs those before a syntax error
	for _, statement := range statements {
		h.walk(statement, depth)
	}
}

func (h *harmFinder) walk(top syntax.Node, depth int) {
	syntax.Walk(top, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Subshell:
			outer := h.folder
			for _, statement := range n.Stmts {
				h.walk(statement, depth)
			}
			h.folder = outer
			return false
		case *syntax.CallExpr:
			h.call(h.words(n.Args), depth)
		case *syntax.Redirect:
			h.note(n.Op != syntax.RdrIn && isDisk(h.words([]*syntax.Word{n.Word})[0]), "it would overwrite a disk")
		case *syntax.FuncDecl:
			h.note(n.Name != nil && forksItself(n), "it is a fork bomb")
		}
		return h.found == ""
	})
}

func (h *harmFinder) note(harmful bool, what string) {
	if harmful && h.found == "" {
		h.found = what
	}
}

// words leaves empty those that are not known.
func (h *harmFinder) words(source []*syntax.Word) []string {
	var texts []string
	for _, w := range source {
		known, _ := literal(w, map[string]string{"HOME": h.home, "PWD": h.folder})
		texts = append(texts, known.text)
	}
	return texts
}

func (h *harmFinder) call(words []string, depth int) {
	if len(words) == 0 || depth > maxNesting {
		return
	}
	name, args := filepath.Base(words[0]), words[1:]
	if strings.HasPrefix(name, "mkfs.") {
		name = "mkfs"
	}
	if slices.Contains(wrappers, name) {
		h.call(wrapped(args), depth)
	} else if slices.Contains(shells, name) {
		if at := slices.IndexFunc(args, func(arg string) bool { return hasOption([]string{arg}, "c") }); at >= 0 && at+1 < len(args) {
			h.script(args[at+1], depth+1)
		}
	}
	switch name {
	case "eval":
		h.script(strings.Join(args, " "), depth+1)
	case "cd", "pushd":
		target := h.home
		if len(args) > 0 {
			target = args[len(args)-1]
		}
		h.folder = h.place(target)
	case "rm":
		h.note(hasOption(args, "rR", "--recursive") && slices.ContainsFunc(args, func(arg string) bool { return h.isSystemOrHome(arg) || h.wholeProject(arg) }),
			"it would delete the system, the home folder, the whole project or its history")
	case "chmod", "chown", "chgrp":
		h.note(hasOption(args, "R", "--recursive") && slices.ContainsFunc(args, h.isSystemOrHome), "it would change the rights to all of the system or the home folder")
	case "mkfs", "mke2fs", "mkswap", "wipefs", "blkdiscard", "shred":
		h.note(slices.ContainsFunc(args, isDisk), "it would overwrite a disk")
	case "dd":
		h.note(slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "of=") && isDisk(arg[3:]) }), "it would overwrite a disk")
	case "shutdown", "reboot", "halt", "poweroff":
		h.note(true, "it would stop the machine")
	case "git":
		at := slices.Index(args, "push")
		h.note(at >= 0 && !slices.Contains(args[:at], "stash") && (hasOption(args[at:], "f", "--force", "--mirror") ||
			slices.ContainsFunc(args[at:], func(arg string) bool { return strings.HasPrefix(arg, "+") })), "it would overwrite a remote's history")
	}
}

// wrapped skips the options, settings and durations before a wrapper's command.
func wrapped(args []string) []string {
	for i, arg := range args {
		switch {
		case arg == "-v" || arg == "-V": // which only looks the command up
			return nil
		case isSetting(arg):
		case i > 0 && slices.Contains([]string{"-u", "-g", "-s"}, args[i-1]):
		default:
			return args[i:]
		}
	}
	return nil
}

// isSetting reports a wrapper's option, number or variable.
func isSetting(arg string) bool {
	return arg == "" || strings.ContainsAny(arg[:1], "-0123456789") || strings.Contains(arg, "=")
}

func hasOption(args []string, letters string, long ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		return slices.Contains(long, arg) || strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.ContainsAny(arg, letters)
	})
}

// place is the absolute path that arg names or empties, or "" if that is not known.
func (h *harmFinder) place(arg string) string {
	if arg == "" || strings.HasPrefix(arg, "-") || h.folder == "" && !filepath.IsAbs(arg) {
		return ""
	}
	return filepath.Clean(strings.TrimSuffix(filepath.Clean(join(h.folder, arg)), "/*") + "/")
}

const systemFolders = "/ /bin /boot /dev /etc /home /lib /lib64 /opt /root /sbin /srv /usr /var /Applications /Library /System /Users"

func (h *harmFinder) isSystemOrHome(arg string) bool {
	path := h.place(arg)
	return path != "" && (path == filepath.Clean(h.home) || slices.Contains(strings.Fields(systemFolders), path))
}

func (h *harmFinder) wholeProject(arg string) bool {
	path := h.place(arg)
	return path != "" && (strings.HasPrefix(h.root+"/", path+"/") || path == filepath.Join(h.root, ".git"))
}

func isDisk(path string) bool {
	return slices.ContainsFunc(strings.Fields("sd hd vd xvd nvme mmcblk disk rdisk mapper/ md dm-"), func(kind string) bool {
		return strings.HasPrefix(path, "/dev/"+kind)
	})
}

func forksItself(function *syntax.FuncDecl) (forks bool) {
	calls := func(s *syntax.Stmt) bool {
		call, ok := s.Cmd.(*syntax.CallExpr)
		return ok && len(call.Args) > 0 && call.Args[0].Lit() == function.Name.Value
	}
	syntax.Walk(function.Body, func(node syntax.Node) bool {
		if pipe, ok := node.(*syntax.BinaryCmd); ok && pipe.Op == syntax.Pipe && calls(pipe.X) && calls(pipe.Y) {
			forks = true
		}
		return !forks
	})
	return forks
}
