package simd

import (
	"reflect"
	"sync"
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

// A laneTwin does the 64 rows of one word of the bitmap in Go, and defines what
// the kernels do. It gets that word, and returns what it should become.
type laneTwin[T Lane] func(out *[64]T, bits uint64, a, b *[64]T) uint64

// A laneJob is the arguments of one operation.
type laneJob[T Lane] struct {
	out  []T      // nil if the operation gives only bits
	bits []uint64 // nil if it has no use for them
	a, b []T
	n    int

	readsBits bool // rather than writes them
	// doubts says that the kernels flag every row that they cannot vouch for, so
	// that the twin must redo each word that has a flag.
	doubts bool
}

// run gives whole words of rows to assembly, if there is any, and the rest to twin.
func (j *laneJob[T]) run(kernels *laneKernels, twin laneTwin[T]) {
	done := 0
	byLevel, level := &kernels[reflect.TypeFor[T]().Kind()], Active()
	if level > Portable && j.n >= 64 && byLevel[0] != nil {
		done = j.n &^ 63
		if j.bits != nil {
			_ = j.bits[done/64-1]
		}
		repeated := isRepeated(j.a, done) | isRepeated(j.b, done)<<1
		byLevel[level-AVX2](firstByte(j.out), unsafe.SliceData(j.bits), firstByte(j.a), firstByte(j.b), repeated, done)
	}
	if done < j.n || j.doubts {
		j.finish(twin, done)
	}
}

// isRepeated returns 1 for a repeated operand, and checks the length of another.
func isRepeated[T any](operand []T, rows int) int {
	if len(operand) == 1 {
		return 1
	}
	_ = operand[rows-1]
	return 0
}

func firstByte[T any](s []T) *byte { return (*byte)(unsafe.Pointer(unsafe.SliceData(s))) }

// spareWords is room for a word's rows of two operands and a result.
var spareWords = sync.Pool{New: func() any { return new([3][64]uint64) }}

func (j *laneJob[T]) finish(twin laneTwin[T], done int) {
	room := spareWords.Get().(*[3][64]uint64)
	defer spareWords.Put(room)
	spare := (*[3][64]T)(unsafe.Pointer(room))
	repeatOver(&spare[0], j.a)
	repeatOver(&spare[1], j.b)
	if j.doubts {
		for w, flags := range j.bits[:done/64] {
			if flags != 0 {
				j.runWord(twin, 64*w, spare)
			}
		}
	}
	for row := done; row < j.n; row += 64 {
		j.runWord(twin, row, spare)
	}
}

func repeatOver[T any](word *[64]T, operand []T) {
	if len(operand) == 1 {
		for i := range word {
			word[i] = operand[0]
		}
	}
}

// runWord does the word that starts at row. A last, short one is done in spare.
func (j *laneJob[T]) runWord(twin laneTwin[T], row int, spare *[3][64]T) {
	size, out := min(64, j.n-row), &spare[2]
	if j.out != nil && size == 64 {
		out = (*[64]T)(j.out[row:])
	}
	var word uint64
	if j.readsBits {
		word = j.bits[row/64]
	}
	word = twin(out, word, wordOf(j.a, row, size, &spare[0]), wordOf(j.b, row, size, &spare[1]))
	if j.bits != nil && !j.readsBits {
		j.bits[row/64] = word & (^uint64(0) >> (64 - size))
	}
	if j.out != nil && size < 64 {
		copy(j.out[row:], out[:size])
	}
}

func wordOf[T any](operand []T, row, size int, spare *[64]T) *[64]T {
	switch {
	case len(operand) == 1:
	case size == 64:
		return (*[64]T)(operand[row:])
	default:
		copy(spare[:], operand[row:row+size])
	}
	return spare
}

// pushBit shifts a bit in at the top, so that after 64 the first is at the bottom.
func pushBit(word, bit uint64) uint64 { return word>>1 | bit<<63 }

func wordsFor(n int) int { return (n + 63) / 64 }

func bitOf(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}
