package png

import (
	"bytes"
	"context"
	"encoding/hex"
	"io"

	"github.com/refprep/refprep/internal/decode/codec"
	"github.com/refprep/refprep/internal/decode/png/inflate"
)

// metadata is the chunks that may hold an orientation.
type metadata struct {
	firstEXIF []byte // OpenCV reads only this.

	// Pillow reads the last of each kind that comes before a further frame.
	lastEXIF     []byte
	hexEXIF, xmp chunk
	closed       bool
}

// read ignores a chunk with a wrong checksum, as libpng does. Pillow checks none after the pixels.
func (m *metadata) read(c chunk, afterPixels bool) {
	keyword, _, _ := bytes.Cut(c.body(), []byte{0})
	isXMP, isHexEXIF := string(keyword) == "XML:com.adobe.xmp", string(keyword) == "Raw profile type exif"
	if !c.is("eXIf") && !isXMP && !isHexEXIF {
		return
	}
	sound, body := c.verify() == nil, c.body()
	if sound && c.is("eXIf") && m.firstEXIF == nil && (codec.HasAt(body, 0, "II*\x00") || codec.HasAt(body, 0, "MM\x00*")) {
		m.firstEXIF = body
	}
	switch {
	case m.closed || !sound && !afterPixels:
	case c.is("eXIf"):
		m.lastEXIF = body
	case isXMP:
		m.xmp = c
	default:
		m.hexEXIF = c
	}
}

func (m *metadata) pillowOrientation(ctx context.Context) int {
	exif := m.lastEXIF
	// ImageMagick writes an empty line, a name, a length, and then lines of hexadecimal digits.
	if lines := bytes.SplitN(m.hexEXIF.text(ctx), []byte("\n"), 4); exif == nil && len(lines) == 4 {
		exif, _ = hex.AppendDecode(nil, bytes.ReplaceAll(lines[3], []byte("\n"), nil))
	}
	return codec.Orientation(codec.Pillow, m.xmp.text(ctx), exif)
}

// text returns what can be read of the value of a tEXt, zTXt or iTXt chunk, up to Pillow's limit.
func (c chunk) text(ctx context.Context) []byte {
	const longest = 1 << 20
	if c == nil {
		return nil
	}
	_, value, _ := bytes.Cut(c.body(), []byte{0})
	compressed := c.is("zTXt")
	if compressed {
		value = codec.Tail(value, 1)
	} else if c.is("iTXt") {
		compressed = len(value) > 0 && value[0] != 0
		fields := bytes.SplitN(codec.Tail(value, 2), []byte{0}, 3) // A language and a translated keyword come first.
		value = fields[len(fields)-1]
	}
	if compressed {
		inflater := inflate.NewReader(&runReader{ctx: ctx, unread: value})
		defer inflater.Close()
		value, _ = io.ReadAll(io.LimitReader(inflater, longest))
	}
	return value[:min(len(value), longest)]
}
