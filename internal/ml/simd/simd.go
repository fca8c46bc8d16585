// Package simd holds the arithmetic that search spends its time in. Each
// function has an AVX2 version, and a plain one for other processors.
package simd

import (
	"math"
)

// Lanes is the multiple that every vector's length must be padded to.
const Lanes = 32

// Padded rounds n up to a multiple of Lanes.
func Padded(n int) int { return (n + Lanes - 1) / Lanes * Lanes }

// Dots sets out[i] to the dot product of query and row i of matrix. No value may be -128.
func Dots(out []int32, matrix, query []int8) {
	matrix = matrix[:len(out)*len(query)]
	if accelerated && len(matrix) > 0 && len(query)%Lanes == 0 {
		dotsAVX2(out, matrix, query)
		return
	}
	dotsPlain(out, matrix, query)
}

func dotsPlain(out []int32, matrix, query []int8) {
	for i := range out {
		var sum int32
		for j, v := range matrix[i*len(query):][:len(query)] {
			sum += int32(v) * int32(query[j])
		}
		out[i] = sum
	}
}

// AddScaled adds scale times row to sum.
func AddScaled(sum []float32, row []int8, scale float32) {
	row = row[:len(sum)]
	if accelerated && len(sum) > 0 && len(sum)%Lanes == 0 {
		addScaledAVX2(sum, row, scale)
		return
	}
	addScaledPlain(sum, row, scale)
}

func addScaledPlain(sum []float32, row []int8, scale float32) {
	for i, v := range row {
		sum[i] += float32(scale * float32(v)) // the conversion forbids a fused, differently rounded step
	}
}

// Quantize fills dst with v in 255 steps, padded with zeros, and returns the
// size of a step.
func Quantize(dst []int8, v []float32) (step float32) {
	var largest uint32 // the bits of non-negative floats order as the floats do
	for _, x := range v {
		largest = max(largest, math.Float32bits(x)&^(1<<31))
	}
	clear(dst)
	step = math.Float32frombits(largest) / 127
	if !(step > 1e-30 && step < math.MaxFloat32) {
		return 0
	}
	inverse := 1 / step
	for i, x := range v {
		dst[i] = int8(int32(float32(x*inverse)+127.5) - 127)
	}
	return step
}

// The assembly works out a tile of this many rows of a by this many of b.
const tileA, tileB = 3, 4

// Products sets out to a times the transpose of b: the dot product of each row
// of a with each row of b. Rows have the given width.
func Products(out, a, b []float32, width int) {
	rowsA, rowsB := len(a)/width, len(b)/width
	out = out[:rowsA*rowsB]
	tiledA, tiledB := rowsA/tileA*tileA, rowsB/tileB*tileB
	if !accelerated || width%Lanes != 0 || tiledA == 0 {
		tiledA, tiledB = 0, 0
	}
	for j := 0; j < tiledB; j += tileB { // four rows of b stay in the nearest cache
		for i := 0; i < tiledA; i += tileA {
			tileAVX2(&out[i*rowsB+j], &a[i*width], &b[j*width], width, rowsB)
		}
		if last := rowsA - tileA; tiledA < rowsA { // the rows left over, with some done again
			tileAVX2(&out[last*rowsB+j], &a[last*width], &b[j*width], width, rowsB)
		}
	}
	for i := range rowsA {
		for j := tiledB; j < rowsB; j++ {
			var sum float32
			for k, v := range b[j*width:][:width] {
				sum += a[i*width+k] * v
			}
			out[i*rowsB+j] = sum
		}
	}
}
