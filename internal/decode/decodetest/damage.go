package decodetest

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/refprep/refprep/internal/decode/codec"
	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/pool"
)

// CheckDamage damages each fixture in that many seeded ways. What comes of a damaged file must not depend
// on what was decoded before it. mend, if not nil, repairs checksums so that the damage reaches the decoder.
func CheckDamage(t *testing.T, open codec.Opener, ways int, mend func([]byte)) {
	random := rand.New(rand.NewPCG(1, 2))
	fixtures := slices.DeleteFunc(Fixtures(t), func(f Fixture) bool { return f.Refusal != "" })
	for _, f := range fixtures {
		t.Run(f.Name, func(t *testing.T) {
			for way := range ways {
				data := damage(random, f.Data)
				if mend != nil {
					mend(data)
				}
				earlier := fixtures[random.IntN(len(fixtures))]
				checkAnyFile(t, open, codec.Decoder(way%2), data, earlier.Data)
			}
		})
	}
}

// damage flips a bit, or wipes, drops or cuts off a stretch. It spares the signature.
func damage(random *rand.Rand, data []byte) []byte {
	data = slices.Clone(data)
	at := signatureBytes + random.IntN(len(data)-signatureBytes)
	end := min(at+1+random.IntN(64), len(data))
	switch random.IntN(8) {
	case 0:
		clear(data[at:end])
	case 1:
		return slices.Delete(data, at, end)
	case 2:
		return data[:at:at]
	default:
		data[at] ^= 1 << random.IntN(8)
	}
	return data
}

// Fuzz looks for a file that breaks what CheckDamage checks.
func Fuzz(f *testing.F, open codec.Opener) {
	fixtures := Fixtures(f)
	for i, seed := range fixtures {
		if !strings.HasPrefix(seed.Name, "long") {
			f.Add(seed.Data, i%2 == 0)
		}
	}
	f.Fuzz(func(t *testing.T, data []byte, pillow bool) {
		decoder := codec.OpenCV
		if pillow {
			decoder = codec.Pillow
		}
		if len(data) >= signatureBytes {
			checkAnyFile(t, open, decoder, data, fixtures[0].Data)
		}
	})
}

// checkAnyFile holds for any bytes: a refusal, or pixels that owe nothing to an earlier file or a recycled buffer.
func checkAnyFile(t *testing.T, open codec.Opener, decoder codec.Decoder, data, earlier []byte) {
	soilPool(0x55)
	first := outcome(t, open, decoder, data)
	outcome(t, open, decoder, earlier)
	soilPool(0xaa)
	if again := outcome(t, open, decoder, data); again != first {
		t.Fatalf("the same file gave\n%s\nand then\n%s", first, again)
	}
}

// soilPool fills the buffers that the pool will hand out next, of every size that a small image needs.
func soilPool(value byte) {
	const eachSize, smallest, largest = 12, 4 << 10, 64 << 10
	var buffers [][]byte
	for size := smallest; size <= largest; size = cap(buffers[len(buffers)-1]) + 1 {
		for range max(2, eachSize*smallest/size) {
			buffer := pool.Get(size)
			buffer = buffer[:cap(buffer)]
			buffer[0] = value
			for n := 1; n < len(buffer); n *= 2 {
				copy(buffer[n:], buffer[:n])
			}
			buffers = append(buffers, buffer)
		}
	}
	for _, buffer := range buffers {
		pool.Put(buffer)
	}
}

// outcome sums up all that a caller can get from a file.
func outcome(t *testing.T, open codec.Opener, decoder codec.Decoder, data []byte) (summary string) {
	refused := func(err error) bool {
		if fault.CodeOf(err) == fault.Internal {
			t.Fatalf("not a refusal: %v", err)
		}
		summary += fmt.Sprintln(err)
		return err != nil
	}
	im, err := open(t.Context(), data, Options(decoder))
	if refused(err) || max(im.Width, im.Height) > 4096 || im.Width*im.Height > 1<<16 || im.Memory() > 256<<20 {
		return summary
	}
	for _, background := range []*[3]uint8{nil, Background} {
		if pix, notes, err := ReadAll(t.Context(), im, codec.RowOptions{Background: background}); !refused(err) {
			summary += fmt.Sprintln(digest(im.Width, im.Height, pix), im.Orientation, notes)
		}
	}
	r, err := im.Raster(t.Context())
	if refused(err) {
		return summary
	}
	defer r.Release()
	if len(r.Pix) != r.RowBytes()*r.Height || int64(cap(r.Pix)) > im.RasterMemory()-im.Memory() {
		t.Fatalf("%d bytes for %dx%d pixels of %d", len(r.Pix), r.Width, r.Height, r.PixelBytes())
	}
	if r.Palette != nil && int(slices.Max(r.Pix)) >= len(r.Palette) {
		t.Fatal("an index lies outside the palette")
	}
	return summary + digest(r.Width, r.Height, r.Pix)
}

// HugeSide is the width and height that a file given to CheckHugeHeader declares.
const HugeSide = 65000

// CheckHugeHeader wants a small file that declares a huge size opened without allocating for it.
func CheckHugeHeader(t *testing.T, open codec.Opener, data []byte) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	im := MustOpen(t, open, data, codec.OpenCV)
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; im.Width != HugeSide || im.Height != HugeSide || allocated > 1<<20 {
		t.Errorf("%dx%d, with %d bytes allocated", im.Width, im.Height, allocated)
	}
	if im.RasterMemory() < HugeSide*HugeSide {
		t.Errorf("RasterMemory is %d", im.RasterMemory())
	}
}
