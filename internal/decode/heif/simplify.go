package heif

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/refprep/refprep/internal/decode/codec"
	"github.com/refprep/refprep/internal/decode/isolate"
)

const (
	boxHeader       = 8
	versionAndFlags = 4
)

// simplifyMeta rewrites two things in the meta box that libheif misreads before version 1.18.
// The picture stays the same, and so does the size of the box.
func simplifyMeta(file []byte) isolate.Patch {
	const longest = 1 << 20
	meta := codec.Tail(firstBox(file, "meta"), versionAndFlags)
	if len(meta) == 0 || len(meta) > longest {
		return isolate.Patch{}
	}
	simple := bytes.Clone(meta)
	putSizesFirst(firstBox(simple, "iprp"))
	unshareReferences(simple)
	return isolate.Patch{Offset: offsetIn(file, meta), Bytes: simple}
}

// offsetIn returns where part, which is a slice of whole, begins.
func offsetIn(whole, part []byte) int { return cap(whole) - cap(part) }

// putSizesFirst moves each item's size to the front of its properties. Some writers list the rotation before it,
// and libheif then gives the size of the image that is not turned.
func putSizesFirst(iprp []byte) {
	isSize := []bool{false} // Properties count from 1.
	for kind := range boxes(firstBox(iprp, "ipco")) {
		isSize = append(isSize, kind == "ispe")
	}
	ipma := firstBox(iprp, "ipma")
	if len(ipma) < versionAndFlags {
		return
	}
	const itemCount = 4
	idBytes, indexBytes := idBytesOf(ipma), 1+int(ipma[3]&1)
	for rest := codec.Tail(ipma, versionAndFlags+itemCount); len(rest) > idBytes; {
		end := idBytes + 1 + indexBytes*int(rest[idBytes])
		if end > len(rest) {
			return
		}
		list := rest[idBytes+1 : end]
		for at := 0; at < len(list); at += indexBytes {
			index := int(list[at] & 0x7f) // The top bit marks a property as essential.
			if indexBytes == 2 {
				index = index<<8 | int(list[at+1])
			}
			if index < len(isSize) && isSize[index] {
				copy(list, slices.Concat(list[at:at+indexBytes], list[:at]))
				break
			}
		}
		rest = rest[end:]
	}
}

// idBytesOf returns the size of an item's id in a box, which follows from the box's version.
func idBytesOf(box []byte) int { return 2 + 2*int(min(box[0], 1)) }

// unshareReferences mends the references of an iOS 18 photo, whose EXIF and auxiliary images belong both to the
// primary image and to its HDR twin. Those of metadata and thumbnails go, and a free box takes their place.
// A shared auxiliary image may be the alpha, so it stays, with the primary image alone.
func unshareReferences(meta []byte) {
	iref, pitm := firstBox(meta, "iref"), firstBox(meta, "pitm")
	if len(iref) < versionAndFlags || len(pitm) < versionAndFlags+2 {
		return
	}
	be, idBytes := binary.BigEndian, idBytesOf(iref)
	primary := append([]byte{0, 0}, pitm[versionAndFlags:]...)
	primary = primary[len(primary)-idBytes:]
	kept := bytes.Clone(iref[:versionAndFlags])
	for kind, body := range boxes(iref[versionAndFlags:]) {
		if to := codec.Tail(body, uint64(idBytes+2)); kind == "auxl" && len(to) > idBytes {
			if !slices.ContainsFunc(slices.Collect(slices.Chunk(to, idBytes)), func(id []byte) bool { return bytes.Equal(id, primary) }) {
				continue
			}
			body = slices.Concat(body[:idBytes], []byte{0, 1}, primary)
		}
		if kind != "cdsc" && kind != "thmb" {
			kept = appendBox(kept, kind, body)
		}
	}
	box := meta[offsetIn(meta, iref)-boxHeader:][:boxHeader+len(iref)]
	if spare := len(iref) - len(kept) - boxHeader; spare >= 0 && be.Uint32(box) == uint32(len(box)) {
		copy(box, appendBox(appendBox(nil, "iref", kept), "free", make([]byte, spare)))
	}
}

func appendBox(to []byte, kind string, body []byte) []byte {
	return append(append(binary.BigEndian.AppendUint32(to, uint32(boxHeader+len(body))), kind...), body...)
}
