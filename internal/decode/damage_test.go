package decode

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/refprep/refprep/internal/fault"
)

func readable(f fixture) bool { return f.Refusal == "" }

func TestCutFileIsRefusedOrWhole(t *testing.T) {
	eachFixture(t, readable, func(t *testing.T, f fixture) {
		whole, err := decodeUpright(f.data, nil)
		if err != nil {
			t.Fatal(err)
		}
		const signature = 12 // Less than this may not show the format.
		for size := range len(f.data) {
			if min(size, len(f.data)-size) > 64 && size%(len(f.data)/100+1) != 0 {
				continue
			}
			got, err := decodeUpright(f.data[:size:size], nil)
			code := fault.CodeOf(err)
			if got != whole && code != fault.CorruptImage && (size >= signature || code != fault.UnsupportedFormat) {
				t.Fatalf("the first %d of %d bytes gave %q, %v", size, len(f.data), got, err)
			}
		}
	})
}

func TestScanLimit(t *testing.T) {
	const scans = 10
	data := readFixture(t, "progressive.jpg")
	if _, err := Open(slices.Concat(data, data), scans); err != nil {
		t.Errorf("at the limit, with a second image appended: %v", err)
	}
	if _, err := Open(data, scans-1); fault.CodeOf(err) != fault.TooLarge || !strings.Contains(err.Error(), "--max-jpeg-scans") {
		t.Errorf("past the limit: %v", err)
	}
}

func TestHugeHeaderOpensWithoutAllocating(t *testing.T) {
	const side = 65000
	le, be := binary.LittleEndian, binary.BigEndian
	for name, declare := range map[string]func([]byte){
		"progressive.jpg": func(b []byte) { be.PutUint32(b[bytes.Index(b, []byte("\xff\xc2"))+5:], side<<16|side) },
		"plain.gif":       func(b []byte) { le.PutUint32(b[6:], side<<16|side) },
		"rle8.bmp":        func(b []byte) { le.PutUint64(b[18:], side<<32|side) },
		"animated.webp":   func(b []byte) { copy(b[24:30], le.AppendUint64(nil, (side-1)<<24|(side-1))) },
		"rgb8.tif": func(b []byte) {
			entries := b[le.Uint32(b[4:])+2:]
			le.PutUint16(entries[8:], side)
			le.PutUint16(entries[12+8:], side)
		},
	} {
		data := readFixture(t, name)
		declare(data)
		var im *Image
		if allocated := allocatedBy(func() { im = mustOpen(t, data) }); im.Width != side || im.Height != side || allocated > 16<<10 {
			t.Errorf("%s: %dx%d, with %d bytes allocated", name, im.Width, im.Height, allocated)
		}
		if im.RasterMemory() < side*side {
			t.Errorf("%s: RasterMemory is %d", name, im.RasterMemory())
		}
	}
}

func allocatedBy(work func()) int64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return int64(after.TotalAlloc - before.TotalAlloc)
}

func TestReadStopsOnceContextIsDone(t *testing.T) {
	eachFixture(t, readable, func(t *testing.T, f fixture) {
		ctx, cancel := context.WithCancel(t.Context())
		im := mustOpen(t, f.data)
		rows, err := im.Rows(ctx, nil)
		cancel()
		if err != nil {
			t.Fatal(err)
		}
		if err := rows.Read(make([]byte, 3*im.Width), 0, 1); !errors.Is(err, context.Canceled) {
			t.Errorf("Read gave %v", err)
		}
		rows.Close()
		rows.Close()
	})
}

func TestProgressiveDecodeStopsBeforeItsLastScan(t *testing.T) {
	// Were all scans read, the missing end would be the error.
	data := readFixture(t, "long-progressive.jpg")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := mustOpen(t, data[:len(data)-100]).file.rows(ctx, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// checkAnyFile holds for any bytes: a refusal, or pixels that owe nothing to a recycled buffer.
func checkAnyFile(t *testing.T, data []byte) {
	refused := func(err error) bool {
		if fault.CodeOf(err) == fault.Internal {
			t.Fatalf("not a refusal: %v", err)
		}
		return err != nil
	}
	im, err := Open(data, 100)
	if refused(err) || max(im.Width, im.Height) > 4096 || im.Width*im.Height > 1<<16 || im.Memory() > 32<<20 {
		return
	}
	first, err := readAll(t.Context(), im, nil)
	refused(err)
	_, err = readAll(t.Context(), im, testBackground)
	refused(err)
	if r, err := im.Raster(t.Context()); !refused(err) {
		if len(r.Pix) != r.rowBytes()*r.Height || r.pixelBytes() > im.file.rasterPixelBytes() {
			t.Fatalf("%d bytes for %dx%d pixels of %d", len(r.Pix), r.Width, r.Height, r.pixelBytes())
		}
		if r.Palette != nil && int(slices.Max(r.Pix)) >= len(r.Palette) {
			t.Fatal("an index lies outside the palette")
		}
		invert(r.Pix)
		r.Release()
	}
	if again, _ := readAll(t.Context(), im, nil); !bytes.Equal(first, again) {
		t.Fatal("two decodes differ")
	}
}

func fuzzFiles(f *testing.F, extensions ...string) {
	for _, seed := range fixtures(f) {
		if slices.Contains(extensions, filepath.Ext(seed.name)) && !strings.HasPrefix(seed.name, "long") {
			f.Add(seed.data)
		}
	}
	f.Fuzz(checkAnyFile)
}

func FuzzJPEG(f *testing.F) { fuzzFiles(f, ".jpg") }
func FuzzWebP(f *testing.F) { fuzzFiles(f, ".webp") }
func FuzzGIF(f *testing.F)  { fuzzFiles(f, ".gif") }
func FuzzBMP(f *testing.F)  { fuzzFiles(f, ".bmp") }
func FuzzTIFF(f *testing.F) { fuzzFiles(f, ".tif") }
func FuzzHEIF(f *testing.F) { fuzzFiles(f, ".heic", ".avif") }
