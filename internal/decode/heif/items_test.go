package heif

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/refprep/refprep/internal/decode/codec"
	"github.com/refprep/refprep/internal/decode/decodetest"
	"github.com/refprep/refprep/internal/fault"
)

// item is an image or other data in a file. Items are numbered from 1.
type item struct {
	kind       string
	data       []byte
	properties [][]byte
	references map[string][]uint16
}

func fields(values ...any) (encoded []byte) {
	for _, value := range values {
		if text, ok := value.(string); ok {
			value = []byte(text)
		}
		encoded, _ = binary.Append(encoded, binary.BigEndian, value)
	}
	return encoded
}

func box(kind string, values ...any) []byte { return appendBox(nil, kind, fields(values...)) }

const version0 = uint32(0)

func size(width, height uint32) []byte { return box("ispe", version0, width, height) }

// heic makes a file whose last item is the primary image.
func heic(items ...item) []byte {
	var properties [][]byte
	var infos, references, links, pixels []byte
	for i, it := range items {
		id := uint16(i + 1)
		infos = append(infos, box("infe", uint32(2<<24), id, uint16(0), it.kind, "\x00")...)
		for kind, to := range it.references {
			references = append(references, box(kind, id, uint16(len(to)), to)...)
		}
		links = append(links, fields(id, uint8(len(it.properties)))...)
		for _, property := range it.properties {
			at := slices.IndexFunc(properties, func(known []byte) bool { return bytes.Equal(known, property) })
			if at < 0 {
				at, properties = len(properties), append(properties, property)
			}
			links = append(links, byte(at+1))
		}
		pixels = append(pixels, it.data...)
	}
	count, brands := uint16(len(items)), box("ftyp", "heic", version0, "mif1heic")
	meta := func(offset int) []byte {
		var places []byte
		for i, it := range items {
			places = append(places, fields([]uint16{uint16(i + 1), 0, 1}, uint32(offset), uint32(len(it.data)))...)
			offset += len(it.data)
		}
		return box("meta", version0, box("hdlr", version0, version0, "pict", make([]byte, 13)), box("pitm", version0, count),
			box("iloc", version0, "\x44\x00", count, places), box("iinf", version0, count, infos), box("iref", version0, references),
			box("iprp", box("ipco", slices.Concat(properties...)), box("ipma", version0, uint32(count), links)))
	}
	return slices.Concat(brands, meta(len(brands)+len(meta(0))+boxHeader), box("mdat", pixels))
}

// frame takes the one frame of a fixture, and gives it these properties after its codec's own.
func frame(t *testing.T, fixture string, properties ...[]byte) item {
	file := decodetest.Read(t, fixture)
	known := firstBox(firstBox(firstBox(file, "meta")[versionAndFlags:], "iprp"), "ipco")
	return item{kind: "hvc1", data: firstBox(file, "mdat"), properties: append([][]byte{box("hvcC", firstBox(known, "hvcC"))}, properties...)}
}

func grid(side uint16, tile int) item {
	return item{"grid", fields(version0, side, side), [][]byte{size(uint32(side), uint32(side))}, map[string][]uint16{"dimg": {uint16(tile)}}}
}

func decode(ctx context.Context, data []byte) (*codec.Image, []byte, codec.Notes, error) {
	im, err := Open(ctx, data, codec.Options{})
	if err != nil {
		return nil, nil, codec.Notes{}, err
	}
	pix, notes, err := decodetest.ReadAll(ctx, im, codec.RowOptions{})
	return im, pix, notes, err
}

func TestRotationMayBeListedBeforeTheSize(t *testing.T) {
	turn := box("irot", uint8(3))
	_, want, _, err := decode(t.Context(), heic(frame(t, "plain.heic", size(96, 64), turn)))
	if err != nil {
		t.Fatal(err)
	}
	im, got, _, err := decode(t.Context(), heic(frame(t, "plain.heic", turn, size(96, 64))))
	if err != nil || im.Width != 64 || im.Height != 96 || !bytes.Equal(got, want) {
		t.Errorf("got other pixels, %+v and %v", im, err)
	}
}

// In iOS 18's photos the EXIF and each auxiliary image belong both to the primary image and to a tone-mapped one.
func TestPhotoWithAGainMapIsItsPrimaryImage(t *testing.T) {
	const gainMapID, toneMappedID, primaryID = 1, 3, 4
	for kind, transparent := range map[string]bool{"urn:com:apple:photo:2020:aux:hdrgainmap": false, "urn:mpeg:hevc:2015:auxid:1": true} {
		primary, auxiliary := frame(t, "plain.heic", size(96, 64)), frame(t, "plain.heic", size(96, 64), box("auxC", version0, kind, "\x00"))
		auxiliary.references = map[string][]uint16{"auxl": {toneMappedID, primaryID}}
		exif := item{kind: "Exif", data: fields(version0, "MM\x00*"), references: map[string][]uint16{"cdsc": {primaryID, toneMappedID}}}
		toneMapped := item{"tmap", make([]byte, 62), [][]byte{size(96, 64)}, map[string][]uint16{"dimg": {primaryID, gainMapID}}}
		_, want, _, _ := decode(t.Context(), heic(primary))
		_, got, notes, err := decode(t.Context(), heic(auxiliary, exif, toneMapped, primary))
		if err != nil || notes.TransparencyDropped != transparent {
			t.Fatalf("with %s: %+v, %v", kind, notes, err)
		}
		checkNear(t, kind, got, want, 1)
	}
}

func TestWhatLibheifLacksIsNotCalledDamage(t *testing.T) {
	future := frame(t, "plain.heic", size(96, 64))
	future.kind = "xyz1"
	for name, data := range map[string][]byte{
		"an unknown codec": heic(future),
		"a sequence alone": slices.Concat(box("ftyp", "avis", version0, "avismsf1"), box("moov", "x"), box("mdat", "x")),
	} {
		if _, _, _, err := decode(t.Context(), data); fault.CodeOf(err) != fault.UnsupportedFormat {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

// libde265 skips the blocks after the damage, and leaves them as malloc gave them.
func TestUndecodedBlocksShowNoOtherPhoto(t *testing.T) {
	decoded := 0
	for bit := range 16 {
		damaged := frame(t, "plain.heic", size(96, 64))
		damaged.data[12+bit] ^= 1 << (bit % 8)
		var replies [][]byte
		for _, earlier := range []string{"plain.heic", "bt709-limited.heic", "lossless.avif"} {
			if _, _, _, err := decode(t.Context(), decodetest.Read(t, earlier)); err != nil {
				t.Fatal(err)
			}
			_, pix, _, _ := decode(t.Context(), heic(damaged))
			replies = append(replies, pix)
		}
		if len(slices.CompactFunc(replies, bytes.Equal)) > 1 {
			t.Errorf("with bit %d flipped, the pixels depend on the file before", bit)
		}
		decoded += min(len(replies[0]), 1)
	}
	if decoded == 0 {
		t.Skip("this libheif refuses them all")
	}
}

func TestLongChainOfItemsIsRefused(t *testing.T) {
	items := []item{frame(t, "plain.heic", size(96, 64))}
	for id := range uint16(9000) {
		items = append(items, item{"iden", []byte{0}, [][]byte{size(96, 64)}, map[string][]uint16{"dimg": {id + 1}}})
	}
	if _, _, _, err := decode(t.Context(), heic(items...)); err == nil || fault.CodeOf(err) == fault.Internal {
		t.Errorf("got %v", err)
	}
	decodetest.WaitForIdleDecoder(t)
}

func TestNestedGridsKeepToTheDeclaredMemory(t *testing.T) {
	const libraries = 16 << 20
	items := []item{frame(t, "large.heic", size(2048, 2048))}
	for tile := range 40 {
		items = append(items, grid(2048, tile+1))
	}
	im, err := Open(t.Context(), heic(items...), codec.Options{})
	done := make(chan error, 1)
	go func() {
		if err == nil {
			_, _, err = decodetest.ReadAll(t.Context(), im, codec.RowOptions{})
		}
		done <- err
	}()
	for im != nil && len(done) == 0 {
		for _, process := range decodetest.Descendants(t, os.Getpid()) {
			if process.Resident > im.Memory()+libraries {
				t.Fatalf("a child holds %d bytes, and the image declared %d", process.Resident, im.Memory())
			}
		}
	}
	if err := <-done; err != nil && fault.CodeOf(err) != fault.TooLarge {
		t.Errorf("got %v", err)
	}
}

func TestFrameLargerThanDeclaredIsRefused(t *testing.T) {
	_, _, _, err := decode(t.Context(), heic(frame(t, "large.heic", size(8, 8))))
	if code := fault.CodeOf(err); code != fault.TooLarge && code != fault.CorruptImage {
		t.Errorf("got %v", err)
	}
}

func TestDecodingStopsAtTheDeadline(t *testing.T) {
	im := decodetest.MustOpen(t, Open, decodetest.Read(t, "large.heic"), codec.OpenCV)
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Millisecond)
	defer cancel()
	if _, err := im.Rows(ctx, codec.RowOptions{}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	decodetest.WaitForIdleDecoder(t)
}

func TestOpenImagesHoldNoProcessAndOutliveTheirContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	images := make([]*codec.Image, 50)
	for i := range images {
		var err error
		if images[i], err = Open(ctx, decodetest.Read(t, "plain.avif"), codec.Options{}); err != nil {
			t.Fatal(err)
		}
	}
	decodetest.WaitForIdleDecoder(t)
	cancel()
	if _, _, err := decodetest.ReadAll(t.Context(), images[0], codec.RowOptions{}); err != nil {
		t.Error(err)
	}
}
