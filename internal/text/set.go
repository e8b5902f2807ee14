package text

import (
	"encoding/binary"
	"math/bits"
	"math/rand/v2"

	"github.com/zeebo/xxh3"
)

// maxExact is the longest string that its key holds whole.
const maxExact = 15

// A key is a string of up to maxExact bytes, padded with zeros, with its length
// in the last byte. A longer string has its hash there, and the last byte set.
type key struct{ low, high uint64 }

const hashedKey = 0xff << 56

type entry struct {
	key
	index int32 // in values
	next  int32 // the next entry of the same slot, or 0
}

// Set is a fixed set of strings. As a [Matcher] it tests for its members.
type Set struct {
	values  []string
	longest int
	seed    key
	slots   []int32 // the first entry for each hash
	entries []entry // the first is a blank that no key equals
}

// NewSet returns the set of values, which may repeat.
func NewSet(values []string) *Set {
	// In a sparse table a second probe, and so a mispredicted branch, is rare.
	// Once the table outgrows the cache, misses cost more than branches.
	slots := max(min(16*len(values), 1<<17), 2*len(values), 1)
	s := &Set{
		values:  values,
		seed:    key{rand.Uint64(), rand.Uint64()},
		slots:   make([]int32, 1<<bits.Len(uint(slots-1))),
		entries: append(make([]entry, 0, 1+len(values)), entry{key: key{high: hashedKey + 1}, index: -1}),
	}
	for i, v := range values {
		s.longest = max(s.longest, len(v))
		if value := []byte(v); s.find(value) < 0 {
			k := s.keyOf(value)
			slot := &s.slots[s.slot(k)]
			s.entries = append(s.entries, entry{key: k, index: int32(i), next: *slot})
			*slot = int32(len(s.entries) - 1)
		}
	}
	return s
}

func (s *Set) keyOf(value []byte) key {
	if len(value) > maxExact {
		return key{xxh3.Hash(value), hashedKey}
	}
	return key{firstWord(value), firstWord(value[min(len(value), 8):]) | uint64(len(value))<<56}
}

func (s *Set) slot(k key) uint64 {
	high, low := bits.Mul64(k.low^s.seed.low, k.high^s.seed.high)
	return (high ^ low) & uint64(len(s.slots)-1)
}

func (s *Set) find(value []byte) int32 {
	if len(value) > s.longest {
		return -1
	}
	k := s.keyOf(value)
	for at := s.slots[s.slot(k)]; at != 0; at = s.entries[at].next {
		if e := &s.entries[at]; e.key == k && (len(value) <= maxExact || s.values[e.index] == string(value)) {
			return e.index
		}
	}
	return -1
}

// Lookup sets dst[i] to the first index at which the set's values had row i of
// c, or to -1.
func (s *Set) Lookup(dst []int32, c Column) {
	for b := range c.blocks() {
		s.lookupBlock(dst[b.first:][:b.rows], b)
	}
}

// Match implements [Matcher].
func (s *Set) Match(dst []uint64, c Column) {
	for b := range c.blocks() {
		found := b.cursors[:b.rows]
		s.lookupBlock(found, b)
		words := b.words(dst)
		for w := range words {
			group := found[64*w : min(64*w+64, b.rows)]
			var absent uint64
			for i := len(group) - 1; i >= 0; i-- {
				absent = absent<<1 | uint64(uint32(group[i])>>31)
			}
			words[w] = absent
		}
		negate(words, b.rows)
	}
}

func (s *Set) lookupBlock(dst []int32, b *block) {
	if !b.flat {
		for i := range dst {
			dst[i] = s.find(b.Value(i))
		}
		return
	}
	data, starts, ends := b.bytes, b.starts[:len(dst)], b.ends[:len(dst)]
	for i, start := range starts {
		size := min(uint32(ends[i]-start), maxExact+1)
		head := data[start:][:16]
		k := key{
			binary.LittleEndian.Uint64(head) & lowBytes[min(size, 8)],
			binary.LittleEndian.Uint64(head[8:])&lowBytes[max(size, 8)-8] | uint64(size)<<56,
		}
		e := &s.entries[s.slots[s.slot(k)]]
		index := e.index
		if (e.low^k.low)|(e.high^k.high) != 0 {
			index = -1
		}
		if e.next != 0 || size > maxExact {
			index = s.find(data[start:ends[i]])
		}
		dst[i] = index
	}
}
