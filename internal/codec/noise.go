package codec

import (
	"slices"

	"github.com/klauspost/compress"
)

// isNoise reports whether zstd would store src as it is, as it does most floats,
// hashes and compressed blobs. The encoder finds that out at 1 GB/s, and this
// test ten times as fast. It uses scratch, of [MaxCompressed] bytes.
func isNoise(src, scratch []byte) bool {
	if len(src) < 4*noiseSample {
		return false
	}
	for block := range slices.Chunk(src, zstdMaxBlock) {
		if len(block) >= noiseSample && !hasEvenBytes(block) {
			return false
		}
	}
	// LZ4 passes quickly over data that has no repeats.
	return len(compressLZ4(scratch[:0], src)) > len(src)
}

// noiseSample is enough bytes to know their entropy within a twentieth of a bit.
const noiseSample = 4 << 10

// hasEvenBytes reports whether coding single bytes would save less than the
// sixteenth that the encoder asks for.
func hasEvenBytes(block []byte) bool {
	const pieces, piece = 16, noiseSample / 16
	var sample [noiseSample]byte
	for i := range pieces {
		copy(sample[i*piece:][:piece], block[i*(len(block)/pieces):])
	}
	return compress.ShannonEntropyBits(sample[:]) > 8*noiseSample*15/16
}
