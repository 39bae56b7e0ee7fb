// Package jpeg reads JPEG: common files on a fast path, and the rest with libjpeg-turbo, which alone judges damage.
// It knows nothing of the other formats.
package jpeg

import (
	"bytes"
	"context"
	"encoding/binary"

	"github.com/refprep/refprep/internal/decode/codec"
	"github.com/refprep/refprep/internal/decode/jpeg/fast"
	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/pool"
)

// JPEG markers.
const (
	markerTEM   = 0x01
	markerSOF0  = 0xc0
	markerSOF1  = 0xc1
	markerSOF2  = 0xc2
	markerSOF9  = 0xc9
	markerSOF10 = 0xca
	markerRST0  = 0xd0
	markerRST7  = 0xd7
	markerSOI   = 0xd8
	markerEOI   = 0xd9
	markerSOS   = 0xda
	markerAPP1  = 0xe1
)

// maxEXIFBlocks is far more than editors leave behind.
const maxEXIFBlocks = 64

// file is what the segments before the first scan say. Reading them in Go spares Open a decoder.
type file struct {
	data          []byte
	decoder       codec.Decoder
	width, height int
	// components has three bytes for each: its id, sampling factors and quantisation table.
	components []byte
	// multiScan is set when libjpeg must hold every coefficient before it can give a row.
	multiScan bool
	scans     int // Of such a file.
	// fast is nil unless the fast path can try the file.
	fast  *fast.Frame
	route fast.Options
}

// Open reads the headers of a JPEG.
func Open(_ context.Context, data []byte, options codec.Options) (*codec.Image, error) {
	var route fast.Options
	if kernels := fast.Supported(); kernels != nil {
		route = fast.Options{Kernels: kernels[0], Buffers: fast.Buffers{Get: pool.Get, Put: pool.Put}}
	}
	return open(data, options, route)
}

// open leaves every file to libjpeg if route has no kernels.
func open(data []byte, options codec.Options, route fast.Options) (*codec.Image, error) {
	header := codec.Header{Format: codec.JPEG, Exact: true}
	f := &file{data: data, decoder: options.Decoder, route: route}
	var exif [][]byte
	var xmp []byte
	for rest := data[2:]; ; {
		var marker byte
		var body []byte
		if marker, body, rest = nextSegment(rest); marker == 0 {
			return nil, codec.CutShort(codec.JPEG)
		}
		switch marker {
		case markerSOF0, markerSOF1, markerSOF2, markerSOF9, markerSOF10:
			if err := f.readFrame(marker, body); err != nil {
				return nil, err
			}
		case 0xc3, 0xcb, 0xf7:
			return nil, codec.Unsupported(codec.JPEG, "lossless coding")
		case 0xc5, 0xc6, 0xc7, 0xcd, 0xce, 0xcf:
			return nil, codec.Unsupported(codec.JPEG, "hierarchical coding")
		case markerAPP1:
			if codec.HasAt(body, 0, codec.EXIFPrefix) && len(exif) < maxEXIFBlocks {
				exif = append(exif, body)
			} else if codec.HasAt(body, 0, "http://ns.adobe.com/xap/1.0/\x00") {
				xmp = body
			}
		case markerEOI:
			return nil, codec.Corrupt(codec.JPEG, "it ends before any pixels")
		case markerSOS:
			if f.components == nil || len(body) == 0 {
				return nil, codec.Corrupt(codec.JPEG, "its pixels come before their header")
			}
			f.multiScan = f.multiScan || int(body[0]) < f.channels()
			if f.multiScan {
				f.scans = 1 + countScans(rest)
			}
			if f.scans > options.MaxScans {
				return nil, fault.New(fault.TooLarge,
					"the JPEG has more than %d scans (--max-jpeg-scans); save it again as an ordinary JPEG", options.MaxScans)
			}
			header.Width, header.Height, header.Orientation = f.width, f.height, codec.Orientation(options.Decoder, xmp, exif...)
			if route.Kernels != 0 {
				f.fast = fast.Parse(data)
			}
			return codec.NewImage(header, f)
		}
	}
}

func (f *file) readFrame(marker byte, body []byte) error {
	if f.components != nil || len(body) < 9 || len(body) != 6+3*int(body[5]) {
		return codec.Corrupt(codec.JPEG, "its frame header is invalid")
	}
	f.height, f.width = int(binary.BigEndian.Uint16(body[1:])), int(binary.BigEndian.Uint16(body[3:]))
	f.components = body[6:]
	f.multiScan = marker == markerSOF2 || marker == markerSOF10
	if body[0] != 8 {
		return codec.Unsupported(codec.JPEG, "%d-bit samples", body[0])
	}
	if n := f.channels(); n == 2 || n > 4 {
		return codec.Unsupported(codec.JPEG, "%d colour components", n)
	}
	for i := range f.channels() {
		if h, v := f.sampling(i); min(h, v) < 1 || max(h, v) > 4 {
			return codec.Corrupt(codec.JPEG, "its sampling factors are invalid")
		}
	}
	return nil
}

// nextSegment skips to the next marker, as libjpeg does, passing over scan data. Marker 0 means that data ran out.
func nextSegment(data []byte) (marker byte, body, rest []byte) {
	for {
		at := bytes.IndexByte(data, 0xff)
		if at < 0 || at+1 == len(data) {
			return 0, nil, nil
		}
		data = data[at+1:]
		switch marker = data[0]; {
		case marker == 0xff, marker <= markerTEM, markerRST0 <= marker && marker <= markerRST7:
			continue
		case marker == markerSOI, marker == markerEOI:
			return marker, nil, data[1:]
		case len(data) < 3:
			return 0, nil, nil
		}
		end := 1 + max(2, int(binary.BigEndian.Uint16(data[1:])))
		if end > len(data) {
			return 0, nil, nil
		}
		return marker, data[3:end], data[end:]
	}
}

// countScans stops where libjpeg must: at the end of the image, at the start of another, or at a reserved marker.
func countScans(data []byte) (scans int) {
	for {
		var marker byte
		switch marker, _, data = nextSegment(data); {
		case marker == markerSOS:
			scans++
		case marker == markerEOI, marker == markerSOI, marker < markerSOF0:
			return scans
		}
	}
}

func (f *file) channels() int { return len(f.components) / 3 }

func (f *file) sampling(component int) (h, v int) {
	factors := f.components[3*component+1]
	return int(factors >> 4), int(factors & 15)
}

func (f *file) RasterPixelBytes() int { return min(f.channels(), 3) }
