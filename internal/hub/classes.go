package hub

import "github.com/refprep/refprep/internal/option"

// processorClass describes a class that joins an image processor with a tokenizer.
type processorClass struct {
	family            string
	names, modelTypes []string
	images            string     // The image processor of a folder that names none.
	text              *textClass // Nil if it takes no text.
	// tokens is the model's length, if no file gives it.
	tokens int
}

// The published folders of SAM 2 and SAM 3 name the video classes, and serve for images too.
var processorClasses = []processorClass{
	{"grounding-dino", []string{"GroundingDinoProcessor"}, []string{"grounding-dino", "mm-grounding-dino"}, "GroundingDinoImageProcessor", bertClass, 256},
	{"owlvit", []string{"OwlViTProcessor"}, []string{"owlvit"}, "OwlViTImageProcessor", clipClass, 16},
	{"clipseg", []string{"CLIPSegProcessor"}, []string{"clipseg"}, "ViTImageProcessor", clipClass, 77},
	{"clip", []string{"CLIPProcessor"}, []string{"clip"}, "CLIPImageProcessor", clipClass, 77},
	{"sam", []string{"SamProcessor"}, []string{"sam"}, "SamImageProcessor", nil, 0},
	{"sam2", []string{"Sam2Processor", "Sam2VideoProcessor"}, []string{"sam2", "sam2_video"}, "Sam2ImageProcessor", nil, 0},
	{"sam3", []string{"Sam3Processor", "Sam3VideoProcessor"}, []string{"sam3", "sam3_video"}, "Sam3ImageProcessor", clipClass, 32},
	{"blip", []string{"BlipProcessor"}, []string{"blip"}, "BlipImageProcessor", bertClass, 512},
	{"vilt", []string{"ViltProcessor"}, []string{"vilt"}, "ViltImageProcessor", bertClass, 40},
}

// imageClass describes an image processor.
type imageClass struct {
	// defaults are the members of a JSON object: the values of the keys that a folder leaves out.
	defaults string
	// rules has the size rule for each form of size that the class takes.
	rules map[sizeForm]string
	// prepare, if not nil, rewrites the older keys that the class still reads.
	prepare func(config *object)
	outputs []string
	// pixelMask is set if padding also gives a pixel_mask. Such classes never crop.
	pixelMask bool
	// torchvisionOnly is set if transformers has no PIL backend for the class, and so falls back.
	torchvisionOnly bool
}

const (
	commonDefaults = `"do_resize": true, "do_rescale": true, "rescale_factor": 0.00392156862745098, "do_normalize": true, "default_to_square": true`

	bilinear, bicubic = `"resample": 2, `, `"resample": 3, `

	clipNorm     = `"image_mean": [0.48145466, 0.4578275, 0.40821073], "image_std": [0.26862954, 0.26130258, 0.27577711], `
	imageNetNorm = `"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225], `
	halfNorm     = `"image_mean": 0.5, "image_std": 0.5, `
)

const stretch, viltRule = "", "vilt"

var usualRules = map[sizeForm]string{exactSize: stretch, shortestEdge: "shortest-edge", bothEdges: "detr", largestSize: "within"}

var imageClasses = map[string]*imageClass{
	"GroundingDinoImageProcessor": {
		defaults:  bilinear + imageNetNorm + `"do_pad": true`,
		rules:     map[sizeForm]string{exactSize: stretch, bothEdges: "detr", largestSize: "within"},
		prepare:   prepareGroundingDINO,
		pixelMask: true,
	},
	"OwlViTImageProcessor": {
		defaults: bicubic + clipNorm + `"size": [768, 768], "crop_size": 768`,
		rules:    usualRules,
		prepare:  func(config *object) { config.rename("rescale", "do_rescale") },
	},
	"ViTImageProcessor": {defaults: bilinear + halfNorm + `"size": [224, 224]`, rules: usualRules},
	"CLIPImageProcessor": {
		defaults: bicubic + clipNorm + `"size": {"shortest_edge": 224}, "default_to_square": false, "do_center_crop": true, "crop_size": 224`,
		rules:    usualRules,
		prepare: func(config *object) {
			if get(config, "use_square_size", false) {
				config.put("size", "[224, 224]") // The class's own side, whatever the folder's size.
			}
		},
	},
	"SamImageProcessor": {
		defaults: bilinear + imageNetNorm + `"size": {"longest_edge": 1024}, "do_pad": true, "pad_size": 1024`,
		rules:    map[sizeForm]string{longestEdge: "longest-edge", bothEdges: "longest-edge"},
		outputs:  []string{option.OriginalSizes, option.ReshapedInputSizes},
	},
	"Sam2ImageProcessor": {
		defaults: bilinear + imageNetNorm + `"size": [1024, 1024]`, rules: usualRules,
		outputs: []string{option.OriginalSizes}, torchvisionOnly: true,
	},
	"Sam3ImageProcessor": {
		defaults: bilinear + halfNorm + `"size": [1008, 1008]`, rules: usualRules,
		outputs: []string{option.OriginalSizes}, torchvisionOnly: true,
	},
	"BlipImageProcessor": {defaults: bicubic + clipNorm + `"size": [384, 384]`, rules: usualRules},
	"ViltImageProcessor": {
		defaults:  bicubic + halfNorm + `"size": {"shortest_edge": 384}, "default_to_square": false, "size_divisor": 32, "do_pad": true`,
		rules:     map[sizeForm]string{shortestEdge: viltRule, bothEdges: viltRule},
		prepare:   func(config *object) { config.put("pad_size", "null") }, // It pads only to the batch.
		pixelMask: true,
	},
}

func prepareGroundingDINO(config *object) {
	if !config.has("do_pad") {
		config.rename("pad_and_return_pixel_mask", "do_pad")
	}
	if config.isNull("size") {
		config.put("size", `{"shortest_edge": 800, "longest_edge": 1333}`)
	} else if config.isNumber("size") {
		config.putDefaults(`"max_size": 1333`)
		config.put("size", `{"shortest_edge": `+config.raw("size")+`, "longest_edge": `+config.raw("max_size")+`}`)
	}
}
