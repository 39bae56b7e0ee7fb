package dataset

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/refprep/refprep/internal/fault"
)

// tarOf returns a tar of files under root. Contents that start with "=>" or "->" make a hard or symbolic link.
func tarOf(root string, files map[string]string) []byte {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		content, header := files[name], tar.Header{Name: root + name}
		if target, ok := strings.CutPrefix(content, "=>"); ok {
			header.Typeflag, header.Linkname, content = tar.TypeLink, root+target, ""
		} else if target, ok := strings.CutPrefix(content, "->"); ok {
			header.Typeflag, header.Linkname, content = tar.TypeSymlink, target, ""
		}
		header.Size = int64(len(content))
		must(0, w.WriteHeader(&header))
		must(w.Write([]byte(content)))
	}
	must(0, w.Close())
	return archive.Bytes()
}

func tempFile(t *testing.T, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "store")
	check(t, os.WriteFile(path, data, 0o600))
	return path
}

var untidyVOC = map[string]string{
	"ImageSets/Segmentation/val.txt": "a\r\n\r\n  hard \r\nsoft\nloop\noutside\nunlabelled",
	"JPEGImages/a.jpg":               "image a",
	"JPEGImages/hard.jpg":            "=>JPEGImages/a.jpg",
	"JPEGImages/soft.jpg":            "->../JPEGImages/hard.jpg",
	"JPEGImages/loop.jpg":            "->loop.jpg",
	"JPEGImages/outside.jpg":         "->" + must(filepath.Abs("testdata/voc.tar")),
	"JPEGImages/unlabelled.jpg":      "image",
	"SegmentationClass/a.png":        "label a",
	"SegmentationClass/hard.png":     "label",
	"SegmentationClass/soft.png":     "label",
}

func TestVOCSplitsAndPaddleModes(t *testing.T) {
	store, want := mount(t, kindVOC, "testdata/voc.tar"), expected(t, "trainval")
	for _, tt := range []struct {
		p           parameters
		first, size int
	}{
		{nil, 0, 3},
		{parameters{"split": "train"}, 0, 2},
		{parameters{"split": "Val"}, 2, 1},
		{parameters{"mode": "train"}, 0, 3},
		{parameters{"mode": "TEST"}, 0, 2},
		{parameters{"mode": "valid", "split": "val"}, 2, 1},
	} {
		s := read(t, store, tt.p, tt.size-1)
		if err := differences(s, 0, want[tt.first+tt.size-1]); err != nil || s.Profile != "voc" {
			t.Errorf("%v: profile %q, %v", tt.p, s.Profile, err)
		}
		refused(t, store, tt.p, tt.size, fault.NotFound, "index", "no record")
	}
	refused(t, store, parameters{"mode": "val"}, 0, fault.BadOption, "mode", "test, train, valid")
	refused(t, store, parameters{"mode": "train", "split": "train"}, 0, fault.BadOption, "mode", "split=trainval")
}

func TestVOCReadsUntidyTars(t *testing.T) {
	for _, root := range []string{"./VOCdevkit/VOC2012/", "VOC2012/", "./", "/" + strings.Repeat("deep/", 60)} {
		store, val := mount(t, kindVOC, tempFile(t, tarOf(root, untidyVOC))), parameters{"split": "val"}
		if got := store.Lengths(); !maps.Equal(got, map[string]int{"val": 6}) {
			t.Fatalf("%s: got %v", root, got)
		}
		for i, sample := range read(t, store, val, 0, 1, 2).Samples {
			if string(sample.Image.Data) != "image a" {
				t.Errorf("%s: image %d is %q", root, i, sample.Image.Data)
			}
		}
		for i, name := range []string{"loop.jpg", "outside.jpg", "unlabelled.png"} {
			refused(t, store, val, 3+i, fault.CorruptImage, "index", `lacks "`+name)
		}
		refused(t, store, nil, 0, fault.BadOption, "split", "use one of val")
	}
}

func yearsOfVOC(years ...string) []byte {
	files := map[string]string{}
	for _, year := range years {
		files[year+"/ImageSets/Segmentation/trainval.txt"] = "a"
		files[year+"/JPEGImages/a.jpg"], files[year+"/SegmentationClass/a.png"] = year, year
	}
	return tarOf("VOCdevkit/", files)
}

func TestVOCPrefers2012(t *testing.T) {
	store := mount(t, kindVOC, tempFile(t, yearsOfVOC("VOC2007", "VOC2012", "__MACOSX/VOC2012")))
	if got := read(t, store, nil, 0).Samples[0].Image.Data; string(got) != "VOC2012" {
		t.Errorf("read %s", got)
	}
}

func TestVOCRefusesTarsThatItCannotServe(t *testing.T) {
	sound := must(os.ReadFile("testdata/voc.tar"))
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	must(w.Write(sound))
	check(t, w.Close())
	for want, data := range map[string][]byte{
		"gunzip":           zipped.Bytes(),
		"cut short":        sound[:5000],
		"has no folder":    tarOf("", map[string]string{"photo.jpg": "image"}),
		"no id":            tarOf("", map[string]string{"ImageSets/Segmentation/val.txt": "a"}),
		"too many":         tarOf("", map[string]string{"ImageSets/Segmentation/val.txt": strings.Repeat("a\n", maxListBytes)}),
		"several datasets": yearsOfVOC("VOC2007", "VOC2010"),
	} {
		if _, err := Open(kindVOC, tempFile(t, data)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
