package heif

import (
	"bytes"
	"encoding/binary"

	"github.com/refprep/refprep/internal/decode/codec"
)

// av1Pixels returns the largest frame that the sequence headers in a stream of OBUs allow.
func av1Pixels(stream []byte) (pixels int64) {
	const sequenceHeader, hasSize, hasExtension = 1, 2, 4
	for len(stream) > 0 {
		header := stream[0]
		stream = codec.Tail(stream, 1+uint64(header&hasExtension)/hasExtension)
		body := stream
		if stream = nil; header&hasSize != 0 {
			size, n := binary.Uvarint(body)
			body = body[max(n, 0):]
			stream = codec.Tail(body, size)
		}
		if header>>3&15 == sequenceHeader {
			pixels = max(pixels, av1SequencePixels(&bitReader{data: body[:len(body)-len(stream)]}))
		}
	}
	return pixels
}

// av1SequencePixels follows section 5.5.1 of the AV1 specification as far as the frame size.
func av1SequencePixels(r *bitReader) int64 {
	r.skip(4)
	if reduced := r.flag(); reduced {
		r.skip(5)
	} else {
		skipAV1OperatingPoints(r)
	}
	widthBits, heightBits := r.bits(4)+1, r.bits(4)+1
	return paddedPixels(r.bits(widthBits)+1, r.bits(heightBits)+1)
}

func skipAV1OperatingPoints(r *bitReader) {
	var delayBits uint64 // 0 without a decoder model.
	if hasTiming := r.flag(); hasTiming {
		if r.skip(64); r.flag() {
			r.golomb()
		}
		if r.flag() {
			delayBits = r.bits(5) + 1
			r.skip(42)
		}
	}
	hasDisplayDelay := r.flag()
	for range r.bits(5) + 1 {
		r.skip(12)
		if level := r.bits(5); level > 7 {
			r.skip(1)
		}
		if delayBits > 0 && r.flag() {
			r.skip(2*delayBits + 1)
		}
		if hasDisplayDelay && r.flag() {
			r.skip(4)
		}
	}
}

// hevcConfigPixels returns the largest frame that the units in an hvcC box declare.
func hevcConfigPixels(config []byte) (pixels int64) {
	r := bitReader{data: codec.Tail(config, 22)}
	for range r.bits(8) {
		r.skip(8)
		for units := r.bits(16); units > 0 && !r.done(); units-- {
			pixels = max(pixels, hevcUnitPixels(r.bytes(r.bits(16))))
		}
	}
	return pixels
}

// hevcPixels does the same for an item, which may bring parameter sets of its own.
func hevcPixels(item []byte) (pixels int64) {
	for len(item) > 4 {
		size := uint64(binary.BigEndian.Uint32(item))
		unit := item[4:min(4+size, uint64(len(item)))]
		pixels, item = max(pixels, hevcUnitPixels(unit)), codec.Tail(item, 4+size)
	}
	return pixels
}

// hevcUnitPixels reads a sequence parameter set, by section 7.3.2.2 of H.265. Other units give 0.
func hevcUnitPixels(unit []byte) int64 {
	const parameterSet, profileBits, levelBits, enough = 33, 88, 8, 256
	if len(unit) < 2 || unit[0]>>1&63 != parameterSet {
		return 0
	}
	r := bitReader{data: bytes.ReplaceAll(unit[2:min(len(unit), enough)], []byte{0, 0, 3}, []byte{0, 0})}
	r.skip(4)
	subLayers := r.bits(3)
	r.skip(1 + profileBits + levelBits)
	if subLayers > 0 {
		present := r.bits(16)
		for layer := range subLayers {
			r.skip(present>>(15-2*layer)&1*profileBits + present>>(14-2*layer)&1*levelBits)
		}
	}
	r.golomb()
	if chromaFormat := r.golomb(); chromaFormat == 3 {
		r.skip(1)
	}
	return paddedPixels(r.golomb(), r.golomb())
}
