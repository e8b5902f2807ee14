package render

import (
	"encoding/binary"
	"fmt"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
)

// A binder makes appenders for arrays, in one dialect.
type binder struct {
	dialect
	zones  map[string]*time.Location // loading one reads a file
	tiling *tiling
}

func newBinder(d dialect) *binder {
	return &binder{dialect: d, zones: map[string]*time.Location{}, tiling: &tiling{}}
}

func (b *binder) inner() *binder {
	return &binder{dialect: b.dialect.inner(), zones: b.zones, tiling: b.tiling}
}

// columns binds every column of a batch.
func (b *binder) columns(batch arrow.RecordBatch) *group {
	*b.tiling = tiling{}
	schema, columns := batch.Schema(), batch.Columns()
	return b.group(len(columns), int(batch.NumRows()), func(i int) (arrow.ArrayData, arrow.Metadata) {
		return columns[i].Data(), schema.Field(i).Metadata
	})
}

// bind returns the appender for an array, whose field has the given metadata.
func (b *binder) bind(data arrow.ArrayData, metadata arrow.Metadata) appender {
	return b.bindWithBulk(data, metadata, nil)
}

// bindWithBulk is bind, and passes bulk on to bindNumbers.
func (b *binder) bindWithBulk(data arrow.ArrayData, metadata arrow.Metadata, bulk *numbers) appender {
	typ := data.DataType()
	extension, _ := metadata.GetValue("ARROW:extension:name")
	if ext, ok := typ.(arrow.ExtensionType); ok {
		typ, extension = ext.StorageType(), ext.ExtensionName()
	}
	null := b.null
	if typ.ID() == arrow.NULL || data.Len() == 0 {
		return func(_ *output, dst []byte, _ int) []byte { return appendShort(dst, null) }
	}
	value := b.bindExtension(extension, typ, data)
	if value == nil {
		value = b.bindNumbers(typ, data, bulk)
	}
	if value == nil {
		value = b.bindValues(typ, data)
	}
	validity, offset := validity(data), uint(data.Offset())
	if validity == nil {
		return value
	}
	return func(out *output, dst []byte, row int) []byte {
		if bit := offset + uint(row); validity[bit/8]>>(bit%8)&1 == 0 {
			return appendShort(dst, null)
		}
		return value(out, dst, row)
	}
}

// bindExtension returns nil unless the extension has a spelling of its own.
func (b *binder) bindExtension(name string, storage arrow.DataType, data arrow.ArrayData) appender {
	switch {
	case name == "arrow.uuid" && arrow.TypeEqual(storage, &arrow.FixedSizeBinaryType{ByteWidth: uuidSize}):
		return enclose(b.quote, bindUUID(fixedBytes(data, uuidSize)))
	case name == "arrow.bool8" && storage.ID() == arrow.INT8:
		values := arrow.GetValues[int8](data, 1)
		return func(_ *output, dst []byte, row int) []byte { return appendBool(dst, values[row] != 0) }
	}
	return nil
}

// bindValues returns an appender for the rows of data that are not null.
func (b *binder) bindValues(typ arrow.DataType, data arrow.ArrayData) appender {
	switch id := typ.ID(); id {
	case arrow.BOOL:
		bits, offset := buffer(data, 1), data.Offset()
		return func(_ *output, dst []byte, row int) []byte {
			return appendBool(dst, bitutil.BitIsSet(bits, offset+row))
		}
	case arrow.STRING, arrow.LARGE_STRING, arrow.STRING_VIEW:
		return b.bindText(variableBytes(id, data))
	case arrow.BINARY, arrow.LARGE_BINARY, arrow.BINARY_VIEW:
		return b.bindBinary(variableBytes(id, data))
	case arrow.FIXED_SIZE_BINARY:
		return b.bindBinary(fixedBytes(data, typ.(*arrow.FixedSizeBinaryType).ByteWidth))
	case arrow.DATE32, arrow.DATE64, arrow.TIME32, arrow.TIME64, arrow.TIMESTAMP:
		return enclose(b.quote, b.guardNegative(b.bindInstant(typ, data)))
	case arrow.DURATION, arrow.INTERVAL_MONTHS, arrow.INTERVAL_DAY_TIME, arrow.INTERVAL_MONTH_DAY_NANO:
		return enclose(b.quote, bindPeriod(typ, data))
	case arrow.DICTIONARY:
		return b.bindDictionary(typ.(*arrow.DictionaryType), data)
	case arrow.RUN_END_ENCODED:
		return b.bindRuns(data)
	case arrow.SPARSE_UNION, arrow.DENSE_UNION:
		return b.bindUnion(typ.(arrow.UnionType), data)
	case arrow.STRUCT, arrow.MAP, arrow.LIST, arrow.LARGE_LIST, arrow.LIST_VIEW, arrow.LARGE_LIST_VIEW, arrow.FIXED_SIZE_LIST:
		return b.bindNested(typ, data)
	}
	panic(fmt.Sprintf("render: %v is not a storage type of Arrow", typ))
}

// validity returns the bitmap of an array, or nil if it has no nulls.
func validity(data arrow.ArrayData) []byte {
	if data.NullN() == 0 || len(data.Buffers()) == 0 || len(buffer(data, 0)) == 0 {
		return nil
	}
	return buffer(data, 0)
}

// buffer returns the bytes of a buffer that may be absent.
func buffer(data arrow.ArrayData, slot int) []byte {
	if buf := data.Buffers()[slot]; buf != nil {
		return buf.Bytes()[:buf.Len():buf.Len()]
	}
	return nil
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// appendBool does not branch, because booleans are seldom predictable.
func appendBool(dst []byte, v bool) []byte {
	const yes, no = 't' | 'r'<<8 | 'u'<<16 | 'e'<<24, 'f' | 'a'<<8 | 'l'<<16 | 's'<<24 | 'e'<<32
	set := bit(v)
	return binary.LittleEndian.AppendUint64(dst, no^(yes^no)&-uint64(set))[:len(dst)+len("false")-set]
}
