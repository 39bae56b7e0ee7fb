package resample

import "context"

const (
	channels  = 3
	stripRows = 16
	cacheLine = 64
	// rowSlack is how far past a row's last pixel a kernel may read or write, so that none needs code for a tail.
	rowSlack = 48
	// stripsAhead is how far the decoder may run ahead of the resize.
	stripsAhead = 4
)

// strideFor returns the bytes to set aside for a row of n bytes.
// It is an odd number of cache lines, so that the rows of a strip fall in different cache sets.
func strideFor(n int) int { return roundUp(n+rowSlack, cacheLine) | cacheLine }

type windowSize struct {
	height, stride int
	strips         int // How many are held at once.
}

// sizeWindow makes room for any reach consecutive rows.
func sizeWindow(width, height, reach int, ahead bool) windowSize {
	strips := 1
	if reach != oneStrip {
		strips = roundUp(reach-1, stripRows)/stripRows + 1
	}
	if ahead {
		strips += stripsAhead
	}
	return windowSize{height, strideFor(width * channels), min(strips, roundUp(height, stripRows)/stripRows)}
}

// oneStrip is the reach of a pass that takes its input strip by strip.
const oneStrip = 0

func (s windowSize) bytes() int { return s.strips * stripRows * s.stride }

func (s windowSize) open(ctx context.Context, src Source, ring []byte) *window {
	return &window{windowSize: s, ctx: ctx, src: src, ring: ring}
}

// A window holds the latest strips of a source, in a ring.
type window struct {
	windowSize
	ctx  context.Context
	src  Source
	ring []byte
	read int // Rows so far.

	// While reading ahead:
	free     chan struct{} // A token for each strip that may be overwritten.
	filled   chan outcome
	released int // Strips handed back so far.
}

// outcome is how reading a strip ended.
type outcome struct {
	err      error
	panicked any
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
func (w *window) advance(first, end int) error {
	for w.read < end {
		if err := w.next(first); err != nil {
			return err
		}
		w.read = min(w.read+stripRows, w.height)
	}
	return nil
}

func (w *window) next(firstNeeded int) error {
	if w.filled == nil {
		return w.fill(w.read)
	}
	for ; w.released < min(firstNeeded, w.read)/stripRows; w.released++ {
		w.free <- struct{}{}
	}
	result := <-w.filled
	if result.panicked != nil {
		panic(result.panicked)
	}
	return result.err
}

func (w *window) fill(y int) error {
	if err := w.ctx.Err(); err != nil {
		return err
	}
	return w.src.Read(w.strip(y), w.stride, min(stripRows, w.height-y))
}

// readAhead moves reading to a goroutine. The function it returns waits until that has left the source alone.
func (w *window) readAhead() (stop func()) {
	w.free = make(chan struct{}, w.strips)
	w.filled = make(chan outcome, w.strips)
	for range w.strips {
		w.free <- struct{}{}
	}
	ctx, cancel := context.WithCancel(w.ctx)
	w.ctx = ctx
	go func() {
		defer close(w.filled)
		defer func() {
			if value := recover(); value != nil {
				w.filled <- outcome{panicked: value}
			}
		}()
		for y := 0; y < w.height; y += stripRows {
			<-w.free
			err := w.fill(y)
			w.filled <- outcome{err: err}
			if err != nil {
				return
			}
		}
	}()
	return func() {
		cancel()
		close(w.free)
		for result := range w.filled {
			if result.panicked != nil {
				panic(result.panicked)
			}
		}
	}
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
