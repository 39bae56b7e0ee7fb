package coco

import (
	"bytes"
	"math"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/jsonwalk"
)

// maxCoordinate keeps the fine grid well within the whole numbers that a float64 holds.
const maxCoordinate = 1e12

func badMask(format string, args ...any) error { return fault.New(fault.BadMask, format, args...) }

func asUTF8(file []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), file) // What cannot be converted is then not JSON.
	return text
}

// IsSegmentation reports whether a file starts as a JSON list or object, which no image does.
func IsSegmentation(file []byte) bool {
	start := bytes.TrimSpace(asUTF8(file[:min(len(file), 256)]))
	return len(start) > 0 && (start[0] == '[' || start[0] == '{')
}

// Memory returns the most bytes that Parse needs for a text of that length.
func Memory(textBytes, width, height int) int {
	// An edge takes four characters or more, and crosses each column at most once.
	crossings := min(textBytes/4*width, maxCrossings(width*height))
	return 8*textBytes + 16*crossings
}

// Parse reads the JSON of an annotation's segmentation, for an image of the given size:
// a list of polygons, or an RLE whose counts are text or numbers. Its errors have the code bad_mask.
func Parse(text []byte, width, height int) (RLE, error) {
	if width*height > math.MaxUint32 {
		return RLE{}, badMask("COCO's masks cannot describe an image of %dx%d pixels", width, height)
	}
	value := jsontext.Value(bytes.TrimSpace(asUTF8(text)))
	if err := jsonwalk.Walk(value, "it", jsonwalk.Reader.Skip); err != nil {
		return RLE{}, badMask("%v", err)
	}
	switch value.Kind() {
	case '[':
		return parsePolygons(value, width, height)
	case '{':
		return parseRLE(value, width, height)
	}
	return RLE{}, badMask("a COCO segmentation is a list of polygons, or an object with size and counts")
}

// newDecoder reads in place, as it does from a bytes.Buffer only.
func newDecoder(text []byte) *jsontext.Decoder { return jsontext.NewDecoder(bytes.NewBuffer(text)) }

// eachNumber visits the members of the list that comes next, in JSON that is known to be valid.
func eachNumber(decoder *jsontext.Decoder, what string, visit func(float64) error) error {
	_, _ = decoder.ReadToken()
	for decoder.PeekKind() != ']' {
		value, _ := decoder.ReadValue()
		number, err := strconv.ParseFloat(string(value), 64)
		if err != nil {
			return badMask("%s must be a flat list of numbers, but holds %s", what, fault.Quote(string(value)))
		}
		if err := visit(number); err != nil {
			return err
		}
	}
	_, _ = decoder.ReadToken()
	return nil
}

func parsePolygons(text []byte, width, height int) (RLE, error) {
	decoder := newDecoder(text)
	_, _ = decoder.ReadToken()
	shape, mostPoints := outlines{width: width, height: height}, 0
	for decoder.PeekKind() != ']' {
		if decoder.PeekKind() != '[' {
			return RLE{}, badMask("a segmentation is a list of polygons, even if it has only one: [[x1, y1, x2, y2, ...]]. " +
				"In a JSON body, mask is a list of such segmentations")
		}
		points, err := tracePolygon(decoder, &shape)
		if err != nil {
			return RLE{}, err
		}
		mostPoints = max(mostPoints, points)
	}
	// Annotations do hold stray points and lines beside real polygons. Alone, they are more likely a box.
	if mostPoints < 3 {
		return RLE{}, badMask("it has no polygon of three points or more. Send a box as boxes, and an empty mask as RLE")
	}
	return shape.union(), nil
}

func tracePolygon(decoder *jsontext.Decoder, shape *outlines) (points int, err error) {
	var first, last point
	var x, coordinates int
	err = eachNumber(decoder, "a polygon", func(coordinate float64) error {
		if math.Abs(coordinate) > maxCoordinate {
			return badMask("a polygon has the coordinate %g, which is beyond ±%g", coordinate, maxCoordinate)
		}
		if coordinates++; coordinates%2 == 1 {
			x = toGrid(coordinate)
			return nil
		}
		previous := last
		if last = (point{x, toGrid(coordinate)}); coordinates == 2 {
			first = last
			return nil
		}
		return shape.addEdge(previous, last)
	})
	if err != nil {
		return 0, err
	}
	if coordinates%2 == 1 {
		return 0, badMask("a polygon has %d coordinates, an odd number. Send an x and a y for each point", coordinates)
	}
	if err := shape.addEdge(last, first); err != nil {
		return 0, err
	}
	shape.closePolygon()
	return coordinates / 2, nil
}

func parseRLE(text []byte, width, height int) (RLE, error) {
	var object struct {
		Size   [2]float64     `json:"size"`
		Counts jsontext.Value `json:"counts"`
	}
	err := json.Unmarshal(text, &object)
	if kind := object.Counts.Kind(); err != nil || object.Size == [2]float64{} || kind != '"' && kind != '[' {
		return RLE{}, badMask(`an RLE is {"size": [height, width], "counts": text or numbers}. Of an annotation, send only its segmentation`)
	}
	if object.Size != [2]float64{float64(height), float64(width)} {
		return RLE{}, badMask("its size is [%g, %g], but the image's height and width are [%d, %d]", object.Size[0], object.Size[1], height, width)
	}
	mask, pixels := builder{RLE: RLE{Width: width, Height: height}}, width*height
	covered, foreground := 0, false
	addRun := func(count float64) error {
		if count < 0 || count != math.Trunc(count) {
			return badMask("it has a run of %g pixels. Counts are whole numbers from 0", count)
		}
		if count > float64(pixels-covered) {
			return badMask("its runs cover more than the image's %d pixels", pixels)
		}
		if foreground {
			mask.add(covered, covered+int(count))
		}
		covered, foreground = covered+int(count), !foreground
		return nil
	}
	if object.Counts.Kind() == '[' {
		err = eachNumber(newDecoder(object.Counts), "counts", addRun)
	} else {
		compressed, _ := jsontext.AppendUnquote(nil, object.Counts)
		err = eachCompressedCount(compressed, addRun)
	}
	if err == nil && covered < pixels {
		err = badMask("its runs cover %d of the image's %d pixels", covered, pixels)
	}
	if err != nil {
		return RLE{}, err
	}
	return mask.finish(), nil
}

// eachCompressedCount undoes RLE.Compressed.
func eachCompressedCount(text []byte, visit func(float64) error) error {
	const longestCount = 7 * groupBits // Bits for any difference of two uint32.
	var value int64
	var earlier [2]int64
	index, shift := 0, 0
	for at, character := range text {
		group := character - firstCharacter
		if group >= 2*continuesBit || shift == longestCount {
			return badMask("its counts are not COCO's compressed text, from %s on", fault.Quote(string(text[at:])))
		}
		value |= int64(group&groupMask) << shift
		if shift += groupBits; group&continuesBit != 0 {
			continue
		}
		if group&signBit != 0 {
			value -= 1 << shift
		}
		if index >= firstRelative {
			value += earlier[index%2]
		}
		if err := visit(float64(value)); err != nil {
			return err
		}
		earlier[index%2] = value
		index, value, shift = index+1, 0, 0
	}
	if shift > 0 {
		return badMask("its counts end in the middle of a number")
	}
	return nil
}
