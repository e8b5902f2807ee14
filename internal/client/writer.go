package client

import (
	"context"
	"io"

	"github.com/broadhead-go/broadhead/ipcfile"
)

// minDirect is the size from which reading bytes from their file costs less than
// faulting in their mapped pages.
const minDirect = 16 << 10

// Writer returns a writer of data. Bytes that lie in the mapping of one of the
// inputs go from its file straight into the ring.
func (c *Conn) Writer(ctx context.Context, inputs []*ipcfile.Reader) io.Writer {
	return &writer{ctx: ctx, conn: c, inputs: inputs}
}

type writer struct {
	ctx    context.Context
	conn   *Conn
	inputs []*ipcfile.Reader
	latest int // the input that was last copied from
}

func (w *writer) Write(p []byte) (int, error) { return w.conn.sendData(p, w.fill) }

// Buffered returns the bytes that are not yet sent. Having it tells an
// [ipcfile.Writer] to pass large buffers on whole.
func (w *writer) Buffered() int { return w.conn.filled }

func (w *writer) fill(dst, src []byte) error {
	// Inputs are read in order, so earlier ones need not be asked.
	for i := w.latest; len(src) >= minDirect && i < len(w.inputs); i++ {
		if copied, err := w.inputs[i].CopyMapped(w.ctx, dst, src); copied {
			w.latest = i
			return err
		}
	}
	copy(dst, src)
	return nil
}
