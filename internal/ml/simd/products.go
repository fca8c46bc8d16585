package simd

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
