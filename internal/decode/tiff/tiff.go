// Package tiff reads TIFF. It knows nothing of the other formats.
package tiff

import (
	"context"
	"encoding/binary"
	"fmt"
	"image/color"
	"math"

	"github.com/refprep/refprep/internal/decode/codec"
)

// Photometric interpretations.
const (
	tiffWhiteIsZero = 0
	tiffBlackIsZero = 1
	tiffRGB         = 2
	tiffPalette     = 3
	tiffCMYK        = 5
)

// Compression methods.
const (
	tiffUncompressed = 1
	tiffFaxGroup3    = 3
	tiffFaxGroup4    = 4
	tiffLZW          = 5
	tiffDeflate      = 8
	tiffPackBits     = 32773
	tiffOldDeflate   = 32946
)

// Meanings of the sample after a pixel's colour.
const (
	extraUndeclared    = -1
	extraNotAlpha      = 0
	extraPremultiplied = 1
	extraStraight      = 2
)

var (
	tiffCompressionNames = map[int]string{
		2: "CCITT run-length", 6: "JPEG", 7: "JPEG", 33003: "JPEG 2000", 33005: "JPEG 2000", 34712: "JPEG 2000",
		34887: "LERC", 34925: "LZMA", 50000: "Zstandard", 50001: "WebP", 50002: "JPEG XL",
	}
	tiffColourNames = map[int]string{6: "YCbCr", 8: "Lab", 9: "Lab", 10: "Lab", 32803: "raw sensor", 32845: "LogLuv"}
)

// tiffFile is the first page of a TIFF. A strip is taken as a tile of the image's width.
type tiffFile struct {
	data                     []byte
	width, height            int
	depth, samples           int
	photometric, compression int
	extra                    int
	planes                   int // 1, or samples if each is stored apart.
	tiled                    bool
	tileWidth, tileHeight    int
	offsets, sizes           tiffValues
	colourMap                tiffValues
	differenced              bool
	lowBitFirst              bool
	littleEndian             bool
	faxOptions               int
	orientation              int
}

// Open reads the headers of a TIFF.
func Open(_ context.Context, data []byte, _ codec.Options) (*codec.Image, error) {
	header := codec.Header{Format: codec.TIFF, Exact: true}
	d, err := readTIFFDirectory(data)
	if err != nil {
		return nil, err
	}
	f := &tiffFile{
		data:         data,
		width:        min(d.value(tagWidth, 0), math.MaxInt32),
		height:       min(d.value(tagHeight, 0), math.MaxInt32),
		depth:        d.value(tagBitsPerSample, 1),
		samples:      d.value(tagSamplesPerPixel, 1),
		photometric:  d.value(tagPhotometric, -1),
		compression:  d.value(tagCompression, tiffUncompressed),
		extra:        d.value(tagExtraSamples, extraUndeclared),
		planes:       1,
		colourMap:    d.values(tagColourMap),
		lowBitFirst:  d.value(tagFillOrder, 1) == 2,
		littleEndian: d.order == binary.LittleEndian,
		faxOptions:   d.value(tagT4Options, 0),
		orientation:  codec.ValidOrientation(d.value(codec.TagOrientation, codec.Upright)),
	}
	if d.value(tagPlanar, 1) == 2 {
		f.planes = f.samples
	}
	header.Width, header.Height, header.Orientation, header.Lossless = f.width, f.height, f.orientation, true
	for _, step := range []func(*tiffDirectory) error{f.readCompression, f.checkSamples, f.readTiles} {
		if err := step(d); d.cut {
			return nil, codec.CutShort(codec.TIFF)
		} else if err != nil {
			return nil, err
		}
	}
	return codec.NewImage(header, f)
}

func nameOr(names map[int]string, value int) string {
	if name, ok := names[value]; ok {
		return name
	}
	return fmt.Sprint("type ", value)
}

func (f *tiffFile) readCompression(d *tiffDirectory) error {
	if d.values(tagDNGVersion).len() > 0 || codec.HasAt(f.data, 8, "CR\x02") {
		return codec.Unsupported(codec.TIFF, "a camera's raw data (DNG or CR2)")
	}
	switch f.compression {
	case tiffUncompressed, tiffPackBits:
	case tiffFaxGroup3, tiffFaxGroup4:
		if f.depth != 1 || f.samples != 1 {
			return codec.Corrupt(codec.TIFF, "it has fax compression but is not black and white")
		}
		if f.compression == tiffFaxGroup3 && f.faxOptions != 0 {
			return codec.Unsupported(codec.TIFF, "two-dimensional or padded Group 3 compression")
		}
	case tiffLZW, tiffDeflate, tiffOldDeflate:
		predictor := d.value(tagPredictor, 1)
		if f.differenced = predictor == 2; predictor != 1 && (!f.differenced || f.depth < 8) && f.depth <= 16 {
			return codec.Unsupported(codec.TIFF, "predictor %d on %d-bit samples", predictor, f.depth)
		}
	default:
		return codec.Unsupported(codec.TIFF, "%s compression", nameOr(tiffCompressionNames, f.compression))
	}
	return nil
}

func (f *tiffFile) checkSamples(d *tiffDirectory) error {
	switch d.value(tagSampleFormat, 1) {
	case 1:
	case 3:
		return codec.Unsupported(codec.TIFF, "floating-point samples")
	default:
		return codec.Unsupported(codec.TIFF, "signed or untyped samples")
	}
	for depths, i := d.values(tagBitsPerSample), 0; i < min(depths.len(), f.samples); i++ {
		if depths.at(i) != f.depth {
			return codec.Unsupported(codec.TIFF, "samples of unequal depth")
		}
	}
	wholeBytes := f.depth == 8 || f.depth == 16
	var known bool
	switch f.photometric {
	case tiffWhiteIsZero, tiffBlackIsZero:
		known = f.samples == 1 && (f.depth == 1 || wholeBytes) || f.samples == 2 && wholeBytes && f.photometric == tiffBlackIsZero
	case tiffRGB:
		known = (f.samples == 3 || f.samples == 4) && wholeBytes
	case tiffPalette:
		known = f.samples == 1 && (f.depth == 1 || f.depth == 4 || f.depth == 8) || f.samples == 2 && f.depth == 8 && f.planes == 1
		if known && f.colourMap.len() != 3<<f.depth {
			return codec.Corrupt(codec.TIFF, "its palette is missing or has the wrong size")
		}
	case tiffCMYK:
		known = f.samples == 4 && f.depth == 8 && d.value(tagInkSet, 1) == 1
	case -1:
		return codec.Corrupt(codec.TIFF, "it declares no colour space")
	default:
		return codec.Unsupported(codec.TIFF, "%s colours", nameOr(tiffColourNames, f.photometric))
	}
	if !known {
		return codec.Unsupported(codec.TIFF, "%d-bit samples, %d a pixel, in this colour space", f.depth, f.samples)
	}
	return nil
}

func (f *tiffFile) readTiles(d *tiffDirectory) error {
	f.tileWidth, f.tileHeight = f.width, min(d.value(tagRowsPerStrip, f.height), f.height)
	f.offsets, f.sizes = d.values(tagStripOffsets), d.values(tagStripSizes)
	if f.tiled = d.values(tagTileWidth).len() > 0; f.tiled {
		f.tileWidth, f.tileHeight = d.value(tagTileWidth, 0), d.value(tagTileHeight, 0)
		if offsets := d.values(tagTileOffsets); offsets.len() > 0 {
			f.offsets, f.sizes = offsets, d.values(tagTileSizes)
		}
		// The limit on pixels must bound the work, and a tile's margin is decoded too.
		const roomy = 4096
		if f.tileWidth > max(2*f.width, roomy) || f.tileHeight > max(2*f.height, roomy) {
			return codec.Unsupported(codec.TIFF, "tiles far larger than the image")
		}
	}
	if f.tileWidth == 0 || f.tileHeight == 0 {
		return codec.Corrupt(codec.TIFF, "its strips or tiles have no size")
	}
	return nil
}

func (f *tiffFile) hasAlpha() bool {
	return f.samples%2 == 0 && f.photometric != tiffCMYK && f.extra != extraNotAlpha
}

// stored is the layout of tiffRows.
func (f *tiffFile) stored() codec.Raster {
	return codec.Raster{Width: f.width, Height: f.height, Channels: f.samples, Depth: f.depth}
}

func (f *tiffFile) palette() []color.NRGBA {
	// Some writers store 8-bit colours in the 16-bit fields.
	shift := 0
	for i := range f.colourMap.len() {
		if f.colourMap.at(i) > 255 {
			shift = 8
		}
	}
	palette, n := codec.BlackPalette(), 1<<f.depth
	for i := range n {
		palette[i] = color.NRGBA{byte(f.colourMap.at(i) >> shift), byte(f.colourMap.at(n+i) >> shift), byte(f.colourMap.at(2*n+i) >> shift), 255}
	}
	return palette
}

// ownSamples returns the layout that Pillow gives, and what turns a stored row into it, or nil if it is one.
func (f *tiffFile) ownSamples() (codec.Raster, codec.ConvertRow) {
	layout := f.stored()
	switch {
	case f.photometric == tiffCMYK:
		layout.Channels = 3
		return layout, codec.TIFFInksPillow
	case f.photometric == tiffWhiteIsZero && f.depth == 16: // Pillow keeps these as stored.
		return layout, func(dst, src []byte) { invert(dst[:copy(dst, src)]) }
	case f.photometric == tiffPalette && f.hasAlpha():
		layout.Channels = 4
		return layout, paletteWithAlpha(f.palette())
	case f.photometric == tiffPalette:
		layout.Palette = f.palette()
	}
	switch {
	case f.samples%2 == 0 && !f.hasAlpha():
		layout.Channels--
		return layout, keepLeading(layout.PixelBytes(), f.samples*f.depth/8)
	case f.hasAlpha() && f.extra == extraPremultiplied:
		layout.Depth = 8
		return layout, codec.Unpremultiply(f.samples, f.depth/8)
	}
	return layout, nil
}

func (f *tiffFile) Raster(ctx context.Context) (*codec.Raster, error) {
	src, err := f.start(ctx)
	if err != nil {
		return nil, err
	}
	layout, convert := f.ownSamples()
	return codec.Collect(ctx, layout, codec.MapRows(src, layout, convert))
}

func (f *tiffFile) Rows(ctx context.Context, options codec.RowOptions) (codec.Rows, error) {
	background := options.Background
	layout, convert := f.ownSamples()
	if background == nil || !f.hasAlpha() {
		if feature := f.misreadByOpenCV(); feature != "" {
			return nil, codec.Unsupported(codec.TIFF, "%s, which OpenCV misreads,", feature)
		}
		layout, convert = f.libtiffSamples()
		background = nil
	}
	src, err := f.start(ctx)
	if err != nil {
		return nil, err
	}
	rows := codec.MapRows(src, layout, convert)
	if background == nil && f.multipliesAlpha() {
		background = &[3]uint8{}
	}
	if !f.hasAlpha() {
		return codec.ConvertRows(ctx, rows, f.width, codec.ConverterFor(layout, nil), nil), nil
	}
	return codec.NewRGBRows(ctx, layout, rows, background), nil
}

// likeRGB reports whether libtiff, under OpenCV, takes its colour path, which rounds 16 bits and multiplies by alpha.
func (f *tiffFile) likeRGB() bool {
	return f.photometric == tiffRGB || f.photometric == tiffBlackIsZero && f.planes > 1
}

func (f *tiffFile) multipliesAlpha() bool { return f.likeRGB() && f.extra == extraStraight }

// libtiffSamples is ownSamples for OpenCV's pixels.
func (f *tiffFile) libtiffSamples() (codec.Raster, codec.ConvertRow) {
	layout := f.stored()
	switch {
	case f.photometric == tiffCMYK:
		layout.Channels = 3
		return layout, codec.TIFFInksOpenCV
	case f.photometric == tiffPalette:
		layout.Channels, layout.Palette = 1, f.palette()
		if f.samples > 1 {
			return layout, keepLeading(1, f.samples)
		}
	case f.likeRGB() && f.depth == 16:
		layout.Depth = 8
		return layout, roundTo8
	}
	return layout, nil
}

func (f *tiffFile) misreadByOpenCV() string {
	if !f.tiled {
		return ""
	}
	mirrored := f.orientation%4 >= 2
	if mirrored && f.width > f.tileWidth {
		return "mirrored or turned tiles"
	}
	if !f.likeRGB() && f.photometric != tiffCMYK && f.samples > 1 && f.width%f.tileWidth != 0 {
		return "partly filled tiles of grey and alpha"
	}
	return ""
}

func (f *tiffFile) RasterPixelBytes() int {
	layout, _ := f.ownSamples()
	return layout.PixelBytes()
}
