package ipcfile

import (
	"context"
	"io/fs"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/broadhead-go/broadhead/internal/fault"
	"github.com/broadhead-go/broadhead/internal/index"
	"github.com/broadhead-go/broadhead/internal/meta"
	"github.com/broadhead-go/broadhead/internal/pool"
)

// schemaBytes is the flatbuffer that holds the schema: the footer of a file, or
// the first message of a stream.
type schemaBytes struct {
	store   *store
	place   span
	outline atomic.Pointer[outline]

	mu     sync.Mutex
	whole  *memory.Buffer // read or mapped once many fields are wanted
	closed bool
}

// An outline locates the main parts of the schema's flatbuffer.
type outline struct {
	meta.Schema
	table                 int
	version               meta.Version
	batches, dictionaries meta.Vector
	decoded, abridged     atomic.Pointer[arrow.Metadata]
}

// maxPandasEntry is the size of pandas' description of about 2,000 columns.
const maxPandasEntry = 256 << 10

// metadata returns the schema's metadata, which it copies only once.
func (o *outline) metadata(b *meta.Buf) arrow.Metadata {
	return o.decodeOnce(&o.decoded, b, meta.MaxSize)
}

// abridgedMetadata is the metadata for only some of the columns. pandas describes
// every column in one entry, which in a wide file would cost more than they do.
func (o *outline) abridgedMetadata(b *meta.Buf) arrow.Metadata {
	return o.decodeOnce(&o.abridged, b, maxPandasEntry)
}

func (o *outline) decodeOnce(cache *atomic.Pointer[arrow.Metadata], b *meta.Buf, pandasLimit int) arrow.Metadata {
	if decoded := cache.Load(); decoded != nil {
		return *decoded
	}
	decoded := b.MetadataExcept(o.Metadata, "pandas", pandasLimit)
	if b.Err() == nil {
		cache.Store(&decoded)
	}
	return decoded
}

const (
	// bytesPerVisit is how much of a footer can be taken in whole for the cost
	// of fetching one field alone.
	bytesPerVisit = 4 << 10
	// Below mapThreshold, reading is quicker than mapping and unmapping.
	mapThreshold = 2 << 20
	// maxMisses is how many windows a cursor reads before it maps the rest.
	maxMisses = 32

	localWindow  = 1 << 10
	remoteWindow = 2 * index.Reach
	maxWindow    = 4 << 20
)

// retainWhole returns all of the flatbuffer, or nil if that is not at hand and
// load is false.
func (s *schemaBytes) retainWhole(ctx context.Context, load bool) (*memory.Buffer, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, fs.ErrClosed
	}
	if s.whole == nil && load {
		if s.place.Size >= mapThreshold {
			s.whole = s.store.mapSpan(s.place)
		}
		if s.whole != nil {
			s.store.count.Add(s.place.Size)
		} else if s.store.memory != nil {
			s.whole = memory.SliceBuffer(s.store.memory, int(s.place.Offset), int(s.place.Size))
		} else {
			block := pool.Get(nil, int(s.place.Size))
			if err := s.store.read(ctx, block.Bytes, s.place.Offset); err != nil {
				block.Free()
				return nil, err
			}
			s.whole = block.Buffer()
		}
	}
	if s.whole != nil {
		s.whole.Retain()
	}
	return s.whole, nil
}

func (s *schemaBytes) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.whole != nil {
		s.whole.Release()
	}
	s.whole, s.closed = nil, true
}

// A schemaCursor reads the schema for one operation. It fetches small windows around
// what it is asked for, until taking everything is cheaper.
type schemaCursor struct {
	ctx    context.Context
	r      *Reader
	buf    *meta.Buf
	whole  *memory.Buffer
	misses int
}

// newSchemaCursor returns a cursor for visiting about so many fields.
func (r *Reader) newSchemaCursor(ctx context.Context, visits int) (*schemaCursor, error) {
	if err := r.ready(ctx); err != nil {
		return nil, err
	}
	s := &r.schema
	whole, err := s.retainWhole(ctx, s.store.memory != nil || int64(visits)*bytesPerVisit > max(s.place.Size, maxMisses*bytesPerVisit/2))
	if err != nil {
		return nil, err
	}
	c := &schemaCursor{ctx: ctx, r: r, whole: whole}
	if whole != nil {
		c.buf = meta.NewBuf(whole.Bytes())
	} else {
		c.buf = meta.NewLazyBuf(int(s.place.Size), c)
	}
	return c, nil
}

func (c *schemaCursor) close() {
	if c.whole != nil {
		c.whole.Release()
	}
}

// Load implements [meta.Loader].
func (c *schemaCursor) Load(pos, n int) (int, []byte, error) {
	s := &c.r.schema
	need := span{Offset: s.place.Offset + int64(pos), Size: int64(n)}
	if start, cached := s.store.cache.find(need); cached != nil {
		return int(start - s.place.Offset), cached, nil
	}
	if c.misses++; s.store.file != nil && (c.misses > maxMisses || n >= mapThreshold) {
		var err error
		if c.whole, err = s.retainWhole(c.ctx, true); err != nil {
			return 0, nil, err
		}
		return 0, c.whole.Bytes(), nil
	}
	start, window, err := s.store.window(c.ctx, need, s.around(need, c.misses), true)
	return int(start - s.place.Offset), window, err
}

// around returns what to read for need. What a table refers to comes after it,
// but its vtable and its next sibling may be on either side.
func (s *schemaBytes) around(need span, misses int) span {
	size := int64(localWindow)
	if s.store.Slow() {
		size, misses = remoteWindow, 4*misses
	}
	size = min(size<<min(misses/8, 16), maxWindow)
	start := max(need.Offset-size/2, s.place.Offset)
	return span{Offset: start, Size: min(need.End()+size/2, s.place.End()) - start}
}

// run calls decode under [fault.Guard] and returns the cursor's first failure.
func (c *schemaCursor) run(decode func(b *meta.Buf, o *outline)) error {
	return fault.Guard(func() error {
		o := c.r.schema.outline.Load()
		if o == nil {
			if o = c.decodeOutline(); c.buf.Err() != nil {
				return c.buf.Err()
			}
			c.r.schema.outline.Store(o)
		}
		decode(c.buf, o)
		return c.buf.Err()
	})
}

func (c *schemaCursor) decodeOutline() *outline {
	if c.r.format != FormatStream {
		c.r.prefetchSharedPages(c.ctx)
		footer := c.buf.Footer()
		return &outline{
			Schema: c.buf.Schema(footer.Schema), table: footer.Schema, version: footer.Version,
			batches: footer.Batches, dictionaries: footer.Dictionaries,
		}
	}
	m := c.buf.Message()
	if m.Kind != meta.KindSchema {
		c.buf.Fail(errNoSchema())
	}
	return &outline{Schema: c.buf.Schema(m.Schema), table: m.Schema, version: m.Version}
}

// withSchema runs decode on a cursor of its own.
func (r *Reader) withSchema(ctx context.Context, visits int, decode func(b *meta.Buf, o *outline)) error {
	c, err := r.newSchemaCursor(ctx, visits)
	if err != nil {
		return err
	}
	defer c.close()
	return c.run(decode)
}

// withFooter runs use, under [fault.Guard], on all the bytes of the footer.
func (r *Reader) withFooter(ctx context.Context, use func(footer []byte) error) error {
	whole, err := r.schema.retainWhole(ctx, true)
	if err != nil {
		return err
	}
	defer whole.Release()
	return fault.Guard(func() error { return use(whole.Bytes()) })
}
