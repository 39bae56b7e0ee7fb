package resample

import "context"

const (
	channels  = 3
	stripRows = 16
	cacheLine = 64
	// rowSlack is how far past a row's last pixel a kernel may read or write, so that none needs code for a tail.
	rowSlack = 48
)

// strideFor returns the bytes to set aside for a row of n bytes.
// It is an odd number of cache lines, so that the rows of a strip fall in different cache sets.
func strideFor(n int) int { return roundUp(n+rowSlack, cacheLine) | cacheLine }

type windowSize struct {
	height, stride int
	strips         int // How many are held at once.
	skew           int // Bytes before the first row.
}

// oneStrip is the reach of a pass that takes its input strip by strip.
const oneStrip = 0

// sizeWindow makes room for any reach consecutive rows.
func sizeWindow(width, height, reach int) windowSize {
	s := windowSize{height: height, stride: strideFor(width * channels), strips: 1}
	if reach != oneStrip {
		s.grow(roundUp(reach-1, stripRows) / stripRows)
	}
	return s
}

func (s *windowSize) grow(strips int) {
	s.strips = min(s.strips+strips, roundUp(s.height, stripRows)/stripRows)
}

// forDecoder adapts the first window of a job.
func (s windowSize) forDecoder(readAhead bool) windowSize {
	// libjpeg-turbo writes rows that are aligned to 32 bytes past the cache, and they are about to be read.
	s.skew = 16
	if readAhead {
		s.grow(2 * batchStrips)
	}
	return s
}

func (s windowSize) bytes() int { return s.skew + s.strips*stripRows*s.stride }

func (s windowSize) open(ctx context.Context, src Source, buffer []byte) *window {
	return &window{windowSize: s, ctx: ctx, src: src, ring: buffer[s.skew:]}
}

// A window holds the latest strips of a source, in a ring.
type window struct {
	windowSize
	ctx  context.Context
	src  Source
	ring []byte
	read int // Rows so far.

	ahead *aheadReader // If set, it does the reading.
}

// row returns row y and its slack.
func (w *window) row(y int) []byte {
	return w.ring[y%(w.strips*stripRows)*w.stride:][:w.stride]
}

// rows lists the rows from first to before end in list. The image's last row stands in for any below it.
func (w *window) rows(list [][]byte, first, end int) [][]byte {
	list = list[:end-first]
	for i := range list {
		list[i] = w.row(min(first+i, w.height-1))
	}
	return list
}

// strip returns the whole strip that starts at row y, even where the image ends within it.
func (w *window) strip(y int) []byte {
	return w.ring[y/stripRows%w.strips*stripRows*w.stride:][:stripRows*w.stride]
}

// advance makes the rows from first to before end available, and gives up those above them.
func (w *window) advance(first, end int) (err error) {
	for w.read < end && err == nil {
		if w.ahead == nil {
			w.read, err = w.fill(w.ctx, w.read)
		} else {
			w.read, err = w.ahead.next(min(first, w.read) / stripRows)
		}
	}
	return err
}

// fill reads the strip that starts at row y, and returns the row after it.
func (w *window) fill(ctx context.Context, y int) (int, error) {
	if err := ctx.Err(); err != nil {
		return y, err
	}
	n := min(stripRows, w.height-y)
	return y + n, w.src.Read(w.strip(y), w.stride, n)
}

// rowByRow is a Source that makes each row with one call.
type rowByRow struct {
	y    int
	make func(dst []byte, y int) error
}

func (r *rowByRow) Read(dst []byte, stride, n int) error {
	for i := range n {
		if err := r.make(dst[i*stride:][:stride], r.y); err != nil {
			return err
		}
		r.y++
	}
	return nil
}
