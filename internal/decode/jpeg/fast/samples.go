package fast

import (
	"context"

	"github.com/refprep/refprep/internal/decode/codec"
)

const blockBytes = 128

// A block holds coefficients in the order that the inverse DCT reads them.
type block [64]int16

// slots gives the index in a block of each zigzag position.
var slots = func() (slots [64]uint8) {
	// Rows are interleaved in the pairs (0, 4), (2, 6), (1, 3) and (5, 7), and columns come in the same order.
	rank := [8]uint8{0, 4, 2, 5, 1, 6, 3, 7}
	k := 0
	for diagonal := range 15 {
		for i := max(0, diagonal-7); i <= min(diagonal, 7); i++ {
			row, column := i, diagonal-i
			if diagonal%2 == 0 {
				row, column = column, row
			}
			slots[k] = rank[row]/2*16 + rank[column]*2 + rank[row]%2
			k++
		}
	}
	return slots
}()

// maxColumnSum bounds the sum of magnitudes in a column of dequantised coefficients. The first pass multiplies by at most
// 5.55, so its results stay within 15 bits, where every form of libjpeg's transform is free of overflow.
const maxColumnSum = 2950

// An entropyDecoder gives the coefficients of MCUs, in order. It returns false at anything unusual.
type entropyDecoder interface {
	// decode fills blocks[1:], which are zero. It may use blocks[0] as a base to count from.
	decode(blocks []block, mcus int) bool
	finish() bool
}

// margin is the room on both sides of a row of samples, for its repeated edge and for whole vectors.
const margin = 64

// A plane holds the latest rows of MCUs of one component, in a ring.
type plane struct {
	quant          block
	width, height  int // In samples.
	stride, rowsIn int // rowsIn is how many rows an MCU has.
	ring           []byte
	ringRows       int
}

// row returns row y from its left margin on.
func (p *plane) row(y int) []byte { return p.ring[y%p.ringRows*p.stride:] }

// sampler turns coefficients into rows of samples.
type sampler struct {
	*Frame
	kernels Kernels
	entropy entropyDecoder
	planes  []plane
	blocks  []block
	chunk   int // MCUs that are decoded together.
}

// chunkMCUs keeps the blocks in the first level of the cache. It is even, as blocks are transformed in pairs.
func (f *Frame) chunkMCUs() int {
	const chunkBlocks = 96
	if f.progressive {
		return roundUp(f.mcusAcross(), 2)
	}
	return chunkBlocks / f.blocksPerMCU()
}

func (f *Frame) blocksBytes() int { return (1 + f.chunkMCUs()*f.blocksPerMCU()) * blockBytes }

// planeLayout describes a component's plane, with a ring of that many rows of MCUs.
func (f *Frame) planeLayout(component, mcuRows int) plane {
	p := plane{width: f.width, height: f.height, rowsIn: 8 * f.lumaV}
	if component > 0 {
		p = plane{width: codec.CeilDiv(f.width, f.lumaH), height: codec.CeilDiv(f.height, f.lumaV), rowsIn: 8}
	}
	// An odd number of cache lines puts the rows of a block in different sets.
	p.stride, p.ringRows = (roundUp(p.width, 64)+margin)|64, mcuRows*p.rowsIn
	return p
}

// bytes includes the last row's right margin. Every other row shares its own with the next.
func (p *plane) bytes() int { return p.ringRows*p.stride + margin }

func newSampler(f *Frame, kernels Kernels, mcuRows int, get func(int) []byte) *sampler {
	s := &sampler{Frame: f, kernels: kernels, chunk: f.chunkMCUs()}
	memory := get(f.blocksBytes())
	clear(memory)
	s.blocks = view[block](memory)
	for i := range f.components {
		p := f.planeLayout(i, mcuRows)
		p.ring = get(p.bytes())
		for k, slot := range slots {
			p.quant[slot] = int16(f.components[i].quantAt(k))
		}
		s.planes = append(s.planes, p)
	}
	if f.progressive {
		s.entropy = newProgressive(f, get)
	} else {
		s.entropy = newSequential(f, get(sizeOf[workspace]()))
	}
	return s
}

// decodeRows decodes up to n rows of MCUs after those that are done, and returns how many are done then.
func (s *sampler) decodeRows(ctx context.Context, done, n int) (int, error) {
	for end := min(done+n, s.mcusDown()); done < end; done++ {
		if err := ctx.Err(); err != nil {
			return done, err
		}
		if !s.decodeRow(done) {
			return done, ErrUnusual
		}
	}
	return done, nil
}

// decodeRow decodes the next row of MCUs and, after the last, checks the end of the file.
func (s *sampler) decodeRow(mcuRow int) bool {
	for x, across := 0, s.mcusAcross(); x < across; x += s.chunk {
		n := min(s.chunk, across-x)
		if !s.entropy.decode(s.blocks, n) || s.transform(mcuRow, x, n) > maxColumnSum {
			return false
		}
	}
	if s.lumaH == 2 {
		for c := range s.planes[1:] {
			p := &s.planes[1+c]
			for y := range 8 {
				row := p.row(8*mcuRow + y)
				row[margin-1], row[margin+p.width] = row[margin], row[margin+p.width-1]
			}
		}
	}
	return mcuRow+1 < s.mcusDown() || s.entropy.finish()
}

// transform turns the blocks of n MCUs into samples, and returns their largest column sum.
func (s *sampler) transform(mcuRow, x, n int) (largest uint32) {
	perMCU := s.blocksPerMCU()
	for c := range s.planes {
		p := &s.planes[c]
		first, count := s.blocksOf(c)
		across := count * 8 / p.rowsIn
		// A pair is an MCU's two blocks across, or else its one and the next MCU's.
		second, step, pairs := 1, perMCU, n
		if across == 1 {
			second, step, pairs = perMCU, 2*perMCU, codec.CeilDiv(n, 2)
		}
		spread := 1
		if s.progressive { // Its blocks lie row by row, not MCU by MCU.
			spread, second, step = s.chunk, 1, 2
		}
		for y := 0; y < p.rowsIn; y, first = y+8, first+across {
			dst, src := p.row(mcuRow*p.rowsIn + y)[margin+8*across*x:], s.blocks[1+first*spread:]
			_, _ = dst[7*p.stride+16*pairs-1], &src[(pairs-1)*step+second] // Assembly checks no bounds.
			largest = max(largest, s.kernels.inverseDCT(&dst[0], p.stride, &src[0], second*blockBytes, step*blockBytes, pairs, &p.quant))
		}
	}
	return largest
}
