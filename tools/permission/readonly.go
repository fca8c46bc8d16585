package permission

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/lode/lode/index/files"
	"github.com/lode/lode/internal/disk"
)

// Past these, a command is not looked into, and so it asks.
const (
	maxFiles   = 20_000
	maxBytes   = 256 << 20
	maxFolders = 16
)

// ReadOnly reports whether line, run in root, surely does nothing but read
// files under root that hold no secrets. Root has no symbolic links in it.
func ReadOnly(root, line string) bool {
	return (&checker{root: root, folders: []string{root}}).line(line)
}

// checker looks through one command line for anything but reading, and what a rule allows.
type checker struct {
	root         string
	folders      []string // all that the shell may be in, as a cd can fail or be skipped
	files, bytes int64    // looked at so far

	ruleFor   func(command) string // gives "" if there is none; it is nil where only reading counts
	used      []string             // the rules that it gave
	readsGlob bool                 // a command that only reads has a glob
	fed       bool                 // the statement in hand has input from a pipe or a file
}

func (ck *checker) line(line string) bool {
	statements, ok := parse(line)
	// The parser and the shell disagree about carriage returns.
	return ok && !strings.ContainsAny(line, "\r\x00") && all(statements, ck.statement)
}

func all[T any](items []T, ok func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !ok(item) })
}

func (ck *checker) statement(s *syntax.Stmt) bool {
	if s.Background || s.Coprocess || !all(s.Redirs, ck.redirect) {
		return false
	}
	defer func(outer bool) { ck.fed = outer }(ck.fed)
	ck.fed = ck.fed || slices.ContainsFunc(s.Redirs, func(r *syntax.Redirect) bool { return r.Op == syntax.RdrIn })
	switch c := s.Cmd.(type) {
	case *syntax.BinaryCmd:
		first := ck.statement(c.X)
		ck.fed = ck.fed || c.Op == syntax.Pipe || c.Op == syntax.PipeAll
		return first && ck.statement(c.Y)
	case *syntax.Subshell:
		return all(c.Stmts, ck.statement)
	case *syntax.Block:
		return all(c.Stmts, ck.statement)
	case *syntax.CallExpr:
		args, ok := ck.expand(c.Args)
		if !ok || len(args) == 0 {
			return false
		}
		if len(c.Assigns) == 0 && ck.call(args[0], args[1:]) {
			ck.readsGlob = ck.readsGlob || slices.Contains(texts(c.Args), unknown)
			return true
		}
		return ck.ruleFor != nil && ck.byRule(c, args)
	}
	return false
}

func (ck *checker) redirect(r *syntax.Redirect) bool {
	target, ok := literal(r.Word, nil)
	if !ok || target.pattern != "" || r.N != nil && strings.HasPrefix(r.N.Value, "{") {
		return false
	}
	switch r.Op {
	case syntax.RdrOut, syntax.AppOut, syntax.RdrAll:
		return target.text == os.DevNull
	case syntax.DplOut:
		return target.text == "1" || target.text == "2"
	case syntax.RdrIn:
		return ck.path(target.text, contents)
	}
	return false
}

// expand gives the arguments as the program would get them.
func (ck *checker) expand(words []*syntax.Word) ([]string, bool) {
	var args []string
	for _, w := range words {
		arg, ok := literal(w, nil)
		if !ok {
			return nil, false
		}
		if arg.pattern == "" {
			args = append(args, arg.text)
			continue
		}
		// Older shells let .* match the parent folder.
		if !fs.ValidPath(strings.TrimSuffix(strings.TrimPrefix(arg.text, "./"), "/")) || strings.Contains("/"+arg.text, "/.*") || strings.Contains("/"+arg.text, "/.?") {
			return nil, false
		}
		matches, err := fs.Glob(os.DirFS(ck.root), filepath.Clean(arg.pattern))
		if err != nil || len(matches) > maxFiles || len(ck.folders) > 1 {
			return nil, false
		}
		if matches = slices.DeleteFunc(matches, func(match string) bool { return skipsHidden(filepath.Clean(arg.text), match) }); len(matches) == 0 {
			matches = []string{arg.text}
		}
		args = append(args, matches...)
	}
	return args, true
}

// skipsHidden reports a match that the shell leaves out: to it, only a dot matches the dot that begins a name.
func skipsHidden(pattern, match string) bool {
	patterns := strings.Split(pattern, "/")
	for i, name := range strings.Split(match, "/") {
		if strings.HasPrefix(name, ".") && !strings.HasPrefix(patterns[i], ".") {
			return true
		}
	}
	return false
}

func (ck *checker) enter(name string) bool {
	if strings.HasPrefix(name, "-") || strings.Contains(name, "..") || os.Getenv("CDPATH") != "" || !ck.path(name, names) {
		return false
	}
	for _, folder := range ck.folders {
		if target, err := filepath.EvalSymlinks(join(folder, name)); err == nil && !slices.Contains(ck.folders, target) {
			ck.folders = append(ck.folders, target)
		}
	}
	return len(ck.folders) <= maxFolders
}

// join does not clean, as link/.. is not where it seems.
func join(folder, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return folder + "/" + name
}

// reach is how much a program shows of a path.
type reach int

const (
	nothing reach = iota // its arguments are not paths
	names
	contents
	tree // the contents of all under it
)

func (ck *checker) path(name string, shows reach) bool {
	return shows == nothing || name == os.DevNull || all(ck.folders, func(folder string) bool {
		target, err := filepath.EvalSymlinks(join(folder, name))
		if err != nil { // missing, though git may remember it
			target = filepath.Clean(join(folder, name))
		}
		relative, inside := disk.Below(ck.root, target)
		switch {
		case !inside:
			return false
		case shows == names:
			return true
		case files.IsSecret(name, nil) || files.InGit(relative):
			return false
		case shows == tree:
			return ck.harmlessTree(target)
		}
		return ck.harmless(target)
	})
}

func (ck *checker) harmlessTree(top string) bool {
	harmless := true
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error { // what cannot be walked cannot be read
		switch {
		case err == nil && entry.IsDir() && entry.Name() == ".git":
			config, _ := os.ReadFile(filepath.Join(path, "config"))
			harmless = !holdsLogin(string(config))
			if harmless {
				return fs.SkipDir
			}
		case err == nil && entry.Type()&fs.ModeSymlink != 0: // which no allowed option follows
		default:
			harmless = ck.harmless(path)
		}
		if !harmless {
			return fs.SkipAll
		}
		return nil
	})
	return harmless
}

// holdsLogin looks for a token in git's settings.
func holdsLogin(config string) bool {
	return slices.ContainsFunc(strings.Split(strings.ToLower(config), "\n"), func(line string) bool {
		return strings.Contains(line, "http") && strings.Contains(line, "@") || strings.Contains(line, "extraheader") || strings.Contains(line, "pass")
	})
}

func (ck *checker) harmless(path string) bool {
	relative := strings.TrimPrefix(path, ck.root+"/")
	info, err := os.Stat(path)
	ck.files++
	if ck.files > maxFiles {
		return false
	}
	if err != nil || info.IsDir() {
		return path == ck.root || err == nil || !files.IsSecret(relative, nil)
	}
	ck.bytes += info.Size()
	if ck.bytes > maxBytes || !info.Mode().IsRegular() {
		return false
	}
	content, err := os.ReadFile(path)
	return err == nil && !files.IsSecret(relative, content)
}
