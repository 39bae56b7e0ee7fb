package dataset

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/refprep/refprep/internal/fault"
)

type parameters = map[string]string

// expectedItem is what Python reads from an item. See testdata/generate.py.
type expectedItem struct {
	Files  []string
	Tokens map[string][]int64
	Record any
}

// mounts has each split of each sound store in testdata.
var mounts = []struct{ kind, name, split string }{
	{kindRefer, "refer-pickle.lmdb", "all"},
	{kindRefer, "refer-pyarrow.lmdb", "all"},
	{kindVOC, "voc.tar", "trainval"},
	{kindClotho, "clotho", "development"},
	{kindClotho, "clotho", "evaluation"},
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expected(t *testing.T, split string) []expectedItem {
	t.Helper()
	var splits map[string][]expectedItem
	check(t, json.Unmarshal(must(os.ReadFile("testdata/expected.json")), &splits))
	return splits[split]
}

func mount(t testing.TB, kind, path string) Store {
	t.Helper()
	store, err := Open(kind, path)
	check(t, err)
	t.Cleanup(func() { store.Close() })
	return store
}

func read(t *testing.T, store Store, p parameters, indexes ...int) *Selection {
	t.Helper()
	selection, err := store.Read(t.Context(), Query{Indexes: indexes, Parameters: p})
	check(t, err)
	t.Cleanup(selection.Release)
	return selection
}

// refused checks the error of a query, which must name no path of the server.
func refused(t *testing.T, store Store, p parameters, index int, code fault.Code, field, mention string) {
	t.Helper()
	_, err := store.Read(t.Context(), Query{Indexes: []int{index}, Parameters: p})
	e, ok := errors.AsType[*fault.Error](err)
	if !ok || e.Code != code || e.Field != field || !strings.Contains(e.Message, mention) ||
		strings.Contains(e.Message, "testdata") || strings.Contains(e.Message, os.TempDir()) {
		t.Errorf("index %d, %v: got %#v; want %s at %s with %q", index, p, err, code, field, mention)
	}
}

// scratchCopy returns the path of a copy of testdata/name that a test may damage.
func scratchCopy(t *testing.T, name string) string {
	t.Helper()
	folder := t.TempDir()
	check(t, os.CopyFS(folder, os.DirFS("testdata")))
	return filepath.Join(folder, name)
}

// differences compares item i of s with what Python read.
func differences(s *Selection, i int, want expectedItem) error {
	var files [][]byte
	switch {
	case s.Sequences != nil:
		files = append(files, must(binary.Append(nil, binary.LittleEndian, s.Sequences[i].Features)))
		if got := s.Sequences[i]; got.Width != 64 || !slices.Equal(got.Tokens, want.Tokens["words_ind"]) {
			return fmt.Errorf("got width %d and tokens %v, want 64 and %v", got.Width, got.Tokens, want.Tokens)
		}
	case s.Samples[i].Label != nil:
		files = append(files, s.Samples[i].Image.Data, s.Samples[i].Label.Data)
	default:
		files = append(files, s.Samples[i].Image.Data, s.Samples[i].Masks[0].Data)
	}
	for j, digest := range want.Files {
		if fmt.Sprintf("%x", sha256.Sum256(files[j])) != digest {
			return fmt.Errorf("file %d of %v differs", j, want.Record)
		}
	}
	var record any
	if err := json.Unmarshal(must(json.Marshal(s.Records[i])), &record); err != nil || !reflect.DeepEqual(record, want.Record) {
		return fmt.Errorf("got the record %v, want %v", record, want.Record)
	}
	return nil
}

func TestConcurrentReadsGiveWhatPythonReads(t *testing.T) {
	for _, m := range mounts {
		t.Run(m.name+"/"+m.split, func(t *testing.T) {
			store, want := mount(t, m.kind, "testdata/"+m.name), expected(t, m.split)
			if store.Kind() != m.kind || store.Lengths()[m.split] != len(want) {
				t.Fatalf("got a %s of %v, want %d records", store.Kind(), store.Lengths(), len(want))
			}
			var readers sync.WaitGroup
			for turn := range 4 * len(want) {
				readers.Go(func() {
					indexes := []int{turn % len(want), 0, turn % len(want)}
					s := must(store.Read(t.Context(), Query{Indexes: indexes, Parameters: parameters{"split": m.split}}))
					defer s.Release()
					for i, index := range indexes {
						if err := differences(s, i, want[index]); err != nil {
							t.Errorf("item %d: %v", index, err)
						}
					}
				})
			}
			readers.Wait()
		})
	}
}

func TestEveryKindRefusesAlike(t *testing.T) {
	for _, m := range mounts {
		store, p := mount(t, m.kind, "testdata/"+m.name), parameters{"split": m.split}
		refused(t, store, p, -1, fault.NotFound, "index", "no record -1")
		refused(t, store, p, store.Lengths()[m.split], fault.NotFound, "index", "numbered from 0")
		splits := strings.Join(slices.Sorted(maps.Keys(store.Lengths())), ", ")
		refused(t, store, parameters{"split": "../clotho/" + m.split}, 0, fault.BadOption, "split", splits)

		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := store.Read(cancelled, Query{Indexes: []int{0}, Parameters: p}); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: a cancelled read gave %v", m.name, err)
		}
	}
}

func TestReserveCoversARecordAndMayRefuseIt(t *testing.T) {
	full := errors.New("no memory")
	for _, m := range mounts {
		store := mount(t, m.kind, "testdata/"+m.name)
		q := Query{Indexes: []int{0}, Parameters: parameters{"split": m.split}}
		var reserved int64
		q.Reserve = func(bytes int64) error { reserved += bytes; return nil }
		s := must(store.Read(t.Context(), q))
		held := 0
		for _, buffer := range s.buffers {
			held += len(buffer)
		}
		for _, sequence := range s.Sequences {
			held += 4 * len(sequence.Features)
		}
		if held == 0 || reserved < int64(held) {
			t.Errorf("%s: reserved %d bytes and holds %d", m.name, reserved, held)
		}
		q.Reserve = func(bytes int64) error {
			if reserved -= bytes; reserved == 0 {
				return full
			}
			return nil
		}
		if _, err := store.Read(t.Context(), q); err != full { //nolint:errorlint // It must not be wrapped.
			t.Errorf("%s: got %v, want the budget's error", m.name, err)
		}
	}
}

func TestFileCutWhileMountedFailsTheRequest(t *testing.T) {
	for kind, name := range map[string]string{kindRefer: "refer-pyarrow.lmdb", kindVOC: "voc.tar"} {
		path := scratchCopy(t, name)
		store := mount(t, kind, path)
		check(t, os.Truncate(path, 1000))
		refused(t, store, nil, 1, fault.CorruptImage, "index", "cut short")
	}
}

func TestOpenSaysWhatIsWrong(t *testing.T) {
	for _, tt := range []struct{ kind, path, want string }{
		{"coco", "testdata/voc.tar", "clotho, refer-lmdb, voc"},
		{kindRefer, "testdata/absent", "testdata/absent as a refer-lmdb"},
		{kindRefer, "testdata/voc.tar", "not an LMDB"},
		{kindRefer, "testdata/clotho", "no data.mdb"},
		{kindRefer, "lmdb/testdata/tree.lmdb", "no key __len__"},
		{kindRefer, os.DevNull, "not a regular file"},
		{kindVOC, "testdata/refer-pyarrow.lmdb", "not a plain tar"},
		{kindVOC, "testdata/clotho", "name the tar"},
		{kindClotho, "testdata/voc.tar", "not a directory"},
		{kindClotho, "testdata/clotho/development", "folder above"},
		{kindClotho, "testdata", "no folder with records"},
	} {
		if _, err := Open(tt.kind, tt.path); !strings.Contains(fmt.Sprint(err), tt.want) {
			t.Errorf("Open(%s, %s): got %v, want %q", tt.kind, tt.path, err, tt.want)
		}
	}
}
