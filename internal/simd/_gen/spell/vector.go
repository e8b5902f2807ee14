package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Predicates of VPCMP.
const (
	equal       = 0
	less        = 1
	lessOrEqual = 2
)

// These helpers let instructions be written as expressions on eight words.
type (
	vector      = reg.VecVirtual
	instruction func(...Op)
)

func of(op instruction, a, b vector) vector { return apply(op, b, a) }

func with(op instruction, a vector, b int64) vector { return apply(op, constant(b), a) }

func shift(op instruction, a vector, by int64) vector { return apply(op, Imm(uint64(by)), a) }

func convert(op instruction, a vector) vector { return apply(op, a) }

func splat(v int64) vector { return apply(VPBROADCASTQ, constant(v)) }

func timesTen(v vector) vector { return of(VPADDQ, shift(VPSLLQ, v, 3), of(VPADDQ, v, v)) }

func apply(op instruction, operands ...Op) vector {
	result := ZMM()
	op(append(operands, result)...)
	return result
}

func compare(predicate uint64, a, b vector) reg.OpmaskVirtual {
	k := K()
	VPCMPUQ(Imm(predicate), b, a, k)
	return k
}

func gather(base reg.Register, offset int, index vector) vector {
	all, result := K(), splat(0)
	KXNORB(reg.K0, reg.K0, all)
	VPGATHERQQ(Mem{Base: base, Index: index, Scale: 8, Disp: offset}, all, result)
	return result
}

var constants = map[int64]Mem{}

func constant(v int64) Mem {
	if _, ok := constants[v]; !ok {
		constants[v] = ConstData(fmt.Sprintf("word%x", uint64(v)), U64(v))
	}
	return constants[v]
}

// choose returns a in the lanes of k, and b in the others.
func choose(k reg.OpmaskVirtual, a, b vector) vector { return apply(VPBLENDMQ, a, b, k) }

// blend returns the bits of a where mask has ones, and those of b elsewhere.
func blend(mask, a, b vector) vector {
	result := apply(VMOVDQA64, mask)
	VPTERNLOGQ(Imm(0xca), b, a, result)
	return result
}
