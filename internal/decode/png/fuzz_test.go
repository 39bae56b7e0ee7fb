package png

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"hash/adler32"
	"io"
	"slices"
	"testing"

	"github.com/refprep/refprep/internal/fault"
)

// mendChecksums lets mutations reach past the CRCs, and past the Adler-32 of a stream in one IDAT.
func mendChecksums(data []byte) []byte {
	data = slices.Clone(data)
	for rest := data[min(len(signature), len(data)):]; ; {
		c, after, err := cutChunk(rest)
		if err != nil {
			return data
		}
		if body := c.body(); c.is("IDAT") && len(body) > 6 {
			sum := adler32.New()
			if _, err := io.Copy(sum, flate.NewReader(bytes.NewReader(body[2:len(body)-4]))); err == nil {
				binary.BigEndian.PutUint32(body[len(body)-4:], sum.Sum32())
			}
		}
		copy(c, newChunk(string(c.kind()), c.body()))
		rest = after
	}
}

func FuzzRows(f *testing.F) {
	for _, c := range pythonCases(f) {
		f.Add(c.File)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		data = mendChecksums(data)
		file, atOnce, err := decode(t.Context(), data, maxAtOnce)
		_, streamed, streamErr := decode(t.Context(), data, 0)
		if fault.CodeOf(err) == fault.Internal || fault.CodeOf(streamErr) == fault.Internal {
			t.Fatalf("not a refusal: %v, %v", err, streamErr)
		}
		// libdeflate overlooks some flaws that leave the checksum right, so it alone may succeed.
		if streamErr == nil && !bytes.Equal(atOnce, streamed) {
			t.Fatalf("the inflaters disagree: %v", err)
		}
		if err != nil {
			return
		}
		if len(atOnce) != file.Width*file.Height*file.pixelBytes() {
			t.Fatalf("got %d bytes for %+v", len(atOnce), file)
		}
		if file.Palette != nil && int(slices.Max(atOnce)) >= len(file.Palette) {
			t.Fatal("an index is outside the palette")
		}
	})
}
