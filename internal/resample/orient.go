package resample

import "context"

// orientation makes stored pixels upright: first mirror the stored axes, then swap them.
type orientation struct{ mirrorX, mirrorY, turn bool }

func orientationOf(exif int) orientation {
	return map[int]orientation{
		2: {mirrorX: true},
		3: {mirrorX: true, mirrorY: true},
		4: {mirrorY: true},
		5: {turn: true},
		6: {turn: true, mirrorY: true},
		7: {turn: true, mirrorX: true, mirrorY: true},
		8: {turn: true, mirrorX: true},
	}[exif]
}

// bandRows is how many upright rows are turned at once: as columns, they fill whole cache lines.
const bandRows = 64

// A placement emits resized rows upright. It turns them first, then mirrors.
type placement struct {
	width, height            int // Before turning.
	turn, mirror, upsideDown bool
}

func (p placement) needs() needs {
	if p.turn {
		// An upright row has a pixel of every stored row.
		return needs{reach: p.height, scratch: (1 + min(bandRows, roundUp(p.width, turnBlock))) * strideFor(p.height*channels)}
	}
	return needs{reach: oneStrip, scratch: p.width * channels}
}

func (p placement) run(ctx context.Context, in *window, scratch []byte, emit func(y int, rgb []byte)) error {
	width, height := p.width, p.height
	if p.turn {
		width, height = height, width
	}
	mirrored := scratch[:width*channels]
	put := func(y int, row []byte) {
		row = row[:len(mirrored)]
		if p.mirror {
			mirrorRow(mirrored, row)
			row = mirrored
		}
		if p.upsideDown {
			y = height - 1 - y
		}
		emit(y, row)
	}

	if !p.turn {
		for y := range height {
			if err := in.advance(y, y+1); err != nil {
				return err
			}
			put(y, in.row(y))
		}
		return nil
	}

	if err := in.advance(0, p.height); err != nil {
		return err
	}
	stride := strideFor(len(mirrored))
	band := scratch[stride:]
	for top := 0; top < height; top += bandRows {
		if err := ctx.Err(); err != nil {
			return err
		}
		rows := min(bandRows, height-top)
		turnPixels(band, stride, in.ring[top*channels:], in.stride, rows, width)
		for i := range rows {
			put(top+i, band[i*stride:])
		}
	}
	return nil
}
