package eval

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/lode/lode/chunker"
	"github.com/lode/lode/internal/errkind"
	"github.com/lode/lode/internal/git"
)

// maxCommits is the most that FromGit takes.
const maxCommits = 10_000

const (
	maxChangedFiles = 10 // a commit that changes more is a sweep, not an answer
	minMessageWords = 3
)

// FromGit makes cases of up to count of the latest commits under dir: the
// message is the query, the parent is the code, and the lines that the commit
// changed in existing files of code are the answer. Merges, sweeps and commits
// with next to no message are passed over.
func FromGit(ctx context.Context, dir string, count int) ([]Case, error) {
	if count < 1 || count > maxCommits {
		return nil, errkind.Mark(ErrBadSet, fmt.Errorf("the number of commits must be from 1 to %d", maxCommits))
	}
	prefix, err := git.Output(ctx, dir, "rev-parse", "--show-prefix")
	if err != nil {
		return nil, noHistory(err)
	}
	log, err := git.Output(ctx, dir, "log", "--no-merges", "--no-show-signature", "--min-parents=1", "-z", "--format=%H %P%n%B", "-n", strconv.Itoa(20*count), "--", ".")
	if err != nil {
		return nil, noHistory(err)
	}
	var cases []Case
	for entry := range strings.SplitSeq(strings.TrimSuffix(string(log), "\x00"), "\x00") {
		ids, message, _ := strings.Cut(entry, "\n")
		commit, parent, _ := strings.Cut(ids, " ")
		message = withoutTrailers(message)
		if len(strings.Fields(message)) < minMessageWords {
			continue
		}
		changed, err := changedLines(ctx, dir, parent, commit)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err == nil && len(changed) > 0 { // a partial clone may lack a commit's files
			cases = append(cases, Case{ID: commit[:12], Commit: parent, Root: strings.Trim(string(prefix), "/\n"), Query: message, Relevant: changed})
		}
		if len(cases) == count {
			break
		}
	}
	if len(cases) == 0 {
		if shallow, _ := git.Output(ctx, dir, "rev-parse", "--is-shallow-repository"); bytes.HasPrefix(shallow, []byte("true")) {
			return nil, noHistory(errors.New("the clone is shallow; `git fetch --unshallow` gets the rest"))
		}
		return nil, noHistory(fmt.Errorf("no commit has a parent, a message of %d words or more, and a change to at most %d existing files of code",
			minMessageWords, maxChangedFiles))
	}
	return cases, nil
}

func noHistory(cause error) error {
	return errkind.Mark(ErrBadSet, fmt.Errorf("no history to measure on: %w", cause))
}

// withoutTrailers drops lines such as Signed-off-by.
func withoutTrailers(message string) string {
	lines := slices.DeleteFunc(strings.Split(message, "\n"), func(line string) bool {
		key, _, _ := strings.Cut(strings.ToLower(line), ": ")
		return strings.HasSuffix(key, "-by") || key == "change-id" || key == "reviewed-on"
	})
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// changedLines gives one target for each file. An insertion counts as the lines on either side.
func changedLines(ctx context.Context, dir, parent, commit string) (targets []Target, err error) {
	diff := []string{"diff-tree", "-r", "--no-renames", "--diff-filter=M", "--no-ext-diff", "--no-textconv"}
	names, err := git.Output(ctx, dir, append(diff, "-z", "--name-only", parent, commit, "--", ".")...)
	if err != nil {
		return nil, err
	}
	files := slices.DeleteFunc(strings.Split(string(names), "\x00"), func(file string) bool {
		return chunker.ClassOf(chunker.LanguageOf(path.Base(file), nil)) != chunker.Code
	})
	if len(files) > maxChangedFiles {
		return nil, nil
	}
	for _, file := range files {
		patch, err := git.Output(ctx, dir, append(diff, "-p", "-U0", parent, commit, "--", ":(top,literal)"+file)...)
		if err != nil {
			return nil, err
		}
		target := Target{Path: file}
		for line := range bytes.Lines(patch) {
			start, length := 0, 1 // "@@ -12 +12 @@" leaves the length out
			if n, _ := fmt.Sscanf(string(line[:min(len(line), 40)]), "@@ -%d,%d", &start, &length); n > 0 && line[0] == '@' {
				target.changed = append(target.changed, [2]int{max(start, 1), start + max(length-1, 1-length)})
			}
		}
		if len(target.changed) > 0 {
			targets = append(targets, target)
		}
	}
	return targets, nil
}
