package git

import (
	"context"
	"errors"
	"os/exec"
	"strconv"
	"strings"
)

// Ancestors lists about so many of a commit's, the nearest first. A shallow clone knows at least the parents' ids.
func Ancestors(ctx context.Context, dir, commit string, limit int) ([]string, error) {
	object, err := Output(ctx, dir, "cat-file", "commit", commit)
	if err != nil {
		return nil, err
	}
	var ids []string
	header, _, _ := strings.Cut(string(object), "\n\n")
	for line := range strings.SplitSeq(header, "\n") {
		if id, ok := strings.CutPrefix(line, "parent "); ok {
			ids = append(ids, id)
		}
	}
	listed, err := Output(ctx, dir, "rev-list", "--skip=1", "--max-count="+strconv.Itoa(limit), commit, "--")
	return append(ids, strings.Fields(string(listed))...), err
}

// Precedes reports whether a commit is an ancestor of another, and whether the clone has the history to tell.
func Precedes(ctx context.Context, dir, commit, other string) (precedes, known bool) {
	isAncestor := func(a, b string) error {
		return command(ctx, dir, "merge-base", "--is-ancestor", "--end-of-options", a, b).Run()
	}
	err := isAncestor(commit, other)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 1 { // git exits with 1 for no
		return err == nil, err == nil
	}
	shallow, _ := Output(ctx, dir, "rev-parse", "--is-shallow-repository")
	return false, strings.TrimSpace(string(shallow)) == "false" || isAncestor(other, commit) == nil
}
