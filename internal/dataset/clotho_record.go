package dataset

import (
	"errors"
	"fmt"
	"io"

	"github.com/refprep/refprep/internal/dataset/python"
	"github.com/refprep/refprep/preprocess"
	"github.com/refprep/refprep/tensor"
)

// maxClothoHeader is several times the .npy header of a record.
const maxClothoHeader = 2 << 10

func readClotho(r *reading, path, tokenField string) (preprocess.Sequence, clothoRecord, error) {
	file, err := openFile(path)
	if err != nil {
		return preprocess.Sequence{}, clothoRecord{}, err
	}
	defer file.Close()
	pickle, err := clothoPickle(file.whole())
	if err != nil {
		return preprocess.Sequence{}, clothoRecord{}, err
	}
	data, err := r.load(pickle)
	if err != nil {
		return preprocess.Sequence{}, clothoRecord{}, err
	}
	return decodeClotho(data, tokenField, r.reserve)
}

// clothoPickle returns what follows the .npy header of file.
func clothoPickle(file *io.SectionReader) (*io.SectionReader, error) {
	start := make([]byte, min(file.Size(), maxClothoHeader))
	if n, err := file.ReadAt(start, 0); n < len(start) {
		return nil, err
	}
	_, payload, err := tensor.ParseNPY(start)
	if err != nil {
		return nil, err
	}
	offset := int64(len(start) - len(payload))
	return io.NewSectionReader(file, offset, file.Size()-offset), nil
}

func decodeClotho(
	pickle []byte, tokenField string, reserve func(bytes int64) error,
) (sequence preprocess.Sequence, record clothoRecord, err error) {
	array, err := python.Unpickle(pickle, maxRecordSteps)
	if err != nil {
		return sequence, record, err
	}
	row, err := python.Row(array)
	if err != nil {
		return sequence, record, err
	}
	if sequence.Features, sequence.Width, err = featuresOf(row, reserve); err != nil {
		return sequence, record, fmt.Errorf("features: %w", err)
	}
	if sequence.Tokens, err = tokensOf(row, tokenField); err != nil {
		return sequence, record, fmt.Errorf("%s: %w", tokenField, err)
	}
	var hasName, hasCaption bool
	record.FileName, hasName = python.Text(python.Field(row, "file_name"))
	record.Caption, hasCaption = python.Text(python.Field(row, "caption"))
	if !hasName || !hasCaption {
		return sequence, record, errors.New("it needs a file_name and a caption of type str")
	}
	return sequence, record, nil
}

func featuresOf(row python.Value, reserve func(bytes int64) error) (values []float32, width int, err error) {
	array, err := python.AsArray(python.Field(row, "features"))
	if err != nil {
		return nil, 0, err
	}
	if len(array.Shape) != 2 || array.Shape[1] == 0 {
		return nil, 0, fmt.Errorf("it has shape %v, not [steps bands]", array.Shape)
	}
	// A false shape is refused below, and must not pass for a lack of memory here.
	bytes := 4 * min(int64(array.Shape[0])*int64(array.Shape[1]), int64(len(array.Data)))
	if array.Fortran {
		bytes *= 2 // Transposing takes a copy.
	}
	if err := reserve(bytes); err != nil {
		return nil, 0, err
	}
	values, err = tensor.NPYHeader{Descr: array.Descr, Fortran: array.Fortran, Shape: array.Shape}.Float32s(array.Data)
	return values, array.Shape[1], err
}

func tokensOf(row python.Value, field string) ([]int64, error) {
	array, err := python.AsArray(python.Field(row, field))
	if err != nil {
		return nil, err
	}
	if len(array.Data) == 0 || len(array.Data) > python.MaxSkimmedString {
		return nil, fmt.Errorf("it has %d bytes of tokens, not 1 to %d", len(array.Data), python.MaxSkimmedString)
	}
	return array.Int64s()
}

// readWords returns the word tokens of a record. It skips the features, which are nearly all of the file.
func readWords(path string) ([]int64, error) {
	file, err := openFile(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return skimWords(file.whole())
}

func skimWords(file *io.SectionReader) ([]int64, error) {
	pickle, err := clothoPickle(file)
	if err != nil {
		return nil, err
	}
	array, err := python.Skim(pickle, maxRecordSteps)
	if err != nil {
		return nil, err
	}
	row, err := python.Row(array)
	if err != nil {
		return nil, err
	}
	return tokensOf(row, "words_ind")
}
