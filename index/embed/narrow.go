package embed

import (
	"slices"

	"github.com/lode/lode/internal/ml/simd"
)

// narrow projects rows of the given width onto the kept directions in which
// the rows from first on vary most. Their mean must be zero.
func narrow(rows []float32, width, first, kept int) []float32 {
	const rounds, block = 60, 1024
	covariance, part := make([]float32, width*width), make([]float32, width*width)
	columns := make([]float32, width*block)
	for some := range slices.Chunk(rows[first*width:], block*width) {
		clear(columns)
		for i, v := range some {
			columns[i%width*block+i/width] = v
		}
		simd.Products(part, columns, columns, block)
		for i, v := range part {
			covariance[i] += v
		}
	}

	// Multiplying by the covariance again and again turns any basis towards those directions.
	basis, next := slices.Clone(covariance[:kept*width]), make([]float32, kept*width)
	for range rounds {
		orthonormalize(basis, width)
		simd.Products(next, basis, covariance, width)
		basis, next = next, basis
	}
	orthonormalize(basis, width)
	narrowed := make([]float32, len(rows)/width*kept)
	for done := 0; done < len(rows)/width; done += block {
		simd.Products(narrowed[done*kept:], rows[done*width:min((done+block)*width, len(rows))], basis, width)
	}
	return narrowed
}

func orthonormalize(rows []float32, width int) {
	for i := 0; i < len(rows); i += width {
		row := rows[i:][:width]
		for earlier := range slices.Chunk(rows[:i], width) {
			var shared float32
			for j, v := range earlier {
				shared += v * row[j]
			}
			for j, v := range earlier {
				row[j] -= shared * v
			}
		}
		normalize(row)
	}
}
