package fused

import (
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/broadhead-go/broadhead/expr/internal/bitset"
)

// A table is a cuckoo hash table. A key is in one of two slots, so a lookup has
// no branch to mispredict.
type table struct {
	multipliers [2]uint64
	shift       uint
	keys        []uint64 // a free slot repeats the first key
	indices     []int32  // where each key first came among the values
}

func (t *table) slots(key uint64) (a, b uint64) {
	key ^= key >> 32 // a product's upper bits alone do badly on some strides
	return key * t.multipliers[0] >> (t.shift & 63), key * t.multipliers[1] >> (t.shift & 63)
}

func (t *table) match(dst bitset.Set, keys []uint64) {
	for w := range dst {
		var word uint64
		for _, key := range slices.Backward(keys[64*w : min(64*w+64, len(keys))]) {
			a, b := t.slots(key)
			word <<= 1
			if min(t.keys[a]^key, t.keys[b]^key) == 0 {
				word++
			}
		}
		dst[w] = word
	}
}

func (t *table) find(dst []int32, keys []uint64, missing int32) {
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

// newTable returns the table of one or more values.
func newTable(kind Kind, values []byte) *table {
	keys := make([]uint64, len(values)/kind.Width())
	numbersOf[kind].keys(keys, values)
	// Less than half full, most attempts succeed. Every fourth doubles the room.
	for attempt := 0; ; attempt++ {
		slotBits := uint(bits.Len(uint(len(keys)+len(keys)/4)) + 1 + attempt/4)
		t := &table{multipliers: [2]uint64{rand.Uint64() | 1, rand.Uint64() | 1}, shift: 64 - slotBits}
		if t.fill(keys) {
			return t
		}
	}
}

func (t *table) fill(keys []uint64) bool {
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
func (t *table) insert(keys []uint64, i int32) bool {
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
