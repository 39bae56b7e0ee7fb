package resample

import "context"

const (
	channels  = 3
	cacheLine = 64
)

// Row is a row of pixels, as a plane for each channel.
type Row struct {
	// Pix is the red plane. Within its capacity, green and blue start PlaneStride and twice that further on.
	Pix []byte
	// PlaneStride is 0 for grey.
	PlaneStride int
}

func (r Row) plane(channel int) []byte {
	return r.Pix[channel*r.PlaneStride : channel*r.PlaneStride+len(r.Pix)]
}

// strideFor returns the bytes to set aside for a plane's row of n bytes. Kernels work in whole vectors and may touch the slack.
// It is an odd number of cache lines, so that the rows of a strip fall in different cache sets.
func strideFor(n int) int { return (roundUp(n, cacheLine) + cacheLine) | cacheLine }

// A shape says where the planes of consecutive rows lie. Those of one row are side by side.
type shape struct{ planes, planeStride, stride int }

func shapeOf(width, planes int) *shape {
	return &shape{planes, strideFor(width), planes * strideFor(width)}
}

// A block is consecutive rows. Like Row, it has no more than the four words that Go keeps in registers.
type block struct {
	pix []byte
	*shape
}

// from returns the rows from y on.
func (b block) from(y int) block { return block{b.pix[y*b.stride:], b.shape} }

// plane returns the block from the start of a channel's plane. A grey block has one plane for all channels.
func (b block) plane(channel int) []byte { return b.pix[min(channel, b.planes-1)*b.planeStride:] }

// row returns some columns of the first row.
func (b block) row(from, to int) Row {
	if b.planes == 1 {
		return Row{Pix: b.pix[from:to]}
	}
	return Row{b.pix[from:to], b.planeStride}
}

// A producer writes rows y to before y+n of a pass's result. Calls go down the picture, and may skip rows.
type producer func(dst block, y, n int) error

// rowByRow returns a producer that makes each row with one call.
func rowByRow(makeRow func(dst block, y int) error) producer {
	return func(dst block, y, n int) error {
		for i := range n {
			if err := makeRow(dst.from(i), y+i); err != nil {
				return err
			}
		}
		return nil
	}
}

type windowSize struct {
	*shape
	height      int // Of the picture.
	strip, held int // Rows that are made together, and rows that are held at once.
}

// sizeWindow makes room between two passes.
func sizeWindow(before, after needs, planes int) windowSize {
	strip := max(before.gives, after.takes, 1)
	held := strip + roundUp(max(after.reach-1, 0), strip)
	return windowSize{shapeOf(before.width, planes), before.height, strip, min(held, roundUp(before.height, strip))}
}

func (s windowSize) bytes() int { return s.held * s.stride }

func (s windowSize) open(ctx context.Context, produce producer, buffer []byte) *window {
	return &window{windowSize: s, ring: buffer, ctx: ctx, produce: produce}
}

// A window holds the latest strips of a pass's result, in a ring.
type window struct {
	windowSize
	ring       []byte
	ctx        context.Context
	produce    producer
	sequential bool // The producer cannot skip rows.
	next       int  // The first row not yet made.
}

// at returns the rows from y to the end of its strip, even where the picture ends within it.
func (w *window) at(y int) block { return block{w.ring[w.slot(y)*w.stride:], w.shape} }

// slot divides in 32 bits, which is quicker.
func (w *window) slot(y int) int { return int(uint32(y) % uint32(w.held)) }

// rows lists the rows from first to before end in list. One may lie below the picture, and then holds anything.
func (w *window) rows(list [][]byte, first, end int) [][]byte {
	list = list[:end-first]
	offset := w.slot(first) * w.stride
	for i := range list {
		list[i] = w.ring[offset:]
		if offset += w.stride; offset == len(w.ring) {
			offset = 0
		}
	}
	return list
}

// advance makes the rows from first to before end available, and gives up those above them.
func (w *window) advance(first, end int) error {
	if first > w.next && !w.sequential {
		w.next = first / w.strip * w.strip
	}
	for ; w.next < end; w.next += w.strip {
		if err := w.ctx.Err(); err != nil {
			return err
		}
		if err := w.produce(w.at(w.next), w.next, min(w.strip, w.height-w.next)); err != nil {
			return err
		}
	}
	return nil
}
