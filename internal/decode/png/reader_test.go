package png

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"image/color"
	stdpng "image/png"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/refprep/refprep/internal/fault"
)

func digest(pixels []color.NRGBA64, channels int) string {
	sum := sha256.New()
	for _, c := range pixels {
		sum.Write([]byte{byte(c.R >> 8), byte(c.G >> 8), byte(c.B >> 8), byte(c.A >> 8)}[:channels])
	}
	return hex.EncodeToString(sum.Sum(nil)[:8])
}

func TestMatchesOpenCVAndPillow(t *testing.T) {
	const orientationAt, upsideDown = 19, 3 // In the EXIF that generate.py writes.
	for _, c := range pythonCases(t) {
		for name, route := range routes {
			t.Run(c.Name+", "+name, func(t *testing.T) {
				f, samples, err := decode(t.Context(), c.File, route)
				if c.OpenCV == "" {
					if fault.CodeOf(err) != fault.CorruptImage {
						t.Fatalf("got %v for a file that OpenCV refuses", err)
					}
					return
				}
				if err != nil {
					t.Fatal(err)
				}
				pixels := colours(f, samples)
				if f.EXIF != nil && f.EXIF[orientationAt] == upsideDown {
					slices.Reverse(pixels)
				}
				if digest(pixels, 3) != c.OpenCV {
					t.Error("the pixels differ from OpenCV's")
				}
				if samples, err = readRows(t.Context(), f.Still(), route); err != nil {
					t.Fatal(err)
				}
				if c.Pillow != "" && digest(colours(f, samples), 4) != c.Pillow {
					t.Error("the still image differs from Pillow's")
				}
			})
		}
	}
}

// randomFile has random filters and chunk sizes, and a tRNS where one is allowed.
func randomFile(rng *rand.Rand, h header) []byte {
	var chunks [][]byte
	switch h.colourType {
	case indexed:
		n := 1 + rng.IntN(1<<h.depth)
		chunks = append(chunks, newChunk("PLTE", randomBytes(rng, 3*n)), newChunk("tRNS", randomBytes(rng, 1+rng.IntN(n))))
	case grey:
		chunks = append(chunks, newChunk("tRNS", binary.BigEndian.AppendUint16(nil, uint16(rng.IntN(1<<h.depth)))))
	}
	stored := h.storedRows(func(size int) []byte { return append([]byte{byte(rng.IntN(5))}, randomBytes(rng, size)...) })
	for part := range slices.Chunk(deflate(stored), 1+rng.IntN(500)) {
		chunks = append(chunks, newChunk("IDAT", part))
	}
	return h.file(chunks...)
}

func TestMatchesImagePNG(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, colourType := range []byte{grey, rgb, indexed, greyAlpha, rgba} {
		for _, depth := range colourTypes[colourType].depths {
			for i := range 24 {
				h := header{1 + rng.IntN(1+i*i/4), 1 + rng.IntN(1+i), depth, colourType, byte(i % 2)}
				data := randomFile(rng, h)
				want, err := stdpng.Decode(bytes.NewReader(data))
				if err != nil {
					t.Fatalf("%+v: image/png: %v", h, err)
				}
				for name, route := range routes {
					f, samples, err := decode(t.Context(), data, route)
					if err != nil || len(samples) != h.width*h.height*f.pixelBytes() {
						t.Fatalf("%+v, %s: %d bytes, %v", h, name, len(samples), err)
					}
					for at, got := range colours(f, samples) {
						if want := widen(want.At(at%h.width, at/h.width)); got != want {
							t.Fatalf("%+v, %s: pixel %d is %v, want %v", h, name, at, got, want)
						}
					}
				}
			}
		}
	}
}

func TestCutOrDamagedFileIsRefused(t *testing.T) {
	for interlace := range byte(2) {
		h := header{9, 7, 8, rgb, interlace}
		stream := deflate(h.storedRows(func(size int) []byte { return bytes.Repeat([]byte{filterPaeth}, 1+size) }))
		whole := h.file(newChunk("IDAT", stream[:7]), newChunk("IDAT", stream[7:]))
		bad := map[string][]byte{}
		for n := range whole {
			bad[fmt.Sprint("file cut at ", n)] = whole[:n]
		}
		for n := range stream {
			bad[fmt.Sprint("stream cut at ", n)] = h.file(newChunk("IDAT", stream[:n]))
		}
		for bit := range 8 * (len(whole) - 4) { // IEND's CRC has no bearing on the image.
			damaged := slices.Clone(whole)
			damaged[bit/8] ^= 1 << (bit % 8)
			bad[fmt.Sprint("flipped bit ", bit)] = damaged
		}
		for name, route := range routes {
			if _, _, err := decode(t.Context(), whole, route); err != nil {
				t.Fatal(err)
			}
			for damage, data := range bad {
				if _, _, err := decode(t.Context(), data, route); fault.CodeOf(err) != fault.CorruptImage {
					t.Errorf("%s, %s, interlace %d: got %v", damage, name, interlace, err)
				}
			}
		}
	}
}

// OpenCV reads all of these but the last, though in most it hides damage.
func TestRefusalsOfOurOwn(t *testing.T) {
	spoil := func(b []byte) []byte { return append(slices.Clone(b[:len(b)-1]), ^b[len(b)-1]) }
	h, stream := header{2, 1, 8, grey, 0}, deflate([]byte{0, 1, 2})
	pixels, adlerAt := newChunk("IDAT", stream), len(stream)-4
	animated := newChunk("acTL", []byte{3: 2, 7: 0})
	tests := []struct {
		name string
		data []byte
		want fault.Code
	}{
		{"wrong CRC in eXIf", h.file(spoil(newChunk("eXIf", []byte("MM\x00*"))), pixels), fault.CorruptImage},
		{"wrong CRC in tRNS", h.file(spoil(newChunk("tRNS", []byte{0, 1})), pixels), fault.CorruptImage},
		{"wrong Adler-32 in its own chunk",
			h.file(newChunk("IDAT", stream[:adlerAt]), newChunk("IDAT", spoil(stream[adlerAt:]))), fault.CorruptImage},
		{"endless surplus", h.file(newChunk("IDAT", deflate(make([]byte, maxSurplus+4)))), fault.CorruptImage},
		{"animation without a frame", h.file(animated, pixels), fault.CorruptImage},
		{"partial first frame", h.file(animated, newChunk("fcTL", []byte{7: 1, 11: 1, 25: 0}), pixels), fault.UnsupportedFormat},
		{"CgBI", slices.Insert(h.file(pixels), len(signature), newChunk("CgBI", make([]byte, 4))...), fault.UnsupportedFormat},
	}
	for _, tt := range tests {
		for name, route := range routes {
			if _, _, err := decode(t.Context(), tt.data, route); fault.CodeOf(err) != tt.want {
				t.Errorf("%s, %s: got %v, want %s", tt.name, name, err, tt.want)
			}
		}
	}
}

func TestHugeHeaderAllocatesNothing(t *testing.T) {
	for _, side := range []int{60_000, math.MaxInt32} {
		f, err := Parse(header{side, side, 16, rgba, 1}.file(newChunk("IDAT", deflate(make([]byte, 100)))))
		if err != nil {
			t.Fatal(err)
		}
		if f.Memory() < 60_000*60_000*8 {
			t.Errorf("side %d: Memory() = %d", side, f.Memory())
		}
		r := f.Rows(t.Context())
		if _, err := r.Next(); fault.CodeOf(err) != fault.CorruptImage || len(r.borrowed) > 0 {
			t.Errorf("side %d: got %v with %d buffers", side, err, len(r.borrowed))
		}
		r.Close()
	}
}

func TestMemoryCoversBuffers(t *testing.T) {
	for _, h := range []header{{1, 1, 1, grey, 1}, {900, 700, 8, rgb, 0}, {200_000, 5, 16, rgba, 1}, {900_000, 5, 1, grey, 1}} {
		stored := h.storedRows(func(size int) []byte { return make([]byte, 1+size) })
		f, err := Parse(h.file(newChunk("IDAT", deflate(stored))))
		if err != nil {
			t.Fatal(err)
		}
		r := f.Rows(t.Context())
		if _, err := r.Next(); err != nil {
			t.Fatal(err)
		}
		held := f.pixels.size
		for _, buffer := range r.borrowed {
			held += cap(buffer)
		}
		if int64(held) > f.Memory() {
			t.Errorf("%+v: holds %d bytes, but Memory() = %d", h, held, f.Memory())
		}
		r.Close()
	}
}

func TestReaderEnds(t *testing.T) {
	f, err := Parse(randomFile(rand.New(rand.NewPCG(1, 2)), header{5, 2, 8, rgb, 0}))
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	finished, cancelled := f.Rows(t.Context()), f.Rows(ctx)
	defer finished.Close()
	defer cancelled.Close()
	for _, r := range []*Reader{finished, finished, cancelled} {
		if _, err := r.Next(); err != nil {
			t.Fatal(err)
		}
	}
	cancel()
	if _, err := finished.Next(); !errors.Is(err, io.EOF) {
		t.Errorf("after the last row: %v", err)
	}
	if _, err := cancelled.Next(); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling: %v", err)
	}
}

// stalling is a sound file of one pixel, whose stream starts with many blocks that have tables but no content.
func stalling(interlace byte) []byte {
	emptyBlocks, _ := hex.DecodeString("04c081000000000010ffd524000e040000000080f8af260170200000000000c47f35098003010000000020feab49001c080000000000f15f4d02e040000000000088ff6a120007020000000040fc57930038100000000000e2bf9a")
	stream := deflate([]byte{0, 0})
	stream = slices.Insert(stream, 2, bytes.Repeat(emptyBlocks, 16<<20/len(emptyBlocks))...)
	return header{1, 1, 8, grey, interlace}.file(newChunk("IDAT", stream))
}

func TestDeadlineStopsAStallingStream(t *testing.T) {
	for interlace := range byte(2) {
		data := stalling(interlace)
		for name, route := range routes {
			ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
			if _, _, err := decode(ctx, data, route); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("%s, interlace %d: got %v", name, interlace, err)
			}
			cancel()
		}
	}
}
