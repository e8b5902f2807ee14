package meta

// The framing of Arrow IPC files and streams.
const (
	// Magic opens and closes a file.
	Magic = "ARROW1"
	// Continuation precedes the length of each message since Arrow 0.15.
	Continuation = 0xFFFFFFFF
	// Uncompressed, as the length prefix of a buffer in a compressed batch,
	// says that the rest is stored as it is.
	Uncompressed = -1
)

// Sizes in bytes of the structs that metadata holds in vectors.
const (
	BlockSize  = 24 // offset int64, metadata length int32, padding, body length int64
	NodeSize   = 16 // length int64, null count int64
	BufferSize = 16 // offset int64, length int64
)

// Keys of custom metadata that the format reserves.
const (
	ExtensionNameKey     = "ARROW:extension:name"
	ExtensionMetadataKey = "ARROW:extension:metadata"
	oldCompressionKey    = "ARROW:experimental_compression"
)

// Version is the MetadataVersion of a message or footer.
type Version int16

// The versions in use. Earlier ones predate Arrow 0.8.
const (
	V4 Version = 3
	V5 Version = 4
)

// Kind says which header a message carries.
type Kind uint8

// The members of the MessageHeader union that files and streams hold.
const (
	KindSchema Kind = 1 + iota
	KindDictionaryBatch
	KindRecordBatch
)

// Compression is the codec of a batch. Except for NoCompression, the values
// are those of the format's CompressionType.
type Compression int8

// The codecs.
const (
	NoCompression Compression = iota - 1
	LZ4Frame
	Zstd
)

// Type is a member of the Type union.
type Type uint8

// The members of the Type union.
const (
	TypeNull Type = 1 + iota
	TypeInt
	TypeFloatingPoint
	TypeBinary
	TypeUtf8
	TypeBool
	TypeDecimal
	TypeDate
	TypeTime
	TypeTimestamp
	TypeInterval
	TypeList
	TypeStruct
	TypeUnion
	TypeFixedSizeBinary
	TypeFixedSizeList
	TypeMap
	TypeDuration
	TypeLargeBinary
	TypeLargeUtf8
	TypeLargeList
	TypeRunEndEncoded
	TypeBinaryView
	TypeUtf8View
	TypeListView
	TypeLargeListView
)

// Values of the small enums. TimeUnit has those of arrow.TimeUnit.
const (
	LittleEndian, BigEndian                                  = 0, 1
	PrecisionHalf, PrecisionSingle, PrecisionDouble          = 0, 1, 2
	DateDay, DateMillisecond                                 = 0, 1
	IntervalYearMonth, IntervalDayTime, IntervalMonthDayNano = 0, 1, 2
	UnionSparse, UnionDense                                  = 0, 1
)

// The slots of each table, named after the table and its field.
const (
	FooterVersion, FooterSchema, FooterDictionaries, FooterRecordBatches, FooterMetadata = 0, 1, 2, 3, 4

	MessageVersion, MessageHeaderType, MessageHeader, MessageBodyLength, MessageMetadata = 0, 1, 2, 3, 4

	SchemaEndianness, SchemaFields, SchemaMetadata = 0, 1, 2

	FieldName, FieldNullable, FieldTypeType, FieldType = 0, 1, 2, 3
	FieldDictionary, FieldChildren, FieldMetadata      = 4, 5, 6

	KeyValueKey, KeyValueValue = 0, 1

	EncodingID, EncodingIndexType, EncodingIsOrdered = 0, 1, 2

	BatchLength, BatchNodes, BatchBuffers, BatchCompression, BatchVariadicCounts = 0, 1, 2, 3, 4

	CompressionCodec, CompressionMethod = 0, 1

	DictionaryBatchID, DictionaryBatchData, DictionaryBatchIsDelta = 0, 1, 2

	IntBitWidth, IntIsSigned                        = 0, 1
	FloatingPointPrecision                          = 0
	DecimalPrecision, DecimalScale, DecimalBitWidth = 0, 1, 2
	DateUnit                                        = 0
	TimeUnit, TimeBitWidth                          = 0, 1
	TimestampUnit, TimestampTimezone                = 0, 1
	IntervalUnit                                    = 0
	DurationUnit                                    = 0
	UnionMode, UnionTypeIDs                         = 0, 1
	FixedSizeBinaryByteWidth                        = 0
	FixedSizeListSize                               = 0
	MapKeysSorted                                   = 0
)

// Defaults of the slots whose default is not zero.
const (
	DefaultDecimalBitWidth = 128
	DefaultTimeBitWidth    = 32
	DefaultUnit            = 1 // milliseconds, for Date, Time and Duration
)
