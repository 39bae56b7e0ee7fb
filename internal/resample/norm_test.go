package resample

import (
	"fmt"
	"hash/crc32"
	"testing"

	"github.com/refprep/refprep/tensor"
)

var imageNet = Norm{Rescale: true, Mean: [3]float32{0.485, 0.456, 0.406}, Std: [3]float32{0.229, 0.224, 0.225}}

func TestRowMatchesLibraries(t *testing.T) {
	const width = 2003
	eachInstructionSet(t, func(t *testing.T) {
		for _, c := range loadCases(t).Norm {
			plane := width * c.Norm.DType.Size()
			values := make([]byte, channels*plane)
			c.Norm.Writer().Row(values, plane, rowOf(noise(width, 1)))
			if crc32.ChecksumIEEE(values) != c.CRC {
				t.Errorf("%+v: values differ", c.Norm)
			}
		}
	})
}

func BenchmarkRow(b *testing.B) {
	for _, size := range [][2]int{{480, 480}, {1216, 800}} {
		for _, dtype := range []tensor.DType{tensor.Float32, tensor.Float16, tensor.Uint8} {
			for _, layout := range []string{"chw", "hwc"} {
				b.Run(fmt.Sprintf("%dx%d/%s/%s", size[0], size[1], dtype, layout), func(b *testing.B) {
					n := imageNet
					n.DType, n.Planar, n.BGR = dtype, layout == "chw", true
					row, stride := rowOf(noise(size[0], 1)), size[0]*dtype.Size()
					values := make([]byte, channels*size[1]*stride)
					if !n.Planar {
						stride *= channels
					}
					for b.Loop() {
						w := n.Writer()
						for y := range size[1] {
							w.Row(values[y*stride:], len(values)/channels, row)
						}
					}
				})
			}
		}
	}
}
