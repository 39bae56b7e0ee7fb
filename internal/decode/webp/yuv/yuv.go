// Package yuv makes red, green and blue from a lossy WebP's luma and chroma, with the values of libwebp's own RGB.
// That takes half the memory, and spares libwebp packing what the resampler would take apart again. It knows nothing of the file.
package yuv

import (
	"context"

	"github.com/refprep/refprep/internal/decode/codec"
	"github.com/refprep/refprep/internal/pool"
)

//go:generate go run -C ../../../asmgen ./yuv -out ../decode/webp/yuv/kernels_amd64.s -stubs ../decode/webp/yuv/kernels_amd64.go -pkg yuv

// VectorPixels is how many pixels the kernel converts at once.
const VectorPixels = 32

// A Plane has a row at each multiple of its stride.
type Plane struct {
	Pix    []byte
	Stride int
}

// Rows is the codec.Rows of a frame.
type Rows struct {
	ctx              context.Context
	width, height, y int
	// Rows are padded to whole vectors. One of chroma has a column more on each side, for a copy of its edge.
	lumaStride, chromaStride int
	luma                     []byte
	chroma                   [2][]byte
	pooled                   []byte
}

// NewRows returns rows that may be read once a decoder has filled the three planes, which lie in one buffer.
func NewRows(ctx context.Context, width, height int) (r *Rows, y, u, v Plane) {
	r = &Rows{ctx: ctx, width: width, height: height, lumaStride: codec.CeilDiv(width, VectorPixels) * VectorPixels}
	r.chromaStride = r.lumaStride/2 + 2
	luma, chroma := r.lumaStride*height, r.chromaStride*codec.CeilDiv(height, 2)
	r.pooled = pool.Get(luma + 2*chroma)
	r.luma, r.chroma = r.pooled[:luma], [2][]byte{r.pooled[luma:][:chroma], r.pooled[luma+chroma:]}
	return r, Plane{r.luma, r.lumaStride}, Plane{r.chroma[0][1:], r.chromaStride}, Plane{r.chroma[1][1:], r.chromaStride}
}

// Planes is how many channels ReadPlanes gives.
func (r *Rows) Planes() int { return 3 }

// ReadPlanes puts channel c of each of the next n rows at dst[i*stride+c*planeStride:]. It writes whole vectors.
func (r *Rows) ReadPlanes(dst []byte, stride, planeStride, n int) error {
	if err := r.ctx.Err(); err != nil {
		return err
	}
	for i := range n {
		var rgb [3][]byte
		for c := range rgb {
			rgb[c] = dst[i*stride+c*planeStride:][:r.lumaStride]
		}
		near, far := r.chromaRows(r.y/2), r.chromaRows(r.y/2+r.y%2*2-1)
		convertAVX2(&rgb, r.luma[r.y*r.lumaStride:][:r.lumaStride], &near, &far)
		for _, plane := range rgb {
			clear(plane[r.width:]) // It came from whatever the pool's buffer held.
		}
		r.y++
	}
	return nil
}

// chromaRows returns a row of each chroma, or the nearest that there is, with its edges repeated.
func (r *Rows) chromaRows(y int) (rows [2][]byte) {
	y, last := min(max(y, 0), (r.height-1)/2), codec.CeilDiv(r.width, 2)
	for c, plane := range r.chroma {
		row := plane[y*r.chromaStride:][:r.chromaStride]
		row[0], row[last+1], rows[c] = row[1], row[last], row
	}
	return rows
}

// Read gives packed rows.
func (r *Rows) Read(dst []byte, stride, n int) error {
	planes := pool.Get(3 * r.lumaStride)
	defer pool.Put(planes)
	for i := range n {
		if err := r.ReadPlanes(planes, 0, r.lumaStride, 1); err != nil {
			return err
		}
		for x := range r.width {
			*(*[3]byte)(dst[i*stride+3*x:]) = [3]byte{planes[x], planes[r.lumaStride+x], planes[2*r.lumaStride+x]}
		}
	}
	return nil
}

// Notes are empty, since the frame is opaque.
func (r *Rows) Notes() codec.Notes { return codec.Notes{} }

// Close recycles the planes.
func (r *Rows) Close() {
	pool.Put(r.pooled)
	r.pooled, r.luma, r.chroma = nil, nil, [2][]byte{}
}
