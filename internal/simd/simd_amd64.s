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
