package resample

import "context"

const (
	channels  = 3
	cacheLine = 64
)

// Row is a row of pixels: its red, green and blue planes, which for a grey image may be the same bytes.
type Row [channels][]byte

// Slice returns the pixels from one column to before another.
func (r Row) Slice(from, to int) Row { return Row{r[0][from:to], r[1][from:to], r[2][from:to]} }

// strideFor returns the bytes to set aside for a plane's row of n bytes. Kernels work in whole vectors and may touch the slack.
// It is an odd number of cache lines, so that the rows of a strip fall in different cache sets.
func strideFor(n int) int { return (roundUp(n, cacheLine) + cacheLine) | cacheLine }

// A block is consecutive rows. The planes of a row lie side by side.
type block struct {
	pix                         []byte
	planes, planeStride, stride int
}

// blockOf returns the layout of a block, without its bytes.
func blockOf(width, planes int) block {
	return block{planes: planes, planeStride: strideFor(width), stride: planes * strideFor(width)}
}

// from returns the rows from y on.
func (b block) from(y int) block {
	b.pix = b.pix[y*b.stride:]
	return b
}

// plane returns the block from the start of a channel's plane. A grey block has one plane for all channels.
func (b block) plane(channel int) []byte { return b.pix[min(channel, b.planes-1)*b.planeStride:] }

// row returns some columns of the first row.
func (b block) row(from, to int) Row {
	return Row{b.plane(0)[from:to], b.plane(1)[from:to], b.plane(2)[from:to]}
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
	block
	height      int // Of the picture.
	strip, held int // Rows that are made together, and rows that are held at once.
}

// sizeWindow makes room between two passes.
func sizeWindow(before, after needs, planes int) windowSize {
	strip := max(before.gives, after.takes, 1)
	held := strip + roundUp(max(after.reach-1, 0), strip)
	return windowSize{blockOf(before.width, planes), before.height, strip, min(held, roundUp(before.height, strip))}
}

func (s windowSize) bytes() int { return s.held * s.stride }

func (s windowSize) open(ctx context.Context, produce producer, buffer []byte) *window {
	s.pix = buffer
	return &window{windowSize: s, ctx: ctx, produce: produce}
}

// A window holds the latest strips of a pass's result, in a ring.
type window struct {
	windowSize
	ctx        context.Context
	produce    producer
	sequential bool // The producer cannot skip rows.
	next       int  // The first row not yet made.
}

// at returns the rows from y to the end of its strip, even where the picture ends within it.
func (w *window) at(y int) block { return w.from(y % w.held) }

// rows lists the rows from first to before end in list. The picture's last row stands in for any below it.
func (w *window) rows(list [][]byte, first, end int) [][]byte {
	list = list[:end-first]
	for i := range list {
		list[i] = w.at(min(first+i, w.height-1)).pix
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
