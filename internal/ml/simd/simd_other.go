//go:build !amd64

package simd

const accelerated = false

var (
	dotsAVX2      = dotsPlain
	addScaledAVX2 = addScaledPlain
)

func tileAVX2(_, _, _ *float32, _, _ int) { panic("simd: no AVX2 on this processor") }
