// Package git reads repositories through the git program. Only Change changes anything in them.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

func command(ctx context.Context, dir string, args ...string) *exec.Cmd {
	// A repository's settings could otherwise name a program for git to start.
	cmd := exec.CommandContext(ctx, "git", append([]string{"-C", dir, "-c", "core.fsmonitor=false"}, args...)...)
	// Inside a hook, these would point git at another repository than dir's.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE" || name == "GIT_COMMON_DIR" ||
			strings.HasSuffix(name, "_TOKEN") // and nothing here reaches a server
	})
	cmd.Env = append(cmd.Env, "GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1", "GIT_TERMINAL_PROMPT=0")
	return cmd
}

// Output runs git in dir. Its error quotes git's.
func Output(ctx context.Context, dir string, args ...string) ([]byte, error) {
	return output(ctx, command(ctx, dir, args...))
}

// Change runs git in dir with the given input, and without the repository's hooks, which a command may have written.
func Change(ctx context.Context, dir, input string, args ...string) error {
	cmd := command(ctx, dir, append([]string{"-c", "core.hooksPath=" + os.DevNull}, args...)...)
	cmd.Stdin = strings.NewReader(input)
	_, err := output(ctx, cmd)
	return err
}

func output(ctx context.Context, cmd *exec.Cmd) ([]byte, error) {
	out, err := cmd.Output()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		lines := bytes.Split(bytes.TrimSpace(exit.Stderr), []byte("\n"))
		return nil, fmt.Errorf("git: %s", bytes.TrimPrefix(lines[0], []byte("fatal: ")))
	}
	return out, err
}

// CommonDir is the absolute path of the git folder that dir's worktrees share.
func CommonDir(ctx context.Context, dir string) (string, error) {
	out, err := Output(ctx, dir, "rev-parse", "--path-format=absolute", "--git-common-dir")
	return strings.TrimSuffix(string(out), "\n"), err
}

// File is a file of a commit.
type File struct {
	Path, ID string
	Size     int64 // -1 if the repository lacks the content
	IsLink   bool
}

// ListTree lists the files under a folder of a commit, relative to that folder.
func ListTree(ctx context.Context, repository, revision, folder string) ([]File, error) {
	out, err := Output(ctx, repository, "ls-tree", "-r", "-l", "-z", "--full-tree", "--end-of-options", revision+":"+strings.Trim(folder, "/"))
	if err != nil {
		return nil, err
	}
	var files []File
	for line := range strings.SplitSeq(string(out), "\x00") {
		about, path, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(about); len(fields) == 4 && fields[1] == "blob" {
			size, err := strconv.ParseInt(fields[3], 10, 64)
			if err != nil {
				size = -1
			}
			files = append(files, File{Path: path, ID: fields[2], Size: size, IsLink: fields[0] == "120000"})
		}
	}
	return files, nil
}

// Top returns the top of the work tree that holds dir, an absolute path, or "". It does not run git.
func Top(dir string) string {
	for {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return ""
		}
		dir = parent
	}
}

// Commit gives the id and the date of the commit that a revision names.
func Commit(ctx context.Context, dir, revision string) (id string, made time.Time, err error) {
	out, err := Output(ctx, dir, "log", "-1", "--no-show-signature", "--format=%H %ct", "--end-of-options", revision, "--")
	id, stamp, _ := strings.Cut(strings.TrimSpace(string(out)), " ")
	seconds, _ := strconv.ParseInt(stamp, 10, 64)
	return id, time.Unix(seconds, 0), err
}

// Name says what the repository at top is called: the path of its origin's
// address, such as team/service, or without one the folder's name.
func Name(ctx context.Context, top string) string {
	out, _ := Output(ctx, top, "config", "--get", "remote.origin.url") // it fails if there is none
	return nameIn(strings.TrimSpace(string(out)), top)
}

func nameIn(address, top string) string {
	host, name, short := strings.Cut(address, ":") // as in git@host:team/service
	switch u, err := url.Parse(address); {
	case err == nil && u.Host != "":
		name = u.Path
	case address == "" || strings.HasPrefix(name, "//") && !strings.HasPrefix(address, "file:"):
		name = filepath.Base(top)
	case !short || host == "file" || strings.Contains(host, "/"): // a clone of a folder
		name = filepath.Base(strings.TrimSuffix(strings.TrimRight(address, "/"), "/.git"))
	}
	return strings.TrimSuffix(strings.Trim(name, "/"), ".git")
}
