package github

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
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
	near = ask(ctx, near, "rev-parse", "--path-format=absolute", "--git-common-dir")
	if near == "" || clone("--reference-if-able="+near, "--dissociate") != nil { // a partial clone has not all that it claims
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

// Author is who a commit is by: the user as git knows them in dir, or else as GitHub does.
func Author(ctx context.Context, dir string, user User) User {
	if user.Login == "" {
		user = User{"lode", "lode@localhost"}
	}
	first := func(variable, key, otherwise string) string {
		for _, value := range []string{os.Getenv(variable), ask(ctx, dir, "config", "--get", key)} {
			if value != "" {
				return value
			}
		}
		return otherwise
	}
	return User{first("GIT_AUTHOR_NAME", "user.name", user.Login), first("GIT_AUTHOR_EMAIL", "user.email", user.Email)}
}

// Commit puts tree on top of base, as the tip of a branch that it checks out in dir. No file changes.
func (c *Client) Commit(ctx context.Context, dir, branch, base, tree, message string, by User) (string, error) {
	v, err := c.openView(ctx, dir)
	if err != nil {
		return "", err
	}
	defer v.close()
	identity := []string{"GIT_AUTHOR_NAME=" + by.Login, "GIT_AUTHOR_EMAIL=" + by.Email, "GIT_COMMITTER_NAME=" + by.Login, "GIT_COMMITTER_EMAIL=" + by.Email}
	commit, err := v.with(identity...).reading(message).run(ctx, "commit-tree", "-p", base, tree)
	if err != nil {
		return "", fmt.Errorf("committing: %w", err)
	}
	// None of these reads a file of the project, so none starts a filter.
	for _, args := range [][]string{{"update-ref", "refs/heads/" + branch, commit}, {"symbolic-ref", "HEAD", "refs/heads/" + branch}, {"read-tree", "--no-recurse-submodules", commit}} {
		if _, err := (runner{client: c, dir: dir}).with(identity...).run(ctx, args...); err != nil {
			return "", fmt.Errorf("committing: %w", err)
		}
	}
	return commit, nil
}
