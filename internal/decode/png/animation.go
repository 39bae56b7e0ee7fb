package png

import (
	"encoding/binary"

	"github.com/refprep/refprep/internal/fault"
)

// animation is what the chunks of an APNG say about its first frame.
type animation struct {
	frames   uint32
	declared bool // The first frame's fcTL has been read.
	isStill  bool // The first frame is the still image, and has no pixels of its own.
	partial  bool // It does not fill the image.
	pixels   dataRun
}

var errPartialFrame = fault.New(fault.UnsupportedFormat,
	"the first frame of the animated PNG does not fill the image; send one frame as a still image")

// awaitsFrame does not ask for an acTL before the still image, since some writers put the fcTL first.
func (a *animation) awaitsFrame(still *picture) bool {
	return !a.declared && (a.frames > 1 || !still.pixels.found())
}

func (a *animation) awaitsPixels() bool { return a.declared && !a.isStill && !a.pixels.found() }

func (a *animation) readControl(body []byte) error {
	if len(body) != 8 || binary.BigEndian.Uint32(body) == 0 {
		return corrupt("declares an invalid animation")
	}
	a.frames = binary.BigEndian.Uint32(body)
	return nil
}

func (a *animation) readFirstFrame(body []byte, still *picture) error {
	if len(body) != 26 {
		return corrupt("declares an invalid frame")
	}
	width, height := int(binary.BigEndian.Uint32(body[4:])), int(binary.BigEndian.Uint32(body[8:]))
	a.partial = width != still.Width || height != still.Height || binary.BigEndian.Uint64(body[12:]) != 0
	a.declared, a.isStill = true, !still.pixels.found()
	return nil
}

// firstFrame returns what OpenCV reads, even if the file has a separate still image.
func (a *animation) firstFrame(frame picture) (*picture, error) {
	if !a.isStill {
		frame.pixels = a.pixels
	}
	switch {
	case !frame.pixels.found():
		return nil, corrupt("declares an animation but has no frame")
	case a.partial:
		return nil, errPartialFrame
	case frame.Depth == 16:
		frame.adjust = roundFrameSamples
	}
	return &frame, nil
}

// roundFrameSamples narrows 16-bit samples as OpenCV does in an animation, dividing by 255 and not 257.
func roundFrameSamples(row []byte) {
	for i := 0; i < len(row); i += 2 {
		v := byte(min((int(binary.BigEndian.Uint16(row[i:]))+127)/255, 255))
		row[i], row[i+1] = v, v
	}
}
