//go:build !amd64

package simd

const accelerated = false

var (
	dotsAVX2      = dotsPlain
	addScaledAVX2 = addScaledPlain
)
