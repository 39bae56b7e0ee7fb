package lmdb

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/refprep/refprep/internal/dataset/fuzzcheck"
)

const (
	treeEntries = 70
	deleted     = 13
)

func readFile(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func openBytes(file []byte) (*DB, error) {
	return Open(io.NewSectionReader(bytes.NewReader(file), 0, int64(len(file))))
}

func get(file, key []byte) ([]byte, error) {
	db, err := openBytes(file)
	if err != nil {
		return nil, err
	}
	section, err := db.Find(key)
	if err != nil {
		return nil, err
	}
	value := make([]byte, section.Size())
	if _, err := io.ReadFull(section, value); err != nil {
		panic(fmt.Sprint("Find gave a value that lies outside the file: ", err))
	}
	return value, nil
}

func treeKey(number int) []byte {
	return []byte((strconv.Itoa(number) + strings.Repeat(".", 500))[:500])
}

func TestFindGivesWhatLMDBLastWrote(t *testing.T) {
	file := readFile(t, "tree.lmdb")
	for number := range treeEntries {
		if number == deleted {
			continue
		}
		repeats := number
		if number%25 == 0 {
			repeats *= 30
		}
		got, err := get(file, treeKey(number))
		if want := strings.Repeat(fmt.Sprintf("<%d>", number), repeats); err != nil || string(got) != want {
			t.Errorf("key %d: got %.20q (%d bytes), %v; want %.20q (%d)", number, got, len(got), err, want, len(want))
		}
	}
	for _, key := range [][]byte{treeKey(deleted), treeKey(treeEntries), nil, []byte("5"), []byte("z")} {
		if _, err := get(file, key); !errors.Is(err, ErrNotFound) {
			t.Errorf("key %.8q: got %v, want ErrNotFound", key, err)
		}
	}
}

func TestEmptyStoreHasNoKey(t *testing.T) {
	if _, err := get(readFile(t, "empty.lmdb"), []byte("0")); !errors.Is(err, ErrNotFound) {
		t.Errorf("got %v, want ErrNotFound", err)
	}
}

func TestSubDatabaseIsRefused(t *testing.T) {
	if _, err := get(readFile(t, "nested.lmdb"), []byte("inner")); !strings.Contains(fmt.Sprint(err), "sub-databases") {
		t.Errorf("got %v", err)
	}
}

func TestDamageIsNamed(t *testing.T) {
	sound := readFile(t, "tree.lmdb")
	db, err := openBytes(sound)
	if err != nil {
		t.Fatal(err)
	}
	key, size := treeKey(50), int(db.pageSize)
	root := int(db.main.Root) * size
	value, _ := db.Find(key)
	_, valueAt, _ := value.Outer()
	everyChild := func(file []byte, child uint64) {
		p := page(file[root : root+size])
		for i := pageHeaderSize; i < p.offsetsEnd(); i += 2 {
			le.PutUint32(p[le.Uint16(p[i:]):], uint32(child))
		}
	}
	for want, damage := range map[string]func(file []byte){
		"not an LMDB":        func(f []byte) { f[16]++ },
		"data version 2":     func(f []byte) { f[20] = 2 },
		"page size of 4097":  func(f []byte) { f[40] = 1 },
		"second LMDB header": func(f []byte) { f[size+16]++ },
		"flags 0x4":          func(f []byte) { f[92], f[size+92] = 4, 4 },
		"overwritten":        func(f []byte) { f[root]++ },
		"not a sound":        func(f []byte) { f[root+13] = 0xFF },
		"loop":               func(f []byte) { everyChild(f, db.main.Root) },
		"past the end":       func(f []byte) { everyChild(f, 1<<31) },
		"not start a value":  func(f []byte) { f[valueAt-6] = leafPage },
		"overruns its place": func(f []byte) { f[valueAt-4] = 1 },
	} {
		file := bytes.Clone(sound)
		damage(file)
		if _, err := get(file, key); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

// FuzzFind writes a patch into a sound file and cuts it, since random bytes seldom get past the header.
func FuzzFind(f *testing.F) {
	sound := readFile(f, "tree.lmdb")
	for offset := 0; offset < len(sound); offset += 4096 {
		f.Add(uint32(offset+12), []byte{0xFF, 0x0F}, uint32(0))
		f.Add(uint32(offset+128), []byte{2}, uint32(offset))
	}
	f.Fuzz(func(t *testing.T, offset uint32, patch []byte, cut uint32) {
		file := bytes.Clone(sound)
		copy(file[int(offset)%len(file):], patch)
		file = file[:len(file)-int(cut)%len(file)]
		fuzzcheck.Frugal(t, file, func() {
			for number := 0; number <= treeEntries; number += 5 {
				_, _ = get(file, treeKey(number))
			}
		})
	})
}

func TestAStoreOfLMDB1IsNamed(t *testing.T) {
	file := make([]byte, 2*minPageSize)
	le.PutUint32(file[24:], magic)
	le.PutUint32(file[28:], 3)
	_, err := Open(io.NewSectionReader(bytes.NewReader(file), 0, int64(len(file))))
	if err == nil || !strings.Contains(err.Error(), "LMDB 1.0 (data version 3)") {
		t.Errorf("got %v", err)
	}
}
