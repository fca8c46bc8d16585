package github

import (
	"context"
	"fmt"
	"os"
)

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
