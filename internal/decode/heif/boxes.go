package heif

import (
	"bytes"
	"encoding/binary"
	"iter"
	"slices"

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

// boxes yields the kind and the body of each box.
func boxes(data []byte) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for rest := data; len(rest) > 0; {
			kind, body, after, _ := cutBox(rest)
			if rest = after; !yield(kind, body) {
				return
			}
		}
	}
}

func firstBox(data []byte, want string) []byte {
	for kind, body := range boxes(data) {
		if kind == want {
			return body
		}
	}
	return nil
}

// checkBoxes refuses what libheif would take for something else: it decodes some files that are cut short,
// and calls a sequence without a still image damaged.
func checkBoxes(format codec.Format, data []byte) error {
	for rest, seenPixels := data, false; len(rest) > 0; {
		kind, _, after, whole := cutBox(rest)
		if isTrailer := seenPixels && kind != "mdat" && kind != "meta"; !whole && !isTrailer { // Phones append trailers.
			return codec.CutShort(format)
		}
		seenPixels, rest = seenPixels || kind == "mdat" || kind == "mini", after
	}
	if firstBox(data, "meta") == nil && firstBox(data, "moov") != nil {
		return codec.Unsupported(format, "a video and no still image")
	}
	return nil
}

// isOneFrame reports whether the picture is surely a codec's frame as it is: the meta box does not so much as
// spell a kind of box that derives, crops, turns or adds to an image.
func isOneFrame(data []byte) bool {
	meta := firstBox(data, "meta")
	return !slices.ContainsFunc([]string{"dimg", "auxl", "clap", "irot", "imir"}, func(kind string) bool {
		return bytes.Contains(meta, []byte(kind))
	})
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
