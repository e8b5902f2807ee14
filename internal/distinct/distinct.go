// Package distinct numbers the distinct values of Arrow arrays of any type,
// which is what unifying dictionaries comes down to.
package distinct

import (
	"bytes"
	"hash/maphash"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"
)

// A Set gives values of one type positions, counting from 0. Two values are the
// same if their bits are, so NaN equals itself and -0 differs from 0. The zero
// Set is empty.
//
// It is a hash table of its own because a map would allocate each key, and
// cannot look for several at once.
type Set struct {
	keys   []byte // of every position, one after another
	starts []int  // of each key, and then the end of the last
	slots  []slot // probed linearly, and at most half full
	seed   maphash.Seed

	touched byte // keeps the compiler from dropping the loads of prefetch
}

// A slot is 0 if empty. Otherwise its low bits hold a position plus one, and
// the others those of the key's hash.
type slot uint64

const positionMask = 1<<40 - 1

// Len returns the number of positions given out.
func (s *Set) Len() int64 { return int64(max(0, len(s.starts)-1)) }

// Append gives every row of values a new position, repeats included. It starts
// a Set from a dictionary whose indices must stay as they are.
func (s *Set) Append(values arrow.Array) {
	s.eachKey(values, func(_ int, key []byte, hash slot) {
		s.find(key, hash, s.Len())
		s.keep(key)
	})
}

// Add returns the position of every row of values, and the rows that brought a
// new value, in the order of their positions.
func (s *Set) Add(values arrow.Array) (positions, added []int64) {
	positions = make([]int64, values.Len())
	s.eachKey(values, func(row int, key []byte, hash slot) {
		if positions[row] = s.find(key, hash, s.Len()); positions[row] == s.Len() {
			s.keep(key)
			added = append(added, int64(row))
		}
	})
	return positions, added
}

// eachKey visits the rows of values in order, with room in the table for all.
func (s *Set) eachKey(values arrow.Array, visit func(row int, key []byte, hash slot)) {
	s.reserve(values.Len())
	var keys []byte
	var starts [groupSize + 1]int
	var hashes [groupSize]slot
	for first := 0; first < values.Len(); first += groupSize {
		n := min(groupSize, values.Len()-first)
		keys = keys[:0]
		for i := range n {
			keys = appendKey(keys, values, first+i)
			starts[i+1], hashes[i] = len(keys), s.hash(keys[starts[i]:])
		}
		s.prefetch(hashes[:n])
		for i := range n {
			visit(first+i, keys[starts[i]:starts[i+1]], hashes[i])
		}
	}
}

// groupSize is how many lookups have their memory fetched together.
const groupSize = 64

// prefetch touches what the lookups of some hashes will. A lookup misses the
// cache three times in a row, but the misses of each short loop here overlap.
func (s *Set) prefetch(hashes []slot) {
	var at [groupSize]int
	for i, hash := range hashes {
		at[i] = max(0, int(s.slots[int(hash)&(len(s.slots)-1)]&positionMask)-1)
	}
	for i := range hashes {
		at[i] = s.starts[at[i]]
	}
	for _, start := range at[:len(hashes)] {
		if start < len(s.keys) {
			s.touched += s.keys[start]
		}
	}
}

func (s *Set) hash(key []byte) slot { return slot(maphash.Bytes(s.seed, key)) }

// keep gives key the next position.
func (s *Set) keep(key []byte) {
	s.keys = append(s.keys, key...)
	s.starts = append(s.starts, len(s.keys))
}

func (s *Set) key(position int64) []byte { return s.keys[s.starts[position]:s.starts[position+1]] }

// find returns the position of key. If it has none, it is entered with the one given.
func (s *Set) find(key []byte, hash slot, otherwise int64) int64 {
	for i := hash; ; i++ {
		entry := &s.slots[int(i)&(len(s.slots)-1)]
		if *entry == 0 {
			*entry = hash&^positionMask | slot(otherwise+1)
			return otherwise
		}
		if position := int64(*entry&positionMask) - 1; *entry^hash <= positionMask && bytes.Equal(s.key(position), key) {
			return position
		}
	}
}

// reserve makes room in the table for n more positions.
func (s *Set) reserve(n int) {
	if s.starts == nil {
		s.starts, s.seed = []int{0}, maphash.MakeSeed()
	}
	if need := 2 * (len(s.starts) + n); need > len(s.slots) {
		s.slots = make([]slot, 1<<bits.Len(uint(need)))
		for position := range s.Len() {
			s.find(s.key(position), s.hash(s.key(position)), position)
		}
	}
}
