package form

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/internal/jsonwalk"
	"github.com/refprep/refprep/preprocess"
)

func checkNotUTF16(body []byte) error {
	if bytes.HasPrefix(body, []byte{0xff, 0xfe}) || bytes.HasPrefix(body, []byte{0xfe, 0xff}) {
		return fault.New(fault.BadText, "the JSON body is UTF-16. Encode or save it as UTF-8")
	}
	return nil
}

func (f *Form) readJSON(body []byte) error {
	if err := checkNotUTF16(body); err != nil {
		return err
	}
	err := jsonwalk.Walk(body, "the body", func(r jsonwalk.Reader) error {
		return r.Object("a JSON object", func(name string) error { return f.readMember(r, name) })
	})
	return explain(err, fault.BadRequest, "")
}

func (f *Form) readMember(r jsonwalk.Reader, name string) error {
	if name == "samples" && f.Numbered {
		if r.Null() {
			return nil
		}
		return r.List("the list of samples", func(i int) error { return f.readSample(r, i) })
	}
	if found, sample, ok := f.lookUp(name); ok {
		return f.readField(r, found, sample)
	}
	text, err := r.Value()
	if err != nil {
		return err
	}
	return f.setJSON(name, text)
}

func (f *Form) readSample(r jsonwalk.Reader, sample int) error {
	if err := f.reach(sample); err != nil {
		return err
	}
	return r.Object("a sample's object", func(name string) error {
		if found, ok := f.field(name); ok {
			return f.readField(r, found, sample)
		}
		if err := r.Skip(); err != nil || f.refused[sample] != nil {
			return err
		}
		advice := f.suggest(name, nil, func(own field) string { return own.name })
		if f.Pipeline.Option(name) != nil {
			advice = `Options hold for all samples: put it beside "samples"`
		}
		return f.refuse(sample, fault.At(fault.Numbered(fault.Clip(name), sample), fault.UnknownField, "a sample has no such field. %s", advice))
	})
}

// setJSON is set for a JSON value.
func (f *Form) setJSON(name string, text []byte) (err error) {
	switch {
	case text[0] == 'n':
		text = nil
	case text[0] == '"' && len(text) <= 6*longestSetting: // An escape takes up to six bytes for one.
		if text, err = jsontext.AppendUnquote(nil, text); err != nil {
			return fault.In(fault.Clip(name), errNotUTF8)
		}
	}
	return f.set(name, text)
}

func (f *Form) readField(r jsonwalk.Reader, to field, sample int) error {
	return eachValue(r, to, func(text []byte) error { return f.add(to, sample, value{preprocess.File{Data: text}, jsonValue}) })
}

// eachValue reads a field's JSON value, and calls use for it or, if it is a list of several, for each of them.
func eachValue(r jsonwalk.Reader, of field, use func(text []byte) error) error {
	lists, first := r.Nesting()
	// Numbers within one or two lists are one segmentation's polygons. A list of segmentations is three deep.
	polygons := of == maskField && lists <= 2 && (first == '-' || '0' <= first && first <= '9')
	if lists > 0 && !polygons && (of.kind == fileField || of.kind == textField) {
		// An empty member of a list is never absent, since the later ones would move up.
		return r.List("a list", func(int) error {
			text, err := r.Value()
			if err != nil {
				return err
			}
			return use(text)
		})
	}
	text, err := r.Value()
	if err != nil || text[0] == 'n' || string(text) == `""` && of != expressionField {
		return err
	}
	return use(text)
}

// SplitMasks returns the JSON of each mask in the value of a sample's mask: a string, or a COCO segmentation.
func SplitMasks(text []byte) (masks [][]byte, _ error) {
	err := jsonwalk.Walk(text, "it", func(r jsonwalk.Reader) error {
		return eachValue(r, maskField, func(mask []byte) error {
			masks = append(masks, mask)
			return nil
		})
	})
	return masks, explain(err, fault.BadMask, "")
}
