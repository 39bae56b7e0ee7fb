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
	pixels   dataRun
}

func (a *animation) awaitsFrame() bool { return a.frames > 1 && !a.declared }

func (a *animation) awaitsPixels() bool { return a.declared && !a.isStill && !a.pixels.found() }

func (a *animation) readControl(body []byte) error {
	if len(body) != 8 || binary.BigEndian.Uint32(body) == 0 {
		return corrupt("declares an invalid animation")
	}
	a.frames = binary.BigEndian.Uint32(body)
	return nil
}

func (a *animation) readFirstFrame(body []byte, still *File) error {
	if len(body) != 26 {
		return corrupt("declares an invalid frame")
	}
	width, height := int(binary.BigEndian.Uint32(body[4:])), int(binary.BigEndian.Uint32(body[8:]))
	if offsets := binary.BigEndian.Uint64(body[12:]); width != still.Width || height != still.Height || offsets != 0 {
		return fault.New(fault.UnsupportedFormat,
			"the first frame of the animated PNG does not fill the image; send one frame as a still image")
	}
	a.declared, a.isStill = true, !still.pixels.found()
	return nil
}

func (a *animation) firstFrame(still *File) (*File, error) {
	frame := *still
	frame.still, frame.EXIF = still, nil
	if !a.isStill {
		frame.pixels = a.pixels
	}
	if !frame.pixels.found() {
		return nil, corrupt("declares an animation but has no frame")
	}
	return &frame, nil
}

// roundFrameSamples narrows 16-bit samples as OpenCV does in an animation, dividing by 255 and not 257.
func roundFrameSamples(dst, src []byte) {
	for i := 0; i < len(src); i += 2 {
		v := byte(min((int(binary.BigEndian.Uint16(src[i:]))+127)/255, 255))
		dst[i], dst[i+1] = v, v
	}
}
