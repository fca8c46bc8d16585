package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// shapes calls test with rows of every likely width: unaligned, random or all at an extreme.
func shapes(t *testing.T, test func(width int, values func(n int) []int8)) {
	if !accelerated {
		t.Skip("needs a processor with AVX2")
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, width := range []int{0, 7, 32, 64, 96, 256, 384, 4096} {
		for _, value := range []func() int{func() int { return random.IntN(255) - 127 }, func() int { return 127 }, func() int { return -127 }} {
			test(width, func(n int) []int8 {
				values := make([]int8, n+1)[1:]
				for i := range values {
					values[i] = int8(value())
				}
				return values
			})
		}
	}
}

func TestDotsEqualsPlainGo(t *testing.T) {
	shapes(t, func(width int, values func(int) []int8) {
		for rows := range 10 {
			matrix, query, got, want := values(rows*width), values(width), make([]int32, rows), make([]int32, rows)
			Dots(got, matrix, query)
			if dotsPlain(want, matrix, query); !slices.Equal(got, want) {
				t.Errorf("%d x %d: got %v, want %v", rows, width, got, want)
			}
		}
	})
}

func TestAddScaledEqualsPlainGo(t *testing.T) {
	shapes(t, func(width int, values func(int) []int8) {
		got, want := make([]float32, width), make([]float32, width)
		for _, scale := range []float32{0.1, -3.7, 1e-5} {
			row := values(width)
			AddScaled(got, row, scale)
			addScaledPlain(want, row, scale)
		}
		if !slices.Equal(got, want) {
			t.Errorf("width %d differs", width)
		}
	})
}

func TestQuantize(t *testing.T) {
	for _, c := range []struct {
		v    []float32
		want []int8
		step float32
	}{
		{[]float32{-254, 100.9, 1.1}, []int8{-127, 50, 1, 0}, 2},
		{[]float32{127, -0.6, -0.4}, []int8{127, -1, 0, 0}, 1},
		{[]float32{0, 0}, make([]int8, 4), 0},
		{[]float32{1, float32(math.NaN())}, make([]int8, 4), 0},
		{[]float32{1, float32(math.Inf(-1))}, make([]int8, 4), 0},
	} {
		got := []int8{9, 9, 9, 9}
		if step := Quantize(got, c.v); step != c.step || !slices.Equal(got, c.want) {
			t.Errorf("%v gives %v in steps of %v", c.v, got, step)
		}
	}
}
