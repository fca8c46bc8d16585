package undo

import (
	"context"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/lode/lode/internal/git"
)

// withoutOtherTasks takes out of the changes of a command that was not watched those which other tasks are known to have made.
func (t *Task) withoutOtherTasks(changes []change, began int64) []change {
	var theirs []step
	for _, id := range names(t.store.path("tasks")) {
		if info, err := os.Stat(t.store.path("tasks", id, "log")); err != nil || id == t.ID || info.ModTime().UnixNano() < began {
			continue
		}
		if other, err := t.store.readTask(id); err == nil {
			theirs = append(theirs, only(other.applied(), func(s step) bool { return s.Time >= began && (s.Path != "" || s.Watched) })...)
		}
	}
	history := historyOf(theirs)
	for i := range changes {
		c := &changes[i]
		for _, their := range history[string(c.Path)] {
			if their.Before.same(c.Before) {
				c.Before = their.After
			} else if their.After.same(c.After) {
				c.After = their.Before
			}
		}
	}
	return slices.DeleteFunc(changes, func(c change) bool { return c.Before.same(c.After) })
}

// namesGit reports whether a command line has the word git, or gh.
func namesGit(command string) bool {
	words := strings.FieldsFunc(command, func(r rune) bool { return !unicode.IsLetter(r) && r != '.' })
	return slices.Contains(words, "git") || slices.Contains(words, "gh")
}

// withoutCheckout takes out of changes the files that someone's change of branch has replaced, and that are still as it left them.
func (w *worktree) withoutCheckout(ctx context.Context, changes []change, before, after repository) []change {
	differing := func(commits ...string) map[string]bool {
		args := slices.Concat([]string{"diff", "--name-only", "--no-renames", "--relative", "-z"}, commits, []string{"--"})
		out, _ := git.Output(ctx, w.root, args...) // without a list, the changes count as the command's
		found := map[string]bool{}
		for name := range strings.SplitSeq(string(out), "\x00") {
			for _, name := range append(parents(name), name) {
				found[name] = true
			}
		}
		return found
	}
	replaced, edited := differing(before.commit(), after.commit()), differing(after.commit())
	return slices.DeleteFunc(changes, func(c change) bool { return replaced[string(c.Path)] && !edited[string(c.Path)] })
}
