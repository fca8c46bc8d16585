package undo

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"
)

// The files of a task that hold what is known of its latest action while it is under way.
const (
	beforeFile = "before"
	refsFile   = "before-git"
	claimsFile = "claims"
)

// underWay is an action that has begun.
type underWay struct {
	line    // of lineBegin
	before  tree
	repo    repository // empty for an edit
	command string
	claims  *Claims // nil if it cannot have been watched
	edit    *Edit
	died    int64 // when lode stopped, if it did so before the action's end was on record
}

// outcome works out what an action has changed. It also gives the survey that it took, or nil if it could take none.
// A full disk does not stop it: to take a change back needs only the copy from before.
func (t *Task) outcome(ctx context.Context, a underWay) (end line, after tree, err error) {
	s := t.store
	end = line{Kind: lineEnd, Time: time.Now().UnixNano(), Entry: a.Entry, Path: a.Path, Tests: a.Tests, Watched: a.claims.end()}
	after = a.before
	if !end.Watched || a.Tests || a.claims.reach(s.root) { // otherwise the command has written nothing here
		after, err = s.surveyAfter(ctx, a.before, string(a.Path))
	}
	if err != nil && !errors.Is(err, errNoCopy) {
		end.Changes = unknownChange(a.Path, "what the action changed could not be found out")
		return end, nil, err
	}
	if a.edit != nil {
		s.credit(*a.edit, string(a.Path), a.before, after)
	}
	end.Changes = compare(a.before, after, a.Time)
	var late []change
	if a.died != 0 {
		end.Changes, late = splitAtDeath(end.Changes, a.died)
	}
	repo, own := a.repo, func(string) bool { return true }
	if a.repo.Top != "" && (!end.Watched || a.claims.reach(a.repo.CommonDir)) {
		repo = s.repository(ctx, true)
	}
	switch {
	case end.Watched && a.Tests:
		end.Own, own = t.ofSources(a.claims.own(end.Changes, after), a.repo), a.claims.setRefs(a.repo)
		end.Changes = slices.DeleteFunc(end.Changes, func(c change) bool {
			return slices.ContainsFunc(end.Own, func(own change) bool { return own.Path == c.Path })
		})
	case end.Watched:
		end.Changes, own = a.claims.own(end.Changes, after), a.claims.setRefs(a.repo)
	case a.Path != "" || a.Tests:
		repo = a.repo
	case repo.Refs[head] != a.repo.Refs[head] && repo.commit() != "" && a.repo.commit() != "" && !namesGit(a.command):
		end.Changes, own = s.withoutCheckout(ctx, end.Changes, a.repo, repo), func(name string) bool { return name != head }
		fallthrough
	default:
		end.Changes = t.withoutOtherTasks(end.Changes, a.Time)
	}
	if end.Git = compareRefs(a.repo, repo, own); end.Git != nil {
		end.Git.Unsure = a.died != 0 || !end.Watched && !namesGit(a.command)
	}
	end.Changes = sorted(slices.Concat(end.Changes, late))
	for i, c := range end.Changes {
		end.Changes[i].Under = quoted(ignoredFolder(string(c.Path), a.before, after))
	}
	return end, after, nil
}

// credit makes after say what the edit has left at name, whatever has become of the file since.
func (w *worktree) credit(edit Edit, name string, before, after tree) {
	was, now := before[name], after[name]
	switch {
	case edit.Failed && was.Kind == absent:
		delete(after, name)
	case edit.Failed:
		after[name] = was
	case now.Hash != hashOf(edit.Content):
		hash, _ := w.put(edit.Content) // without the copy, undo names the file as a conflict
		after[name] = state{Kind: file, Mode: cmp.Or(was.Mode, now.Mode), Hash: hash, Size: int64(len(edit.Content))}
	}
}

// ofSources keeps those of a test run's changes that are to files which git tracks or the task has changed.
// The rest are reports and the like, which the user may want to keep.
func (t *Task) ofSources(changes []change, repo repository) []change {
	edited := historyOf(only(t.applied(), isAction))
	return slices.DeleteFunc(changes, func(c change) bool {
		earlier := edited[string(c.Path)]
		return repo.Refs[indexPrefix+string(c.Path)] == "" && (earlier == nil || incidental(earlier))
	})
}

// unknownChange stands for all that an action may have done, so that it never passes for nothing.
func unknownChange(path quoted, why gap) []change {
	if path == "" {
		path = "."
	}
	return []change{{Path: path, Before: state{Kind: other, Gap: why}, After: state{Kind: other}}}
}

// ignoredFolder is the topmost of name and the folders above it that held no unignored file, before or after. It may be "".
func ignoredFolder(name string, before, after tree) (top string) {
	for _, dir := range append([]string{name}, parents(name)...) {
		was, now := before[dir], after[dir]
		isIgnored := func(st state) bool { return st.Kind == folder && st.Ignored }
		if isIgnored(was) && (isIgnored(now) || now.Kind == absent) || was.Kind == absent && isIgnored(now) {
			top = dir
		}
	}
	return top
}

// surveyAfter covers all that before did, even what has since become ignored.
func (w *worktree) surveyAfter(ctx context.Context, before tree, only string) (tree, error) {
	if only != "" {
		return w.surveyPaths(ctx, only)
	}
	saved := make(map[string]bool, len(before))
	for name, st := range before {
		if st.Hash != "" {
			saved[name] = true
		}
	}
	return w.survey(ctx, before, saved)
}
