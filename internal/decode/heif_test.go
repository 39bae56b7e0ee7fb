package decode

import (
	"bytes"
	"encoding/binary"
	"testing"

	"github.com/refprep/refprep/internal/fault"
)

func TestHEIFMemoryGoesByTheCodedSize(t *testing.T) {
	for _, name := range []string{"plain.heic", "plain.avif", "10-bit.avif"} {
		data := readFixture(t, name)
		honest := mustOpen(t, data)
		if got, _ := largestFrame(data); got != paddedPixels(96, 64) {
			t.Errorf("%s: the largest frame has %d pixels, want those of 96x64", name, got)
		}
		binary.BigEndian.PutUint64(data[bytes.Index(data, []byte("ispe"))+8:], 8<<32|8)
		im := mustOpen(t, data)
		if im.Width != 8 || im.Memory() != honest.Memory() {
			t.Errorf("%s: declared %d wide, it needs %d bytes, not %d", name, im.Width, im.Memory(), honest.Memory())
		}
		if _, err := readAll(t.Context(), im, nil); err == nil || fault.CodeOf(err) == fault.Internal {
			t.Errorf("%s: decoding gave %v", name, err)
		}
	}
}
