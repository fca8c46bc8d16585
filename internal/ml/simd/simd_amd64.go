package simd

import "golang.org/x/sys/cpu"

var accelerated = cpu.X86.HasAVX2 && cpu.X86.HasFMA

//go:noescape
func dotsAVX2(out []int32, matrix, query []int8)

//go:noescape
func addScaledAVX2(sum []float32, row []int8, scale float32)

//go:noescape
func tileAVX2(out, a, b *float32, width, outWidth int)
