package png

import (
	"bytes"
	"compress/flate"
	"context"
	"encoding/binary"
	"hash/adler32"
	"io"
	"slices"
	"testing"

	"github.com/refprep/refprep/internal/decode/codec"
	"github.com/refprep/refprep/internal/decode/decodetest"
)

// mendChecksums lets mutations reach past the CRCs, and past the Adler-32 of a stream in one IDAT.
func mendChecksums(data []byte) {
	for rest := data[min(len(signature), len(data)):]; ; {
		c, after, err := cutChunk(rest)
		if err != nil {
			return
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

func TestDamagedFileOwesNothingToEarlierOnes(t *testing.T) {
	decodetest.CheckDamage(t, Open, 10, mendChecksums)
}

func FuzzFixtures(f *testing.F) {
	decodetest.Fuzz(f, func(ctx context.Context, data []byte, options codec.Options) (*codec.Image, error) {
		data = slices.Clone(data)
		mendChecksums(data)
		return Open(ctx, data, options)
	})
}
