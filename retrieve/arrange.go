package retrieve

import (
	"cmp"
	"math"
	"slices"
)

// Choice is a piece in its final place.
type Choice struct {
	File    *Candidate
	Piece   *Piece
	logOdds float64
}

const (
	maxPiecesPerFile = 16
	// A short query is mostly asked to learn which file. A further piece, were it as
	// good as its file's best, passes only files less likely by this much, in logarithms.
	repeatPenalty = 4.5
	// Whoever asks for a name wants each place in the code that has it, before its tests and docs.
	namePenalty = 1.5
	// A reader pays by the byte: a piece twice the size must be likelier too.
	sizePenalty = 0.7
	usualBytes  = 700
)

// Arrange orders the pieces of scored candidates by how likely each is the
// answer, while files first appear in the order of their own scores.
func Arrange(q *Query, candidates []*Candidate) []Choice {
	if choices := byChance(candidates); choices != nil {
		return choices
	}
	files := slices.Clone(candidates)
	slices.SortStableFunc(files, func(a, b *Candidate) int { return cmp.Compare(b.Score, a.Score) })
	total := logSumExp(len(files), func(i int) float64 { return files[i].Score })

	byFile, bestBelow := make([][]Choice, len(files)), math.Inf(-1)
	for i, c := range slices.Backward(files) {
		byFile[i] = bestPieces(q, c, c.Score-total)
		if len(byFile[i]) > 0 {
			bestBelow = max(bestBelow, byFile[i][0].logOdds)
			byFile[i][0].logOdds = bestBelow
		}
	}
	choices := slices.Concat(byFile...)
	slices.SortStableFunc(choices, func(a, b Choice) int { return cmp.Compare(b.logOdds, a.logOdds) })
	return choices
}

// byChance orders the pieces that have a Chance by what they are worth to a pack.
func byChance(candidates []*Candidate) (choices []Choice) {
	for _, c := range candidates {
		for i := range c.Pieces {
			if p := &c.Pieces[i]; p.Chance > 0 {
				choices = append(choices, Choice{c, p, math.Log(p.Chance)})
			}
		}
	}
	slices.SortStableFunc(choices, func(a, b Choice) int {
		return cmp.Compare(worth(b.Piece.Chance, b.Piece.End-b.Piece.Start), worth(a.Piece.Chance, a.Piece.End-a.Piece.Start))
	})
	return choices
}

// worth is the chance that a piece of the usual size would need to be as good a buy as this one.
func worth(chance float64, bytes int) float64 {
	const heading = 100 // what it costs to show any piece at all
	return chance / math.Pow(float64(bytes+heading)/(usualBytes+heading), sizePenalty)
}

// bestPieces orders a file's pieces, and shares the file's odds among them.
func bestPieces(q *Query, c *Candidate, fileLogOdds float64) []Choice {
	forReading := q.forReading()
	total := logSumExp(len(c.Pieces), func(i int) float64 { return c.Pieces[i].Score })
	var choices []Choice
	for i := range c.Pieces {
		p := &c.Pieces[i]
		if math.IsInf(p.Score, -1) {
			continue
		}
		logOdds := fileLogOdds + p.Score - total
		if q.Like != nil {
			logOdds = fileLogOdds + p.Score - c.Score
		} else if forReading {
			logOdds -= sizePenalty * math.Log(float64(max(p.End-p.Start, usualBytes/2))/usualBytes)
		}
		choices = append(choices, Choice{c, p, logOdds})
	}
	slices.SortStableFunc(choices, func(a, b Choice) int { return cmp.Compare(b.logOdds, a.logOdds) })
	if q.OnePerFile {
		choices = choices[:min(len(choices), 1)]
	}
	choices = choices[:min(len(choices), maxPiecesPerFile)]
	if len(choices) == 0 || forReading || q.Like != nil {
		return choices
	}
	return favourFirst(q, choices, fileLogOdds)
}

// favourFirst gives a file's best piece all of the file's odds. The others are
// measured against that piece, so that a file with many good ones is not held back.
func favourFirst(q *Query, choices []Choice, fileLogOdds float64) []Choice {
	best, penalty := choices[0], repeatPenalty
	if q.IsName() {
		penalty = namePenalty
	}
	kept := []Choice{{best.File, best.Piece, fileLogOdds}}
	for _, c := range choices[1:] {
		if c.Piece.BM25 > 0 || q.Mode == Dense { // a piece with none of the query's words is no second answer
			c.logOdds = fileLogOdds - (best.Piece.Score - c.Piece.Score) - penalty
			kept = append(kept, c)
		}
	}
	return kept
}

func logSumExp(n int, value func(int) float64) float64 {
	largest, sum := math.Inf(-1), 0.0
	for i := range n {
		largest = max(largest, value(i))
	}
	for i := range n {
		sum += math.Exp(value(i) - largest)
	}
	return largest + math.Log(sum)
}
