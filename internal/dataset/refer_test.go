package dataset

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"testing"

	"github.com/refprep/refprep/internal/fault"
	"github.com/refprep/refprep/preprocess"
)

var fourSentences = []string{"yellow ball", "the bright one", "ball near the top", "not the background"}

const fourSentenceItem = 3

func TestReferModes(t *testing.T) {
	store := mount(t, kindRefer, "testdata/refer-pickle.lmdb/data.mdb")
	resized := []preprocess.Setting{{Name: "resize_mask", Value: "true"}}
	for _, tt := range []struct {
		p         parameters
		sentences []string
		settings  []preprocess.Setting
	}{
		{nil, fourSentences, nil},
		{parameters{"mode": "test"}, fourSentences, nil},
		{parameters{"mode": "VAL"}, fourSentences[3:], resized},
	} {
		s := read(t, store, tt.p, fourSentenceItem)
		if got := s.Samples[0].Expressions; !slices.Equal(got, tt.sentences) || !slices.Equal(s.Settings, tt.settings) {
			t.Errorf("%v: got %q with %v", tt.p, got, s.Settings)
		}
	}
	if got := read(t, store, parameters{"mode": "train"}, 0).Settings; !slices.Equal(got, resized) {
		t.Errorf("train: got %v", got)
	}
	refused(t, store, parameters{"mode": "testA"}, 0, fault.BadOption, "mode", "test, train, val")
	refused(t, store, parameters{"mode": "train", "seed": "1.5"}, 0, fault.BadOption, "seed", "whole number")
}

func TestReferTrainReachesEverySentenceAndASeedFixesIt(t *testing.T) {
	store := mount(t, kindRefer, "testdata/refer-pyarrow.lmdb")
	unseeded, seeded := map[string]int{}, map[string]int{}
	for seed := range 200 {
		unseeded[read(t, store, parameters{"mode": "train"}, fourSentenceItem).Samples[0].Expressions[0]]++
		p := parameters{"mode": "train", "seed": strconv.Itoa(seed)}
		alone := read(t, store, p, fourSentenceItem).Samples[0].Expressions
		inBatch := read(t, store, p, 0, fourSentenceItem).Samples[1].Expressions
		if len(alone) != 1 || !slices.Equal(alone, inBatch) {
			t.Fatalf("seed %d gave %q, then %q", seed, alone, inBatch)
		}
		seeded[alone[0]]++
	}
	for _, sentence := range fourSentences {
		if unseeded[sentence] == 0 || seeded[sentence] < 25 {
			t.Errorf("drew %v without a seed and %v with one", unseeded, seeded)
		}
	}
}

func TestReferFollowsItsKeyListAndDamageStaysLocal(t *testing.T) {
	store, want := mount(t, kindRefer, "testdata/refer-damaged.lmdb"), expected(t, "all")
	for i, cause := range []string{
		"unreadable pickle: it is cut short", `it has no "mask"`, "it has no sentences", "sentence 1 is not",
		"its sentences repeat", "it is neither a pickle", `key "absent"`,
	} {
		refused(t, store, nil, i+1, fault.CorruptImage, "index", fmt.Sprintf("record %d is damaged: %s", i+1, cause))
	}
	s := read(t, store, nil, 8, 0)
	check(t, differences(s, 0, want[0]))
	check(t, differences(s, 1, want[1]))
}

func TestReferKeepsNoCountingKeys(t *testing.T) {
	keys := mount(t, kindRefer, "testdata/refer-pyarrow.lmdb").(*referStore).keys
	if cap(keys.packed)+cap(keys.bounds) != 0 {
		t.Errorf("kept %+v", keys)
	}
}

func largeStorePath(b *testing.B) string {
	path := os.Getenv("LARGE_LMDB")
	if path == "" {
		b.Skip("set LARGE_LMDB to a store from testdata/generate.py --large")
	}
	return path
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func BenchmarkLargeOpen(b *testing.B) {
	path := largeStorePath(b)
	for b.Loop() {
		must(Open(kindRefer, path)).Close()
	}
	const stores = 16
	before := liveHeap()
	for range stores {
		mount(b, kindRefer, path)
	}
	b.ReportMetric(float64(liveHeap()-before)/stores, "B-kept")
}

// BenchmarkLargeRead reads every hundredth record. Those have the size of a real one.
func BenchmarkLargeRead(b *testing.B) {
	store := mount(b, kindRefer, largeStorePath(b))
	length := store.Lengths()["all"]
	for index := 0; b.Loop(); index = (index + 100) % length {
		must(store.Read(b.Context(), Query{Indexes: []int{index}})).Release()
	}
}
