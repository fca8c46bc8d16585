// Package features measures how well each candidate file, and each piece of
// it, answers a query. A score is a weighted sum of these measures.
//
// Its names may change in any release.
package features

import (
	"math"
	"slices"

	"github.com/lode/lode/internal/parallel"
	"github.com/lode/lode/retrieve"
)

// feature is one measure of a file or a piece.
type feature[T any] struct {
	name    string
	measure func(T) float64
	scale   scale
	when    applies
}

type scale bool

const (
	asIs     scale = false
	relative scale = true // divided by the greatest value among the query's candidates
)

// Style is a kind of query. Each has weights of its own.
type Style uint8

// The styles.
const (
	Short Style = iota // in the code's own words
	Loose              // short, and in other words
	Long
	Dense // searched for by vectors alone
	Styles
)

func (s Style) String() string { return [...]string{"short", "loose", "long", "dense"}[s] }

func styleOf(q *retrieve.Query) Style {
	switch {
	case q.Mode == retrieve.Dense:
		return Dense
	case q.Long:
		return Long
	case q.Loose:
		return Loose
	}
	return Short
}

// applies is the set of styles for which a feature is measured.
type applies uint8

const (
	loose  applies = 1 << Loose
	long   applies = 1 << Long
	short          = 1<<Short | loose | 1<<Dense
	always         = short | long
)

func (a applies) to(s Style) bool { return a&(1<<s) != 0 }

// Table holds the measures of one query's candidates.
type Table struct {
	Style Style
	Files []FileRow

	asked asked
	links links // for a pack only
}

// FileRow is a candidate's measures, in the order of FileNames.
type FileRow struct {
	Values []float64
	Pieces []PieceRow // the candidate's likelier pieces only
}

// PieceRow is a piece's measures, in the order of PieceNames.
type PieceRow struct {
	Piece  int
	Values []float64

	linked
	inProse float64
}

// bestPiece is the last measure of a file: the greatest score of its pieces.
const bestPiece = "best_piece"

// FileNames lists the measures of a file.
func FileNames() []string { return append(names(fileFeatures), bestPiece) }

// PieceNames lists the measures of a piece.
func PieceNames() []string { return names(pieceFeatures) }

// Applies reports whether a feature, named as in the table of weights, is
// measured for queries of a style.
func Applies(name string, style Style) bool {
	return !slices.ContainsFunc(fileFeatures, func(f feature[*file]) bool { return "file."+f.name == name && !f.when.to(style) }) &&
		!slices.ContainsFunc(pieceFeatures, func(f feature[*piece]) bool { return "piece."+f.name == name && !f.when.to(style) })
}

func names[T any](features []feature[T]) (list []string) {
	for _, f := range features {
		list = append(list, f.name)
	}
	return list
}

// Measure fills a table.
func Measure(q *retrieve.Query, candidates []*retrieve.Candidate) *Table {
	p, style := gather(q, candidates), styleOf(q)
	fileRows := measure(fileFeatures, p.files, style, 1)
	pieceRows := measure(pieceFeatures, p.pieces, style, 0)
	t := &Table{Style: style, Files: make([]FileRow, len(p.files)), asked: p.measureQuery()}
	for i, f := range p.files {
		t.Files[i].Values = fileRows[i]
		for _, piece := range f.likely {
			t.Files[i].Pieces = append(t.Files[i].Pieces, PieceRow{Piece: piece.number, Values: pieceRows[0]})
			pieceRows = pieceRows[1:]
		}
	}
	if q.ForPack {
		t.deepen(p)
	}
	return t
}

// deepen adds what only a pack needs.
func (t *Table) deepen(p *pool) {
	var rows []linked
	t.links, rows = p.link()
	best := 0.0
	for _, piece := range p.pieces {
		best = max(best, piece.body.prose)
	}
	for i, f := range p.files {
		for j, piece := range f.likely {
			row := &t.Files[i].Pieces[j]
			row.linked, row.inProse, rows = rows[0], ratio(piece.body.prose, best), rows[1:]
		}
	}
}

func measure[T any](features []feature[T], items []T, style Style, spare int) [][]float64 {
	width := len(features) + spare
	values, rows := make([]float64, len(items)*width), make([][]float64, len(items))
	parallel.Ranges(len(items), 16, func(start, end int) {
		for i := start; i < end; i++ {
			rows[i] = values[i*width:][:width]
			for j, f := range features {
				if f.when.to(style) {
					rows[i][j] = f.measure(items[i])
				}
			}
		}
	})
	for j, f := range features {
		if f.scale == relative {
			greatest := math.SmallestNonzeroFloat32
			for _, row := range rows {
				greatest = max(greatest, row[j])
			}
			for _, row := range rows {
				row[j] /= greatest
			}
		}
	}
	return rows
}

func is(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

func ratio(part, whole float64) float64 {
	if whole <= 0 {
		return 0
	}
	return part / whole
}
