//go:build unix

package jpeg

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/refprep/refprep/internal/decode/codec"
	"github.com/refprep/refprep/internal/decode/decodetest"
	"github.com/refprep/refprep/internal/decode/jpeg/fast"
	"github.com/refprep/refprep/internal/decode/jpeg/jpegtest"
)

var (
	encodings = flag.Int("encodings", 250, "how many random encodings to compare with libjpeg")
	firstSeed = flag.Uint64("seed", 0, "the seed of the first random encoding")
)

// guarded hands out buffers that touch a page which cannot be read or written, and are full of rubbish.
type guarded struct {
	t       testing.TB
	atStart bool // Which end touches the page.
	mapped  map[*byte][]byte
}

// spare keeps mappings by their size, since new pages would cost more than the decoding.
var spare = map[int][][]byte{}

func (g *guarded) get(n int) []byte {
	page := os.Getpagesize()
	size := max(page, 1<<bits.Len(uint(n-1)))
	if len(spare[size]) == 0 {
		all, err := unix.Mmap(-1, 0, size+2*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
		if err == nil {
			err = unix.Mprotect(all[page:][:size], unix.PROT_READ|unix.PROT_WRITE)
		}
		if err != nil {
			g.t.Fatal(err)
		}
		spare[size] = append(spare[size], all[page:][:size])
	}
	pages := spare[size][0]
	spare[size] = spare[size][1:]
	buffer := pages[size-n:][:n:n]
	if g.atStart {
		buffer = pages[:n:n]
	}
	for filled := copy(buffer, "\xff\x80\x00\xfe\x7f"); filled < n; filled *= 2 {
		copy(buffer[filled:], buffer[:filled])
	}
	g.mapped[&buffer[0]] = pages
	return buffer
}

func (g *guarded) put(buffer []byte) {
	pages := g.mapped[&buffer[0]]
	spare[len(pages)] = append(spare[len(pages)], pages)
	delete(g.mapped, &buffer[0])
}

// outcome is all that a caller can get from a file.
type outcome struct {
	pixels  []byte
	verdict string
}

// way is how a file is read.
type way struct {
	kernels        fast.Kernels
	planes, borrow bool
	guardStart     bool
}

func (w way) decode(t testing.TB, data []byte) outcome {
	memory := &guarded{t, w.guardStart, map[*byte][]byte{}}
	input := memory.get(len(data))
	copy(input, data)
	defer func() {
		if memory.put(input); len(memory.mapped) > 0 {
			t.Errorf("%d buffers were not given back", len(memory.mapped))
		}
	}()
	var taken int64
	get := func(n int) []byte {
		taken += codec.Pooled(int64(n))
		return memory.get(n)
	}
	route := fast.Options{Kernels: w.kernels, Buffers: fast.Buffers{Get: get, Put: memory.put}}
	im, err := open(input, decodetest.Options(codec.OpenCV), route)
	if err != nil {
		return outcome{verdict: fmt.Sprint(err)}
	}
	var options codec.RowOptions
	allowed := im.Memory()
	if w.borrow {
		options.Borrow = func(memory int64) (func(), bool) {
			allowed += memory
			return func() { allowed -= memory }, true
		}
	}
	rows, err := im.Rows(t.Context(), options)
	if err != nil {
		return outcome{verdict: err.Error()}
	}
	if taken > allowed {
		t.Errorf("the buffers take %d bytes, of %d", taken, allowed)
	}
	defer func() {
		if rows.Close(); allowed != im.Memory() {
			t.Error("the borrowed core was not given back once")
		}
	}()

	pixels := make([]byte, 3*im.Width*im.Height)
	if planar, ok := rows.(planarRows); ok && w.planes {
		err = readPlanes(planar, im, pixels, memory)
	} else {
		row := memory.get(3 * im.Width)
		defer memory.put(row)
		for y := 0; y < im.Height && err == nil; y++ {
			err = rows.Read(row, 0, 1)
			copy(pixels[y*len(row):], row)
		}
	}
	if err != nil {
		return outcome{verdict: err.Error()}
	}
	return outcome{pixels, fmt.Sprintf("%+v", rows.Notes())}
}

func readPlanes(rows planarRows, im *codec.Image, pixels []byte, memory *guarded) error {
	const stripRows = 16
	planes, planeStride := rows.Planes(), codec.CeilDiv(im.Width, 64)*64
	strip := memory.get(stripRows * planes * planeStride)
	defer memory.put(strip)
	for top := 0; top < im.Height; top += stripRows {
		n := min(stripRows, im.Height-top)
		if err := rows.ReadPlanes(strip, planes*planeStride, planeStride, n); err != nil {
			return err
		}
		for i := range 3 * n {
			row := pixels[3*(top+i/3)*im.Width+i%3:]
			for x, value := range strip[(i/3*planes+i%3%planes)*planeStride:][:im.Width] {
				row[3*x] = value
			}
		}
	}
	return nil
}

// compare wants every set of kernels to agree with libjpeg. variant chooses among the ways to read.
func compare(t testing.TB, data []byte, variant int, describe any) {
	t.Helper()
	want := way{}.decode(t, data)
	for i, kernels := range fast.Supported() {
		w := way{kernels, (variant+i)&1 != 0, variant&2 != 0, variant&4 != 0}
		got := w.decode(t, data)
		if got.verdict != want.verdict {
			t.Fatalf("%+v, read with %+v: got %q, but libjpeg gives %q", describe, w, got.verdict, want.verdict)
		}
		if !bytes.Equal(got.pixels, want.pixels) {
			first := 0
			for got.pixels[first] == want.pixels[first] {
				first++
			}
			t.Fatalf("%+v, read with %+v: pixel %d differs from libjpeg's", describe, w, first/3)
		}
	}
}

func needKernels(t testing.TB) {
	if fast.Supported() == nil {
		t.Skip("there is no fast path on this processor or in this build")
	}
}

// randomFile is mostly small. One in eight is long enough for several windows of lanes.
func randomFile(seed uint64) (jpegtest.Encoding, []byte) {
	maxSide := 160
	if seed%8 == 0 {
		maxSide = 900
	}
	return jpegtest.Random(rand.New(rand.NewPCG(seed, 0)), maxSide)
}

func TestRandomEncodingsEqualLibjpeg(t *testing.T) {
	needKernels(t)
	before := decodedFast.Load()
	for seed := *firstSeed; seed < *firstSeed+uint64(*encodings); seed++ {
		encoding, data := randomFile(seed)
		compare(t, data, int(seed/8), fmt.Sprintf("seed %d, %+v", seed, encoding))
	}
	// Falling back would give the right pixels too. Only the harshest pictures at the lowest qualities may.
	got, all := int(decodedFast.Load()-before), *encodings*len(fast.Supported())
	t.Logf("%d of %d decodings stayed on the fast path", got, all)
	if got < all*99/100 {
		t.Error("that is too few")
	}
}

func TestDamagedEncodingsGetLibjpegsVerdict(t *testing.T) {
	needKernels(t)
	for seed := *firstSeed; seed < *firstSeed+uint64(*encodings); seed++ {
		_, data := randomFile(seed)
		compare(t, damage(rand.New(rand.NewPCG(seed, 1)), data), int(seed/8), fmt.Sprint("seed ", seed))
	}
}

// Larger quantisation steps than the encoder used lead up to the bound of the overflow check, and past it.
func TestOverflowingCoefficientsEqualLibjpeg(t *testing.T) {
	needKernels(t)
	const markerDQT = 0xdb
	before := restarted.Load()
	for seed := *firstSeed; seed < *firstSeed+uint64(*encodings); seed++ {
		random := rand.New(rand.NewPCG(seed, 5))
		_, data := jpegtest.Random(random, 40)
		steps := data[bytes.Index(data, []byte{0xff, markerDQT})+5:][:64]
		for i, factor := 0, 2+random.IntN(1<<random.IntN(8)); i < len(steps); i++ {
			steps[i] = byte(min(int(steps[i])*factor, 255))
		}
		compare(t, data, int(seed), fmt.Sprint("seed ", seed))
	}
	if restarted.Load() == before {
		t.Error("no file was past the bound")
	}
}

// largeFile is long enough for a second core.
func largeFile(e jpegtest.Encoding) []byte {
	e.Width, e.Height, e.Tables = 1203, 897, [3]int{0, 1, 1}
	return jpegtest.Encode(e, jpegtest.Picture(rand.New(rand.NewPCG(uint64(e.Quality), 3)), e.Width, e.Height))
}

func TestLargeFilesOnABorrowedCore(t *testing.T) {
	needKernels(t)
	const borrowing = 2
	random := rand.New(rand.NewPCG(1, 4))
	for i, e := range []jpegtest.Encoding{
		{H: 2, V: 2, Quality: 90},
		{H: 1, V: 2, Quality: 70, RestartInterval: 7},
		{H: 1, V: 1, Quality: 100, Grey: true},
		{H: 2, V: 2, Quality: 80, Scans: jpegtest.RandomScans(random, false)},
	} {
		data := largeFile(e)
		compare(t, data, borrowing|i%2<<2, e)
		// The fast path gives up when it has given most of the rows, or all but the last few.
		if marker := bytes.LastIndex(data, []byte{0xff, markerRST0}); e.RestartInterval > 0 {
			compare(t, slices.Insert(data, marker, []byte("stray bytes before a restart")...), borrowing, e)
		} else if i == 0 {
			compare(t, slices.Insert(data, len(data)-2, []byte("stray bytes before the end")...), borrowing, e)
		}
	}
}

// damage changes a file's scans, most often where they end or restart.
func damage(random *rand.Rand, data []byte) []byte {
	start := bytes.Index(data, []byte{0xff, markerSOS})
	at := start + random.IntN(len(data)-start)
	if random.IntN(2) == 0 {
		for at+2 < len(data) && (data[at] != 0xff || data[at+1] == 0) {
			at++
		}
		at -= random.IntN(2)
	}
	switch random.IntN(5) {
	case 0:
		return data[:at]
	case 1:
		return slices.Delete(data, at, min(at+1+random.IntN(3), len(data)))
	case 2:
		insertions := []string{"\x00", "\xff", "\xff\x00", "\xff\xff\x00", "\xff\x00\xff\x00", "\xff\xd0", "\xff\xd9", "stray bytes, a few"}
		return slices.Insert(data, at, []byte(insertions[random.IntN(len(insertions))])...)
	}
	data[at] ^= 1 << random.IntN(8)
	return data
}

func TestBorrowedCoreStopsWithTheReader(t *testing.T) {
	needKernels(t)
	im := decodetest.MustOpen(t, Open, largeFile(jpegtest.Encoding{H: 2, V: 2, Quality: 50}), codec.OpenCV)
	for _, cancelled := range []bool{false, true} {
		ctx, cancel := context.WithCancel(t.Context())
		borrowed := false
		rows, err := im.Rows(ctx, codec.RowOptions{Borrow: func(int64) (func(), bool) {
			borrowed = true
			return func() { borrowed = false }, true
		}})
		row := make([]byte, 3*im.Width)
		if err != nil || rows.Read(row, 0, 20) != nil || !borrowed {
			t.Fatalf("borrowed: %v, error: %v", borrowed, err)
		}
		if cancelled {
			cancel()
			if err := rows.Read(row, 0, 1); !errors.Is(err, context.Canceled) {
				t.Errorf("after cancelling, Read gave %v", err)
			}
		}
		if rows.Close(); borrowed {
			t.Error("the core was not given back")
		}
		cancel()
	}
}

// FuzzFastPath looks for a file to which the fast path gives other pixels or another verdict than libjpeg.
func FuzzFastPath(f *testing.F) {
	needKernels(f)
	for i, fixture := range decodetest.Fixtures(f) {
		if !strings.HasPrefix(fixture.Name, "long-progressive") {
			f.Add(fixture.Data, byte(i))
		}
	}
	for seed := range uint64(48) {
		_, data := jpegtest.Random(rand.New(rand.NewPCG(seed, 2)), 96)
		f.Add(data, byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte, variant byte) {
		if !bytes.HasPrefix(data, []byte{0xff, markerSOI, 0xff}) {
			return
		}
		if im, err := Open(t.Context(), data, decodetest.Options(codec.OpenCV)); err == nil && im.Width*im.Height <= 1<<18 {
			compare(t, data, int(variant), "the file")
		}
	})
}
