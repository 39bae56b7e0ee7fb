package png

import (
	"encoding/binary"
	"hash/crc32"
)

// chunk is a whole chunk: length, kind, body and CRC.
type chunk []byte

const (
	chunkOverhead = 12
	lowerCase     = 0x20
)

// cutChunk splits the first chunk off data.
func cutChunk(data []byte) (c chunk, rest []byte, err error) {
	if len(data) < chunkOverhead || int64(binary.BigEndian.Uint32(data)) > int64(len(data)-chunkOverhead) {
		return nil, nil, corrupt("is cut short")
	}
	size := chunkOverhead + int(binary.BigEndian.Uint32(data))
	c, rest = data[:size], data[size:]
	for i, letter := range c.kind() {
		if i != 2 { // The third letter is always a capital.
			letter &^= lowerCase
		}
		if letter < 'A' || letter > 'Z' {
			return nil, nil, corrupt("has a chunk with an invalid name")
		}
	}
	return c, rest, nil
}

func (c chunk) kind() []byte { return c[4:8] }

func (c chunk) is(kind string) bool { return string(c.kind()) == kind }

func (c chunk) body() []byte { return c[8 : len(c)-4] }

// critical reports whether a reader must understand the chunk.
func (c chunk) critical() bool { return c.kind()[0]&lowerCase == 0 }

// compressed is the part of an IDAT or fdAT chunk that belongs to the zlib stream.
func (c chunk) compressed() []byte {
	body := c.body()
	if c.is("fdAT") {
		return body[min(4, len(body)):] // A sequence number comes first.
	}
	return body
}

func (c chunk) verify() error {
	if crc32.ChecksumIEEE(c[4:len(c)-4]) != binary.BigEndian.Uint32(c[len(c)-4:]) {
		return corrupt("has a wrong checksum in its %s chunk", c.kind())
	}
	return nil
}

// dataRun is the consecutive IDAT or fdAT chunks that hold one zlib stream.
type dataRun struct {
	chunks []byte
	size   int // Of the stream.
}

func (r dataRun) found() bool { return r.chunks != nil }

// cutRun splits off data its first chunk and those of the same kind that follow.
func cutRun(data []byte) (run dataRun, rest []byte, err error) {
	for rest = data; ; {
		c, after, err := cutChunk(rest)
		if err != nil || !c.is(string(chunk(data).kind())) {
			run.chunks = data[:len(data)-len(rest)]
			return run, rest, err
		}
		run.size += len(c.compressed())
		rest = after
	}
}
