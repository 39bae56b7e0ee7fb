package reply

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"slices"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/geometry"
	"github.com/refprep/refprep/internal/oip"
	"github.com/refprep/refprep/internal/option"
	"github.com/refprep/refprep/internal/preview"
	"github.com/refprep/refprep/postprocess"
	"github.com/refprep/refprep/preprocess"
	"github.com/refprep/refprep/tensor"
)

// ResultsOutput is the one output of an inference response that holds Objects.
const ResultsOutput = "results"

// Objects is what a model found, and the JSON reply that says so.
type Objects struct {
	Results  []postprocess.Result `json:"results"`
	Warnings []preprocess.Warning `json:"warnings,omitempty"`
	// Photo is the first result's, as rows of RGB. With it, png is an overlay. Without it, png is the masks alone.
	Photo []uint8 `json:"-"`
}

// Room bounds the reply that EncodeObjects makes.
type Room struct {
	MaxReply int64
	// Reserve is asked before memory is taken, except for JSON, which package postprocess has counted.
	Reserve func(bytes int64) error
}

// EncodeObjects encodes in the format of the options.
func (e Encoder) EncodeObjects(ctx context.Context, found Objects, room Room) (*Reply, error) {
	switch e.Options.Format {
	case option.PNG:
		return e.encodePicture(ctx, found, room)
	case option.JSON:
		text, err := json.Marshal(found)
		if err != nil {
			return nil, err
		}
		if err := e.checkSize(int64(len(text)), room.MaxReply); err != nil {
			return nil, err
		}
		if e.Inference != nil {
			return e.encodeAsOutput(text)
		}
		return Raw(ContentTypes[option.JSON], text), nil
	}
	return e.encodeObjectTensors(ctx, found, room)
}

func sizeOf(result postprocess.Result) geometry.Size {
	return geometry.Size{Width: result.Size[1], Height: result.Size[0]}
}

func (e Encoder) encodePicture(ctx context.Context, found Objects, room Room) (_ *Reply, err error) {
	size := sizeOf(found.Results[0])
	var objects []preview.Object
	for _, object := range found.Results[0].Objects {
		objects = append(objects, preview.Object{Box: object.Box, Mask: object.Mask})
	}
	var file []byte
	switch {
	case found.Photo != nil:
		if err = e.checkSize(preview.FileBytes(size), room.MaxReply); err == nil {
			err = room.Reserve(preview.Memory(size))
		}
		if err == nil {
			file, err = preview.Overlay(ctx, found.Photo, size, objects)
		}
	case e.Options.Recipe.Kind == option.BoxesRecipe:
		err = fault.At("format", fault.BadOption, "png shows masks, and this recipe gives only boxes. Choose another format")
	default:
		if err = room.Reserve(preview.Memory(size) / 2); err == nil { // Its pixels have one channel, not four.
			file, err = preview.Masks(ctx, size, objects)
		}
		if err == nil {
			err = e.checkSize(int64(len(file)), room.MaxReply)
		}
	}
	return Raw(ContentTypes[option.PNG], file), err
}

// encodeAsOutput wraps the JSON in an inference response, as the one element of a BYTES tensor.
func (e Encoder) encodeAsOutput(text []byte) (*Reply, error) {
	output := map[string]any{"name": ResultsOutput, "datatype": "BYTES", "shape": []int{1}}
	response := map[string]any{"model_name": e.Inference.Model, "model_version": e.Inference.Version, "outputs": []any{output}}
	if id := e.Inference.Request.ID; id != "" {
		response["id"] = id
	}
	if !e.isBinary(0) {
		output["data"] = []string{string(text)}
		body, err := json.Marshal(response)
		return Raw(ContentTypes[option.JSON], body), err
	}
	output["parameters"] = map[string]int{"binary_data_size": 4 + len(text)}
	header, err := json.Marshal(response)
	r := Raw(ContentTypes[option.OIP], slices.Concat(header, binary.LittleEndian.AppendUint32(nil, uint32(len(text))), text))
	r.JSONLength = int64(len(header))
	return r, err
}

// ObjectsMetadata describes the output that encodeAsOutput gives.
func ObjectsMetadata() oip.TensorMetadata {
	return oip.TensorMetadata{Name: ResultsOutput, Datatype: "BYTES", Shape: []int{1}}
}

// objectsMeta says how much of the padded tensors each result fills.
type objectsMeta struct {
	Profile  string               `json:"profile"`
	Sizes    [][2]int             `json:"sizes"`
	Counts   []int                `json:"counts"`
	Warnings []preprocess.Warning `json:"warnings"`
}

// encodeObjectTensors pads with zeros to the most objects in a result, and masks at the bottom and right to the largest photo.
func (e Encoder) encodeObjectTensors(ctx context.Context, found Objects, room Room) (*Reply, error) {
	o := *e.Options
	o.Outputs, e.Options = nil, &o // That option names the model's inputs.
	meta := objectsMeta{Profile: o.Profile, Warnings: append([]preprocess.Warning{}, found.Warnings...)}
	var largest geometry.Size
	for _, result := range found.Results {
		meta.Sizes, meta.Counts, largest = append(meta.Sizes, result.Size), append(meta.Counts, len(result.Objects)), largest.Cover(sizeOf(result))
	}
	rows, most := len(found.Results), slices.Max(meta.Counts)
	masks := &tensor.Tensor{Name: option.Masks, DType: tensor.Uint8, Shape: []int{rows, most, largest.Height, largest.Width}}
	boxes := &tensor.Tensor{Name: option.Boxes, DType: tensor.Float32, Shape: []int{rows, most, 4}}
	scores := &tensor.Tensor{Name: "scores", DType: tensor.Float32, Shape: []int{rows, most}}
	expressions := &tensor.Tensor{Name: "expressions", DType: tensor.Int64, Shape: []int{rows, most}}
	wanted := []*tensor.Tensor{masks, boxes, scores}
	if o.Recipe.Kind == option.BoxesRecipe {
		wanted = wanted[1:]
	}
	if o.Recipe.Kind != option.MaskRecipe && o.Recipe.PairsTogether() {
		wanted = append(wanted, expressions)
	}
	tensors, err := e.allocate(wanted, room)
	if err != nil {
		return nil, err
	}
	for row, result := range found.Results {
		for k, object := range result.Objects {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			at, score := row*most+k, float32(1)
			if object.Score != nil {
				score = *object.Score
			}
			tensor.View[float32](scores.Data)[at] = score
			copy(tensor.View[float32](boxes.Data)[4*at:], object.Box[:])
			if object.Expression != nil {
				tensor.View[int64](expressions.Data)[at] = int64(*object.Expression)
			}
			if object.Mask != nil {
				drawPadded(masks.Data[at*largest.Width*largest.Height:], largest.Width, object.Mask)
			}
		}
	}
	return e.EncodeTensors(ctx, tensors, meta)
}

// allocate gives the tensors data of zeros, if the reply and the memory have room for them.
func (e Encoder) allocate(wanted []*tensor.Tensor, room Room) (tensors []tensor.Tensor, _ error) {
	var bytes int64
	for _, t := range wanted {
		tensors, bytes = append(tensors, *t), bytes+int64(t.Bytes())
	}
	encoding, err := e.Check(tensors, room.MaxReply)
	if err != nil {
		return nil, err
	}
	if err := room.Reserve(bytes + encoding); err != nil {
		return nil, err
	}
	for i, t := range wanted {
		t.Data = make([]byte, t.Bytes())
		tensors[i] = *t
	}
	return tensors, nil
}

// drawPadded draws a mask into a plane of zeros whose rows may be longer than its own.
func drawPadded(plane []uint8, stride int, mask *postprocess.Mask) {
	mask.Draw(plane)
	for y := mask.Height - 1; y >= 0 && stride > mask.Width; y-- {
		row := plane[y*stride:][:stride]
		copy(row, plane[y*mask.Width:][:mask.Width])
		clear(row[mask.Width:])
	}
}
