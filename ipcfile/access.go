package ipcfile

// An Access says what reading ahead in an input costs or gains.
type Access uint8

// The kinds of access.
const (
	// AccessLocal is quick and in any order.
	AccessLocal Access = iota
	// AccessRemote is in any order, but each request is slow, so it pays to
	// read [Reader.Concurrency] batches at once from the start.
	AccessRemote
	// AccessSequential is that of a stream in a pipe, where asking for the next
	// batch may block until its writer has one.
	AccessSequential
)

// Size returns the size of the input in bytes, or -1 for a stream in a pipe.
func (r *Reader) Size() int64 {
	if r.input == nil {
		return -1
	}
	return r.input.size
}

// Access returns the kind of access that the reader has to its input.
func (r *Reader) Access() Access {
	switch {
	case r.pipe != nil:
		return AccessSequential
	case r.data.Slow():
		return AccessRemote
	}
	return AccessLocal
}
