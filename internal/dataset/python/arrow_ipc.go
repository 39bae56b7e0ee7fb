package python

import (
	"errors"
	"fmt"
	"slices"

	flatbuffers "github.com/google/flatbuffers/go"
)

const (
	continuationMarker = 0xFFFFFFFF
	// metadataV5 is the format of Arrow 1.0 and later, whose unions have no validity bitmap.
	metadataV5 = 4
	// pyarrow nests two or three columns for each list or dict, and at most one for each Python type in a union.
	maxColumnDepth = 64
	maxColumns     = 1024
)

// The members of the unions MessageHeader in Message.fbs and Type in Schema.fbs.
const (
	schemaMessage, batchMessage = 1, 3

	nullType, intType, floatType, binaryType, utf8Type  = 1, 2, 3, 4, 5
	boolType, dateType, listType, structType, unionType = 6, 8, 12, 13, 14
)

// The vtable offsets of the fields that are read, by table.
const (
	messageVersion, messageKind, messageHeader, messageBodyLength = 4, 6, 8, 10
	schemaFields                                                  = 6
	fieldKind, fieldType, fieldChildren                           = 8, 10, 14
	intBits                                                       = 4
	unionCodes                                                    = 6
	batchBuffers, batchCompression                                = 8, 10
)

// buffersOf counts the buffers of each supported type, besides a validity bitmap.
var buffersOf = map[byte]int{
	nullType: 0, structType: 0,
	intType: 1, floatType: 1, boolType: 1, dateType: 1, listType: 1,
	binaryType: 2, utf8Type: 2, unionType: 2,
}

// table is a FlatBuffers table. Its methods panic if an offset leads out of the message.
type table struct{ *flatbuffers.Table }

func (t table) at(offset flatbuffers.UOffsetT) table {
	return table{&flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(offset)}}
}

func (t table) child(slot flatbuffers.VOffsetT) table {
	return t.at(t.Pos + flatbuffers.UOffsetT(t.Offset(slot)))
}

// vector returns where the elements of a vector start, and their bytes. An absent vector is empty.
func (t table) vector(slot flatbuffers.VOffsetT, elementSize int) (flatbuffers.UOffsetT, []byte) {
	offset := flatbuffers.UOffsetT(t.Offset(slot))
	if offset == 0 {
		return 0, nil
	}
	start := t.Vector(offset)
	return start, t.Bytes[start:][:t.VectorLen(offset)*elementSize]
}

// message is one message of an Arrow IPC stream.
type message struct {
	version int16
	header  table
	body    []byte
}

// nextMessage reads a message of the given kind, and returns the rest of stream.
func nextMessage(stream []byte, kind byte) (message, []byte, error) {
	if len(stream) < 8 || uint64(le.Uint32(stream[4:])) > uint64(len(stream)-8) {
		return message{}, nil, errCutShort
	}
	end := 8 + int(le.Uint32(stream[4:]))
	root := table{&flatbuffers.Table{Bytes: slices.Clip(stream[8:end])}}.at(0)
	if le.Uint32(stream) != continuationMarker || root.GetByteSlot(messageKind, 0) != kind {
		return message{}, nil, errors.New("it is not a schema and a record batch")
	}
	rest, bodyLength := stream[end:], root.GetUint64Slot(messageBodyLength, 0)
	if bodyLength > uint64(len(rest)) {
		return message{}, nil, errCutShort
	}
	body := slices.Clip(rest[:bodyLength])
	return message{root.GetInt16Slot(messageVersion, 0), root.child(messageHeader), body}, rest[bodyLength:], nil
}

// column is an Arrow array. Its buffers are clipped, so that reading past one panics.
type column struct {
	kind byte
	// bits is the width of an integer.
	bits int32
	// codes has the int32 type code of each child of a union.
	codes    []byte
	validity []byte
	buffers  [2][]byte
	children []*column
}

// batch hands a record batch's buffers to the fields of its schema, depth first.
type batch struct {
	message
	// places has an int64 offset and length in the body for each buffer that is left.
	places  []byte
	columns int
}

// firstColumn returns the first column of the first batch in stream.
func firstColumn(stream []byte) (*column, error) {
	schema, rest, err := nextMessage(stream, schemaMessage)
	if err != nil {
		return nil, err
	}
	records, _, err := nextMessage(rest, batchMessage)
	if err != nil {
		return nil, err
	}
	if records.header.Offset(batchCompression) != 0 {
		return nil, errors.New("it is compressed")
	}
	_, places := records.header.vector(batchBuffers, 16)
	b := batch{message: records, places: slices.Clip(places)}
	columns, err := b.readColumns(schema.header, schemaFields, 0)
	if err != nil {
		return nil, err
	}
	return columns[0], nil
}

// readColumns reads the vector of fields at a slot of parent.
func (b *batch) readColumns(parent table, slot flatbuffers.VOffsetT, depth int) ([]*column, error) {
	start, fields := parent.vector(slot, 4)
	// Fields may share their children, so a small schema can describe an enormous tree.
	if b.columns += len(fields) / 4; b.columns > maxColumns || depth > maxColumnDepth {
		return nil, errors.New("its types are nested too widely or deeply")
	}
	columns := make([]*column, len(fields)/4)
	for i := range columns {
		field := parent.at(start + flatbuffers.UOffsetT(4*i))
		c, err := b.readColumn(field)
		if err != nil {
			return nil, err
		}
		if c.children, err = b.readColumns(field, fieldChildren, depth+1); err != nil {
			return nil, err
		}
		columns[i] = c
	}
	return columns, nil
}

// readColumn reads a field without its children.
func (b *batch) readColumn(field table) (*column, error) {
	c := &column{kind: field.GetByteSlot(fieldKind, 0)}
	buffers, ok := buffersOf[c.kind]
	if !ok {
		return nil, fmt.Errorf("it has Arrow type %d, which stands for no Python type", c.kind)
	}
	switch c.kind {
	case intType:
		c.bits = field.child(fieldType).GetInt32Slot(intBits, 0)
	case unionType:
		_, c.codes = field.child(fieldType).vector(unionCodes, 4)
	}
	if c.kind != nullType && (c.kind != unionType || b.version < metadataV5) {
		c.validity = b.nextBuffer()
	}
	for i := range buffers {
		c.buffers[i] = b.nextBuffer()
	}
	return c, nil
}

func (b *batch) nextBuffer() []byte {
	offset, length := le.Uint64(b.places), le.Uint64(b.places[8:])
	b.places = b.places[16:]
	return b.body[offset:][:length:length]
}
