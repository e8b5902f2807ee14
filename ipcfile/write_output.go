package ipcfile

import (
	"io"

	"github.com/broadhead-go/broadhead/internal/pool"
)

const (
	// outputBufferSize fits in a core's cache beside the data on its way there.
	outputBufferSize = 256 << 10
	// directWriteSize is where a system call of its own becomes cheaper than a copy.
	directWriteSize = 32 << 10
)

// An output gathers small pieces, and passes large ones on without a copy. It
// keeps its first error, and writes nothing after it.
type output struct {
	destination io.Writer
	buffer      pool.Block
	pending     []byte
	position    int64
	err         error
}

// write appends p and then zeros up to a multiple of 8 bytes.
func (o *output) write(p []byte) {
	if len(p) >= directWriteSize {
		whole := len(p) &^ 7
		o.flush()
		o.send(p[:whole])
		o.position += int64(whole)
		p = p[whole:]
	}
	if len(p) == 0 {
		return
	}
	padded := (len(p) + 7) &^ 7
	if len(o.pending)+padded > outputBufferSize {
		o.flush()
	}
	start := len(o.pending)
	o.pending = o.pending[:start+padded]
	*(*[8]byte)(o.pending[start+padded-8:]) = [8]byte{}
	copy(o.pending[start:], p)
	o.position += int64(padded)
}

func (o *output) flush() {
	o.send(o.pending)
	o.pending = o.pending[:0]
}

func (o *output) send(p []byte) {
	if o.err != nil || len(p) == 0 {
		return
	}
	var n int
	if n, o.err = o.destination.Write(p); o.err == nil && n < len(p) {
		o.err = io.ErrShortWrite
	}
}

// end sends what is pending and a short trailer, which is not padded.
func (o *output) end(trailer []byte) {
	o.send(append(o.pending, trailer...)) // within the block's slack
	o.pending = o.pending[:0]
}
