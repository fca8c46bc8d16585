package undo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lode/lode/internal/git"
)

// setRefs makes the changes in order, and adds to out what came of them. It leaves whatever someone else has changed since.
func (w *worktree) setRefs(ctx context.Context, changes []gitChange, out *Restoration) {
	if len(changes) == 0 {
		return
	}
	now := w.repository(ctx, true)
	want := now
	want.Refs = maps.Clone(now.Refs)
	leave := func(c refChange, why string) {
		original := refChange{c.Name, c.After, c.Before}
		if !slices.ContainsFunc(out.Left, func(l Left) bool { return l.Path == c.label() }) {
			out.Left = append(out.Left, Left{Path: c.label(), Kind: original.verb(), Reason: why, Lost: true})
		}
	}
	for _, g := range changes {
		inPlace, current := g.From != "" && g.To != "" && g.From == want.settled(), want.Refs[head]
		for _, c := range g.Refs {
			name, value := string(c.Name), want.Refs[string(c.Name)]
			switch {
			case now.Top == "":
				leave(c, "git cannot read the repository")
			case value == string(c.After):
			case g.Unsure && c.verb() != "created":
				leave(c, "lode could not tell who changed it, so the change may be yours")
			case name == stash:
				want.Refs[stash] = mergeStash(entries(string(c.Before)), entries(string(c.After)), entries(value))
			case value != string(c.Before):
				leave(c, "it has been changed since")
			case now.Elsewhere[name]:
				leave(c, "another worktree has it checked out")
			case !inPlace && (name == head || name == current || strings.HasPrefix(name, indexPrefix)):
				leave(c, "HEAD has moved since, or a merge or rebase was under way")
			default:
				want.Refs[name] = string(c.After)
			}
		}
	}
	var staged []refChange
	finish := func(c refChange, err error) {
		switch {
		case err != nil:
			leave(c, err.Error())
		case c.verb() == "deleted":
			out.Files = append(out.Files, Restored{c.label(), "removed", CategoryGit})
		default:
			out.Files = append(out.Files, Restored{c.label(), "restored", CategoryGit})
		}
	}
	var refs []refChange
	for _, name := range sortedKeys(want.Refs) {
		if c := (refChange{quoted(name), quoted(now.Refs[name]), quoted(want.Refs[name])}); c.Before == c.After {
			continue
		} else if strings.HasPrefix(name, indexPrefix) {
			staged = append(staged, c)
		} else {
			refs = append(refs, c)
		}
	}
	// HEAD moves once its new branch is there, and before its old one is deleted.
	rank := func(c refChange) int {
		return slices.Index([]bool{c.After != "" && c.Name != head, c.Name == head, true}, true)
	}
	slices.SortStableFunc(refs, func(a, b refChange) int { return rank(a) - rank(b) })
	for _, c := range refs {
		finish(c, now.set(ctx, c))
	}
	if staged != nil {
		finish(staged[0], now.stage(ctx, staged))
	}
}

func (r repository) set(ctx context.Context, c refChange) error {
	name, before, after := string(c.Name), string(c.Before), string(c.After)
	const why = "-mlode undo or redo"
	switch {
	case name == stash:
		return r.setStash(ctx, entries(before), entries(after))
	case name == head && strings.HasPrefix(after, "refs/"):
		return git.Change(ctx, r.Top, "", "symbolic-ref", why, head, after)
	case name == head:
		return git.Change(ctx, r.Top, "", "update-ref", why, "--no-deref", head, after)
	case after == "":
		return git.Change(ctx, r.Top, "", "update-ref", why, "-d", name, before)
	}
	return git.Change(ctx, r.Top, "", "update-ref", why, name, after, before)
}

// mergeStash makes the change from before to after in the list now. Entries that are new since then stay on top.
func mergeStash(before, after, now []string) string {
	kept := slices.DeleteFunc(slices.Clone(after), func(e string) bool { return slices.Contains(before, e) && !slices.Contains(now, e) })
	newer := slices.DeleteFunc(now, func(e string) bool { return slices.Contains(before, e) || slices.Contains(after, e) })
	return strings.Join(append(kept, newer...), "\n")
}

// setStash never lets go of an entry that is to stay: git can only add on top, so such an entry is added again first.
func (r repository) setStash(ctx context.Context, now, want []string) error {
	drop := func(depth int) error {
		return git.Change(ctx, r.Top, "", "stash", "drop", "-q", fmt.Sprintf("stash@{%d}", depth))
	}
	for i, entry := range slices.Backward(now) {
		if slices.Contains(want, entry) {
			continue
		} else if err := drop(len(now) - 1 - i); err != nil {
			return err
		}
		now = slices.Delete(now, i, i+1)
	}
	for len(now) > 0 && len(want) > 0 && now[0] == want[0] {
		now, want = now[1:], want[1:]
	}
	for _, entry := range want {
		commit, message, _ := strings.Cut(entry, " ")
		if err := git.Change(ctx, r.Top, "", "stash", "store", "--message="+message, commit); err != nil {
			return fmt.Errorf("%w (the entry was commit %s)", err, commit)
		}
	}
	var err error
	for range now {
		err = cmp.Or(err, drop(len(want)))
	}
	return err
}

// stage sets entries of the index, and leaves its others as they are.
func (r repository) stage(ctx context.Context, changes []refChange) error {
	var info, sparse strings.Builder
	for _, c := range changes {
		name := strings.TrimPrefix(string(c.Name), indexPrefix)
		if fields := strings.Fields(string(c.Before)); len(fields) > 2 {
			fmt.Fprintf(&info, "0 %s\t%s\x00", fields[2], name) // a mode of 0 removes all stages
		}
		for _, stage := range entries(string(c.After)) {
			tag, entry, _ := strings.Cut(stage, " ")
			if fmt.Fprintf(&info, "%s\t%s\x00", entry, name); tag == "S" {
				sparse.WriteString(name + "\x00")
			}
		}
	}
	return errors.Join(
		git.Change(ctx, r.Top, info.String(), "update-index", "--replace", "-z", "--index-info"),
		git.Change(ctx, r.Top, sparse.String(), "update-index", "--skip-worktree", "-z", "--stdin"))
}
