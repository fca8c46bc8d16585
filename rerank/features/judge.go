package features

import (
	"cmp"
	"math"
	"slices"

	"github.com/lode/lode/retrieve"
)

// What the task points to outright has at least these chances, whatever was fitted. With the first a
// short definition is shown and a long one listed; with the others a piece of the usual size is shown.
const (
	namedChance = 0.03
	frameChance = 0.065
	testsChance = 0.08

	// An edit has to know what the best piece calls, is called by and may use. It seldom changes that, so no label says so.
	linkedShare  = 0.08 // of the best piece's chance
	importsShare = 0.15
	mostlyProse  = 0.7 // of a piece's lines
	fewLinks     = 3   // a name with more definitions or users says little of each
)

// Judge sets the Chance of the pieces of scored candidates. The query must be for a pack.
func (t *Table) Judge(weights *Weights, q *retrieve.Query, candidates []*retrieve.Candidate) {
	for _, c := range candidates {
		for i := range c.Pieces {
			c.Pieces[i].Chance = 0
		}
	}
	relevance, rows := t.relevance(weights, candidates), t.Needs(candidates)
	for _, row := range rows {
		row.Piece.Chance = relevance * logistic(Dot(weights.Needs, row.Values))
		if row.prose > mostlyProse && row.File.Role == retrieve.Implementation {
			row.Piece.Chance /= 3 // a fix often touches the doc comment, but cannot be made from it
		}
	}
	best := slices.MaxFunc(rows, func(a, b NeedRow) int { return cmp.Compare(a.Piece.Chance, b.Piece.Chance) })
	for i, c := range candidates {
		for _, row := range t.Files[i].Pieces {
			piece, opens := &c.Pieces[row.Piece], row.Values[laterColumn] == 0
			switch rare := row.name != 0 && t.links.definitions[row.name] <= fewLinks; {
			case c.Role != retrieve.Implementation:
			case row.Values[lineNamedColumn] == 1:
				piece.Chance = max(piece.Chance, frameChance)
			case c == best.File && row.Piece == 0 && piece.Symbol < 0:
				piece.Chance = max(piece.Chance, best.Piece.Chance*importsShare)
			case rare && opens && row.Values[definesColumn] > 0:
				piece.Chance = max(piece.Chance, namedChance)
			case rare && opens && (row.name == best.name || slices.Contains(best.uses, row.name)), // its twin or its helper
				t.links.users[best.name] <= fewLinks && slices.Contains(row.uses, best.name): // its caller
				piece.Chance = max(piece.Chance, best.Piece.Chance*linkedShare)
			}
		}
	}
	if q.WantsTests {
		if piece := t.placeForTests(candidates, best); piece != nil {
			piece.Chance = max(piece.Chance, testsChance)
		}
	}
}

// relevance scales every piece's chance. A task is taken to be about its code unless the match is weak.
// A small project lacks most words, so there a weak match says less.
func (t *Table) relevance(weights *Weights, candidates []*retrieve.Candidate) float64 {
	const fullVocabulary = 300 // chunks
	doubt := max(0, 1-t.OnTopic(weights, candidates)/weakBelow)
	return 1 - doubt*min(1, t.asked.chunks/fullVocabulary)
}

var (
	lineNamedColumn = pieceColumn("line_named")
	definesColumn   = pieceColumn("defines_exactly")
	laterColumn     = pieceColumn("is_later_part")
)

func pieceColumn(name string) int {
	return slices.IndexFunc(pieceFeatures, func(f feature[*piece]) bool { return f.name == name })
}

// placeForTests is the test that matches best, above all if it uses the best piece or is named after its file.
func (t *Table) placeForTests(candidates []*retrieve.Candidate, best NeedRow) (place *retrieve.Piece) {
	stemOf := func(c *retrieve.Candidate) string {
		_, stem := retrieve.Stem(c.Path)
		return squash(retrieve.TestSubject(stem))
	}
	highest := math.Inf(-1)
	for i, c := range candidates {
		if c.Role != retrieve.Test {
			continue
		}
		ofFile := c.Score + 3*is(stemOf(c) == stemOf(best.File)) + 2*is(c.Language == best.File.Language)
		for _, row := range t.Files[i].Pieces {
			piece := &c.Pieces[row.Piece]
			if score := ofFile + piece.Score/4 + 4*is(slices.Contains(row.uses, best.name)); score > highest {
				highest, place = score, piece
			}
		}
	}
	return place
}
