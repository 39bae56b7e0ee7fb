// Package hub reads a Hugging Face model folder as transformers 5 does, and gives the ordinary settings and the
// tokenizer that reproduce its processor. What they cannot reproduce is an error that names it.
// It downloads nothing, runs no code of the folder's, and knows nothing of profiles.
package hub

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/refprep/refprep/internal/option"
	"github.com/refprep/refprep/tokenizer"
)

// Backend names one of the two ways in which transformers computes pixels.
type Backend string

// The backends. transformers uses Torchvision unless it is told otherwise.
const (
	Torchvision Backend = "torchvision"
	PIL         Backend = "pil"
)

// Model is what a folder asks for.
type Model struct {
	// Family names the kind of model, as its built-in profile does if it has one.
	Family string
	// Settings are to be applied to the options' declared defaults.
	Settings []option.Setting
	// Tokenizer is nil if the model takes no text.
	Tokenizer *tokenizer.Tokenizer

	extraOutputs []string
}

// Read reads the folder at dir.
func Read(dir string, backend Backend) (*Model, error) {
	f, err := openFolder(dir)
	if err != nil {
		return nil, err
	}
	processor, err := f.processorClass()
	if err != nil {
		return nil, err
	}
	m := &Model{Family: processor.family}
	if err := m.readImages(f, processor, backend); err != nil {
		return nil, err
	}
	if processor.text == nil {
		m.set("tokenizer", option.NoTokenizer)
	} else if err := m.readText(f, processor); err != nil {
		return nil, err
	}
	m.set("extra_outputs", strings.Join(m.extraOutputs, ","))
	return m, nil
}

func (m *Model) set(name string, value any) {
	m.Settings = append(m.Settings, option.Setting{Name: name, Value: fmt.Sprint(value)})
}

// folder holds a model's configuration files. One that is absent has no keys.
type folder struct {
	dir string
	// images is the image processor's part of processor_config.json, or else all of preprocessor_config.json.
	processor, images, model, tokenizer *object
}

func openFolder(dir string) (*folder, error) {
	if info, err := os.Stat(dir); err != nil {
		return nil, fmt.Errorf("%w. Give a folder on this machine: refprep downloads nothing", err)
	} else if !info.IsDir() {
		return nil, errors.New("this is a file. Give the folder that it is in")
	}
	f := &folder{dir: dir}
	var errs [4]error
	f.processor, errs[0] = f.readObject("processor_config.json")
	f.model, errs[1] = f.readObject("config.json")
	f.tokenizer, errs[2] = f.readObject("tokenizer_config.json")
	if f.images = f.processor.child("image_processor"); !f.images.exists() {
		f.images, errs[3] = f.readObject("preprocessor_config.json")
	}
	if err := cmp.Or(cmp.Or(errs[:]...), f.processor.err()); err != nil {
		return nil, err
	}
	if !f.images.exists() {
		return nil, errors.New("the folder has no preprocessor_config.json, nor a processor_config.json with an image_processor. " +
			"In Hugging Face's cache, a model's folder is the one under snapshots")
	}
	return f, nil
}

// processorClass looks for the processor's name where AutoProcessor does, and in its order.
func (f *folder) processorClass() (*processorClass, error) {
	name, where := "", f.model
	for _, config := range []*object{f.processor, f.images, f.tokenizer, f.model} {
		if given := get(config, "processor_class", ""); name == "" {
			name, where = given, config
		}
	}
	class, err := f.findProcessor(name, where)
	if err != nil {
		return nil, err
	}
	for _, config := range []*object{f.processor, f.images, f.tokenizer, f.model} {
		code := config.child("auto_map")
		for _, key := range []string{"AutoProcessor", "AutoImageProcessor", "AutoFeatureExtractor", "AutoTokenizer"} {
			if code.has(key) {
				code.fail(key, "names code in the folder, which refprep does not run")
			}
		}
		if err := config.err(); err != nil {
			return nil, err
		}
	}
	f.processor.refuseUnread("image_processor", "video_processor", "point_pad_value", "target_size", "chat_template")
	return class, f.processor.err()
}

func (f *folder) findProcessor(name string, where *object) (*processorClass, error) {
	key := "processor_class"
	if name == "" {
		key, name = "model_type", get(f.model, "model_type", "")
	}
	for i, class := range processorClasses {
		if slices.Contains(class.names, name) || key == "model_type" && slices.Contains(class.modelTypes, name) {
			return &processorClasses[i], nil
		}
	}
	if name == "" {
		return nil, cmp.Or(f.model.err(), errors.New("no file names a processor_class, and no config.json a model_type"))
	}
	var known []string
	for _, class := range processorClasses {
		known = append(known, class.names[0])
	}
	where.fail(key, "is %q, which refprep cannot reproduce. It knows %s", name, strings.Join(known, ", "))
	return nil, where.err()
}

// imageClass finds the image processor as AutoImageProcessor does, by any of the names that it has had.
func (f *folder) imageClass(processor *processorClass) (*imageClass, error) {
	key, name := "", processor.images
	for _, each := range []string{"feature_extractor_type", "image_processor_type"} {
		if given := get(f.images, each, ""); given != "" {
			key, name = each, given
		}
	}
	class, known := imageClasses[strings.Replace(strings.TrimSuffix(name, "Fast"), "FeatureExtractor", "ImageProcessor", 1)]
	if !known {
		f.images.fail(key, "is %q, which refprep cannot reproduce. It knows %s", name, strings.Join(slices.Sorted(maps.Keys(imageClasses)), ", "))
	}
	return class, f.images.err()
}
