package ipcfile

import (
	"io"

	"github.com/broadhead-go/broadhead/internal/pool"
)

const (
	// outputBlock is the unit of writing. The page cache takes whole, aligned
	// blocks of this size as fast as any larger; 32 KiB pieces take twice as long.
	outputBlock = 256 << 10
	// largeMessage is the size from which it pays to tell the system what is coming.
	largeMessage = 1 << 20
	// directWrite is the size from which an unbuffered output gathers nothing.
	directWrite = 16 << 10
)

// An output gathers bytes into blocks. The whole blocks of a large buffer are
// passed on without a copy. It keeps its first error, and writes nothing after.
type output struct {
	destination io.Writer
	unbuffered  bool // the destination gathers bytes itself
	hints       outputHints
	buffer      pool.Block
	pending     []byte
	position    int64
	err         error
}

// write appends p and then zeros up to a multiple of 8 bytes.
func (o *output) write(p []byte) {
	if whole := len(p) &^ 7; o.unbuffered && whole >= directWrite {
		o.flush()
		o.send(p[:whole])
		o.position += int64(whole)
		p = p[whole:]
	}
	if room := outputBlock - int(o.position%outputBlock); len(p) > room {
		o.gather(p[:room])
		p = p[room:]
		whole := len(p) - len(p)%outputBlock
		o.send(p[:whole])
		o.position += int64(whole)
		p = p[whole:]
	}
	if len(p) > 0 {
		o.gather(p)
	}
}

// gather pads p, which fits in the current block, and sends the block if that
// completes it.
func (o *output) gather(p []byte) {
	start, padded := len(o.pending), (len(p)+7)&^7
	o.pending = o.pending[:start+padded]
	*(*[8]byte)(o.pending[start+padded-8:]) = [8]byte{}
	copy(o.pending[start:], p)
	if o.position += int64(padded); o.position%outputBlock == 0 {
		o.flush()
	}
}

// expect says that size more bytes are about to be written.
func (o *output) expect(size int64) {
	if size >= largeMessage {
		o.hints.reserve(o.destination, size+int64(len(o.pending)))
	}
}

func (o *output) flush() {
	o.send(o.pending)
	o.pending = o.pending[:0]
}

// end sends what is pending and a short trailer, which is not padded.
func (o *output) end(trailer []byte) {
	o.pending = append(o.pending, trailer...) // within the buffer's slack
	o.flush()
}

func (o *output) send(p []byte) {
	if o.err != nil || len(p) == 0 {
		return
	}
	if o.position >= outputBlock {
		o.hints.inspect(o.destination)
	}
	var n int
	if n, o.err = o.destination.Write(p); o.err == nil && n < len(p) {
		o.err = io.ErrShortWrite
	}
}
