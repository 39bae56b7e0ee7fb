package coco

import (
	"encoding/json"
	"hash/crc32"
	"image"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/refprep/refprep/internal/fault"
)

func drawn(m RLE) []uint8 {
	pixels := slices.Repeat([]uint8{7}, m.Width*m.Height)
	m.Draw(pixels)
	return pixels
}

// bitmapOf sets the bits past each row's end, which must not matter.
func bitmapOf(m RLE) Bitmap {
	b := Bitmap{m.Width, m.Height, slices.Repeat([]uint64{math.MaxUint64}, RowWords(m.Width)*m.Height)}
	for i, value := range drawn(m) {
		x := i % m.Width
		b.Row(i / m.Width)[x/64] &^= uint64(1-value) << (x % 64)
	}
	return b
}

func checkRoundTrips(t *testing.T, mask RLE) {
	t.Helper()
	compressed, _ := json.Marshal(mask)
	numbers, _ := json.Marshal(map[string]any{"size": []int{mask.Height, mask.Width}, "counts": mask.Counts})
	for _, text := range [][]byte{compressed, numbers} {
		if again, err := Parse(text, mask.Width, mask.Height); err != nil || !reflect.DeepEqual(again, mask) {
			t.Fatalf("Parse(%s) = %v, %v; want %v", text, again, err, mask)
		}
	}
	if again, _ := bitmapOf(mask).Encode(func(int) error { return nil }); !reflect.DeepEqual(again, mask) {
		t.Fatalf("encoding the pixels gives %v, want %v", again, mask)
	}
}

func TestMasksMatchPycocotools(t *testing.T) {
	file, err := os.ReadFile("testdata/cases.json")
	if err != nil {
		t.Fatal(err)
	}
	var cases []struct {
		Width, Height, Area int
		Polygons            json.RawMessage
		Counts              string
		Box                 [4]int
		CRC32               uint32
	}
	if err := json.Unmarshal(file, &cases); err != nil || len(cases) == 0 {
		t.Fatal("no cases:", err)
	}
	for _, c := range cases {
		mask, err := Parse(c.Polygons, c.Width, c.Height)
		if err != nil {
			t.Fatal(err)
		}
		box := image.Rect(c.Box[0], c.Box[1], c.Box[0]+c.Box[2], c.Box[1]+c.Box[3])
		if mask.Compressed() != c.Counts || mask.Area() != c.Area || mask.Bounds() != box || crc32.ChecksumIEEE(drawn(mask)) != c.CRC32 {
			t.Fatalf("%s gives %q, %d pixels in %v; want %+v", c.Polygons, mask.Compressed(), mask.Area(), mask.Bounds(), c)
		}
		checkRoundTrips(t, mask)
	}
}

func TestSpellingsOfOneMask(t *testing.T) {
	const plain = `{"size": [2, 3], "counts": [2, 2, 2]}`
	for name, text := range map[string]string{
		"plain":           plain,
		"BOM and CRLF":    "\ufeff\r\n" + plain + "\r\n",
		"UTF-16":          "\xff\xfe" + strings.Join(strings.Split(plain, ""), "\x00") + "\x00",
		"floats":          `{"counts": [2.0, 2.0, 2.0], "size": [2.0, 3.0], "iscrowd": 1}`,
		"empty runs":      `{"size": [2, 3], "counts": [1, 0, 1, 1, 0, 1, 2, 0]}`,
		"far coordinates": `[[1, -1e12, 2, -1e12, 2, 1e12, 1, 1e12]]`,
	} {
		mask, err := Parse([]byte(text), 3, 2)
		if !IsSegmentation([]byte(text)) || err != nil || !slices.Equal(mask.Counts, []uint32{2, 2, 2}) {
			t.Errorf("%s: got %v, %v", name, mask, err)
		}
	}
	for _, file := range []string{"", " ", "\x89PNG\r\n", "\xff\xd8\xff", "BM["} {
		if IsSegmentation([]byte(file)) {
			t.Errorf("%q is taken for a segmentation", file)
		}
	}
}

var refusals = map[string]string{
	`[[1, 2, 3, 4, 5, 6, 7]]`:                   "odd number",
	`[1, 2, 3, 4, 5, 6]`:                        "list of polygons",
	`[[[1, 2], [3, 4], [5, 6]]]`:                "flat list",
	`[["1", 2, 3, 4, 5, 6]]`:                    "flat list",
	`[[1e999, 2, 3, 4, 5, 6]]`:                  "1e999",
	`[[1e30, 2, 3, 4, 5, 6]]`:                   "beyond",
	`[[1, 1, 2, 2]]`:                            "three points",
	`[]`:                                        "three points",
	`[[1, 2, 3, 4, 5, NaN]]`:                    "NaN is not a finite number (at line 1, column 18",
	`[[1, 2, 3, 4, 5, 6],]`:                     "trailing comma",
	`[[1, 2, 3`:                                 "not valid JSON",
	`[[1, 2, 3, 4, 5, 6]] []`:                   "more after",
	`7`:                                         "list of polygons",
	`{"segmentation": [[1, 2, 3, 4, 5, 6]]}`:    "only its segmentation",
	`{"size": [2, 3, 1], "counts": [6]}`:        "[height, width]",
	`{"size": [3, 2], "counts": [6]}`:           "are [2, 3]",
	`{"size": [2, 3], "counts": [5]}`:           "5 of the image's 6",
	`{"size": [2, 3], "counts": [5, 2]}`:        "more than",
	`{"size": [2, 3], "counts": [4294967302]}`:  "more than",
	`{"size": [2, 3], "counts": [3, -1, 4]}`:    "run of -1",
	`{"size": [2, 3], "counts": [2.5, 3.5]}`:    "run of 2.5",
	`{"size": [2, 3], "counts": "b'6'"}`:        "compressed text",
	`{"size": [2, 3], "counts": "PPPPPPPPPP6"}`: "compressed text",
	`{"size": [2, 3], "counts": "6P"}`:          "middle of a number",
}

func TestRefusals(t *testing.T) {
	check := func(text, want string) {
		if _, err := Parse([]byte(text), 3, 2); fault.CodeOf(err) != fault.BadMask || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want bad_mask with %q", text, err, want)
		}
	}
	for text, want := range refusals {
		check(text, want)
	}
	check("[["+strings.Repeat("0,0,9,9,", 20000)+"0,1]]", "cross the image's columns")
}

func FuzzParse(f *testing.F) {
	for text := range refusals {
		f.Add([]byte(text), uint8(2), uint8(1))
	}
	f.Add([]byte(`{"size": [2, 3], "counts": "222"}`), uint8(2), uint8(1))
	f.Add([]byte(`[[-3.5, 2, 80, 40.25, 1e9, -7e8], [5, 5, 60, 9, 30, 70]]`), uint8(69), uint8(49))
	f.Fuzz(func(t *testing.T, text []byte, lastX, lastY uint8) {
		mask, err := Parse(text, int(lastX)+1, int(lastY)+1)
		if err == nil {
			checkRoundTrips(t, mask)
		} else if fault.CodeOf(err) != fault.BadMask {
			t.Fatal(err)
		}
	})
}
