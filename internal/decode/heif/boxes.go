package heif

import (
	"encoding/binary"
	"iter"

	"github.com/refprep/refprep/internal/decode/codec"
)

// cutBox splits off the first box. If data ends inside it, whole is false and the body is short.
func cutBox(data []byte) (kind string, body, rest []byte, whole bool) {
	if len(data) < 8 {
		return "", nil, nil, false
	}
	size, header := uint64(binary.BigEndian.Uint32(data)), uint64(8)
	if size == 1 && len(data) >= 16 {
		size, header = binary.BigEndian.Uint64(data[8:]), 16
	}
	if size < header { // The last box may run to the end.
		size = uint64(len(data))
	}
	return string(data[4:8]), data[header:min(size, uint64(len(data)))], codec.Tail(data, size), size <= uint64(len(data))
}

// boxes yields the body of each box of one kind.
func boxes(data []byte, want string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rest := data; len(rest) > 0; {
			var kind string
			var body []byte
			if kind, body, rest, _ = cutBox(rest); kind == want && !yield(body) {
				return
			}
		}
	}
}

func firstBox(data []byte, want string) []byte {
	for body := range boxes(data, want) {
		return body
	}
	return nil
}

// boxesAreWhole reports whether the file holds all of its boxes up to the pixels. libheif decodes some cut files.
func boxesAreWhole(data []byte) bool {
	for seenPixels := false; len(data) > 0; {
		kind, _, rest, whole := cutBox(data)
		if !whole {
			return seenPixels && kind != "mdat" && kind != "meta" // Phones append trailers.
		}
		seenPixels, data = seenPixels || kind == "mdat", rest
	}
	return true
}

// largestFrame returns the pixels of the largest picture that decoding might allocate. The codecs go by the sizes
// in their own streams, which need not be those that the container declares. It fails if items overlap so much
// that reading them all would be slow.
func largestFrame(file []byte) (pixels int64, ok bool) {
	const versionAndFlags = 4
	meta := codec.Tail(firstBox(file, "meta"), versionAndFlags)
	properties := firstBox(firstBox(meta, "iprp"), "ipco")
	for config := range boxes(properties, "hvcC") {
		pixels = max(pixels, hevcConfigPixels(config))
	}
	for config := range boxes(properties, "av1C") {
		pixels = max(pixels, av1Pixels(codec.Tail(config, 4)))
	}
	readers := itemReaders(firstBox(meta, "iinf"))
	allowance := 4 * len(file)
	for id, extents := range itemExtents(firstBox(meta, "iloc"), file, firstBox(meta, "idat")) {
		var item []byte
		for _, extent := range extents {
			if allowance -= 1 + len(extent); allowance < 0 {
				return 0, false
			}
			if item == nil {
				item = extent[:len(extent):len(extent)]
			} else {
				item = append(item, extent...)
			}
		}
		if read := readers[id]; read != nil {
			pixels = max(pixels, read(item))
		}
	}
	return pixels, true
}

// itemReaders returns, for each item that is a picture, what finds its size.
func itemReaders(iinf []byte) map[uint64]func([]byte) int64 {
	readers := map[uint64]func([]byte) int64{}
	list := bitReader{data: iinf}
	if list.bits(32)>>24 > 0 {
		list.skip(16)
	}
	list.skip(16)
	for entry := range boxes(codec.Tail(iinf, list.at/8), "infe") {
		r, idBits := bitReader{data: entry}, uint64(16)
		if r.bits(32)>>24 > 2 {
			idBits = 32
		}
		id := r.bits(idBits)
		switch r.skip(16); string(r.bytes(4)) {
		case "av01":
			readers[id] = av1Pixels
		case "hvc1":
			readers[id] = hevcPixels
		case "grid":
			readers[id] = func(item []byte) int64 { return canvasPixels(item, 2) }
		case "iovl":
			readers[id] = func(item []byte) int64 { return canvasPixels(item, 8) }
		}
	}
	return readers
}

// itemExtents yields each item's id and the parts of its data.
func itemExtents(iloc, file, idat []byte) iter.Seq2[uint64, [][]byte] {
	return func(yield func(uint64, [][]byte) bool) {
		r := bitReader{data: iloc}
		version, idBits := r.bits(32)>>24, uint64(16)
		offsetBits, lengthBits, baseBits, indexBits := 8*r.bits(4), 8*r.bits(4), 8*r.bits(4), 8*r.bits(4)
		if version == 0 {
			indexBits = 0
		}
		if version >= 2 {
			idBits = 32
		}
		var extents [][]byte
		for items := r.bits(idBits); items > 0 && !r.done(); items-- {
			id, source := r.bits(idBits), file
			if version > 0 && r.bits(16)&15 == 1 {
				source = idat
			}
			r.skip(16)
			base := r.bits(baseBits)
			extents = extents[:0]
			for range r.bits(16) {
				r.skip(indexBits)
				extent := codec.Tail(source, base+r.bits(offsetBits))
				if length := r.bits(lengthBits); length > 0 && length < uint64(len(extent)) {
					extent = extent[:length]
				}
				extents = append(extents, extent)
			}
			if !yield(id, extents) {
				return
			}
		}
	}
}

// canvasPixels reads the size of a grid or overlay, which follows its version, flags and skipped bytes.
func canvasPixels(item []byte, skipped uint64) int64 {
	r := bitReader{data: item}
	sideBits := uint64(16) << (r.bits(16) & 1)
	r.skip(8 * skipped)
	return paddedPixels(r.bits(sideBits), r.bits(sideBits))
}

// paddedPixels allows for the margin that codecs add. It caps the sides, so that sums of bytes cannot overflow.
func paddedPixels(width, height uint64) int64 {
	const margin, longest = 64, 1 << 20
	return int64((min(width, longest) + margin) * (min(height, longest) + margin))
}

// FormatOf tells HEIC from AVIF, and gives "" for any other file. It goes by the first brand in the ftyp box that names a codec.
func FormatOf(data []byte) codec.Format {
	var format codec.Format
	end := min(int(min(binary.BigEndian.Uint32(data), 256)), len(data))
	for at := 8; at+4 <= end; at += 4 {
		switch string(data[at : at+4]) {
		case "avif", "avis":
			return codec.AVIF
		case "heic", "heix", "heim", "heis", "hevc", "hevx":
			return codec.HEIC
		case "mif1", "msf1":
			format = codec.HEIC
		}
	}
	return format
}
