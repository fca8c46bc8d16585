package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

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
	if err != nil || clone("--reference-if-able="+objects, "--dissociate") != nil { // near may be a partial clone, which lacks objects
		if err := clone(); err != nil {
			return "", err
		}
	}
	base = gitOutput(ctx, dir, "rev-parse", "--verify", "refs/remotes/origin/"+from.DefaultBranch)
	if base == "" {
		return "", errors.New("it has no commit on its default branch, " + from.DefaultBranch)
	}
	// Filters run at this step, and so it has no token.
	_, err = runner{client: c, dir: dir}.run(ctx, "checkout", "--quiet", "--no-recurse-submodules", "--no-track", "-b", branch, base)
	return base, err
}

// CheckBranch refuses what git takes for no branch's name.
func CheckBranch(ctx context.Context, name string) error {
	if name == "" || gitOutput(ctx, "/", "check-ref-format", "--branch", name) != name {
		return badInput("%q cannot be the name of a branch", name)
	}
	return nil
}

// Snapshot is what a commit would hold.
type Snapshot struct {
	Tree  string
	Files []string // that differ from the base
	Diff  string
	// Secret and Stray differ too, and are left out: the first may hold secrets, and the model did not write the second.
	Secret, Stray []string
}

// Snapshot records a clone's files as a tree, and changes neither its index nor its branch.
// A file that git does not track goes in only if it is among made. One in ignored stays as in base.
func (c *Client) Snapshot(ctx context.Context, dir, base string, made, ignored []string) (s Snapshot, err error) {
	v, err := c.openScratch(ctx, dir)
	if err != nil {
		return s, err
	}
	defer v.close()
	if err := v.copyFile("index"); err != nil {
		return s, err
	}
	// Once a step has failed, the rest do nothing.
	git := func(input []string, args ...string) (out string) {
		if err == nil {
			out, err = v.with("GIT_WORK_TREE="+dir).withInput(strings.Join(input, "\x00")).run(ctx, args...)
		}
		return out
	}
	names := func(args ...string) []string {
		return strings.FieldsFunc(git(nil, args...), func(r rune) bool { return r == 0 })
	}
	// Unlike git add, these start no git inside a nested repository, under that one's settings.
	touched := names("diff-files", "--name-only", "-z", "--ignore-submodules=all")
	for _, name := range names("ls-files", "--others", "--exclude-standard", "-z") {
		if slices.Contains(made, name) {
			touched = append(touched, name)
		} else {
			s.Stray = append(s.Stray, name)
		}
	}
	// A file that has become a folder is removed before those in it are added.
	gone := slices.DeleteFunc(slices.Clone(touched), func(name string) bool { return isFile(filepath.Join(dir, name)) })
	git(gone, "update-index", "--force-remove", "-z", "--stdin")
	present := slices.DeleteFunc(touched, func(name string) bool { return slices.Contains(gone, name) })
	git(present, "update-index", "--add", "--replace", "-z", "--stdin")

	var asInBase []string
	for change := range slices.Chunk(names("diff-index", "--cached", "--no-renames", "--ignore-submodules=none", "-z", base), 2) {
		fields, name := strings.Fields(change[0][1:]), change[1] // both modes, both ids, and a letter
		switch {
		case slices.Contains(ignored, name):
			s.Stray = append(s.Stray, name)
		case fields[4] != "D" && c.isSecret(dir, name):
			s.Secret = append(s.Secret, name)
		default:
			s.Files = append(s.Files, name)
			continue
		}
		asInBase = append(asInBase, fmt.Sprintf("%s %s\t%s", fields[0], fields[2], name))
	}
	git(asInBase, "update-index", "-z", "--index-info")
	s.Tree = git(nil, "write-tree")
	s.Diff = git(nil, "diff-tree", "--patch", "--find-renames", base, s.Tree)
	return s, err
}

func isFile(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && (info.Mode().IsRegular() || info.Mode()&os.ModeSymlink != 0)
}

// Author is who a commit is by: the user as git knows them in dir, or else as GitHub does.
func Author(ctx context.Context, dir string, user User) User {
	if user.Login == "" {
		user = User{"lode", "lode@localhost"}
	}
	return User{
		cmp.Or(os.Getenv("GIT_AUTHOR_NAME"), gitOutput(ctx, dir, "config", "--get", "user.name"), user.Login),
		cmp.Or(os.Getenv("GIT_AUTHOR_EMAIL"), gitOutput(ctx, dir, "config", "--get", "user.email"), user.Email),
	}
}

// Commit puts tree on top of base, as the tip of a branch that it checks out in dir. No file changes.
func (c *Client) Commit(ctx context.Context, dir, branch, base, tree, message string, by User) (string, error) {
	v, err := c.openScratch(ctx, dir)
	if err != nil {
		return "", err
	}
	defer v.close()
	identity := []string{"GIT_AUTHOR_NAME=" + by.Login, "GIT_AUTHOR_EMAIL=" + by.Email,
		"GIT_COMMITTER_NAME=" + by.Login, "GIT_COMMITTER_EMAIL=" + by.Email}
	commit, err := v.with(identity...).withInput(message).run(ctx, "commit-tree", "-p", base, tree)
	if err != nil {
		return "", fmt.Errorf("committing: %w", err)
	}
	// None of these reads a file of the project, so none starts a filter.
	for _, args := range [][]string{
		{"update-ref", "refs/heads/" + branch, commit},
		{"symbolic-ref", "HEAD", "refs/heads/" + branch},
		{"read-tree", "--no-recurse-submodules", commit},
	} {
		if _, err := (runner{client: c, dir: dir}).with(identity...).run(ctx, args...); err != nil {
			return "", fmt.Errorf("committing: %w", err)
		}
	}
	return commit, nil
}
