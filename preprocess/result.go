package preprocess

import (
	"time"

	"github.com/refprep/refprep/internal/pool"
	"github.com/refprep/refprep/tensor"
)

// Result is what every pipeline gives and every reply format encodes.
type Result struct {
	Tensors []tensor.Tensor
	Meta    Meta
	// Stages has the time spent on each kind of work, summed over samples.
	Stages []Stage

	buffers buffers
}

// Stage is the time that one kind of work took.
type Stage struct {
	Name string
	Time time.Duration
}

// Release lets later results reuse the tensors' memory, which must not be read afterwards.
// Without it the garbage collector frees them, more slowly.
func (r *Result) Release() {
	for _, data := range r.buffers {
		pool.Put(data)
	}
	r.Tensors, r.buffers = nil, nil
}

// Meta describes how the tensors were made.
type Meta struct {
	Profile     string           `json:"profile,omitempty"`
	Norm        *NormMeta        `json:"img_norm_cfg,omitempty"`
	Images      []ImageMeta      `json:"images,omitempty"`
	Expressions []ExpressionMeta `json:"expressions,omitempty"`
	// Warnings is empty if there is nothing to tell.
	Warnings []Warning `json:"warnings"`
	// Records is for the caller: the small fields of the dataset records that the samples came from.
	Records []any `json:"records,omitempty"`
}

// NormMeta is mmdetection's img_norm_cfg.
type NormMeta struct {
	Mean    [3]float64 `json:"mean"`
	Std     [3]float64 `json:"std"`
	Rescale bool       `json:"rescale"`
	ToRGB   bool       `json:"to_rgb"`
}

// ImageMeta describes one sample's image. Shapes are height, width, channels.
type ImageMeta struct {
	Filename string `json:"filename"`
	Format   string `json:"format"`
	// Orientation is the EXIF orientation that was applied.
	Orientation int `json:"orientation"`
	// Exact is set if the pixels are those of the chosen decoder. It is not for HEIC and AVIF, whose decoders do not agree to the bit.
	Exact        bool   `json:"exact"`
	Flip         bool   `json:"flip"`
	UprightShape [3]int `json:"ori_shape"`
	// ResizedShape is that of the model's input without its padding.
	ResizedShape [3]int `json:"img_shape"`
	PaddedShape  [3]int `json:"pad_shape"`
	// ScaleFactor multiplies a box's x1, y1, x2, y2.
	ScaleFactor [4]float32 `json:"scale_factor"`
	// Window is x1, y1, x2, y2 of the area that the model's input shows, in pixels of the upright image.
	// Only a crop or a letterbox sets it, and it reaches past the image where they add a border.
	Window *[4]float64 `json:"window,omitempty"`
}

// ExpressionMeta has one expression's tokens, without padding.
type ExpressionMeta struct {
	Tokens    []string `json:"tokens"`
	Truncated bool     `json:"truncated"`
}

// Warning tells of something in the input that the caller may not know, and that shapes the tensors.
type Warning struct {
	// Code is transparency_dropped, stray_bytes, unknown_words, empty_mask or box_outside.
	Code   string `json:"code"`
	Field  string `json:"field"`
	Detail string `json:"detail"`
}
