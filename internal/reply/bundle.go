package reply

import (
	"bytes"
	"context"
	"io"
	"mime/multipart"
	"net/textproto"
	"strconv"

	"github.com/klauspost/compress/gzip"

	"github.com/refprep/refprep/internal/limit"
	"github.com/refprep/refprep/internal/oip"
)

// Bundle joins replies into one multipart/form-data document, which a browser reads with Response.formData.
type Bundle struct {
	buffer     bytes.Buffer
	compressor *gzip.Writer
	parts      *multipart.Writer
	count      int
}

// BundleMemory returns a bound on what a bundle takes for a reply of that size, in a buffer that doubles as it grows.
func BundleMemory(size int64) int64 { return 3*size + 1<<20 }

// NewBundle returns an empty bundle.
func NewBundle(compressed bool) *Bundle {
	b := &Bundle{}
	var to io.Writer = &b.buffer
	if compressed {
		b.compressor, _ = gzip.NewWriterLevel(to, gzip.BestSpeed) // Only a wrong level fails.
		to = b.compressor
	}
	b.parts = multipart.NewWriter(to)
	return b
}

// Add copies a reply into the next part, which is named by its number from 0 and also gets the given headers.
func (b *Bundle) Add(ctx context.Context, r *Reply, header textproto.MIMEHeader) error {
	name := strconv.Itoa(b.count)
	b.count++
	header.Set("Content-Disposition", multipart.FileContentDisposition(name, name)) // A part without a file name is read as text.
	header.Set("Content-Type", r.ContentType)
	if r.JSONLength > 0 {
		header.Set(oip.LengthHeader, strconv.FormatInt(r.JSONLength, 10))
	}
	part, err := b.parts.CreatePart(header)
	if err == nil {
		_, err = r.Body.WriteTo(limit.UntilDone(ctx, part))
	}
	return err
}

// Reply ends the bundle.
func (b *Bundle) Reply() *Reply {
	_ = b.parts.Close() // Writing to a buffer cannot fail.
	coding := ""
	if b.compressor != nil {
		_, coding = b.compressor.Close(), "gzip"
	}
	r := Raw(b.parts.FormDataContentType(), b.buffer.Bytes())
	r.ContentEncoding = coding
	return r
}
