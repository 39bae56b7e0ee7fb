package hub

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/refprep/refprep/internal/geometry"
	"github.com/refprep/refprep/internal/option"
)

// idleImageKeys change no value that refprep gives, unless the class has read them.
var idleImageKeys = []string{
	"do_convert_rgb", "return_tensors", "disable_grouping", "image_seq_length", // Images are opened as RGB.
	"format", "do_convert_annotations", "mask_size", "mask_pad_size", // These are for annotations.
	"size", "default_to_square", "resample", "max_size", "size_divisor", "do_center_crop", "crop_size", "pad_size",
	"rescale_factor", "image_mean", "image_std", "pad_and_return_pixel_mask", "model_type", "transformers_version",
}

func (m *Model) readImages(f *folder, processor *processorClass, backend Backend) error {
	class, err := f.imageClass(processor)
	if err != nil {
		return err
	}
	if class.torchvisionOnly {
		backend = Torchvision
	}
	config := f.images
	if class.prepare != nil {
		class.prepare(config)
	}
	// A key that is null stays so: transformers then skips its step.
	config.putDefaults(class.defaults)
	config.putDefaults(commonDefaults)

	m.set("decoder", "pillow")
	m.readResize(config, class, backend)
	if !class.pixelMask && get(config, "do_center_crop", false) {
		m.set("crop", exactSizeAt(config, "crop_size"))
	}
	m.readValues(config, backend)
	pads := get(config, "do_pad", false)
	if pads && !config.isNull("pad_size") {
		m.set("pad_size", exactSizeAt(config, "pad_size"))
	}
	m.extraOutputs = append(m.extraOutputs, class.outputs...)
	if pads && class.pixelMask {
		m.extraOutputs = append(m.extraOutputs, option.PixelMask)
	}
	config.expect("data_format", `"channels_first"`)
	config.expect("device", `"cpu"`)
	config.expect("input_data_format")
	config.refuseUnread(idleImageKeys...)
	return config.err()
}

// filters lists each backend's filters by Pillow's number. For Lanczos, torchvision's result depends on its version.
var filters = map[Backend]map[int]string{
	PIL:         {0: "pillow-nearest", 1: "pillow-lanczos", 2: "pillow-bilinear", 3: "pillow-bicubic", 4: "pillow-box", 5: "pillow-hamming"},
	Torchvision: {0: "torchvision-nearest", 2: "torchvision-bilinear", 3: "torchvision-bicubic"},
}

func (m *Model) readResize(config *object, class *imageClass, backend Backend) {
	resizes, number := get(config, "do_resize", false), get(config, "resample", -1)
	filter, known := filters[backend][number]
	m.set("filter", cmp.Or(filter, filters[backend][2])) // Even without a resize, its library places the crop.
	if !resizes {
		m.set("size", "none")
		return
	}
	if !known {
		config.fail("resample", "is %s, which refprep cannot reproduce with the %s backend", config.raw("resample"), backend)
	}
	form, size := sizeAt(config, "size", get(config, "default_to_square", false))
	rule, known := class.rules[form]
	if !known {
		config.fail("size", "has %s, which this image processor does not take", form)
	}
	switch {
	case rule == viltRule:
		longest := float64(1333) // A variable, so that the quotient is rounded as in Python.
		size.Width = int(longest / 800 * float64(size.Height))
		m.set("size_multiple", get(config, "size_divisor", 1))
	case rule == "longest-edge":
		size.Height = size.Width
	case form == bothEdges: // No short side comes out longer than the long one.
		size.Height = min(size.Height, size.Width)
	}
	m.set("size", size)
	if rule != stretch {
		m.set("keep_ratio", true)
		m.set("size_rule", rule)
	}
}

// sizeForm lists the keys of a size: the one that the size option has as its width, and then any other.
type sizeForm string

const (
	exactSize    sizeForm = "width and height"
	shortestEdge sizeForm = "shortest_edge"
	longestEdge  sizeForm = "longest_edge"
	bothEdges    sizeForm = "longest_edge and shortest_edge"
	largestSize  sizeForm = "max_width and max_height"
)

// sizeAt reads a size in any of its spellings. A bare number is a square's side, or else the shortest edge.
func sizeAt(config *object, key string, square bool) (sizeForm, geometry.Size) {
	sides := map[string]int{}
	switch raw := config.raw(key); {
	case config.isNumber(key) && square:
		sides["width"], sides["height"] = get(config, key, 0), get(config, key, 0)
	case config.isNumber(key):
		sides["shortest_edge"] = get(config, key, 0)
	case strings.HasPrefix(raw, "["):
		if pair := get(config, key, []int{}); len(pair) == 2 {
			sides["height"], sides["width"] = pair[0], pair[1]
		}
	default:
		sides = get(config, key, sides)
		maps.DeleteFunc(sides, func(_ string, side int) bool { return side == 0 }) // Some versions save the others as null.
	}
	for _, form := range []sizeForm{exactSize, shortestEdge, longestEdge, bothEdges, largestSize} {
		keys := strings.Split(string(form), " and ")
		if size := (geometry.Size{Width: sides[keys[0]], Height: sides[keys[len(keys)-1]]}); len(keys) == len(sides) && min(size.Width, size.Height) > 0 {
			return form, size
		}
	}
	config.fail(key, "is %s, which is no size that refprep can reproduce", config.shown(key))
	return exactSize, geometry.Size{}
}

func exactSizeAt(config *object, key string) geometry.Size {
	form, size := sizeAt(config, key, true)
	if form != exactSize {
		config.fail(key, "has %s, and needs %s", form, exactSize)
	}
	return size
}

// readValues reads how pixels become values.
func (m *Model) readValues(config *object, backend Backend) {
	rescales, normalizes := get(config, "do_rescale", false), get(config, "do_normalize", false)
	m.set("rescale", rescales)
	if rescales {
		m.set("rescale_factor", get(config, "rescale_factor", 0.0))
	}
	if normalizes {
		m.set("mean", commaList(perChannel(config, "image_mean")))
		m.set("std", commaList(perChannel(config, "image_std")))
	} else {
		m.set("mean", 0)
		m.set("std", 1)
	}
	switch {
	case !rescales && !normalizes:
		m.set("dtype", "uint8")
	case backend == Torchvision && normalizes:
		m.set("arithmetic", "torch-fused")
	case backend == Torchvision:
		m.set("arithmetic", "torch-product")
	}
}

func perChannel(config *object, key string) []float64 {
	if config.isNumber(key) {
		return []float64{get(config, key, 0.0)}
	}
	values := get(config, key, []float64{})
	if len(values) != 3 || slices.Contains(get(config, key, []*float64{}), nil) {
		config.fail(key, "is %s, and should be a number or a list of three", config.shown(key))
	}
	return values
}

func commaList(values []float64) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(values), "[]"), " ", ",")
}
