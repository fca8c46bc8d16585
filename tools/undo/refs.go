package undo

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode/lode/internal/git"
)

// The names of a [refChange], beside those of branches, tags and notes.
const (
	head        = "HEAD"       // its value is a branch's name or a commit
	stash       = "refs/stash" // its value has a line for each entry, the oldest first: a commit and a message
	indexPrefix = "index/"     // and a path; its value has a line for each stage, as git ls-files -t -s gives it
)

// repository is what git knows of a project beyond its files. It is empty outside git, and if git fails.
type repository struct {
	Top, GitDir, CommonDir string
	Refs                   map[string]string
	Elsewhere              map[string]bool // the branches that other worktrees have checked out
	Busy                   bool            // with a merge, a rebase or the like
}

// refChange is what became of a ref, or of an entry of the index. An empty value means that there was none.
type refChange struct {
	Name   quoted `json:"name"`
	Before quoted `json:"before,omitempty"`
	After  quoted `json:"after,omitempty"`
}

// gitChange is what one command did to the repository.
type gitChange struct {
	From string      `json:"from"` // the position before it
	To   string      `json:"to"`
	Refs []refChange `json:"refs"`
	// Unsure says that it may be someone else's work, so that only what was deleted is put back.
	Unsure bool `json:"unsure,omitempty"`
}

func (w *worktree) repository(ctx context.Context, withIndex bool) repository {
	top := git.Top(w.root)
	if top == "" {
		return repository{}
	}
	var failure error
	list := func(separator string, args ...string) []string {
		out, err := git.Output(ctx, top, args...)
		failure = errors.Join(failure, err)
		return slices.DeleteFunc(strings.Split(string(out), separator), func(item string) bool { return item == "" })
	}
	dirs := list("\n", "rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir")
	if len(dirs) != 2 {
		return repository{}
	}
	r := repository{Top: top, GitDir: dirs[0], CommonDir: dirs[1], Refs: map[string]string{}, Elsewhere: map[string]bool{}}
	const format = "--format=%(if)%(symref)%(then)%(else)%(HEAD)%(refname) %(objectname) %(if)%(worktreepath)%(then)used%(end)%(end)"
	for _, line := range list("\n", "for-each-ref", format, "refs/heads", "refs/tags", "refs/notes", stash) {
		fields := strings.Split(line[1:], " ")
		if r.Refs[fields[0]] = fields[1]; line[0] == '*' {
			r.Refs[head] = fields[0]
		} else if fields[2] != "" {
			r.Elsewhere[fields[0]] = true
		}
	}
	if r.Refs[head] == "" { // it is detached, or its branch has no commit
		out, err := git.Output(ctx, top, "symbolic-ref", "-q", head)
		if r.Refs[head] = strings.TrimSpace(string(out)); err != nil {
			r.Refs[head] = strings.Join(list("\n", "rev-parse", "--verify", head), "")
		}
	}
	if r.Refs[stash] != "" {
		entries := list("\n", "log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", stash, "--")
		slices.Reverse(entries)
		r.Refs[stash] = strings.Join(entries, "\n")
	}
	if withIndex {
		for _, entry := range list("\x00", "ls-files", "-t", "-s", "-z") {
			stage, name, _ := strings.Cut(entry, "\t")
			r.Refs[indexPrefix+name] += stage + "\n"
		}
	}
	r.Busy = slices.ContainsFunc([]string{"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"}, func(name string) bool {
		_, err := os.Lstat(filepath.Join(r.GitDir, name))
		return err == nil
	})
	if failure != nil {
		return repository{}
	}
	return r
}

// commit is that of HEAD, or "" before the first.
func (r repository) commit() string {
	if at := r.Refs[head]; !strings.HasPrefix(at, "refs/") {
		return at
	}
	return r.Refs[r.Refs[head]]
}

// position names HEAD's branch and commit for a person. It is empty outside git.
func (r repository) position() string {
	branch, onBranch := strings.CutPrefix(r.Refs[head], "refs/heads/")
	switch {
	case r.Top == "":
		return ""
	case r.commit() == "":
		return "no commit"
	case onBranch:
		return fmt.Sprintf("%s (%.10s)", branch, r.commit())
	}
	return fmt.Sprintf("%.10s", r.commit())
}

// settled is the position, and empty in the middle of a merge or the like, which undo can neither leave nor resume.
func (r repository) settled() string {
	if r.Busy {
		return ""
	}
	return r.position()
}

// compareRefs gives those changes that own accepts, or nil if there are none.
func compareRefs(before, after repository, own func(name string) bool) *gitChange {
	if before.Top == "" || before.GitDir != after.GitDir {
		return nil
	}
	changed := map[string]bool{}
	for _, refs := range []map[string]string{before.Refs, after.Refs} {
		for name := range refs {
			if before.Refs[name] != after.Refs[name] && !before.Elsewhere[name] && !after.Elsewhere[name] {
				changed[name] = true
			}
		}
	}
	// Whoever moved HEAD also filled the index.
	othersMoved := changed[head] && !own(head) || changed[after.Refs[head]] && !own(after.Refs[head])
	maps.DeleteFunc(changed, func(name string, _ bool) bool {
		return !own(name) || othersMoved && strings.HasPrefix(name, indexPrefix)
	})
	if len(changed) == 0 {
		return nil
	}
	g := &gitChange{From: before.settled(), To: after.settled()}
	for _, name := range sortedKeys(changed) {
		g.Refs = append(g.Refs, refChange{quoted(name), quoted(before.Refs[name]), quoted(after.Refs[name])})
	}
	return g
}

func (g gitChange) opposite() gitChange {
	g.From, g.To, g.Refs = g.To, g.From, slices.Clone(g.Refs)
	for i, c := range g.Refs {
		g.Refs[i].Before, g.Refs[i].After = c.After, c.Before
	}
	return g
}

// gitChanges are those of the steps' commands, in order.
func gitChanges(steps []step) (changes []gitChange) {
	for _, s := range steps {
		if s.Git != nil {
			changes = append(changes, *s.Git)
		}
	}
	return changes
}

// gitReversal gives the changes that take back those of the steps.
func gitReversal(steps []step) (changes []gitChange) {
	for _, g := range slices.Backward(gitChanges(steps)) {
		changes = append(changes, g.opposite())
	}
	return changes
}

// label names what changed for a person. All entries of the index have one label.
func (c refChange) label() string {
	name := string(c.Name)
	if strings.HasPrefix(name, indexPrefix) {
		name = "index"
	}
	return "git " + strings.NewReplacer("refs/heads/", "branch ", "refs/tags/", "tag ", "refs/notes/", "notes ", stash, "stash").Replace(name)
}

func (c refChange) verb() string {
	switch {
	case strings.HasPrefix(string(c.Name), indexPrefix):
	case c.Before == "":
		return "created"
	case c.After == "":
		return "deleted"
	}
	return "modified"
}

// netRefs sums up what steps did to the repository. A commit or a checkout speaks for the index.
func netRefs(steps []step) (list []Change) {
	net, moved := map[string]refChange{}, false
	for _, g := range gitChanges(steps) {
		moved = moved || g.From != g.To
		for _, c := range g.Refs {
			if earlier, ok := net[string(c.Name)]; ok {
				c.Before = earlier.Before
			}
			net[string(c.Name)] = c
		}
	}
	short := func(c refChange, value quoted) string {
		if branch, ok := strings.CutPrefix(string(value), "refs/heads/"); ok {
			return branch
		} else if c.Name == stash {
			return fmt.Sprint(len(entries(string(value))))
		}
		return fmt.Sprintf("%.10s", value)
	}
	for _, name := range sortedKeys(net) {
		c := net[name]
		sum := Change{Path: c.label(), Kind: c.verb(), Category: CategoryGit}
		switch {
		case c.Before == c.After, strings.HasPrefix(name, indexPrefix) && moved:
			continue
		case strings.HasPrefix(name, indexPrefix), c.Before == "" && name != stash:
		case name == stash:
			sum.Detail = "from " + short(c, c.Before) + " to " + short(c, c.After) + " entries"
		case c.After == "":
			sum.Detail = "was " + short(c, c.Before)
		default:
			sum.Detail = "from " + short(c, c.Before) + " to " + short(c, c.After)
		}
		list = append(list, sum)
	}
	return slices.Compact(list)
}

func entries(value string) []string {
	return strings.FieldsFunc(value, func(r rune) bool { return r == '\n' })
}
