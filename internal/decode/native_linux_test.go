package decode

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/sys/unix"
)

func TestLibrariesPrintNothing(t *testing.T) {
	log, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	saved, err := unix.Dup(unix.Stderr)
	if err != nil || unix.Dup2(int(log.Fd()), unix.Stderr) != nil {
		t.Fatal("cannot redirect stderr")
	}
	defer unix.Close(saved)
	defer unix.Dup2(saved, unix.Stderr) //nolint:errcheck // There is nowhere to report it.

	for _, name := range []string{"progressive.jpg", "lossy-alpha.webp", "plain.heic", "plain.avif"} {
		data, refusals := readFixture(t, name), 0
		for at := range data {
			damaged := slices.Clone(data)
			damaged[at] ^= 0x55
			if im, err := Open(damaged, 100); err == nil && im.Width*im.Height < 1<<16 {
				if _, err := readAll(t.Context(), im, nil); err != nil {
					refusals++
				}
			}
		}
		if refusals == 0 {
			t.Errorf("%s: no damage reached the decoder", name)
		}
	}
	if printed, _ := os.ReadFile(log.Name()); len(printed) > 0 {
		t.Errorf("printed %q", printed)
	}
}
