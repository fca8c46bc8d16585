package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/lode/lode/internal/git"
)

// Git checks that git is installed, and can read the repository that holds dir, an absolute path.
func Git(ctx context.Context, dir string) Finding {
	if _, err := exec.LookPath("git"); err != nil {
		return Warn("git is not installed, so lode lists files by itself and cannot read history", "install git")
	}
	out, err := git.Output(ctx, "/", "version")
	if err != nil {
		return Fail(err.Error(), "mend git's settings or install it again, until `git version` works")
	}
	version, top := strings.TrimSpace(string(out)), git.Top(dir)
	if top == "" {
		return Pass("%s; this folder is in no repository", version)
	}
	if _, err := git.Output(ctx, dir, "ls-files", "--", ".gitignore"); err != nil {
		fix := "run `git status` in " + top + ", and do as it says"
		if strings.Contains(err.Error(), "dubious ownership") {
			fix = "if you trust its owner, add " + top + " to safe.directory in git's global settings"
		}
		return Fail(err.Error(), fix)
	}
	return Pass("%s; the repository is %s", version, top)
}

// lowSpace is less than an index of a large project takes, in bytes.
const lowSpace = 100 << 20

// Folder asks the kernel whether dir, which is for purpose, could be written or
// made. other says how to choose another.
func Folder(purpose, dir, other string) Finding {
	at, state := dir, "is writable"
	info, err := os.Stat(at)
	for (errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR)) && at != filepath.Dir(at) {
		if _, err := os.Lstat(at); err == nil {
			return Fail(fmt.Sprintf("%s: %s is a link to nothing", purpose, at), "mend the link, or "+other)
		}
		at, state = filepath.Dir(at), "can be made"
		info, err = os.Stat(at)
	}
	if err == nil && !info.IsDir() {
		return Fail(fmt.Sprintf("%s: %s is not a folder", purpose, at), "move it away, or "+other)
	}
	if err := unix.Access(at, unix.W_OK|unix.X_OK); err != nil {
		return Fail(fmt.Sprintf("%s: cannot write in %s: %v", purpose, at, err), "give yourself the right to, or "+other)
	}
	var disk unix.Statfs_t
	if unix.Statfs(at, &disk) == nil && disk.Blocks > 0 {
		if free := disk.Bavail * uint64(disk.Bsize); free < lowSpace {
			return Warn(fmt.Sprintf("%s: only %d MB are free in %s", purpose, free>>20, at), "free some space, or "+other)
		}
	}
	return Pass("%s: %s %s", purpose, dir, state)
}
