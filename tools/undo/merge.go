package undo

import (
	"bytes"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// reverse takes c back from the present state of its path, or gives the conflict that prevents that.
func (o *objects) reverse(c change, now state) (want state, conflict *Conflict, err error) {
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
	texts, ok := o.texts(c.After, now, c.Before)
	if !ok {
		return now, changedSince("it was changed after the task changed it, and is binary or its saved copy is damaged"), nil
	}
	merged, clean := merge(texts[0], texts[1], texts[2])
	if !clean {
		return now, changedSince(overlap), nil
	}
	want.Hash, err = o.put([]byte(merged))
	return want, nil, err
}

// texts gives saved contents, if all are there and none is binary.
func (o *objects) texts(states ...state) (texts []string, ok bool) {
	for _, st := range states {
		content, err := o.content(st)
		if err != nil || bytes.IndexByte(content, 0) >= 0 {
			return nil, false
		}
		texts = append(texts, string(content))
	}
	return texts, true
}

func changedSince(how string) *Conflict { return &Conflict{Reason: how, byLaterChange: true} }

// merge makes the changes from base to now and to other. It is clean if an untouched line separates
// each change of one from each of the other's. Where none does, it has both versions, between conflict markers.
func merge(base, now, other string) (merged string, clean bool) {
	type edit struct {
		udiff.Edit
		side, from, to int
	}
	var edits []edit
	for side, text := range []string{now, other} {
		for _, e := range udiff.Lines(base, text) {
			from, to := reach(base, e)
			edits = append(edits, edit{e, side, from, to})
		}
	}
	slices.SortStableFunc(edits, func(a, b edit) int { return a.from - b.from })
	var out strings.Builder
	done, clean := 0, true
	for len(edits) > 0 { // a run of edits that touch
		from, to := edits[0].from, edits[0].to
		var sides [2][]udiff.Edit
		for ; len(edits) > 0 && edits[0].from <= to; edits = edits[1:] {
			e := edits[0]
			to, sides[e.side] = max(to, e.to), append(sides[e.side], udiff.Edit{Start: e.Start - from, End: e.End - from, New: e.New})
		}
		ours, _ := udiff.Apply(base[from:to], sides[0]) // the edits of one side lie in the run, and do not overlap
		theirs, _ := udiff.Apply(base[from:to], sides[1])
		out.WriteString(base[done:from])
		switch done = to; {
		case sides[0] == nil:
			out.WriteString(theirs)
		case sides[1] == nil || slices.Equal(sides[0], sides[1]):
			out.WriteString(ours)
		default:
			out.WriteString("<<<<<<< yours\n" + wholeLines(ours) + "=======\n" + wholeLines(theirs) + ">>>>>>> redone\n")
			clean = false
		}
	}
	return out.String() + base[done:], clean
}

func wholeLines(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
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
