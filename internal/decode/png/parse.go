package png

import (
	"bytes"
	"encoding/binary"
	"image/color"
	"math"
	"slices"

	"github.com/refprep/refprep/internal/fault"
)

const signature = "\x89PNG\r\n\x1a\n"

// The colour types of IHDR.
const (
	grey      = 0
	rgb       = 2
	indexed   = 3
	greyAlpha = 4
	rgba      = 6
)

var colourTypes = map[byte]struct {
	channels int
	depths   []int
}{
	grey:      {1, []int{1, 2, 4, 8, 16}},
	rgb:       {3, []int{8, 16}},
	indexed:   {1, []int{1, 2, 4, 8}},
	greyAlpha: {2, []int{8, 16}},
	rgba:      {4, []int{8, 16}},
}

// parser gathers what the chunks say.
type parser struct {
	still        picture
	colourType   byte
	transparency []byte
	animation    animation
	metadata     metadata
}

// parse takes a wrong CRC for an error unless its chunk has no bearing on the pixels.
func parse(data []byte) (*parser, error) {
	rest, ok := bytes.CutPrefix(data, []byte(signature))
	if !ok {
		return nil, corrupt("has no signature")
	}
	p := new(parser)
	for {
		c, after, err := cutChunk(rest)
		switch {
		case err != nil:
		case p.still.Width == 0:
			err = p.readHeader(c)
		case c.is("IEND"):
			return p, p.finish()
		case c.is("IDAT") && !p.still.pixels.found():
			p.still.pixels, after, err = cutRun(rest)
		case c.is("fdAT") && p.animation.awaitsPixels():
			p.animation.pixels, after, err = cutRun(rest)
		default:
			err = p.readOther(c)
		}
		if err != nil {
			return nil, err
		}
		rest = after
	}
}

func (p *parser) readHeader(c chunk) error {
	if c.is("CgBI") {
		return fault.New(fault.UnsupportedFormat, "the PNG is Apple's CgBI variant; export it as a standard PNG")
	}
	f, body := &p.still, c.body()
	if !c.is("IHDR") || len(body) != 13 {
		return corrupt("does not start with a header")
	}
	if err := c.verify(); err != nil {
		return err
	}
	width, height := binary.BigEndian.Uint32(body), binary.BigEndian.Uint32(body[4:])
	if min(width, height) == 0 || max(width, height) > math.MaxInt32 {
		return corrupt("declares an impossible size, %d x %d", width, height)
	}
	f.Width, f.Height, f.Depth, p.colourType = int(width), int(height), int(body[8]), body[9]
	f.Channels, f.interlaced = colourTypes[p.colourType].channels, body[12] == 1
	if !slices.Contains(colourTypes[p.colourType].depths, f.Depth) {
		return corrupt("declares colour type %d with %d bits, which does not exist", p.colourType, f.Depth)
	}
	if body[10] != 0 || body[11] != 0 || body[12] > 1 {
		return corrupt("declares an unknown compression, filter or interlace method")
	}
	return nil
}

func (p *parser) readOther(c chunk) (err error) {
	body := c.body()
	if c.is("fcTL") && p.still.pixels.found() && p.animation.frames > 0 {
		p.metadata.closed = true
	}
	switch {
	case c.is("PLTE") && p.colourType == indexed:
		err = p.readPalette(body)
	case c.is("tRNS"):
		p.transparency = body
	case c.is("eXIf"), c.is("tEXt"), c.is("zTXt"), c.is("iTXt"):
		p.metadata.read(c, p.still.pixels.found())
		return nil
	case c.is("acTL") && !p.still.pixels.found():
		err = p.animation.readControl(body)
	case c.is("fcTL") && p.animation.awaitsFrame(&p.still):
		err = p.animation.readFirstFrame(body, &p.still)
	case c.critical() && !c.is("PLTE") && !c.is("IDAT"):
		return corrupt("has an unexpected %s chunk", c.kind())
	default:
		return nil
	}
	if err != nil {
		return err
	}
	return c.verify()
}

func (p *parser) readPalette(body []byte) error {
	f := &p.still
	if f.Palette != nil || f.pixels.found() || len(body) == 0 || len(body) > 3*256 || len(body)%3 != 0 {
		return corrupt("has an invalid or misplaced palette")
	}
	f.Palette = slices.Repeat([]color.NRGBA{{A: 255}}, 1<<f.Depth)
	for i := range min(len(body)/3, len(f.Palette)) {
		f.Palette[i] = color.NRGBA{R: body[3*i], G: body[3*i+1], B: body[3*i+2], A: 255}
	}
	return nil
}

// applyTransparency honours the last tRNS wherever it stands, as Pillow does. OpenCV drops alpha.
func (p *parser) applyTransparency() {
	f, body := &p.still, p.transparency
	for i := range min(len(body), len(f.Palette)) {
		f.Palette[i].A = body[i]
	}
	if (p.colourType != grey && p.colourType != rgb) || len(body) != 2*f.Channels {
		return
	}
	if f.Depth == 16 {
		f.Key = body
		return
	}
	for i := range f.Channels {
		f.Key = append(f.Key, (body[2*i+1]&(1<<f.Depth-1))*f.sampleScale())
	}
}

func (p *parser) finish() error {
	if !p.still.pixels.found() {
		return corrupt("has no pixels")
	}
	if p.colourType == indexed && p.still.Palette == nil {
		return corrupt("lacks its palette")
	}
	p.applyTransparency()
	return nil
}
