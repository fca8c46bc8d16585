package undo

import (
	"bytes"
	"slices"

	"github.com/aymanbagabas/go-udiff"
)

// reverse takes c back from the present state of its path, or gives the conflict that prevents that.
func (o objects) reverse(c change, now state) (want state, conflict *Conflict, err error) {
	switch {
	case now.same(c.After):
		return c.Before, nil, nil
	case now.same(c.Before):
		return now, nil, nil
	case now.Kind == folder && c.After.Kind == folder && c.Before.Kind != folder:
		return c.Before, nil, nil
	case now.Kind == folder && c.Before.Kind == folder, now.Kind == absent && c.Before.Kind == folder && c.After.Kind == folder:
		return now, nil, nil
	case now.Kind == absent:
		return now, changedSince("it was deleted after the task changed it"), nil
	case c.After.Kind == absent:
		return now, changedSince("it was made anew after the task deleted it"), nil
	case c.Before.Kind == absent:
		return now, changedSince("it was changed after the task created it"), nil
	}
	const overlap = "it was changed in the same place after the task changed it"
	if now.Kind != file || c.Before.Kind != file || c.After.Kind != file || now.Hash == "" {
		return now, changedSince(overlap), nil
	}
	if want = now; now.Mode == c.After.Mode {
		want.Mode = c.Before.Mode
	}
	switch {
	case c.Before.Hash == c.After.Hash || now.Hash == c.Before.Hash:
		return want, nil, nil
	case now.Hash == c.After.Hash:
		want.Hash = c.Before.Hash
		return want, nil, nil
	}
	var texts [3][]byte
	for i, st := range []state{c.After, c.Before, now} {
		if texts[i], err = o.content(st); err != nil {
			return now, &Conflict{Reason: err.Error()}, nil
		}
		if bytes.IndexByte(texts[i], 0) >= 0 {
			return now, changedSince("it is binary, and was changed after the task changed it"), nil
		}
	}
	merged, ok := merge(string(texts[0]), string(texts[1]), string(texts[2]))
	if !ok {
		return now, changedSince(overlap), nil
	}
	want.Hash, err = o.put([]byte(merged))
	return want, nil, err
}

func changedSince(how string) *Conflict { return &Conflict{Reason: how, byLaterChange: true} }

// merge makes the changes from base to a and to b, if an untouched line separates
// each of a's from each of b's.
func merge(base, a, b string) (string, bool) {
	ours, theirs := udiff.Lines(base, a), udiff.Lines(base, b)
	edits := slices.Clone(theirs)
	for _, our := range ours {
		from, to := reach(base, our)
		at := slices.IndexFunc(theirs, func(their udiff.Edit) bool { return their.Start <= to && from <= their.End })
		if at >= 0 && theirs[at] != our {
			return "", false
		} else if at < 0 {
			edits = append(edits, our)
		}
	}
	merged, err := udiff.Apply(base, edits)
	return merged, err == nil
}

// reach widens a deletion over the repeats beside it, any of which it may as well have meant.
func reach(base string, e udiff.Edit) (from, to int) {
	from, to = e.Start, e.End
	if run := base[e.Start:e.End]; e.New == "" && run != "" {
		for from >= len(run) && base[from-len(run):from] == run {
			from -= len(run)
		}
		for to+len(run) <= len(base) && base[to:to+len(run)] == run {
			to += len(run)
		}
	}
	return from, to
}
