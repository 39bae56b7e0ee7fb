package tiff

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"math/bits"
	"slices"

	"github.com/klauspost/compress/zlib"
	"golang.org/x/image/ccitt"

	"github.com/refprep/refprep/internal/decode/codec"
	"github.com/refprep/refprep/internal/decode/png/libdeflate"
	"github.com/refprep/refprep/internal/pool"
)

// tiffRows holds one band of the image: a strip, or a row of tiles, in each plane.
type tiffRows struct {
	*tiffFile
	ctx      context.Context
	y        int
	tiles    [][]byte // The band's tiles, plane by plane.
	band     []byte   // From the pool; nil if tiles are read in place.
	row      []byte
	source   bytes.Reader
	inflater io.ReadCloser
}

func (f *tiffFile) across() int { return codec.CeilDiv(f.width, f.tileWidth) }

func (f *tiffFile) down() int { return codec.CeilDiv(f.height, f.tileHeight) }

func (f *tiffFile) tileStride() int { return codec.CeilDiv(f.tileWidth*f.depth*f.samples/f.planes, 8) }

func (f *tiffFile) inPlace() bool { return f.compression == tiffUncompressed && !f.lowBitFirst }

func (f *tiffFile) Memory() int64 {
	const decompressor, sliceHeader = lzwMemory, 24
	tiles := int64(f.across()) * int64(f.planes)
	total := decompressor + tiles*sliceHeader + 7*codec.ConverterMemory(f.width) + 2*int64(f.tileWidth)
	if !f.inPlace() {
		total += codec.Pooled(tiles * int64(f.tileStride()) * int64(f.tileHeight))
	}
	if f.lowBitFirst {
		total += codec.Pooled(int64(len(f.data)))
	}
	return total
}

func (f *tiffFile) start(ctx context.Context) (*tiffRows, error) {
	count := f.across() * f.down() * f.planes
	if f.offsets.len() < count || f.sizes.len() < count && f.compression != tiffUncompressed {
		return nil, codec.Corrupt(codec.TIFF, "it lists too few strips or tiles")
	}
	layout := f.stored()
	r := &tiffRows{tiffFile: f, ctx: ctx, tiles: make([][]byte, f.across()*f.planes), row: make([]byte, layout.RowBytes())}
	if !f.inPlace() {
		r.band = pool.Get(len(r.tiles) * f.tileStride() * f.tileHeight)
	}
	return r, nil
}

func (r *tiffRows) Close() {
	pool.Put(r.band)
	r.band, r.tiles = nil, nil
}

func (r *tiffRows) Next() ([]byte, error) {
	y := r.y % r.tileHeight
	if y == 0 {
		if err := r.readBand(); err != nil {
			return nil, err
		}
	}
	r.y++
	stride := r.tileStride()
	if len(r.tiles) == 1 && r.depth == 8 && r.photometric != tiffWhiteIsZero {
		return r.tiles[0][y*stride:], nil
	}
	if len(r.tiles) == 3 && r.planes == 3 && r.depth == 8 {
		interleave(r.row, r.tiles[0][y*stride:], r.tiles[1][y*stride:], r.tiles[2][y*stride:])
		return r.row, nil
	}
	for i, tile := range r.tiles {
		r.place(tile[y*stride:][:stride], i/r.across(), i%r.across()*r.tileWidth)
	}
	if r.depth == 16 && r.littleEndian {
		swapBytePairs(r.row)
	}
	if r.photometric == tiffWhiteIsZero {
		invert(r.row)
	}
	return r.row, nil
}

// place puts one row of a tile into the image's row, from pixel x on.
func (r *tiffRows) place(src []byte, plane, x int) {
	sampleBytes := codec.CeilDiv(r.depth, 8)
	pixelBytes := r.samples * sampleBytes
	dst := r.row[x*pixelBytes : min(x+r.tileWidth, r.width)*pixelBytes]
	switch {
	case r.depth < 8 && r.photometric == tiffPalette:
		codec.Unpack(dst, src, r.depth, 1)
	case r.depth < 8:
		codec.Unpack(dst, src, r.depth, 255)
	case r.planes == 1:
		copy(dst, src)
	default:
		for b := range sampleBytes {
			scatter(dst[plane*sampleBytes+b:], src[b:], pixelBytes, sampleBytes)
		}
	}
}

func interleave(dst, red, green, blue []byte) {
	red = red[:len(dst)/3]
	green, blue = green[:len(red)], blue[:len(red)]
	for x := range red {
		pixel := dst[3*x : 3*x+3 : 3*x+3]
		pixel[0], pixel[1], pixel[2] = red[x], green[x], blue[x]
	}
}

func scatter(dst, src []byte, dstStep, srcStep int) {
	for in, out := 0, 0; out < len(dst); in, out = in+srcStep, out+dstStep {
		dst[out] = src[in]
	}
}

func (r *tiffRows) readBand() error {
	rows := r.tileHeight
	if !r.tiled {
		rows = min(rows, r.height-r.y)
	}
	size := rows * r.tileStride()
	for i := range r.tiles {
		index := (i/r.across()*r.down()+r.y/r.tileHeight)*r.across() + i%r.across()
		offset, stored := r.offsets.at(index), size
		if r.compression != tiffUncompressed {
			stored = r.sizes.at(index)
		} else if r.offsets.len() > 1 && index < r.sizes.len() && r.sizes.at(index) < size {
			// libtiff mends the size of a lone strip, which some writers get wrong.
			return codec.Corrupt(codec.TIFF, "a strip or tile is too small")
		}
		if offset+stored > len(r.data) {
			return codec.CutShort(codec.TIFF)
		}
		if r.tiles[i] = r.data[offset:][:stored]; r.inPlace() {
			continue
		}
		tile := r.band[i*size:][:size]
		if err := r.decompress(tile, r.tiles[i], rows); err != nil {
			return err
		}
		r.tiles[i] = tile
		for ; r.differenced && len(tile) > 0; tile = tile[r.tileStride():] {
			r.accumulate(tile[:r.tileStride()])
		}
	}
	return nil
}

func (r *tiffRows) decompress(dst, src []byte, rows int) (err error) {
	if r.lowBitFirst {
		reversed := pool.Get(len(src))
		defer pool.Put(reversed)
		for i, b := range src {
			reversed[i] = bits.Reverse8(b)
		}
		src = reversed
	}
	r.source.Reset(src)
	switch r.compression {
	case tiffUncompressed:
		copy(dst, src)
	case tiffPackBits:
		err = expandPackBits(dst, src)
	case tiffLZW:
		if len(src) >= 2 && src[0] == 0 && src[1]&1 != 0 {
			return codec.Unsupported(codec.TIFF, "the LZW of before TIFF 6")
		}
		_, err = expandLZW(r.ctx, dst, src, 8, lzwTIFF)
	case tiffFaxGroup3, tiffFaxGroup4:
		group := ccitt.Group3
		if r.compression == tiffFaxGroup4 {
			group = ccitt.Group4
		}
		err = r.fill(dst, ccitt.NewReader(&r.source, ccitt.MSB, group, r.tileWidth, rows, &ccitt.Options{Invert: true}))
	default:
		err = r.inflate(dst, src)
	}
	if err != nil {
		return codec.Damaged(r.ctx, codec.TIFF, err)
	}
	return r.ctx.Err()
}

func (r *tiffRows) inflate(dst, src []byte) (err error) {
	// libdeflate is faster, but cannot be interrupted, and does not say what is wrong.
	const brief = 4 << 20
	if len(src) <= brief && len(dst) <= 8*brief && libdeflate.Inflate(dst, src) {
		return nil
	}
	if r.inflater == nil {
		r.inflater, err = zlib.NewReader(&r.source)
	} else {
		err = r.inflater.(zlib.Resetter).Reset(&r.source, nil)
	}
	if err != nil {
		return err
	}
	if err := r.fill(dst, r.inflater); err != nil {
		return err
	}
	// Reach the checksum. A last strip may have been padded to the height of the others.
	if _, err = io.CopyN(io.Discard, r.inflater, int64(r.tileStride()*r.tileHeight-len(dst))+1); errors.Is(err, io.EOF) {
		return nil
	}
	return cmp.Or(err, errSurplus)
}

var errSurplus = errors.New("a strip or tile holds too many pixels")

// fill is io.ReadFull that heeds the context.
func (r *tiffRows) fill(dst []byte, src io.Reader) error {
	for part := range slices.Chunk(dst, 1<<20) {
		if _, err := io.ReadFull(src, part); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return codec.ErrShortData
		} else if err = cmp.Or(err, r.ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

func expandPackBits(dst, src []byte) error {
	for len(dst) > 0 {
		if len(src) < 2 {
			return codec.ErrShortData
		}
		switch n := int(int8(src[0])); {
		case n == -128:
			src = src[1:]
		case n >= 0:
			n = min(n+1, len(dst))
			if len(src) <= n {
				return codec.ErrShortData
			}
			dst, src = dst[copy(dst, src[1:1+n]):], src[1+n:]
		default:
			run := dst[:min(1-n, len(dst))]
			codec.RepeatPair(run, [2]byte{src[1], src[1]})
			dst, src = dst[len(run):], src[2:]
		}
	}
	return nil
}

// accumulate undoes the predictor, which stores each sample as its difference from the pixel to the left.
func (r *tiffRows) accumulate(row []byte) {
	step := r.samples / r.planes * r.depth / 8
	switch {
	case r.depth == 16:
		if !r.littleEndian {
			swapBytePairs(row)
			defer swapBytePairs(row)
		}
		for i := step; i < len(row); i += 2 {
			binary.LittleEndian.PutUint16(row[i:], binary.LittleEndian.Uint16(row[i:])+binary.LittleEndian.Uint16(row[i-step:]))
		}
	case step == 3:
		var red, green, blue byte
		for ; len(row) >= 3; row = row[3:] {
			red, green, blue = red+row[0], green+row[1], blue+row[2]
			row[0], row[1], row[2] = red, green, blue
		}
	default:
		for first := range step {
			var sum byte
			for i := first; i < len(row); i += step {
				sum += row[i]
				row[i] = sum
			}
		}
	}
}

func swapBytePairs(b []byte) {
	const low = 0x00ff00ff00ff00ff
	for ; len(b) >= 8; b = b[8:] {
		v := binary.LittleEndian.Uint64(b)
		binary.LittleEndian.PutUint64(b, v&low<<8|v>>8&low)
	}
	for ; len(b) >= 2; b = b[2:] {
		b[0], b[1] = b[1], b[0]
	}
}

func invert(b []byte) {
	for ; len(b) >= 8; b = b[8:] {
		binary.LittleEndian.PutUint64(b, ^binary.LittleEndian.Uint64(b))
	}
	for i := range b {
		b[i] = ^b[i]
	}
}
