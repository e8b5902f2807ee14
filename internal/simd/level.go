package simd

import (
	"os"
	"strings"
	"sync/atomic"

	"golang.org/x/sys/cpu"
)

// A Level is a set of instructions that kernels may use. Each level includes
// those below it.
type Level int32

const (
	// Portable is plain Go.
	Portable Level = iota + 1
	// AVX2 also stands for BMI1, BMI2, POPCNT and PCLMULQDQ.
	AVX2
	// AVX512 stands for F, BW, DQ, VL, VBMI, VBMI2 and VPOPCNTDQ: Intel's Ice
	// Lake, AMD's Zen 4, and later.
	AVX512
)

// String returns the name by which BROADHEAD_SIMD selects l.
func (l Level) String() string {
	switch l {
	case AVX512:
		return "avx512"
	case AVX2:
		return "avx2"
	default:
		return "portable"
	}
}

var (
	active       atomic.Int32 // zero until the first kernel runs
	slowBitMoves atomic.Bool
)

// Active returns the level in use: the best that the processor supports,
// unless the environment variable BROADHEAD_SIMD names a lower one.
func Active() Level {
	if l := active.Load(); l != 0 {
		return Level(l)
	}
	return activate()
}

//go:noinline
func activate() Level {
	return Use(requested(os.Getenv("BROADHEAD_SIMD")))
}

// requested returns the level called name, or the highest if there is none.
func requested(name string) Level {
	for l := Portable; l < AVX512; l++ {
		if strings.EqualFold(strings.TrimSpace(name), l.String()) {
			return l
		}
	}
	return AVX512
}

// Use makes l the active level, or the best supported one below it, and
// returns that level. It is for tests and benchmarks.
func Use(l Level) Level {
	l = max(Portable, min(l, Supported()))
	slowBitMoves.Store(l == AVX2 && Supported() == AVX2 && isEarlyAMD())
	active.Store(int32(l))
	return l
}

// Supported returns the best level that this build can run on this processor.
func Supported() Level {
	x := &cpu.X86
	switch {
	case !hasAssembly || !x.HasAVX2 || !x.HasBMI1 || !x.HasBMI2 || !x.HasPOPCNT || !x.HasPCLMULQDQ:
		return Portable
	case x.HasAVX512F && x.HasAVX512BW && x.HasAVX512DQ && x.HasAVX512VL &&
		x.HasAVX512VBMI && x.HasAVX512VBMI2 && x.HasAVX512VPOPCNTDQ:
		return AVX512
	default:
		return AVX2
	}
}

// hasFastBitMoves reports whether kernels should use PEXT and PDEP.
func hasFastBitMoves() bool { return Active() >= AVX2 && !slowBitMoves.Load() }

// isEarlyAMD reports whether this is an AMD or Hygon core from before Zen 3,
// which runs PEXT and PDEP in microcode, a bit at a time.
func isEarlyAMD() bool {
	const (
		amd, hygon = 0x68747541, 0x6f677948 // how the vendors' names begin
		zen3       = 0x19
	)
	_, vendor := cpuid(0)
	signature, _ := cpuid(1)
	family := signature>>8&0xf + signature>>20&0xff
	return (vendor == amd || vendor == hygon) && family < zen3
}
