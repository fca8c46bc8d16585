#include "textflag.h"

// func dotsAVX2(out []int32, matrix, query []int8)
//
// VPMADDUBSW wants one operand unsigned, so the query's signs move to the row.
TEXT ·dotsAVX2(SB), NOSPLIT, $0-72
	MOVQ     out_base+0(FP), DI
	MOVQ     out_len+8(FP), CX
	MOVQ     matrix_base+24(FP), SI
	MOVQ     query_base+48(FP), BX
	MOVQ     query_len+56(FP), DX
	VPCMPEQW Y7, Y7, Y7
	VPSRLW   $15, Y7, Y7 // sixteen ones

row:
	VPXOR Y0, Y0, Y0
	XORQ  AX, AX

block:
	VMOVDQU    (BX)(AX*1), Y1
	VMOVDQU    (SI)(AX*1), Y2
	VPSIGNB    Y1, Y2, Y2
	VPABSB     Y1, Y1
	VPMADDUBSW Y2, Y1, Y1
	VPMADDWD   Y7, Y1, Y1
	VPADDD     Y1, Y0, Y0
	ADDQ       $32, AX
	CMPQ       AX, DX
	JB         block

	VEXTRACTI128 $1, Y0, X1
	VPADDD       X1, X0, X0
	VPHADDD      X0, X0, X0
	VPHADDD      X0, X0, X0
	VMOVD        X0, (DI)
	ADDQ         $4, DI
	ADDQ         DX, SI
	DECQ         CX
	JNZ          row
	VZEROUPPER
	RET

// func addScaledAVX2(sum []float32, row []int8, scale float32)
TEXT ·addScaledAVX2(SB), NOSPLIT, $0-52
	MOVQ         sum_base+0(FP), DI
	MOVQ         sum_len+8(FP), CX
	MOVQ         row_base+24(FP), SI
	VBROADCASTSS scale+48(FP), Y7

block:
	VPMOVSXBD (SI), Y0
	VPMOVSXBD 8(SI), Y1
	VCVTDQ2PS Y0, Y0
	VCVTDQ2PS Y1, Y1
	VMULPS    Y7, Y0, Y0
	VMULPS    Y7, Y1, Y1
	VADDPS    (DI), Y0, Y0
	VADDPS    32(DI), Y1, Y1
	VMOVUPS   Y0, (DI)
	VMOVUPS   Y1, 32(DI)
	ADDQ      $16, SI
	ADDQ      $64, DI
	SUBQ      $16, CX
	JNZ       block
	VZEROUPPER
	RET

// Adds a row of b, times the three rows of a in Y12 to Y14, to three sums.
#define STEP(row, first, second, third) \
	VMOVUPS     row, Y15;         \
	VFMADD231PS Y15, Y12, first;  \
	VFMADD231PS Y15, Y13, second; \
	VFMADD231PS Y15, Y14, third

// Adds up each of four sums, and stores the four totals at DI.
#define STORE(first, second, third, fourth) \
	VHADDPS      second, first, Y12; \
	VHADDPS      fourth, third, Y13; \
	VHADDPS      Y13, Y12, Y12;      \
	VEXTRACTF128 $1, Y12, X13;       \
	VADDPS       X13, X12, X12;      \
	VMOVUPS      X12, (DI);          \
	LEAQ         (DI)(R8*4), DI

// func tileAVX2(out, a, b *float32, width, outWidth int)
TEXT ·tileAVX2(SB), NOSPLIT, $0-40
	MOVQ out+0(FP), DI
	MOVQ a+8(FP), SI
	MOVQ b+16(FP), BX
	MOVQ width+24(FP), CX
	MOVQ outWidth+32(FP), R8
	LEAQ (CX*4), DX           // a row in bytes
	LEAQ (DX)(DX*2), R9
	VXORPS Y0, Y0, Y0
	VXORPS Y1, Y1, Y1
	VXORPS Y2, Y2, Y2
	VXORPS Y3, Y3, Y3
	VXORPS Y4, Y4, Y4
	VXORPS Y5, Y5, Y5
	VXORPS Y6, Y6, Y6
	VXORPS Y7, Y7, Y7
	VXORPS Y8, Y8, Y8
	VXORPS Y9, Y9, Y9
	VXORPS Y10, Y10, Y10
	VXORPS Y11, Y11, Y11

block:
	VMOVUPS (SI), Y12
	VMOVUPS (SI)(DX*1), Y13
	VMOVUPS (SI)(DX*2), Y14
	STEP((BX), Y0, Y4, Y8)
	STEP((BX)(DX*1), Y1, Y5, Y9)
	STEP((BX)(DX*2), Y2, Y6, Y10)
	STEP((BX)(R9*1), Y3, Y7, Y11)
	ADDQ    $32, SI
	ADDQ    $32, BX
	SUBQ    $8, CX
	JNZ     block

	STORE(Y0, Y1, Y2, Y3)
	STORE(Y4, Y5, Y6, Y7)
	STORE(Y8, Y9, Y10, Y11)
	VZEROUPPER
	RET
