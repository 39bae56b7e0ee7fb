package resample

// A samplingPass resizes both axes at once, from a fixed number of inputs for each output: it does not antialias.
// It gathers those inputs from each row that it uses, so that its kernels find them side by side.
type samplingPass struct{ x, y axis }

func (p samplingPass) taps() int { return p.x.filter.tapCount() }

func (p samplingPass) needs() needs {
	return needs{
		width: p.x.kept(), height: p.y.kept(), colours: p.x.filter == OpenCVLetterbox, reach: p.taps(),
		scratch: (p.taps() + 1) * p.gatheredShape(channels).stride, heap: p.x.tapsBytes() + p.y.tapsBytes(),
	}
}

func (p samplingPass) gatheredShape(planes int) *shape {
	return shapeOf(roundUp(p.x.kept(), vectorBytes)*p.taps(), planes)
}

func (p samplingPass) start(in *window, scratch []byte) producer {
	x, y := tapsCache.get(p.x, computeTaps), tapsCache.get(p.y, computeTaps)
	source := gatheredRows{in: in, taps: p.taps(), gather: &x.gather, slots: block{scratch, p.gatheredShape(in.planes)}, held: [4]int{-1, -1, -1, -1}}
	width, transposed := p.x.kept(), !p.x.horizontal
	var blend func(dst block, i int, rows *[4][]byte)
	switch p.x.filter {
	case OpenCVLinear:
		blend = func(dst block, i int, rows *[4][]byte) {
			for c := range dst.planes {
				offset := c * source.slots.planeStride
				interpolateLinear(dst.plane(c)[:roundUp(width, vectorBytes)], rows[0][offset:], rows[1][offset:],
					x.linear[0], x.linear[1], [2]uint16{y.linear[0][i], y.linear[1][i]}, transposed)
			}
		}
	case OpenCVLetterbox:
		source.slots.shape = p.gatheredShape(channels)
		source.paintBorder(p.x.in)
		table := &cubicTables()[0]
		if transposed {
			table = &cubicTables()[1]
		}
		blend = func(dst block, i int, rows *[4][]byte) {
			if source.allBorder(rows) {
				for c := range dst.planes {
					copy(dst.plane(c)[:width], rows[0][c*source.slots.planeStride:])
				}
				return
			}
			interpolateCubic(dst.pix, dst.planeStride, rows, source.slots.planeStride, x.phases[:roundUp(width, cubicBlock)], &table[y.phases[i]])
		}
	default:
		blend = func(dst block, _ int, rows *[4][]byte) {
			for c := range dst.planes {
				copy(dst.plane(c)[:width], rows[0][c*source.slots.planeStride:])
			}
		}
	}
	var rows [4][]byte
	return rowByRow(func(dst block, i int) error {
		if err := source.fetch(&rows, y.indexes[i*source.taps:][:source.taps]); err != nil {
			return err
		}
		blend(dst, i, &rows)
		return nil
	})
}

// gatheredRows keeps the latest gathered rows, since enlarging uses each again.
type gatheredRows struct {
	in     *window
	taps   int
	gather *gather
	slots  block  // Row y is in slot y % taps. One more slot holds the border.
	held   [4]int // The row in each slot.
	// borderColumn, if not 0, is the column after the last, where the gather looks for the border.
	borderColumn int
}

func (g *gatheredRows) paintBorder(column int) {
	g.borderColumn = column
	for c, level := range LetterboxBorder {
		plane := g.slots.from(g.taps).plane(c)[:g.slots.planeStride]
		for i := range plane {
			plane[i] = level
		}
	}
}

func (g *gatheredRows) allBorder(rows *[4][]byte) bool {
	border := &g.slots.from(g.taps).pix[0]
	return &rows[0][0] == border && &rows[1][0] == border && &rows[2][0] == border && &rows[3][0] == border
}

// fetch lists the gathered rows of the given numbers, which are neighbours or the border.
func (g *gatheredRows) fetch(rows *[4][]byte, numbers []int32) error {
	first, end := g.in.height, 0
	for _, y := range numbers {
		if int(y) < g.in.height {
			first, end = min(first, int(y)), max(end, int(y)+1)
		}
	}
	if err := g.in.advance(min(first, end), end); err != nil {
		return err
	}
	for i, y := range numbers {
		rows[i] = g.row(int(y)).pix
	}
	return nil
}

func (g *gatheredRows) row(y int) block {
	if y == g.in.height {
		return g.slots.from(g.taps)
	}
	i := y & (g.taps - 1)
	slot := g.slots.from(i)
	if g.held[i] != y {
		g.held[i] = y
		stored := g.in.at(y)
		for c := range slot.planes {
			if g.borderColumn > 0 {
				stored.plane(c)[g.borderColumn] = LetterboxBorder[c]
			}
			g.gather.apply(slot.plane(c), stored.plane(c))
		}
	}
	return slot
}
