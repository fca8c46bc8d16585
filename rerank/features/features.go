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

type applies uint8

const (
	always applies = iota
	short          // to short queries only
	long
)

func (a applies) to(isLong bool) bool { return a == always || isLong == (a == long) }

// Table holds the measures of one query's candidates.
type Table struct {
	Long  bool
	Files []FileRow

	// For a pack only.
	asked asked
	links links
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
// measured for queries of a length.
func Applies(name string, isLong bool) bool {
	return !slices.ContainsFunc(fileFeatures, func(f feature[*file]) bool { return "file."+f.name == name && !f.when.to(isLong) }) &&
		!slices.ContainsFunc(pieceFeatures, func(f feature[*piece]) bool { return "piece."+f.name == name && !f.when.to(isLong) })
}

func names[T any](features []feature[T]) (list []string) {
	for _, f := range features {
		list = append(list, f.name)
	}
	return list
}

// Measure fills a table.
func Measure(q *retrieve.Query, candidates []*retrieve.Candidate) *Table {
	p := gather(q, candidates)
	fileRows := measure(fileFeatures, p.files, q.Long, 1)
	pieceRows := measure(pieceFeatures, p.pieces, q.Long, 0)
	t := &Table{Long: q.Long, Files: make([]FileRow, len(p.files))}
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
	t.asked = p.measureQuery()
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

func measure[T any](features []feature[T], items []T, isLong bool, spare int) [][]float64 {
	width := len(features) + spare
	values, rows := make([]float64, len(items)*width), make([][]float64, len(items))
	parallel.Ranges(len(items), 16, func(start, end int) {
		for i := start; i < end; i++ {
			rows[i] = values[i*width:][:width]
			for j, f := range features {
				if f.when.to(isLong) {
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
