package github

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/lode/lode/internal/git"
)

// Clone makes dir a clone of from, on a new branch at the default one, and returns that commit.
// Objects that the checkout in near has, if there is one, are copied and not fetched.
// After a failure there is nothing at dir.
func (c *Client) Clone(ctx context.Context, from Repository, dir, branch, near string) (base string, err error) {
	defer func() {
		if err != nil {
			os.RemoveAll(dir)
			err = fmt.Errorf("cloning %s: %w", from.Name, err)
		}
	}()
	clone := func(more ...string) error {
		if err := os.RemoveAll(dir); err != nil {
			return err
		}
		args := []string{"clone", "--quiet", "--no-checkout", "--no-hardlinks", "--template=", "--origin=origin", "--single-branch"}
		_, err := runner{client: c, dir: "/"}.remote(ctx, from.CloneURL, slices.Concat(args, more, []string{"--", from.CloneURL, dir})...)
		return err
	}
	objects, err := git.CommonDir(ctx, near)
	if err != nil || clone("--reference-if-able="+objects, "--dissociate") != nil { // a partial clone has not all that it claims
		if err := clone(); err != nil {
			return "", err
		}
	}
	if base = ask(ctx, dir, "rev-parse", "--verify", "refs/remotes/origin/"+from.DefaultBranch); base == "" {
		return "", errors.New("it has no commit on its default branch, " + from.DefaultBranch)
	}
	// Filters run at this step, and so it has no token.
	_, err = runner{client: c, dir: dir}.run(ctx, "checkout", "--quiet", "--no-recurse-submodules", "--no-track", "-b", branch, base)
	return base, err
}

// CheckBranch refuses what git takes for no branch's name.
func CheckBranch(ctx context.Context, name string) error {
	if name == "" || ask(ctx, "/", "check-ref-format", "--branch", name) != name {
		return badInput("%q cannot be the name of a branch", name)
	}
	return nil
}
