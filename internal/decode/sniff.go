package decode

import (
	"bytes"
	"encoding/base64"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/refprep/refprep/internal/decode/codec"
	"github.com/refprep/refprep/internal/decode/heif"
	"github.com/refprep/refprep/internal/fault"
)

// SendAnImage is the advice that ends the refusal of a file in no known format.
const SendAnImage = "send a JPEG, PNG, WebP, GIF, BMP, TIFF, HEIC or AVIF file"

var signatures = []struct {
	magic  string
	format Format
}{
	{"\xff\xd8\xff", codec.JPEG},
	{"\x89PNG\r\n\x1a\n", codec.PNG},
	{"GIF87a", codec.GIF},
	{"GIF89a", codec.GIF},
	{"II*\x00", codec.TIFF},
	{"MM\x00*", codec.TIFF},
	{"II+\x00", codec.TIFF},
	{"MM\x00+", codec.TIFF},
}

// otherFiles are the binary files that people send by mistake.
var otherFiles = []struct {
	offset      int
	magic, name string
}{
	{0, "%PDF-", "a PDF document"},
	{0, "%!PS", "a PostScript document"},
	{0, "PK\x03\x04", "a ZIP archive (or an Office, .npz or PyTorch file)"},
	{0, "\x1f\x8b", "gzip data"},
	{0, "\x28\xb5\x2f\xfd", "Zstandard data"},
	{0, "7z\xbc\xaf", "a 7z archive"},
	{0, "Rar!\x1a", "a RAR archive"},
	{257, "ustar", "a tar archive"},
	{0, "\xff\x0a", "a JPEG XL image"},
	{4, "JXL \r\n", "a JPEG XL image"},
	{4, "jP  \r\n", "a JPEG 2000 image"},
	{0, "\xff\x4f\xff\x51", "a JPEG 2000 image"},
	{0, "II\xbc", "a JPEG XR image"},
	{0, "8BPS", "a Photoshop document"},
	{0, "v/1\x01", "an OpenEXR image"},
	{0, "#?RADIANCE", "a Radiance HDR image"},
	{0, "qoif", "a QOI image"},
	{0, "DDS ", "a DDS texture"},
	{128, "DICM", "a DICOM file"},
	{0, "\x93NUMPY", "a NumPy .npy array"},
	{4, "ftypcrx ", "a Canon raw photo"},
	{0, "FUJIFILMCCD", "a Fujifilm raw photo"},
	{4, "ftypqt  ", "a QuickTime video"},
	{4, "ftypM4A ", "an M4A audio file"},
	{4, "ftyp", "an MP4 video"},
	{0, "\x00\x00\x01\x00", "a Windows icon (ICO)"},
	{0, "\x1a\x45\xdf\xa3", "a WebM or Matroska video"},
	{8, "AVI ", "an AVI video"},
	{8, "WAVE", "a WAV audio file"},
	{0, "OggS", "an Ogg audio or video file"},
	{0, "ID3\x03", "an MP3 audio file"},
	{0, "ID3\x04", "an MP3 audio file"},
	{0, "\xef\xbf\xbdPNG", "a PNG that was read as text, which destroyed its bytes"},
	{0, "\xc2\x89PNG", "a PNG that was read as text, which changed its bytes"},
	{0, "\xef\xbf\xbd\xef\xbf\xbd\xef\xbf\xbd", "a JPEG that was read as text, which destroyed its bytes"},
	{0, "\xc3\xbf\xc3\x98\xc3\xbf", "a JPEG that was read as text, which changed its bytes"},
}

// IsImage reports whether a file starts as one of the formats that Open reads.
func IsImage(start []byte) bool { return formatOf(start) != "" }

// sniff returns the format of data, or a refusal that says what data is instead.
func sniff(data []byte) (Format, error) {
	if format := formatOf(data); format != "" {
		return format, nil
	}
	if len(data) == 0 {
		return "", fault.New(fault.CorruptImage, "the file is empty; %s", SendAnImage)
	}
	for _, s := range signatures {
		if len(data) > 1 && len(data) < len(s.magic) && s.magic[:len(data)] == string(data) {
			return "", codec.CutShort(s.format)
		}
	}
	if codec.HasAt(data, 0, "\x89PNG") {
		return "", codec.Corrupt(codec.PNG, "its line ends were converted, as if it were text")
	}
	return "", fault.New(fault.UnsupportedFormat, "%s", describe(data))
}

func formatOf(data []byte) Format {
	for _, s := range signatures {
		if codec.HasAt(data, 0, s.magic) {
			return s.format
		}
	}
	switch {
	case codec.HasAt(data, 0, "RIFF") && codec.HasAt(data, 8, "WEBP"):
		return codec.WebP
	case codec.HasAt(data, 4, "ftyp"):
		return heif.FormatOf(data)
	case codec.HasAt(data, 0, "BM") && !isText(data[:min(len(data), 18)]): // Not BMW.jpg.
		return codec.BMP
	}
	return ""
}

// describe says what a file that is no supported image looks like. It never quotes the file.
func describe(data []byte) string {
	for _, other := range otherFiles {
		if codec.HasAt(data, other.offset, other.magic) {
			return looksLike(other.name)
		}
	}
	if len(data) > 2 && data[0] == 'P' && '1' <= data[1] && data[1] <= '7' && data[2] == '\n' {
		return looksLike("a Netpbm (PBM, PGM or PPM) image")
	}
	head := data[:min(len(data), 1024)]
	if !isText(head) {
		return "this is not an image in a known format; " + SendAnImage
	}
	return describeText(strings.Trim(string(head), "\ufeff \t\r\n"), len(data) == len(head))
}

// LooksLikePath is the message for a path that was sent in place of its file.
const LooksLikePath = "this looks like a file's path, not its contents"

func describeText(text string, whole bool) string {
	lower := strings.ToLower(text)
	startsWith := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(lower, p) })
	}
	isMarkup := startsWith("<")
	switch {
	case isMarkup && (strings.Contains(lower, "<html") || strings.Contains(lower, "<!doctype html")):
		return looksLike("an HTML page, perhaps an error page saved in place of the image")
	case isMarkup && strings.Contains(lower, "<svg"):
		return "this looks like an SVG drawing, which has no pixels; render it to a PNG and send that"
	case startsWith("<?xml"):
		return looksLike("an XML document, perhaps an error reply saved in place of the image")
	case isMarkup:
		return looksLike("HTML or XML")
	case startsWith("[object "):
		return "this is a JavaScript object turned into text; append the File or Blob itself to the FormData"
	case startsWith("{", "[") && (!whole || strings.HasSuffix(text, "}") || strings.HasSuffix(text, "]")):
		return looksLike("JSON")
	case startsWith("version https://git-lfs"):
		return "this is a Git LFS pointer, not the image; run `git lfs pull` and send the real file"
	case startsWith("http://", "https://", "ftp://", "s3://", "gs://", "file://", "blob:", "www."):
		return "this is a URL, and the service never fetches a URL; download the image and send the file itself"
	case startsWith("data:"):
		return "this is a data: URL as text; send it in a JSON request, or send the file's own bytes"
	case isBase64Image(text):
		return "this is an image as base64 text; send the file's own bytes, or encode them once in a JSON request"
	case whole && isPath(text):
		return LooksLikePath
	}
	return looksLike("text")
}

func looksLike(name string) string { return "this looks like " + name + "; " + SendAnImage }

func isText(head []byte) bool {
	// A head may end inside a character.
	return len(bytes.ToValidUTF8(head, nil)) > len(head)-min(utf8.UTFMax, len(head)) &&
		!bytes.ContainsFunc(head, func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) })
}

func isBase64Image(text string) bool {
	const enough = 32
	if len(text) < enough {
		return false
	}
	head, err := base64.StdEncoding.DecodeString(strings.NewReplacer("-", "+", "_", "/").Replace(text[:enough]))
	return err == nil && formatOf(head) != ""
}

func isPath(text string) bool {
	extension := len(path.Ext(text))
	return !strings.Contains(text, "\n") && (strings.ContainsAny(text, `/\`) || 2 < extension && extension <= 5)
}
