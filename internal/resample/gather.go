package resample

// A gather picks bytes of a row by their indexes.
type gather struct {
	indexes []int32
	// The vector kernels go in steps. Each shuffles one vector of the row, and the next overwrites what it got wrong.
	steps   []gatherStep
	shuffle []byte // Each index, counted from its step's source.
}

type gatherStep struct{ source, target int32 }

// gatherBytes bounds a gather's memory for each index.
const gatherBytes = 4 + 8 + 1

func (g *gather) bytes() int { return 4*cap(g.indexes) + 8*cap(g.steps) + cap(g.shuffle) }

func newGather(indexes []int32) gather {
	g := gather{indexes: indexes}
	reach := shuffleBytes()
	if reach == 0 {
		return g
	}
	g.steps, g.shuffle = make([]gatherStep, 0, len(indexes)), make([]byte, len(indexes)+reach)
	for start, end := 0, 0; start < len(indexes); start = end {
		low, high := indexes[start], indexes[start]
		for ; end < min(start+reach, len(indexes)) && int(max(high, indexes[end])-min(low, indexes[end])) < reach; end++ {
			low, high = min(low, indexes[end]), max(high, indexes[end])
		}
		g.steps = append(g.steps, gatherStep{low, int32(start)})
		for i := start; i < end; i++ {
			g.shuffle[i] = byte(indexes[i] - low)
		}
	}
	return g
}

func newReversal(n int) gather {
	indexes := make([]int32, n)
	for i := range indexes {
		indexes[i] = int32(n - 1 - i)
	}
	return newGather(indexes)
}
