package simd

import (
	"math/rand/v2"
	"testing"
)

func TestProductsOfEveryShape(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	wholeNumbers := func(n int) []float32 { // whose sums are exact in any order
		values := make([]float32, n)
		for i := range values {
			values[i] = float32(random.IntN(21) - 10)
		}
		return values
	}
	for _, width := range []int{5, 32, 96} {
		for shape := range 100 {
			rowsA, rowsB := shape/10, shape%10
			a, b, out := wholeNumbers(rowsA*width), wholeNumbers(rowsB*width), make([]float32, rowsA*rowsB)
			Products(out, a, b, width)
			for at, got := range out {
				var want float32
				for k := range width {
					want += a[at/rowsB*width+k] * b[at%rowsB*width+k]
				}
				if got != want {
					t.Fatalf("%d by %d rows of %d: cell %d is %v, want %v", rowsA, rowsB, width, at, got, want)
				}
			}
		}
	}
}
