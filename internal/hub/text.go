package hub

import (
	"cmp"
	"slices"

	"github.com/refprep/refprep/internal/option"
	"github.com/refprep/refprep/tokenizer"
)

// textClass describes a tokenizer class. transformers builds its steps from the class and tokenizer_config.json,
// and takes only the vocabulary and the added tokens from tokenizer.json.
type textClass struct {
	name string
	// defaults are the members of a JSON object: the values of the keys that tokenizer_config.json leaves out.
	defaults string
	// start and end are the keys that name those tokens.
	start, end string
	// steps lists, by type, the steps that tokenizer.json may have, and for some of their keys the values that they may have.
	steps map[string]map[string][]string
	build func(f *folder, model *object, specials tokenizer.Specials) (*tokenizer.Tokenizer, error)
}

var bertClass = &textClass{
	name: "BertTokenizer", start: "cls_token", end: "sep_token", build: buildBERT,
	defaults: `"unk_token": "[UNK]", "sep_token": "[SEP]", "pad_token": "[PAD]", "cls_token": "[CLS]", "mask_token": "[MASK]",
		"model_input_names": ["token_type_ids"]`,
	steps: map[string]map[string][]string{
		"BertNormalizer": {"clean_text": {"true"}}, "BertPreTokenizer": nil, "BertProcessing": nil, "TemplateProcessing": nil,
		"WordPiece": {"continuing_subword_prefix": {`"##"`}, "max_input_chars_per_word": {"100"}},
	},
}

const clipWords = `'s|'t|'re|'ve|'m|'ll|'d|[\\p{L}]+|[\\p{N}]|[^\\s\\p{L}\\p{N}]+`

var clipClass = &textClass{
	name: "CLIPTokenizer", start: "bos_token", end: "eos_token", build: buildCLIP,
	defaults: `"bos_token": "<|startoftext|>", "eos_token": "<|endoftext|>", "unk_token": "<|endoftext|>", "pad_token": "<|endoftext|>"`,
	steps: map[string]map[string][]string{
		"NFC": nil, "Lowercase": nil, "ByteLevel": nil, "RobertaProcessing": nil, "TemplateProcessing": nil,
		"Replace": {"pattern": {`{"Regex": "\\s+"}`}, "content": {`" "`}},
		"Split":   {"pattern": {`{"Regex": "` + clipWords + `"}`, `{"Regex": "<\\|startoftext\\|>|<\\|endoftext\\|>|` + clipWords + `"}`}},
		"BPE": {
			"end_of_word_suffix": {`"</w>"`}, "continuing_subword_prefix": {`""`}, "dropout": {"0"},
			"byte_fallback": {"false"}, "ignore_merges": {"false"}, "fuse_unk": {"false"},
		},
	},
}

// idleTextKeys change no id, unless the class has read them.
var idleTextKeys = []string{
	"backend", "is_local", "local_files_only", "name_or_path", "from_slow", "use_fast", "legacy", "verbose", "chat_template",
	"model_type", "transformers_version",
	"vocab_file", "merges_file", "tokenizer_file", "full_tokenizer_file", "special_tokens_map_file",
	"clean_up_tokenization_spaces", "errors", "do_lower_case", "add_prefix_space", "add_bos_token", "add_eos_token",
	"max_length", "max_len", "stride", "truncation_strategy", "model_input_names",
}

func (m *Model) readText(f *folder, processor *processorClass) error {
	class, config := processor.text, f.tokenizer
	for _, where := range []*object{config, f.model} {
		where.expect("tokenizer_class", `"`+class.name+`"`, `"`+class.name+`Fast"`)
	}
	file, err := f.readObject("tokenizer.json")
	if err != nil {
		return err
	}
	model := file.child("model")
	class.checkSteps(file, model)
	specials, err := readSpecials(f, class, file)
	if err := cmp.Or(config.err(), f.model.err(), file.err(), err); err != nil {
		return err
	}
	if m.Tokenizer, err = class.build(f, model, specials); err != nil {
		return err
	}
	m.readLengths(f, processor, file)
	types := slices.Contains(get(config, "model_input_names", []string{}), option.TokenTypeIDs)
	if m.Family == "grounding-dino" || types && m.Family != "blip" { // These two processors overrule their tokenizers.
		m.extraOutputs = append(m.extraOutputs, option.TokenTypeIDs)
	}
	config.expect("padding_side", `"right"`)
	config.expect("truncation_side", `"right"`)
	config.expect("pad_token_type_id", "0")
	config.expect("add_special_tokens", "true")
	config.expect("do_basic_tokenize", "true")
	config.expect("never_split", "[]")
	config.refuseUnread(idleTextKeys...)
	return cmp.Or(config.err(), f.model.err(), file.err())
}

// checkSteps refuses a tokenizer.json that describes another tokenizer than the class builds.
func (c *textClass) checkSteps(file, model *object) {
	if file.exists() && !model.exists() {
		file.fail("model", "is missing")
	}
	c.checkStep(model)
	for _, part := range []string{"normalizer", "pre_tokenizer", "post_processor"} {
		step := file.child(part)
		if get(step, "type", "") != "Sequence" {
			c.checkStep(step)
			continue
		}
		for _, name := range []string{"normalizers", "pretokenizers", "processors"} {
			steps, keys := step.list(name)
			for _, key := range keys {
				c.checkStep(steps.child(key))
			}
		}
	}
	file.child("truncation").expect("direction", `"Right"`)
	padding := file.child("padding")
	padding.expect("direction", `"Right"`)
	padding.expect("pad_to_multiple_of")
}

func (c *textClass) checkStep(step *object) {
	kind := get(step, "type", "") // Old files leave out the model's.
	values, known := c.steps[kind]
	if !known && kind != "" {
		step.fail("type", "is %q, a step that %s does not have and refprep cannot reproduce", kind, c.name)
	}
	for _, key := range step.keys() {
		if allowed, checked := values[key]; checked {
			step.expect(key, allowed...)
		}
	}
}

// readLengths sets how many tokens a text may have, and how it is padded.
func (m *Model) readLengths(f *folder, processor *processorClass, file *object) {
	const unlimited = 1e9 // transformers saves "no limit" as 1e30.
	config := f.tokenizer
	limit := get(config, "model_max_length", get(config, "max_len", unlimited))
	where, key, padded := config, "model_max_length", false
	switch m.Family {
	case "grounding-dino":
		if length := get(f.model, "max_text_len", float64(processor.tokens)); length < limit {
			where, key, limit = f.model, "max_text_len", length
		}
		m.set("full_stop", true)
	case "sam3":
		limit, padded = float64(processor.tokens), true
	case "owlvit": // It pads to the length that the tokenizer was last used with, if that was saved.
		if padding := file.child("padding"); padding.isObject("strategy") {
			limit = get(padding.child("strategy"), "Fixed", limit)
		}
		limit = get(config, "max_length", get(file.child("truncation"), "max_length", limit))
		padded = limit < unlimited
	}
	if limit >= unlimited {
		where, key = f.model, "max_position_embeddings"
		limit = get(f.model.child("text_config"), key, get(f.model, key, float64(processor.tokens)))
	}
	if limit < 2 || limit > option.MostTokens {
		where.fail(key, "is %v, and refprep gives from 2 to %d tokens", limit, option.MostTokens)
	}
	m.set("max_tokens", limit)
	m.set("truncate", false)
	m.set("keep_sep", true)
	if !padded {
		m.set("pad_to", "longest")
	}
}
