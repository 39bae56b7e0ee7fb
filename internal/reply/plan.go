package reply

import (
	"slices"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/option"
	"github.com/refprep/refprep/internal/preview"
	"github.com/refprep/refprep/preprocess"
	"github.com/refprep/refprep/tensor"
)

// Prepare turns a request's format into what the pipeline must make for it.
func Prepare(request preprocess.Request) preprocess.Request {
	switch o := *request.Options; {
	case o.Format == option.PNG:
		request.Options = preview.Options(&o)
	case o.Format.IsOIP():
		if o.RepeatImages == "auto" {
			o.RepeatImages = "true"
		}
		request.Options, request.ForModel = &o, true
	}
	return request
}

// Check refuses planned tensors that the format cannot carry, or that could take over maxReply bytes in it.
// It returns the memory that encoding them takes, besides their own.
func (e Encoder) Check(tensors []tensor.Tensor, maxReply int64) (memory int64, _ error) {
	o := e.Options
	hasPixels := slices.ContainsFunc(tensors, func(t tensor.Tensor) bool { return o.SourceOf(t.Name) == option.PixelValues })
	switch {
	case o.Format == option.PNG && !hasPixels:
		return 0, fault.At("format", fault.BadOption, "png shows an image, and this request has none. Choose another format")
	case o.Format == option.OIPJSON && o.DType == tensor.Float16 && hasPixels:
		return 0, fault.At("dtype", fault.BadOption, "model servers do not take float16 in JSON. Send format=oip, or dtype=float32")
	}
	size, memory := e.bound(tensors)
	return memory, e.checkSize(size, maxReply)
}

func (e Encoder) checkSize(size, maxReply int64) error {
	if size <= maxReply {
		return nil
	}
	return fault.New(fault.TooLarge, "as %s the reply could take %s, and the limit is %s (--max-reply). Ask for smaller or fewer tensors",
		e.Options.Format, fault.Size(size), fault.Size(maxReply))
}

// bound returns the most bytes that the tensors take in the reply, and how many of those need a buffer of their own.
func (e Encoder) bound(tensors []tensor.Tensor) (size, buffered int64) {
	switch e.Options.Format {
	case option.Summary:
		return 0, 0
	case option.PNG:
		canvas := preview.SizeOf(tensors[0], e.Options)
		return preview.FileBytes(canvas), preview.Memory(canvas)
	}
	for i, t := range tensors {
		if e.isBinary(i) {
			size += int64(t.Bytes())
		} else {
			buffered += textBytes(t, e.Options)
		}
	}
	size += buffered
	if e.compresses() {
		buffered += 2 * size
	}
	return size, buffered
}

// textBytes returns a bound on the size of a tensor's data as JSON.
func textBytes(t tensor.Tensor, o *option.Set) int64 {
	widest := tensor.MaxTextBytes(t.DType)
	switch source := o.SourceOf(t.Name); {
	case source == option.PixelValues && t.DType != tensor.Uint8:
		widest = tensor.TextBytes(t.DType, 0)
		for value := range o.Levels() {
			widest = max(widest, tensor.TextBytes(t.DType, float64(value)))
		}
	case source == option.Masks || source == option.PixelMask:
		widest = tensor.TextBytes(t.DType, 1)
	case source == option.Label:
		widest = tensor.TextBytes(t.DType, option.IgnoreLabel)
	}
	return int64(t.Len()) * int64(widest)
}
