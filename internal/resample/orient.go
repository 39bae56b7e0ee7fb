package resample

import (
	"context"
	"image"
)

// orientation makes stored pixels upright: first mirror the stored axes, then swap them.
type orientation struct{ mirrorX, mirrorY, transposed bool }

func orientationOf(exif int) orientation {
	return map[int]orientation{
		2: {mirrorX: true},
		3: {mirrorX: true, mirrorY: true},
		4: {mirrorY: true},
		5: {transposed: true},
		6: {transposed: true, mirrorY: true},
		7: {transposed: true, mirrorX: true, mirrorY: true},
		8: {transposed: true, mirrorX: true},
	}[exif]
}

// bandRows is how many upright rows are transposed at once: as columns, they fill whole cache lines.
const bandRows = cacheLine

// A placement emits resized rows upright. It transposes them first, then mirrors.
type placement struct {
	area                           image.Rectangle // What to emit, before transposing.
	transposed, mirror, upsideDown bool
}

func (p placement) size() (width, height int) {
	if p.transposed {
		return p.area.Dy(), p.area.Dx()
	}
	return p.area.Dx(), p.area.Dy()
}

func (p placement) needs() (n needs) {
	width, height := p.size()
	if p.mirror {
		n.scratch, n.heap = shapeOf(width, channels).stride, width*gatherBytes
	}
	if p.transposed { // An upright row has a pixel of every stored row.
		n.takes, n.reach = transposeRows, p.area.Max.Y
		n.scratch += min(bandRows, roundUp(height, transposeColumns)) * shapeOf(p.area.Max.Y, channels).stride
	}
	return n
}

func (p placement) run(ctx context.Context, in *window, scratch []byte, emit func(y int, row Row)) error {
	width, height := p.size()
	mirrored := block{scratch, shapeOf(width, in.planes)}
	var reversal gather
	if p.mirror {
		reversal, scratch = newReversal(width), scratch[mirrored.stride:]
	}
	put := func(y int, rows block, left int) {
		if p.mirror {
			for c := range rows.planes {
				reversal.apply(mirrored.plane(c), rows.plane(c)[left:])
			}
			rows, left = mirrored, 0
		}
		if p.upsideDown {
			y = height - 1 - y
		}
		emit(y, rows.row(left, left+width))
	}

	if !p.transposed {
		for y := p.area.Min.Y; y < p.area.Max.Y; y++ {
			if err := in.advance(y, y+1); err != nil {
				return err
			}
			put(y-p.area.Min.Y, in.at(y), p.area.Min.X)
		}
		return nil
	}

	if err := in.advance(p.area.Min.Y, p.area.Max.Y); err != nil {
		return err
	}
	band := block{scratch, shapeOf(p.area.Max.Y, in.planes)}
	for top := 0; top < height; top += bandRows {
		if err := ctx.Err(); err != nil {
			return err
		}
		rows := min(bandRows, height-top)
		for c := range in.planes {
			transpose(band.plane(c), band.stride, in.at(0).plane(c)[p.area.Min.X+top:], in.stride, rows, p.area.Max.Y)
		}
		for i := range rows {
			put(top+i, band.from(i), p.area.Min.Y)
		}
	}
	return nil
}
