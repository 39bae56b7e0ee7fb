package form

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"mime/multipart"
	"mime/quotedprintable"
	"net/textproto"
	"slices"
	"strings"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/preprocess"
)

var errBadMultipart = fault.New(fault.BadRequest,
	"the multipart body is cut short, or does not have the boundary that its Content-Type names. Let the client set that header")

func (f *Form) readMultipart(body []byte, boundary string) error {
	if boundary == "" {
		return fault.New(fault.BadRequest, "the Content-Type multipart/form-data has no boundary. Do not set that header yourself: the client adds it, with the boundary")
	}
	// Empty parts and repeated options count against no other limit.
	mostParts, parts := f.limits.Samples*(f.limits.Masks+len(f.fields))+f.limits.Expressions+1000, 0
	return eachPart(body, boundary, func(part *multipart.Part, content []byte) error {
		const longestFilename = 1024
		name, filename := part.FormName(), part.FileName()
		switch parts++; {
		case parts > mostParts:
			return fault.New(fault.TooLarge, "the body has over %d parts, more than --max-samples, --max-masks and --max-expressions allow. Send fewer", mostParts)
		case name == "":
			return fault.New(fault.BadRequest, `a part has no readable name. Each needs Content-Disposition: form-data; name="..."`)
		case f.AnyFile && !f.isSetting(name) && !isPredictorMark(name, content):
			f.Files = append(f.Files, preprocess.File{Name: fault.Clip(name), Data: content})
			return nil
		}
		return f.addNamed(name, preprocess.File{Name: strings.Clone(filename[:min(len(filename), longestFilename)]), Data: content})
	})
}

// eachPart calls use with each part's header, and its content as a slice of the body.
// multipart.Reader would copy the content twice and scan it bytewise, which takes a quarter of a large BMP's request.
func eachPart(body []byte, boundary string, use func(header *multipart.Part, content []byte) error) error {
	marker := []byte("--" + boundary)
	_, rest, found := cutDelimiter(body, marker)
	var section bytes.Reader
	lines := bufio.NewReaderSize(&section, 512)
	for found {
		if bytes.HasPrefix(rest, []byte("--")) {
			return nil
		}
		lineEnd, next, _ := bytes.Cut(rest, []byte("\n"))
		var text []byte
		if text, rest, found = cutDelimiter(next, marker); !found {
			break
		}
		const longestHeader = 64 << 10
		start := text[:min(len(text), longestHeader)]
		section.Reset(start)
		lines.Reset(&section)
		header, err := textproto.NewReader(lines).ReadMIMEHeader()
		if err != nil {
			break
		}
		// The line break before a delimiter belongs to it. A sender who ends the delimiter's line with a bare \n puts one there too.
		content := bytes.TrimSuffix(text[len(start)-section.Len()-lines.Buffered():], []byte("\n"))
		if bytes.HasSuffix(lineEnd, []byte("\r")) {
			content = bytes.TrimSuffix(content, []byte("\r"))
		}
		if strings.EqualFold(header.Get("Content-Transfer-Encoding"), "quoted-printable") {
			// The decoder writes only behind what it has read.
			n, err := io.ReadFull(quotedprintable.NewReader(bytes.NewReader(content)), content)
			if content = content[:n]; err != nil && !errors.Is(err, io.ErrUnexpectedEOF) && !errors.Is(err, io.EOF) {
				break
			}
		}
		if err := use(&multipart.Part{Header: header}, slices.Clip(content)); err != nil {
			return err
		}
	}
	return errBadMultipart
}

// cutDelimiter cuts text around the first marker that starts a line and is followed by white space or by --.
func cutDelimiter(text, marker []byte) (before, after []byte, found bool) {
	for from := 0; ; {
		i := bytes.Index(text[from:], marker)
		if i < 0 {
			return nil, nil, false
		}
		before, after = text[:from+i], text[from+i+len(marker):]
		startsLine := len(before) == 0 || before[len(before)-1] == '\n'
		if startsLine && (bytes.HasPrefix(after, []byte("--")) || len(after) > 0 && strings.IndexByte(" \t\r\n", after[0]) >= 0) {
			return before, after, true
		}
		from += i + len(marker)
	}
}
