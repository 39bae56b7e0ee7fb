package preprocess

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/refprep/refprep/internal/fault"
)

// planBoxes checks a sample's boxes, and moves them to the model's input.
func (s *samplePlan) planBoxes(given []Box, field string) error {
	if most := s.options.MaxBoxes; most > 0 && len(given) > most {
		return fault.At(field, BadBoxes, "there are %d boxes, and max_boxes is %d. Send fewer, or raise it", len(given), most)
	}
	s.boxes = make([]Box, len(given))
	warned := false
	for k, box := range given {
		corners, err := cornersOf(box, s.options.BoxFormat)
		if err != nil {
			return fault.At(field, BadBoxes, "box %d, %v, %v", k, box, err)
		}
		if doubt := s.doubt(corners); doubt != "" && !warned {
			s.warnings, warned = append(s.warnings, Warning{"box_outside", field, fmt.Sprintf("box %d, %v, %s", k, box, doubt)}), true
		}
		s.boxes[k] = s.geometry.MoveBox(corners)
	}
	return nil
}

func cornersOf(box Box, format string) (Box, error) {
	if format == "xywh" {
		if box[2] < 0 || box[3] < 0 {
			return box, fault.New(BadBoxes, "has a negative width or height. With box_format=xywh, send x,y,width,height")
		}
		box[2], box[3] = float32(asWritten(box[0])+asWritten(box[2])), float32(asWritten(box[1])+asWritten(box[3]))
	}
	switch {
	case box[2] < box[0] || box[3] < box[1]:
		return box, fault.New(BadBoxes, "ends before it starts. Send corners, x1,y1,x2,y2; if this is x,y,w,h, add box_format=xywh")
	case slices.ContainsFunc(box[:], func(v float32) bool { return !(math.Abs(float64(v)) <= math.MaxFloat32) }):
		return box, fault.New(BadBoxes, "has a number that is not a finite float32. Send pixels of the upright image")
	}
	return box, nil
}

// asWritten returns the decimal that a float32 stands for. Python adds COCO's numbers as float64, and rounds only their sum.
func asWritten(value float32) float64 {
	decimal, _ := strconv.ParseFloat(strconv.FormatFloat(float64(value), 'g', -1, 32), 64) // It reads whatever it wrote.
	return decimal
}

// doubt says why a box is probably not in pixels of this image, or returns "".
func (s *samplePlan) doubt(box Box) string {
	upright := s.geometry.Upright()
	switch {
	case box == Box{}: // Padding.
	case box[0] >= float32(upright.Width) || box[1] >= float32(upright.Height) || box[0] < 0 && box[2] <= 0 || box[1] < 0 && box[3] <= 0:
		return fmt.Sprintf("lies wholly outside the image, which is %v pixels when upright", upright)
	case slices.Min(box[:]) >= 0 && slices.Max(box[:]) <= 1 && upright.Width*upright.Height > 1:
		return fmt.Sprintf("lies within the first pixel. If these are fractions, multiply them by the upright image's size, %v", upright)
	}
	return ""
}
