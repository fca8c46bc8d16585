package github

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Snapshot is what a commit would hold.
type Snapshot struct {
	Tree  string
	Files []string // that differ from the base
	Diff  string
	// Secret and Stray differ too, and are left out: the first may hold secrets, and the second are nobody's work.
	Secret, Stray []string
}

// Snapshot records a clone's files as a tree, and changes neither its index nor its branch.
// A file that git does not track goes in only if it is among made. One in litter stays as in base.
func (c *Client) Snapshot(ctx context.Context, dir, base string, made, litter []string) (s Snapshot, err error) {
	v, err := c.openView(ctx, dir)
	if err != nil {
		return s, err
	}
	defer v.close()
	if err := v.borrow("index"); err != nil {
		return s, err
	}
	// Once a step has failed, the rest do nothing.
	git := func(input []string, args ...string) (out string) {
		if err == nil {
			out, err = v.with("GIT_WORK_TREE="+dir).reading(strings.Join(input, "\x00")).run(ctx, args...)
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
	git(slices.DeleteFunc(touched, func(name string) bool { return slices.Contains(gone, name) }), "update-index", "--add", "--replace", "-z", "--stdin")

	var asInBase []string
	for change := range slices.Chunk(names("diff-index", "--cached", "--no-renames", "--ignore-submodules=none", "-z", base), 2) {
		fields, name := strings.Fields(change[0][1:]), change[1] // both modes, both ids, and a letter
		switch {
		case slices.Contains(litter, name):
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
