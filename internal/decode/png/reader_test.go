package png

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	stdpng "image/png"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/refprep/refprep/internal/decode/png/inflate"
	"github.com/refprep/refprep/internal/fault"
)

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
				f, err := decode(t.Context(), data)
				if err != nil {
					t.Fatalf("%+v: %v", h, err)
				}
				for at, got := range colours(f) {
					if want := widen(want.At(at%h.width, at/h.width)); got != want {
						t.Fatalf("%+v: pixel %d is %v, want %v", h, at, got, want)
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
		if _, err := decode(t.Context(), whole); err != nil {
			t.Fatal(err)
		}
		for damage, data := range bad {
			if _, err := decode(t.Context(), data); fault.CodeOf(err) != fault.CorruptImage {
				t.Errorf("%s, interlace %d: got %v", damage, interlace, err)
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
		{"wrong CRC in tRNS", h.file(spoil(newChunk("tRNS", []byte{0, 1})), pixels), fault.CorruptImage},
		{"wrong Adler-32 in its own chunk",
			h.file(newChunk("IDAT", stream[:adlerAt]), newChunk("IDAT", spoil(stream[adlerAt:]))), fault.CorruptImage},
		{"endless surplus", h.file(newChunk("IDAT", deflate(make([]byte, maxSurplus+4)))), fault.CorruptImage},
		{"animation without a frame", h.file(animated, pixels), fault.CorruptImage},
		{"partial first frame", h.file(animated, newChunk("fcTL", []byte{7: 1, 11: 1, 25: 0}), pixels), fault.UnsupportedFormat},
		{"CgBI", slices.Insert(h.file(pixels), len(signature), newChunk("CgBI", make([]byte, 4))...), fault.UnsupportedFormat},
	}
	for _, tt := range tests {
		if _, err := decode(t.Context(), tt.data); fault.CodeOf(err) != tt.want {
			t.Errorf("%s: got %v, want %s", tt.name, err, tt.want)
		}
	}
}

func TestHugeHeaderAllocatesNothing(t *testing.T) {
	for _, side := range []int{60_000, math.MaxInt32} {
		p, err := parse(header{side, side, 16, rgba, 1}.file(newChunk("IDAT", deflate(make([]byte, 100)))))
		if err != nil {
			t.Fatal(err)
		}
		if p.still.memory() < 60_000*60_000*8 {
			t.Errorf("side %d: memory() = %d", side, p.still.memory())
		}
		r := p.still.rows(t.Context())
		if _, err := r.Next(); fault.CodeOf(err) != fault.CorruptImage || len(r.borrowed) > 0 {
			t.Errorf("side %d: got %v with %d buffers", side, err, len(r.borrowed))
		}
		r.Close()
	}
}

func TestMemoryCoversBuffers(t *testing.T) {
	for _, h := range []header{{1, 1, 1, grey, 1}, {900, 700, 8, rgb, 0}, {200_000, 5, 16, rgba, 1}, {900_000, 5, 1, grey, 1}} {
		stored := h.storedRows(func(size int) []byte { return make([]byte, 1+size) })
		p, err := parse(h.file(newChunk("IDAT", deflate(stored))))
		if err != nil {
			t.Fatal(err)
		}
		r := p.still.rows(t.Context())
		if _, err := r.Next(); err != nil {
			t.Fatal(err)
		}
		held := int(inflate.Memory)
		for _, buffer := range r.borrowed {
			held += cap(buffer)
		}
		if int64(held) > p.still.memory() {
			t.Errorf("%+v: holds %d bytes, but memory() = %d", h, held, p.still.memory())
		}
		r.Close()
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
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
		if _, err := decode(ctx, data); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("interlace %d: got %v", interlace, err)
		}
		cancel()
	}
}
