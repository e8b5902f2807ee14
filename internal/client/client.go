// Package client is the command's end of its protocol with the Python package.
//
// A client starts "broadhead client" and writes a [Request], as a line of JSON,
// to its standard input. The answer is a sequence of frames on standard output,
// each a kind byte and a little-endian uint32 size:
//
//	i  data: size bytes follow
//	s  data: size bytes are at the start of the ring's next slot
//	f  data: JSON follows, which names a range of a local file that holds the bytes
//	v  the value asked for: size bytes of JSON follow
//	w  a warning: a JSON string follows
//	e  failure, the last frame: JSON with a kind and a message follows
//	z  success, the last frame
//
// The data frames together form one Arrow IPC stream. An answer that lacks its
// last frame is a crash, so a cut result is never taken for a whole one. After
// the last frame the client may send another request.
//
// The ring is a small file that both sides map. Its slots are filled in turn, and
// the client hands each one back with a byte on standard input. The command copies
// into one slot while the client copies out of another, with no system call for
// the bytes themselves. A client that cannot share memory gets i frames.
package client

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
)

// A Request is all that a client can ask for.
type Request struct {
	Action string // read, names, index or partitions
	Ring   *Ring

	Paths   [][]byte // files, folders and URLs; bytes, because a path need not be text
	Folder  []byte   // where relative paths start, if not in the working directory
	Glob    string   // which files of a folder count
	Threads int

	Columns     []string // nil means all, and empty means none
	ColumnList  *string  // more names, written as for --columns
	Positions   []int
	Match       *string
	Select      string
	Where       string
	SkipMissing bool
	Limit       *int64
	Offset      int64
	Stream      bool // send each batch at once, and no f frames

	PartitionBytes int64
	Part
}

// A Part narrows a request to some batches of one version of a file.
type Part struct {
	FirstBatch int    `json:"firstBatch"`
	EndBatch   int    `json:"endBatch"` // 0 means to the end
	Version    string `json:"version"`
}

// A Ring describes shared memory that the command has inherited.
type Ring struct{ FD, Slots, SlotSize int }

const (
	kindInline  = 'i'
	kindSlot    = 's'
	kindFile    = 'f'
	kindValue   = 'v'
	kindWarning = 'w'
	kindError   = 'e'
	kindDone    = 'z'

	headerSize = 5
	minSlot    = 4 << 10  // less goes through the pipe, and need not be handed back
	inlineSize = 64 << 10 // the capacity of a pipe
)

// A Conn answers a client's requests, one at a time.
type Conn struct {
	in  *bufio.Reader
	out io.Writer

	slots  [][]byte // of the ring, or one of private memory
	shared bool
	sent   int // slots, so far
	back   int // slots that the client has handed back
	filled int // bytes of the current slot
}

// NewConn returns a connection to a client.
func NewConn(in io.Reader, out io.Writer) *Conn { return &Conn{in: bufio.NewReader(in), out: out} }

// Accept reads the next request, or returns [io.EOF] once the client has gone.
func (c *Conn) Accept() (*Request, error) {
	line, err := c.in.ReadBytes('\n')
	if err != nil {
		return nil, err
	}
	request := new(Request)
	if err := json.Unmarshal(line, request); err != nil {
		return nil, fmt.Errorf("reading the client's request: %w", err)
	}
	if c.slots == nil && request.Ring != nil {
		c.slots = mapRing(*request.Ring)
		c.shared = c.slots != nil
	}
	if c.slots == nil {
		c.slots = [][]byte{make([]byte, inlineSize)}
	}
	return request, nil
}

// sendData sends size bytes of source as data, and returns how many it sent.
func (c *Conn) sendData(source io.Reader, size int64) (sent int, err error) {
	for int64(sent) < size {
		room, err := c.room()
		if err != nil {
			return sent, err
		}
		n, err := io.ReadFull(source, room[:min(int64(len(room)), size-int64(sent))])
		if c.filled, sent = c.filled+n, sent+n; err != nil {
			return sent, err
		}
	}
	return sent, nil
}

// room returns the free part of a slot, which it may have to wait for.
func (c *Conn) room() ([]byte, error) {
	if c.filled == len(c.slots[0]) {
		if err := c.Flush(); err != nil {
			return nil, err
		}
	}
	if err := c.await(len(c.slots) - 1); err != nil {
		return nil, err
	}
	return c.slots[c.sent%len(c.slots)][c.filled:], nil
}

// await waits until the client holds no more than the given number of slots.
func (c *Conn) await(held int) error {
	for ; c.sent-c.back > held; c.back++ {
		if _, err := c.in.ReadByte(); err != nil {
			return fmt.Errorf("the client has gone: %w", err)
		}
	}
	return nil
}

// Flush sends the data that waits in a partly filled slot.
func (c *Conn) Flush() error {
	size := c.filled
	if c.filled = 0; size == 0 {
		return nil
	}
	if !c.shared || size < minSlot {
		return c.send(kindInline, size, c.slots[c.sent%len(c.slots)][:size])
	}
	c.sent++
	return c.send(kindSlot, size, nil)
}

// Value sends the answer to a request that is not for data.
func (c *Conn) Value(value any) error { return c.sendJSON(kindValue, value) }

// Warn sends warnings.
func (c *Conn) Warn(messages ...string) error {
	for _, message := range messages {
		if err := c.sendJSON(kindWarning, message); err != nil {
			return err
		}
	}
	return nil
}

// Finish ends the answer, as a failure unless cause is nil.
func (c *Conn) Finish(cause error) error {
	err := c.Flush()
	if cause == nil {
		err = errors.Join(err, c.send(kindDone, 0, nil))
	} else {
		err = errors.Join(err, c.sendJSON(kindError, map[string]string{"kind": kindOf(cause), "message": cause.Error()}))
	}
	// The next request follows the bytes that hand back the last slots.
	return errors.Join(err, c.await(0))
}

func kindOf(err error) string {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "missing"
	case errors.Is(err, fs.ErrPermission):
		return "denied"
	}
	return "failed"
}

func (c *Conn) sendJSON(kind byte, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return c.send(kind, len(text), text)
}

func (c *Conn) send(kind byte, size int, payload []byte) error {
	frame := append(make([]byte, 0, headerSize+len(payload)), kind)
	_, err := c.out.Write(append(binary.LittleEndian.AppendUint32(frame, uint32(size)), payload...))
	return err
}
