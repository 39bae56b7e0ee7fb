package dataset

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/refprep/refprep/internal/dataset/lmdb"
	"github.com/refprep/refprep/internal/dataset/python"
)

const (
	// maxKeyListBytes has room for some 20 million keys.
	maxKeyListBytes = 256 << 20
	// stepsPerKey is twice what the wordiest encoding, pickle protocol 2, takes.
	stepsPerKey = 16
	// maxKeyGrowth is how many times keys may outgrow their list by naming one string many times.
	maxKeyGrowth = 16
)

// keyList has the LMDB key of each item. It takes no memory if the keys are "0", "1", and so on.
type keyList struct {
	length int
	// Otherwise item i has the key packed[bounds[i]:bounds[i+1]].
	packed []byte
	bounds []uint32
}

func (k keyList) at(index int) []byte {
	if k.bounds == nil {
		return strconv.AppendInt(nil, int64(index), 10)
	}
	return k.packed[k.bounds[index]:k.bounds[index+1]]
}

// readKeys returns the first __len__ keys in __keys__.
func readKeys(db *lmdb.DB) (keyList, error) {
	count, _, err := readEntry(db, "__len__")
	if err != nil {
		return keyList{}, err
	}
	list, listBytes, err := readEntry(db, "__keys__")
	if err != nil {
		return keyList{}, err
	}
	length, isInt := python.Int(count)
	items, isList := python.List(list)
	if !isInt || !isList {
		return keyList{}, errors.New("__len__ must be an int and __keys__ a list")
	}
	if length < 0 || length > int64(len(items)) {
		return keyList{}, fmt.Errorf("__len__ is %d, but __keys__ lists %d keys", length, len(items))
	}
	keys := keyList{length: int(length), bounds: make([]uint32, 1, length+1)}
	counting := true
	for i, item := range items[:length] {
		key, ok := python.Bytes(item)
		if !ok {
			return keyList{}, fmt.Errorf("item %d of __keys__ is not of type bytes", i)
		}
		if len(keys.packed)+len(key) >= maxKeyGrowth*listBytes {
			return keyList{}, errors.New("the keys in __keys__ repeat to far more than its own size")
		}
		keys.packed = append(keys.packed, key...)
		keys.bounds = append(keys.bounds, uint32(len(keys.packed)))
		counting = counting && string(key) == strconv.Itoa(i)
	}
	if counting {
		return keyList{length: keys.length}, nil
	}
	keys.packed = slices.Clone(keys.packed) // Sheds the room that append left.
	return keys, nil
}

// readEntry decodes the value of key, and returns its encoded size too.
func readEntry(db *lmdb.DB, key string) (python.Value, int, error) {
	section, err := db.Find([]byte(key))
	if errors.Is(err, lmdb.ErrNotFound) {
		return nil, 0, fmt.Errorf("the LMDB has no key %s: it is not a RefCOCO store, or was not written to its end", key)
	}
	if err != nil {
		return nil, 0, fmt.Errorf("%s: %w", key, err)
	}
	if section.Size() > maxKeyListBytes {
		return nil, 0, fmt.Errorf("%s has %d bytes; the limit is %d", key, section.Size(), maxKeyListBytes)
	}
	data := make([]byte, section.Size())
	if n, err := section.ReadAt(data, 0); n < len(data) {
		return nil, 0, fmt.Errorf("%s: %w", key, err)
	}
	v, err := python.Decode(data, maxRecordSteps+stepsPerKey*min(db.Len(), len(data)/2))
	if err != nil {
		return nil, 0, fmt.Errorf("%s: %w", key, err)
	}
	return v, len(data), nil
}
