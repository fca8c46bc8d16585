package retrieve

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// The reasons that both the fusion and a Reranker can give.
const (
	ReasonWords   = "the query's words"
	ReasonMeaning = "closeness in meaning"
	ReasonNames   = "matching names"
	ReasonPath    = "a matching path"
)

var armReasons = map[string]string{
	ChunkArm: ReasonWords, FileArm: ReasonWords, NameArm: ReasonNames, PathArm: ReasonPath, VectorArm: ReasonMeaning,
}

// explain says why the last of the shown choices has its place. It follows the rules of [Arrange].
func explain(q *Query, candidates []*Candidate, shown []Choice) *Explanation {
	this := shown[len(shown)-1]
	reasons := []string{ofFile(q, candidates, this.File), ofPiece(q, this), ofPlace(q, candidates, shown)}
	features := append(append([]Share{}, this.File.Shares...), this.Piece.Shares...)
	return &Explanation{
		Reasons:  slices.DeleteFunc(reasons, func(reason string) bool { return reason == "" }),
		Arms:     this.File.Ranks,
		Features: slices.DeleteFunc(features, func(s Share) bool { return s.Name == "" }),
	}
}

// ofFile says what sets a file apart from the other candidates.
func ofFile(q *Query, candidates []*Candidate, file *Candidate) string {
	if q.Like != nil {
		return ""
	}
	var others [][]Share
	for _, c := range candidates {
		if c != file {
			others = append(others, c.Shares)
		}
	}
	// Among a few files that all match, what stands out is beside the point. Files without a match fill up the field.
	const leastField = 10
	for len(others) < leastField {
		others = append(others, nil)
	}
	return contrast(file.Shares, others...).standsOut("The file stands out")
}

// ofPiece says what sets a piece apart from the others of its file.
func ofPiece(q *Query, this Choice) string {
	if q.Like != nil {
		return ""
	}
	var others [][]Share
	for i := range this.File.Pieces {
		if p := &this.File.Pieces[i]; p != this.Piece && !math.IsInf(p.Score, -1) {
			others = append(others, p.Shares)
		}
	}
	if others == nil {
		return ""
	}
	return contrast(this.Piece.Shares, others...).standsOut("Within the file, these lines stand out")
}

// ofPlace compares the last choice with the one that it had to pass to rank higher.
func ofPlace(q *Query, candidates []*Candidate, shown []Choice) string {
	if len(shown) == 1 {
		return ofFirstPlace(q, candidates, shown[0].File)
	}
	earlier, this := shown[:len(shown)-1], shown[len(shown)-1]
	above := len(earlier) // a number, from 1
	if q.Like != nil {
		return below(above, "which", contrast(earlier[above-1].Piece.Shares, this.Piece.Shares))
	}
	sibling := 0 // the number of the file's latest part
	for i, c := range earlier {
		if c.File == this.File {
			sibling = i + 1
		}
	}
	if sibling == 0 { // files first appear in the order of their scores
		return below(above, "whose file", contrast(earlier[above-1].File.Shares, this.File.Shares))
	}

	better := earlier[sibling-1].Piece
	reason := below(sibling, "a part of the same file that", contrast(better.Shares, this.Piece.Shares))
	if better.Score < this.Piece.Score {
		reason = fmt.Sprintf("Below number %d, a part of the same file that matches less well but is shorter to read.", sibling)
	}
	if sibling == above {
		return reason
	} else if earlier[above-1].File.Score < this.File.Score {
		return reason + fmt.Sprintf(" A file's further parts count for less, so number %d comes first although its file is weaker.", above)
	}
	return reason + fmt.Sprintf(" Number %d is from a stronger file.", above)
}

func ofFirstPlace(q *Query, candidates []*Candidate, file *Candidate) string {
	if q.Like != nil {
		return "First: no code is more like the given lines."
	}
	others := slices.DeleteFunc(slices.Clone(candidates), func(c *Candidate) bool { return c == file })
	if len(others) == 0 {
		return "First: no other file matches."
	}
	next := slices.MaxFunc(others, func(a, b *Candidate) int { return cmp.Compare(a.Score, b.Score) })
	lead := contrast(file.Shares, next.Shares).lead("First", ": against the runner-up, its file", "the runner-up")
	return cmp.Or(lead, "First, but level with the runner-up.")
}

func below(number int, subject string, d differences) string {
	lead := d.lead(fmt.Sprint("Below number ", number), ", "+subject, "this one")
	return cmp.Or(lead, fmt.Sprintf("Level with number %d.", number))
}

// difference is how one file or piece differs from others in the features of one reason.
type difference struct {
	reason string
	gain   float64 // in score
	more   float64 // above zero if it has more of what the reason names, be that good or bad
}

// differences are in order, the greatest gain first.
type differences []difference

// contrast takes the mean of the others' shares from one's own.
func contrast(own []Share, others ...[]Share) differences {
	byReason := map[string]difference{}
	add := func(shares []Share, times float64) {
		for _, s := range shares {
			d, gain := byReason[s.Reason], times*s.Share
			more := gain
			if s.Penalty {
				more = -gain
			}
			byReason[s.Reason] = difference{s.Reason, d.gain + gain, d.more + more}
		}
	}
	add(own, 1)
	for _, shares := range others {
		add(shares, -1/float64(len(others)))
	}
	return slices.SortedFunc(maps.Values(byReason), func(a, b difference) int {
		return cmp.Or(cmp.Compare(b.gain, a.gain), strings.Compare(a.reason, b.reason))
	})
}

// A sentence gives at most mostReasons, and none that is worth less than leastPart of the greatest.
const (
	mostReasons = 3
	leastPart   = 0.25
)

// chief keeps the few greatest gains.
func (d differences) chief() (kept differences) {
	const roundingError = 1e-9
	for _, each := range d[:min(len(d), mostReasons)] {
		if each.gain > max(leastPart*d[0].gain, roundingError) {
			kept = append(kept, each)
		}
	}
	return kept
}

// having keeps what there is more of, and lacking what there is less of.
func (d differences) having() differences {
	return slices.DeleteFunc(slices.Clone(d), func(each difference) bool { return each.more <= 0 })
}

func (d differences) lacking() differences {
	return slices.DeleteFunc(slices.Clone(d), func(each difference) bool { return each.more > 0 })
}

// standsOut gives the chief merits, and the worst fault if it weighs as much as one of them.
func (d differences) standsOut(subject string) string {
	had := d.having()
	merits := had.chief()
	if len(merits) == 0 {
		return ""
	}
	sentence := subject + " for " + merits.String()
	if worst := had[len(had)-1]; -worst.gain >= merits[len(merits)-1].gain {
		sentence += ", despite " + worst.reason
	}
	return sentence + "."
}

// lead says what puts the higher of two ahead: its merits, and the lower one's faults. It is empty for equals.
func (d differences) lead(opening, higher, lower string) string {
	chief := d.chief()
	merits, faults := chief.having(), chief.lacking()
	switch {
	case len(chief) == 0:
		return ""
	case len(faults) == 0:
		return fmt.Sprintf("%s%s gains more from %s.", opening, higher, merits)
	case len(merits) == 0:
		return fmt.Sprintf("%s, because %s loses for %s.", opening, lower, faults)
	}
	return fmt.Sprintf("%s%s gains more from %s, while %s loses for %s.", opening, higher, merits, lower, faults)
}

// String lists the reasons.
func (d differences) String() (list string) {
	for i, each := range d {
		if i > 0 && i == len(d)-1 {
			list += " and "
		} else if i > 0 {
			list += ", "
		}
		list += each.reason
	}
	return list
}
