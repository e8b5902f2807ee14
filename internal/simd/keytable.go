package simd

import (
	"math/bits"
	"math/rand/v2"
	"slices"
)

// A KeyTable is a fixed set of 64-bit keys. It is a cuckoo hash table: a key is
// in one of two slots, so a lookup has no branch to mispredict.
type KeyTable struct {
	first, second uint64 // odd multipliers
	shift         uint64
	keys          []uint64 // a free slot repeats the first key
	indices       []int32  // where each key first came among those given
}

func (t *KeyTable) slots(key uint64) (a, b uint64) {
	return key * t.first >> (t.shift & 63), key * t.second >> (t.shift & 63)
}

// Match sets the bit of each key that is in the table, and clears the others.
func (t *KeyTable) Match(dst, keys []uint64) {
	dst = dst[:wordsFor(len(keys))]
	done := 0
	if Active() >= AVX2 && len(keys) >= 64 {
		done = len(keys) &^ 63
		membersBMI2(dst[:done/64], &keys[0], &t.keys[0], t.first, t.second, t.shift)
	}
	for start := done; start < len(keys); start += 64 {
		var word uint64
		for i, key := range keys[start:min(start+64, len(keys))] {
			a, b := t.slots(key)
			word |= (bitOf(t.keys[a] == key) | bitOf(t.keys[b] == key)) << (i & 63)
		}
		dst[start/64] = word
	}
}

// Find sets dst[i] to the first index at which the table was given keys[i], or
// to missing.
func (t *KeyTable) Find(dst []int32, keys []uint64, missing int32) {
	for i, key := range keys {
		a, b := t.slots(key)
		index, atA, atB := missing, t.indices[a], t.indices[b]
		if t.keys[a] == key {
			index = atA
		}
		if t.keys[b] == key {
			index = atB
		}
		dst[i] = index
	}
}

// NewKeyTable returns the table of one or more keys, which may repeat.
func NewKeyTable(keys []uint64) *KeyTable {
	// Less than half full, most attempts succeed. Every eighth doubles the room.
	for attempt := 0; ; attempt++ {
		slotBits := bits.Len(uint(len(keys)+len(keys)/4)) + 1 + attempt/8
		t := &KeyTable{first: rand.Uint64() | 1, second: rand.Uint64() | 1, shift: uint64(64 - slotBits)}
		if t.fill(keys) {
			return t
		}
	}
}

func (t *KeyTable) fill(keys []uint64) bool {
	t.indices = slices.Repeat([]int32{-1}, 1<<(64-t.shift))
	for i := range keys {
		if !t.insert(keys, int32(i)) {
			return false
		}
	}
	t.keys = make([]uint64, len(t.indices))
	for slot, i := range t.indices {
		t.indices[slot] = max(i, 0)
		t.keys[slot] = keys[max(i, 0)]
	}
	return true
}

// maxEvictions is far more than a chain that ever ends is likely to need.
const maxEvictions = 200

// insert puts key i in a slot, whose occupant moves to its other slot, and so on.
func (t *KeyTable) insert(keys []uint64, i int32) bool {
	slot, other := t.slots(keys[i])
	for _, occupant := range [2]int32{t.indices[slot], t.indices[other]} {
		if occupant >= 0 && keys[occupant] == keys[i] {
			return true
		}
	}
	for range maxEvictions {
		if i, t.indices[slot] = t.indices[slot], i; i < 0 {
			return true
		}
		a, b := t.slots(keys[i])
		slot ^= a ^ b
	}
	return false
}
