package hub

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/tokenizer"
)

// buildBERT takes the vocabulary from tokenizer.json's model, or else from vocab.txt.
func buildBERT(f *folder, model *object, specials tokenizer.Specials) (_ *tokenizer.Tokenizer, err error) {
	var vocabulary *tokenizer.Vocabulary
	source := "tokenizer.json"
	if model.exists() {
		vocabulary, err = vocabularyIn(model)
	} else {
		source = "vocab.txt"
		vocabulary, err = parseFile(f, source, tokenizer.ParseVocabulary)
	}
	if err != nil {
		return nil, err
	}
	lowercase := get(f.tokenizer, "do_lower_case", true)
	built, err := tokenizer.NewBERT(vocabulary, specials, tokenizer.BERTNormalizer{
		Lowercase:       lowercase,
		StripAccents:    get(f.tokenizer, "strip_accents", lowercase),
		SplitIdeographs: get(f.tokenizer, "tokenize_chinese_chars", true),
	})
	return built, inFile(source, err)
}

// buildCLIP takes the vocabulary and the merges from tokenizer.json's model, or else from vocab.json and merges.txt.
func buildCLIP(f *folder, model *object, specials tokenizer.Specials) (*tokenizer.Tokenizer, error) {
	var (
		vocabulary               *tokenizer.Vocabulary
		merges                   [][2]string
		vocabularyErr, mergesErr error
	)
	source := "tokenizer.json"
	if model.exists() {
		vocabulary, vocabularyErr = vocabularyIn(model)
		merges = mergesIn(model)
	} else {
		source = "vocab.json and merges.txt"
		vocabulary, vocabularyErr = parseFile(f, "vocab.json", parseJSONVocabulary)
		merges, mergesErr = parseFile(f, "merges.txt", parseMerges)
	}
	if err := cmp.Or(vocabularyErr, mergesErr, model.err()); err != nil {
		return nil, err
	}
	built, err := tokenizer.NewCLIP(vocabulary, merges, specials)
	return built, inFile(source, err)
}

// parseFile reads a file that the folder needs because it has no tokenizer.json.
func parseFile[T any](f *folder, name string, parse func([]byte) (T, error)) (value T, _ error) {
	text, found, err := f.readText(name)
	if err != nil {
		return value, err
	}
	if !found {
		return value, errors.New("the folder has no tokenizer.json, and no " + name)
	}
	value, err = parse(text)
	return value, inFile(name, err)
}

func vocabularyIn(model *object) (*tokenizer.Vocabulary, error) {
	ids := get[map[string]int32](model, "vocab", nil)
	if len(ids) == 0 {
		model.fail("vocab", "is missing or empty")
	}
	vocabulary, err := tokenizer.NewVocabulary(ids)
	return vocabulary, cmp.Or(model.err(), inFile("tokenizer.json", err))
}

func parseJSONVocabulary(text []byte) (*tokenizer.Vocabulary, error) {
	ids, err := parseObject[int32](text)
	if err != nil {
		return nil, err
	}
	return tokenizer.NewVocabulary(ids)
}

// mergesIn reads merges as pairs, or as older files have them, each in one string.
func mergesIn(model *object) (merges [][2]string) {
	if model.isNull("merges") {
		model.fail("merges", "is missing")
	}
	for i, merge := range get[[]any](model, "merges", nil) {
		var parts [2]string
		switch merge := merge.(type) {
		case string:
			parts[0], parts[1], _ = strings.Cut(merge, " ")
		case []any:
			if len(merge) == 2 {
				parts[0], _ = merge[0].(string)
				parts[1], _ = merge[1].(string)
			}
		}
		if parts[0] == "" || parts[1] == "" {
			model.fail(fmt.Sprint("merges.", i), "should be two tokens")
		}
		merges = append(merges, parts)
	}
	return merges
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func parseMerges(text []byte) (merges [][2]string, _ error) {
	number := 0
	for line := range strings.Lines(lineEnds.Replace(string(text))) {
		number++
		switch parts := strings.Fields(line); {
		case len(parts) == 0 || strings.HasPrefix(line, "#version"):
		case len(parts) == 2:
			merges = append(merges, [2]string(parts))
		default:
			return nil, fmt.Errorf("line %d: %s should be two tokens", number, fault.Quote(strings.TrimSpace(line)))
		}
	}
	return merges, nil
}
