package png

import (
	"encoding/binary"
	"hash/crc32"
)

// chunk is a whole chunk: length, kind, body and CRC.
type chunk []byte

const chunkOverhead = 12

// cutChunk splits the first chunk off data.
func cutChunk(data []byte) (c chunk, rest []byte, err error) {
	if len(data) < chunkOverhead || int64(binary.BigEndian.Uint32(data)) > int64(len(data)-chunkOverhead) {
		return nil, nil, corrupt("is cut short")
	}
	size := chunkOverhead + int(binary.BigEndian.Uint32(data))
	return data[:size], data[size:], nil
}

func (c chunk) kind() []byte { return c[4:8] }

func (c chunk) body() []byte { return c[8 : len(c)-4] }

// critical reports whether a reader must understand the chunk, which a capital first letter says.
func (c chunk) critical() bool { return c[4]&0x20 == 0 }

func (c chunk) verify() error {
	if crc32.ChecksumIEEE(c[4:len(c)-4]) != binary.BigEndian.Uint32(c[len(c)-4:]) {
		return corrupt("has a wrong checksum in its %q chunk", c.kind())
	}
	return nil
}
