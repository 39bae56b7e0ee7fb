package isolate_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/refprep/refprep/internal/decode/decodetest"
	"github.com/refprep/refprep/internal/decode/isolate"
	"github.com/refprep/refprep/internal/decode/isolate/testdata/mock"
	"github.com/refprep/refprep/internal/fault"
)

const asProgram = "ISOLATE_TEST_AS_PROGRAM"

// TestMain can also be a program that deletes its own file, starts a child that never ends, and prints its id.
func TestMain(m *testing.M) {
	if os.Getenv(asProgram) == "" {
		os.Exit(m.Run())
	}
	must(0, os.Remove(os.Args[0]))
	_, pid := spin(context.Background())
	fmt.Println(pid)
	must(io.ReadAll(os.Stdin))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func spin(ctx context.Context) (*isolate.Child, int) {
	endless := job(mock.Spin, nil)
	endless.CPUSeconds = 0
	child := must(library.Start(ctx, endless))
	return child, int(*must(isolate.Receive[int32](child)))
}

// hasEnded counts a zombie as ended, since an orphan waits for whatever process adopted it.
func hasEnded(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err != nil || strings.Contains(string(stat), ") Z ")
}

// family returns the mock's template, and then its children.
func family(t *testing.T) (ids []int) {
	for _, process := range decodetest.Descendants(t, os.Getpid()) {
		if name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", process.ID)); strings.Contains(string(name), "mock") || slices.Contains(ids, process.Parent) {
			ids = append(ids, process.ID)
		}
	}
	return ids
}

// checkNothingIsLeft wants the test to end with no more processes and descriptors than an idle library has.
func checkNothingIsLeft(t *testing.T) {
	checkItWorks(t)
	isIdle := func() bool { return len(family(t)) == 3 }
	decodetest.Eventually(t, "the library is idle", isIdle)
	before := len(must(os.ReadDir("/proc/self/fd")))
	t.Cleanup(func() {
		must(output(context.Background(), job(mock.Copy, []byte{1}), 1))
		decodetest.Eventually(t, "no process or descriptor is left", func() bool {
			return isIdle() && len(must(os.ReadDir("/proc/self/fd"))) <= before
		})
	})
}

func TestFailuresLeaveNothingBehind(t *testing.T) {
	checkNothingIsLeft(t)
	TestNonsenseRefusesOnlyItsOwnFile(t)
	TestCrashRefusesOnlyItsOwnFile(t)
}

func TestKilledChildFailsOnlyItsOwnJob(t *testing.T) {
	checkNothingIsLeft(t)
	victim, pid := spin(t.Context())
	defer victim.Close()
	neighbour, neighbourPID := spin(t.Context())
	defer neighbour.Close()
	must(0, syscall.Kill(pid, syscall.SIGKILL))
	if _, err := io.ReadAll(victim); fault.CodeOf(err) != fault.CorruptImage {
		t.Errorf("reading gave %v", err)
	}
	if checkItWorks(t); hasEnded(neighbourPID) {
		t.Error("another job's child ended too")
	}
}

func TestChildEndsWithItsContextEvenIfNeverClosed(t *testing.T) {
	checkNothingIsLeft(t)
	ctx, cancel := context.WithCancel(t.Context())
	child, pid := spin(ctx)
	must(0, syscall.Kill(pid, syscall.SIGSTOP)) // So that it can play no part in its own end.
	go cancel()
	if _, err := io.ReadAll(child); !errors.Is(err, context.Canceled) {
		t.Errorf("reading gave %v", err)
	}
}

func TestKilledSparesAndTemplateAreReplaced(t *testing.T) {
	for name, first := range map[string]int{"spares": 1, "template": 0} {
		t.Run(name, func(t *testing.T) {
			checkNothingIsLeft(t)
			for _, pid := range family(t)[first:] {
				_ = syscall.Kill(pid, syscall.SIGKILL) // A child may have gone with its template.
				decodetest.Eventually(t, "it has ended", func() bool { return hasEnded(pid) })
			}
			checkItWorks(t)
		})
	}
}

func TestMemoryIsCapped(t *testing.T) {
	allocating := job(mock.Allocate, nil)
	if _, err := output(t.Context(), allocating, 1); err != nil {
		t.Errorf("within the cap: %v", err)
	}
	allocating.Memory = mock.AllocatedBytes / 2
	if _, err := output(t.Context(), allocating, 1); fault.CodeOf(err) != fault.TooLarge {
		t.Errorf("past the cap: %v", err)
	}
}

func TestNewMemoryHoldsOnlyZeros(t *testing.T) {
	if musl, _ := filepath.Glob("/lib/ld-musl-*"); len(musl) > 0 {
		t.Skip("only glibc can be told to clear what it allocates")
	}
	if got := must(output(t.Context(), job(mock.ShowNewMemory, nil), mock.ShownBytes)); slices.Max(got) != 0 {
		t.Errorf("byte %d is not 0", slices.IndexFunc(got, func(b byte) bool { return b != 0 }))
	}
}

func TestChildCannotOpenAFile(t *testing.T) {
	checkItWorks(t)
	if status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", family(t)[0]))); !strings.Contains(string(status), "Seccomp:") {
		t.Skip("this kernel has no filters for system calls")
	}
	if got := must(output(t.Context(), job(mock.OpenAFile, nil), 1)); got[0] != 0 {
		t.Error("it opened one")
	}
}

func TestChildInheritsNothingAndEndsWithTheProgram(t *testing.T) {
	path := filepath.Join(t.TempDir(), "program")
	must(0, os.WriteFile(path, must(os.ReadFile("/proc/self/exe")), 0o700))
	stray := must(os.Open(path))
	defer stray.Close()
	program := exec.CommandContext(t.Context(), path)
	program.Env = append(os.Environ(), asProgram+"=1", "REFPREP_API_KEY=secret", "LIBHEIF_PLUGIN_PATH=/plugins")
	program.ExtraFiles, program.Stderr = slices.Repeat([]*os.File{stray}, 6), os.Stderr
	defer must(program.StdinPipe()).Close()
	said := bufio.NewReader(must(program.StdoutPipe()))
	must(0, program.Start())
	var pid int
	must(fmt.Fscan(said, &pid))

	var targets []string
	for _, link := range must(filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))) {
		kind, _, _ := strings.Cut(must(os.Readlink(link)), ":")
		targets = append(targets, kind)
	}
	if want := []string{"/dev/null", "/dev/null", "/dev/null", "socket"}; !slices.Equal(targets, want) {
		t.Errorf("the child's descriptors are %q, want %q", targets, want)
	}
	environment := string(must(os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))))
	if strings.Contains(environment, "secret") || !strings.Contains(environment, "LIBHEIF_PLUGIN_PATH=/plugins") {
		t.Errorf("the child's environment is %q", environment)
	}

	family := decodetest.Descendants(t, program.Process.Pid)
	must(0, program.Process.Kill())
	_ = program.Wait()
	if !slices.ContainsFunc(family, func(p decodetest.Process) bool { return p.ID == pid }) {
		t.Fatalf("process %d is not among %v", pid, family)
	}
	for _, process := range family {
		decodetest.Eventually(t, "the program's processes have ended", func() bool { return hasEnded(process.ID) })
	}
}
