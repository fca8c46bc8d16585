package tasks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode/lode/internal/text/textfile"
)

// step is one change to a tree. It has a Path, and one of the groups below it.
type step struct {
	Path string `toml:"path"`

	Text   *string `toml:"text"`
	Append string  `toml:"append"`
	Copy   string  `toml:"copy"`
	Remove bool    `toml:"remove"`

	Old string `toml:"old"`
	New string `toml:"new"`
	All bool   `toml:"all"`

	// These name packages of the user's Go toolchain, and take no Path.
	GoSource []string `toml:"go_source"`
	GoTests  []string `toml:"go_tests"`
}

func validateSteps(steps []step, files fs.FS) error {
	for _, s := range steps {
		packages := slices.Concat(s.GoSource, s.GoTests)
		actions := []bool{s.Text != nil, s.Append != "", s.Copy != "", s.Remove, s.Old != "", len(s.GoSource) > 0, len(s.GoTests) > 0}
		switch {
		case len(slices.DeleteFunc(actions, func(set bool) bool { return !set })) != 1:
			return errors.New("a step needs exactly one of text, append, copy, remove, old, go_source and go_tests")
		case s.Old == "" && (s.New != "" || s.All):
			return errors.New("new and all go with old")
		case s.Path == "" && s.Copy == "" && len(packages) == 0:
			return errors.New("a step has no path")
		}
		for _, name := range append(packages, s.Path, s.Copy) {
			if name != "" && !fs.ValidPath(name) {
				return fmt.Errorf("the path %q must be relative, with no . or .. in it and no / at its end", name)
			}
		}
		if _, err := fs.Stat(files, cmp.Or(s.Copy, ".")); err != nil {
			return fmt.Errorf("the suite has no %s to copy", s.Copy)
		}
	}
	return nil
}

// apply changes the tree in dir. No step leaves it, whatever links an agent has put there.
func (t Task) apply(ctx context.Context, dir string, steps []step) error {
	tree, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer tree.Close()
	for _, s := range steps {
		switch {
		case s.Text != nil:
			err = put(tree, s.Path, 0, []byte(*s.Text))
		case s.Copy != "":
			err = copyInto(tree, s.Path, t.files, s.Copy)
		case s.Remove:
			err = tree.RemoveAll(s.Path)
		case len(s.GoSource) > 0:
			err = copyGoSource(ctx, tree, s.GoSource)
		case len(s.GoTests) > 0:
			err = copyGoTests(ctx, tree, s.GoTests)
		default:
			err = s.edit(tree)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s step) edit(tree *os.Root) error {
	raw, err := tree.ReadFile(s.Path)
	if err != nil {
		return err
	}
	decoded, _, ok := textfile.Decode(raw)
	if !ok {
		return fmt.Errorf("%s is not text", s.Path)
	}
	text := string(decoded)
	if s.Old != "" {
		if n := strings.Count(text, s.Old); n == 0 || n > 1 && !s.All {
			return fmt.Errorf("%s holds %q %d times, where the task expects it once: it was written for another version of this code", s.Path, s.Old, n)
		}
		text = strings.ReplaceAll(text, s.Old, s.New)
	}
	return tree.WriteFile(s.Path, []byte(text+s.Append), 0o644)
}

// put replaces whatever is at name with a file, or with a link to content.
func put(tree *os.Root, name string, mode fs.FileMode, content []byte) error {
	if err := cmp.Or(tree.MkdirAll(path.Dir(name), 0o755), tree.RemoveAll(name)); err != nil {
		return err
	}
	if mode&fs.ModeSymlink != 0 {
		return tree.Symlink(string(content), name)
	}
	return tree.WriteFile(name, content, 0o644|mode&0o111)
}

// copyInto copies a file to the path to, or a folder's contents into it.
func copyInto(tree *os.Root, to string, files fs.FS, from string) error {
	return walk(files, from, func(name string, mode fs.FileMode, content []byte) error {
		if name == from {
			return put(tree, cmp.Or(to, path.Base(from)), mode, content)
		}
		return put(tree, path.Join(to, strings.TrimPrefix(name, from+"/")), mode, content)
	})
}

// walk visits the files and links below top, but for git's own. A link's content is its target.
func walk(files fs.FS, top string, visit func(name string, mode fs.FileMode, content []byte) error) error {
	return fs.WalkDir(files, top, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		switch {
		case err != nil:
			return err
		case entry.Name() == ".git" && entry.IsDir():
			return fs.SkipDir
		case entry.Name() == ".git":
			return nil
		case info.Mode()&fs.ModeSymlink != 0:
			target, err := fs.ReadLink(files, name)
			if err != nil {
				return err
			}
			return visit(name, info.Mode(), []byte(target))
		case info.Mode().IsRegular():
			content, err := fs.ReadFile(files, name)
			if err != nil {
				return err
			}
			return visit(name, info.Mode(), content)
		}
		return nil
	})
}

// Lay writes the tree that the task starts from into dir, which must be new or
// empty. Where there is git, the tree is a repository with one commit.
func (t Task) Lay(ctx context.Context, dir string) error {
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return badInputf("%s is not empty", dir)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return badInputf("cannot lay the task out: %w", err)
	}
	if err := t.apply(ctx, dir, t.Start); err != nil {
		return cmp.Or(ctx.Err(), badInputf("task %s: %w", t.ID, err))
	}
	return commitAll(ctx, dir)
}

func commitAll(ctx context.Context, dir string) error {
	if _, err := exec.LookPath("git"); err != nil {
		return nil
	}
	// The user's settings could sign or run hooks, and GIT_DIR could name a repository of theirs.
	env := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "GIT_") })
	env = append(env, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	settings := []string{"-c", "user.name=lode", "-c", "user.email=lode@localhost", "-c", "maintenance.auto=false", "-c", "core.excludesFile=" + os.DevNull}
	for _, args := range [][]string{{"init", "-q", "--template="}, {"add", "."}, {"commit", "-q", "--allow-empty", "-m", "Start"}} {
		cmd := exec.CommandContext(ctx, "git", slices.Concat(settings, args)...)
		cmd.Dir, cmd.Env = dir, env
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("git %s in %s: %w: %s", args[0], dir, err, out)
		}
	}
	return nil
}

// scratch makes a folder for throwaway files.
func scratch() (dir string, remove func(), err error) {
	if dir, err = os.MkdirTemp("", "lode-task-"); err != nil {
		return "", nil, err
	}
	return dir, func() {
		if os.RemoveAll(dir) == nil {
			return
		}
		_ = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() { // a command left it read-only
				_ = os.Chmod(name, 0o700)
			}
			return nil
		})
		_ = os.RemoveAll(dir)
	}, nil
}

func copyTree(to, from string) error {
	tree, err := os.OpenRoot(to)
	if err != nil {
		return err
	}
	defer tree.Close()
	return copyInto(tree, "", os.DirFS(from), ".")
}
