package tasks

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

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
