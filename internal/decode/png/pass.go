package png

// grid is the pixels of one pass: from x, y on, at every dx and dy.
type grid struct{ x, y, dx, dy int }

var (
	everyPixel = []grid{{0, 0, 1, 1}}
	adam7      = []grid{{0, 0, 8, 8}, {4, 0, 8, 8}, {0, 4, 4, 8}, {2, 0, 4, 4}, {0, 2, 2, 4}, {1, 0, 2, 2}, {0, 1, 1, 2}}
)

// pass is one of the images that are stored one after another: seven if interlaced, else one.
type pass struct {
	grid
	width, height int
	stride        int // The bytes of a stored row, with its filter.

	unread     []byte // Filtered rows.
	row, above []byte // The last two rows, unfiltered.
}

// passes lays out the passes that have pixels.
func (f *picture) passes() []pass {
	grids := everyPixel
	if f.interlaced {
		grids = adam7
	}
	passes := make([]pass, 0, len(grids))
	for _, g := range grids {
		p := pass{grid: g, width: (f.Width - g.x + g.dx - 1) / g.dx, height: (f.Height - g.y + g.dy - 1) / g.dy}
		p.stride = 1 + (p.width*f.Channels*f.Depth+7)/8
		if p.width > 0 && p.height > 0 {
			passes = append(passes, p)
		}
	}
	return passes
}

// filteredSize is the size of all the stored rows, capped so that no header can overflow it.
func filteredSize(passes []pass) int {
	size := 0.0
	for _, p := range passes {
		size += float64(p.stride) * float64(p.height)
	}
	return int(min(size, 1<<53))
}

// crosses reports whether the pass has pixels in the image's row y.
func (p *pass) crosses(y int) bool { return y&(p.dy-1) == p.y }

// advance unfilters the next row into p.row.
func (p *pass) advance(pixelBytes int) error {
	filter, filtered := p.unread[0], p.unread[1:p.stride]
	if filter > filterPaeth {
		return corrupt("has a row with an unknown filter")
	}
	p.unread, p.row, p.above = p.unread[p.stride:], p.above, p.row
	unfilter(filter, p.row, filtered, p.above, pixelBytes)
	return nil
}

// scatter puts a row of the pass in its places in a row of the image.
func (p *pass) scatter(dst, src []byte, pixelBytes int) {
	dst, stride := dst[p.x*pixelBytes:], p.dx*pixelBytes
	// A byte at a time is faster than a call to copy for each pixel.
	for b := range pixelBytes {
		for from, to := b, b; from < len(src); from, to = from+pixelBytes, to+stride {
			dst[to] = src[from]
		}
	}
}
