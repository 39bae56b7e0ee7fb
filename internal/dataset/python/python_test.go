package python

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/refprep/refprep/internal/dataset/fuzzcheck"
)

const steps = 1 << 16

// samples returns the files that hold VALUE of testdata/generate.py.
func samples(t testing.TB, pattern string) map[string][]byte {
	t.Helper()
	paths, _ := filepath.Glob("testdata/" + pattern + ".bin")
	files := map[string][]byte{}
	for _, path := range paths {
		files[path], _ = os.ReadFile(path)
	}
	if len(files) < 2 {
		t.Fatalf("found %d files for %s", len(files), pattern)
	}
	return files
}

func TestDecodeGivesWhatPythonWrote(t *testing.T) {
	wantBytes := make([]byte, 512)
	for i := range wantBytes {
		wantBytes[i] = byte(i)
	}
	wantInts := []int64{0, 255, 256, 65536, -1, math.MinInt32 - 1, 1 << 40, math.MaxInt64, math.MinInt64, -7}
	for name, data := range samples(t, "*") {
		t.Run(name, func(t *testing.T) {
			v, err := Decode(data, steps)
			if err != nil {
				t.Fatal(err)
			}
			if got, _ := Bytes(Field(v, "bytes")); !bytes.Equal(got, wantBytes) {
				t.Errorf("bytes = %v", got)
			}
			if got, ok := Bytes(Field(v, "empty")); !ok || len(got) != 0 {
				t.Errorf("empty = %v, %v", got, ok)
			}
			if got, _ := Text(Field(v, "text")); got != "naïve 犬" {
				t.Errorf("text = %q", got)
			}
			if _, ok := Bytes(Field(v, "text")); ok {
				t.Error("a str passed for bytes")
			}
			items, _ := List(Field(v, "ints"))
			var ints []int64
			for _, item := range items {
				if n, ok := Int(item); ok {
					ints = append(ints, n)
				}
			}
			if !slices.Equal(ints, wantInts) {
				t.Errorf("ints = %v", ints)
			}
			unused, _ := List(Field(v, "unused"))
			if len(unused) != 5 || unused[0] != nil || unused[1] != true {
				t.Fatalf("unused = %v", unused)
			}
			if n, ok := Int(unused[4]); ok {
				t.Errorf("an array passed for the int %d", n)
			}
			nested, _ := List(Field(v, "nested"))
			if got, _ := Text(Field(nested[0], "a")); got != "x" || len(nested) != 3 {
				t.Errorf("nested = %v", nested)
			}
		})
	}
}

func TestEveryCutPickleIsRefused(t *testing.T) {
	for name, data := range samples(t, "pickle-*") {
		for length := range data {
			if _, err := Decode(data[:length], steps); err == nil {
				t.Fatalf("%s: the first %d bytes were accepted", name, length)
			}
		}
	}
}

// hostilePickles maps a pickle to a part of its error, or to "" if it is harmless as inert data.
var hostilePickles = map[string]string{
	"\x80\x04\x8e\xff\xff\xff\xff\xff\xff\xff\x7fab.": "cut short",
	"\x80\x04B\xff\xff\xff\xffab.":                    "cut short",
	"\x80\x04\x95\xff\xff\xff\xff\xff\xff\xff\xffN.":  "",
	"\x80\x04Nr\xff\xff\xff\xff.":                     "",
	"\x80\x04h\x07.":                                  "never stored",
	"\x80\x04\xff":                                    "opcode 0xff",
	"\x80\x06N.":                                      "protocol 6",
	"\x80\x04.":                                       "before its value",
	"\x80\x04](\x85.":                                 "operands",
	"\x80\x04}(Nu.":                                   "operands",
	"\x80\x04]\x94h\x00a.":                            "", // A list that holds itself.
	"\x80\x02cbuiltins\nprint\nX\x02\x00\x00\x00hi\x85R.":    "",
	"\x80\x04]" + strings.Repeat("q\x00h\x00\x86", 99) + ".": "", // 2^99 leaves.
	"\x80\x04]" + strings.Repeat("\x85", 60_000) + ".":       "",
	"\x80\x04" + strings.Repeat("]", 1<<20):                  "too many",
	"\x80\x04" + strings.Repeat("(", 1<<20):                  "too many",
	"\x80\x04N" + strings.Repeat("\x94", 1<<20):              "too many",
}

func TestHostilePicklesAreCheap(t *testing.T) {
	for pickle, want := range hostilePickles {
		fuzzcheck.Frugal(t, []byte(pickle), func() {
			_, err := Decode([]byte(pickle), steps)
			if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("%.30q: got %v, want %q", pickle, err, want)
			}
		})
	}
}

// arrowStream returns a value whose schema has depth levels of null fields, each with width times one child.
func arrowStream(depth, width int) []byte {
	stream := make([]byte, arrowStreamStart)
	for _, kind := range []byte{schemaMessage, batchMessage} {
		b := flatbuffers.NewBuilder(0)
		b.StartObject(0)
		header := b.EndObject()
		for level := 0; level <= depth && kind == schemaMessage; level++ {
			children := b.CreateVectorOfTables(slices.Repeat([]flatbuffers.UOffsetT{header}, min(level, 1)*width))
			b.StartObject(6)
			if level == depth {
				b.PrependUOffsetTSlot(1, children, 0)
			} else {
				b.PrependByteSlot(2, nullType, 0)
				b.PrependUOffsetTSlot(5, children, 0)
			}
			header = b.EndObject()
		}
		b.StartObject(3)
		b.PrependByteSlot(1, kind, 0)
		b.PrependUOffsetTSlot(2, header, 0)
		b.FinishSizePrefixed(b.EndObject())
		stream = append(le.AppendUint32(stream, continuationMarker), b.FinishedBytes()...)
	}
	return stream
}

func TestArrowSchemaCannotExplode(t *testing.T) {
	if _, err := Decode(arrowStream(3, 2), steps); err != nil {
		t.Fatalf("a modest schema: %v", err)
	}
	for _, stream := range [][]byte{arrowStream(60, 2), arrowStream(500, 1), arrowStream(1, 5000)} {
		if _, err := Decode(stream, steps); !strings.Contains(fmt.Sprint(err), "nested too") {
			t.Errorf("got %v", err)
		}
	}
}

func TestArrowRowsCannotExplode(t *testing.T) {
	endless := column{kind: listType, children: []*column{{kind: nullType}}}
	endless.buffers[0] = []byte{0, 0, 0, 0, 0xFF, 0xFF, 0xFF, 0x7F}
	if _, err := endless.value(0, new(steps)); !strings.Contains(fmt.Sprint(err), "too many") {
		t.Errorf("got %v", err)
	}
}

func TestArrowSurvivesEveryDamagedByte(t *testing.T) {
	for _, sound := range samples(t, "pyarrow-*") {
		for i := range sound {
			data := bytes.Clone(sound)
			data[i] ^= 0x7F
			fuzzcheck.Frugal(t, data, func() { _, _ = Decode(data, steps) })
		}
	}
}

type countingReader struct {
	io.ReaderAt
	bytes int
}

func (r *countingReader) ReadAt(p []byte, offset int64) (int, error) {
	r.bytes += len(p)
	return r.ReaderAt.ReadAt(p, offset)
}

func TestSkimReadsAroundLongStrings(t *testing.T) {
	str := func(n int) []byte { return append(le.AppendUint32([]byte{opBinBytes}, uint32(n)), make([]byte, n)...) }
	pickle := slices.Concat([]byte("\x80\x04"), str(1<<20), str(2*readAhead), []byte("K\x07\x87."))
	file := &countingReader{ReaderAt: bytes.NewReader(pickle)}
	v, err := Skim(io.NewSectionReader(file, 0, int64(len(pickle))), steps)
	items, _ := List(v)
	if err != nil || len(items) != 3 {
		t.Fatalf("got %d items, %v", len(items), err)
	}
	_, readLong := Bytes(items[0])
	short, _ := Bytes(items[1])
	if readLong || len(short) != 2*readAhead || items[2] != int64(7) || file.bytes > 5*readAhead {
		t.Errorf("got %v, %d bytes and %v from reads of %d bytes", readLong, len(short), items[2], file.bytes)
	}
}

func TestLatin1AgreesWithUTF8(t *testing.T) {
	// Every pair of bytes: alone, inside a word, ending one, and across two.
	prefixes := []string{"", "éa", "aÿ§b", "éèaÿ"}
	for i := range len(prefixes) << 16 {
		encoded := le.AppendUint16([]byte(prefixes[i>>16]), uint16(i))
		var want []byte
		wantOK := true
		for _, r := range string(encoded) {
			want, wantOK = append(want, byte(r)), wantOK && r < 256
		}
		if got, ok := latin1(encoded); ok != wantOK || ok && !bytes.Equal(got, want) {
			t.Fatalf("latin1(%q) = %q, %v; want %q, %v", encoded, got, ok, want, wantOK)
		}
	}
}

func TestInt64s(t *testing.T) {
	for _, tt := range []struct {
		descr, data string
		want        []int64
	}{
		{"<i2", "\xfe\xff\x01\x02", []int64{-2, 513}},
		{">i2", "\xff\xfe\x01\x02", []int64{-2, 258}},
		{"|u1", "\xff\x01", []int64{255, 1}},
		{"<u8", strings.Repeat("\xff", 16), nil},
		{"<f2", "\x00\x00\x00\x00", nil},
		{"<i2", "\x00\x00\x00", nil},
	} {
		got, err := Array{Descr: tt.descr, Shape: []int{2}, Data: []byte(tt.data)}.Int64s()
		if !slices.Equal(got, tt.want) || (err != nil) != (tt.want == nil) {
			t.Errorf("%s %q: got %v, %v; want %v", tt.descr, tt.data, got, err, tt.want)
		}
	}
}
