package simd

import (
	"reflect"
	"unsafe"
)

//go:generate go run -C _gen ./lanes

// A Lane is a type that [Equal], [Less], [Add], [Blend] and their kin work on.
//
// Each of those functions takes two operands and covers n rows. An operand
// either has at least n values, or has one, which stands for every row. Bitmaps
// hold row i in bit i%64 of word i/64; a function that writes one clears the
// bits of its last word that lie past n. An output may be one of the operands,
// unless that operand is repeated or the function says otherwise.
type Lane interface{ Whole | Float }

// Whole is the lanes that hold integers.
type Whole interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

// Float is the lanes that hold floating-point numbers.
type Float interface{ float32 | float64 }

// The rows of a table of kernels.
const (
	laneInt8    = reflect.Int8
	laneInt16   = reflect.Int16
	laneInt32   = reflect.Int32
	laneInt64   = reflect.Int64
	laneUint8   = reflect.Uint8
	laneUint16  = reflect.Uint16
	laneUint32  = reflect.Uint32
	laneUint64  = reflect.Uint64
	laneFloat32 = reflect.Float32
	laneFloat64 = reflect.Float64
)

// A laneKernel covers a positive multiple of 64 rows. Bits 0 and 1 of repeated
// say that a and b, respectively, point to a single value. The kernel ignores
// whichever of out and bits its operation has no use for.
type laneKernel func(out *byte, bits *uint64, a, b *byte, repeated, rows int)

// laneKernels holds the kernels of one operation, by type and then by level.
type laneKernels [laneFloat64 + 1][AVX512 - Portable]laneKernel

// vectorize gives whole words of rows to assembly and returns how many rows
// that settled. The caller does the rest in Go, which defines the behaviour.
func vectorize[T Lane](kernels *laneKernels, out []T, bits []uint64, a, b []T, n int) int {
	level, rows := Active(), n&^63
	byLevel := &kernels[reflect.TypeFor[T]().Kind()]
	if level == Portable || rows == 0 || byLevel[0] == nil {
		return 0
	}
	repeated := 0
	if len(a) == 1 {
		repeated |= 1
	} else {
		_ = a[rows-1]
	}
	if len(b) == 1 {
		repeated |= 2
	} else {
		_ = b[rows-1]
	}
	byLevel[level-AVX2](firstByte(out), unsafe.SliceData(bits), firstByte(a), firstByte(b), repeated, rows)
	return rows
}

func firstByte[T any](s []T) *byte { return (*byte)(unsafe.Pointer(unsafe.SliceData(s))) }

// rowMask returns what to AND a row with to index operand.
func rowMask[T any](operand []T) int {
	if len(operand) == 1 {
		return 0
	}
	return -1
}

func wordsFor(n int) int { return (n + 63) / 64 }

func bitOf(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}
