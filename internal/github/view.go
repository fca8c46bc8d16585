package github

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lode/lode/internal/git"
)

// view is a throwaway repository over another's objects. A command may have
// written to the other's settings, and git here never reads them.
type view struct {
	runner
	own, other string // their git folders
}

func (c *Client) openView(ctx context.Context, dir string) (*view, error) {
	common, err := git.CommonDir(ctx, dir)
	if err != nil {
		return nil, err
	}
	v := &view{runner: runner{client: c, dir: dir}, other: common}
	if v.own, err = os.MkdirTemp("", "lode-git-"); err != nil {
		return nil, err
	}
	if v.own, err = filepath.Abs(v.own); err == nil {
		v.runner = v.with("GIT_DIR=" + v.own)
		_, err = v.run(ctx, "init", "--quiet", "--bare", "--template=")
	}
	if err != nil {
		v.close()
		return nil, err
	}
	v.runner = v.with("GIT_OBJECT_DIRECTORY=" + filepath.Join(v.other, "objects"))
	_ = v.borrow("shallow") // few repositories have one
	return v, nil
}

// borrow copies a file with its time, by which git knows which entries of an index to doubt.
func (v *view) borrow(name string) error {
	from, to := filepath.Join(v.other, name), filepath.Join(v.own, name)
	info, err := os.Stat(from)
	if err != nil || !info.Mode().IsRegular() {
		return fmt.Errorf("%s is missing", from)
	}
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(to, content, 0o600), os.Chtimes(to, time.Time{}, info.ModTime()))
}

func (v *view) close() { os.RemoveAll(v.own) }

// ErrBranchTaken means that a branch on the server holds other work.
var ErrBranchTaken = errors.New("it was left alone")

func (v *view) push(ctx context.Context, to Repository, branch string, p Proposal) error {
	ref, tip := "refs/heads/"+branch, ""
	listed, err := v.remote(ctx, to.CloneURL, "ls-remote", "--", to.CloneURL, ref)
	if err != nil {
		return fmt.Errorf("reaching %s: %w", to.Name, err)
	}
	for line := range strings.SplitSeq(listed, "\n") {
		if id, ok := strings.CutSuffix(line, "\t"+ref); ok {
			tip = id
		}
	}
	switch {
	case tip == p.Commit:
		return nil
	case tip != "" && !slices.Contains(p.Replaces, tip):
		return fmt.Errorf("%s has a branch %s at another commit, and %w", to.Name, branch, ErrBranchTaken)
	}
	_, err = v.remote(ctx, to.CloneURL, "push", "--quiet", "--no-verify", "--no-signed", "--recurse-submodules=no", "--force-with-lease="+ref+":"+tip, "--", to.CloneURL, p.Commit+":"+ref)
	if err != nil {
		return fmt.Errorf("pushing to %s: %w", to.Name, err)
	}
	return nil
}
