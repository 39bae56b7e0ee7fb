//go:build unix

package jpeg

import (
	"bytes"
	"flag"
	"fmt"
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

func (g *guarded) get(n int) []byte {
	page := os.Getpagesize()
	size := codec.CeilDiv(n, page) * page
	all, err := unix.Mmap(-1, 0, size+2*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err == nil {
		err = unix.Mprotect(all[page:][:size], unix.PROT_READ|unix.PROT_WRITE)
	}
	if err != nil {
		g.t.Fatal(err)
	}
	buffer := all[page+size-n:][:n:n]
	if g.atStart {
		buffer = all[page:][:n:n]
	}
	for filled := copy(buffer, "\xff\x80\x00\xfe\x7f"); filled < n; filled *= 2 {
		copy(buffer[filled:], buffer[:filled])
	}
	g.mapped[&buffer[0]] = all
	return buffer
}

func (g *guarded) put(buffer []byte) {
	if err := unix.Munmap(g.mapped[&buffer[0]]); err != nil {
		g.t.Fatal(err)
	}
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
	route := fast.Options{Kernels: w.kernels, Buffers: fast.Buffers{Get: memory.get, Put: memory.put}}
	im, err := open(input, decodetest.Options(codec.OpenCV), route)
	if err != nil || im.Width*im.Height > 1<<22 {
		return outcome{verdict: fmt.Sprint(err)}
	}
	var options codec.RowOptions
	if w.borrow {
		options.Borrow = func(int64) (func(), bool) { return func() {}, true }
	}
	rows, err := im.Rows(t.Context(), options)
	if err != nil {
		return outcome{verdict: err.Error()}
	}
	defer rows.Close()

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
		if bytes.HasPrefix(data, []byte{0xff, markerSOI, 0xff}) {
			compare(t, data, int(variant), "the file")
		}
	})
}
