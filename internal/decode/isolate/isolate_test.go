package isolate_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/refprep/refprep/internal/decode/codec"
	"github.com/refprep/refprep/internal/decode/isolate"
	"github.com/refprep/refprep/internal/decode/isolate/testdata/mock"
	"github.com/refprep/refprep/internal/fault"
)

var library = &isolate.Library{Name: "mock"}

func job(task uint64, file []byte) isolate.Job {
	return isolate.Job{Format: codec.HEIC, File: file, Task: task, Limits: isolate.HeaderLimits}
}

// output returns the first size bytes that a job gives.
func output(ctx context.Context, job isolate.Job, size int) ([]byte, error) {
	child, err := library.Start(ctx, job)
	if err != nil {
		return nil, err
	}
	defer child.Close()
	got := make([]byte, size)
	_, err = io.ReadFull(child, got)
	return got, err
}

func checkItWorks(t *testing.T) {
	t.Helper()
	if got, err := output(t.Context(), job(mock.Copy, []byte("fine")), 4); string(got) != "fine" {
		t.Fatalf("an ordinary job gave %q, %v", got, err)
	}
}

func noise(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

func TestEachChildReadsItsOwnFileWithItsPatch(t *testing.T) {
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			copying := job(mock.Copy, noise(byte(i), 1<<20+i))
			copying.Patch = isolate.Patch{Offset: i * 50_000, Bytes: noise(99, i%4*100_000)}
			want := slices.Clone(copying.File)
			copy(want[copying.Patch.Offset:], copying.Patch.Bytes)
			if got, err := output(t.Context(), copying, len(want)); !bytes.Equal(got, want) {
				t.Errorf("job %d gave other bytes, and %v", i, err)
			}
		})
	}
	group.Wait()
}

// The kinds of message, from child.h.
const (
	want = iota + 1
	data
	damaged
)

func message(kind, offset, size uint64, body string) []byte {
	encoded, _ := binary.Append(nil, binary.NativeEndian, []uint64{kind, offset, size})
	return append(encoded, body...)
}

var nonsense = map[string][]byte{
	"nothing":                   {0},
	"noise":                     noise(1, 4000),
	"an unknown kind":           message(77, 0, 0, ""),
	"wanting too much":          message(want, 0, 1<<40, ""),
	"wanting bytes far away":    message(want, 1<<63, 1<<63, ""),
	"wanting a wrapped range":   message(want, 8, 1<<64-4, ""),
	"less than it announced":    message(data, 0, 1<<62, "abc"),
	"a complaint without end":   message(damaged, 0, 1<<62, strings.Repeat("word ", 9999)),
	"a complaint for terminals": message(damaged, 0, 11, "a\x1b[2J\r\n\xffb%d"),
}

func TestNonsenseRefusesOnlyItsOwnFile(t *testing.T) {
	for name, file := range nonsense {
		_, err := output(t.Context(), job(mock.Babble, file), 100)
		if fault.CodeOf(err) != fault.CorruptImage {
			t.Fatalf("%s gave %v", name, err)
		}
		if text := err.Error(); len(text) > 300 || strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '!' }) {
			t.Errorf("%s gave the message %q", name, text)
		}
		checkItWorks(t)
	}
}

func TestCrashRefusesOnlyItsOwnFile(t *testing.T) {
	if _, err := output(t.Context(), job(mock.Crash, nil), 1); fault.CodeOf(err) != fault.CorruptImage {
		t.Errorf("a crash gave %v", err)
	}
	checkItWorks(t)
}

func TestEndlessHeaderIsRefused(t *testing.T) {
	if _, err := output(t.Context(), job(mock.Spin, nil), 1<<20); fault.CodeOf(err) != fault.TooLarge {
		t.Errorf("got %v", err)
	}
}

func TestLibraryThatCannotStartIsNotTheFilesFault(t *testing.T) {
	_, err := (&isolate.Library{Name: "absent"}).Start(t.Context(), job(mock.Copy, nil))
	if _, isRefusal := errors.AsType[*fault.Error](err); err == nil || isRefusal {
		t.Errorf("got %v", err)
	}
}
