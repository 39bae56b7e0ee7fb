package isolate

// #include "child.h"
import "C"

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
	"time"
)

const (
	// spareChildren wait for a job: one for a file's header, and one for its pixels.
	spareChildren = 2
	startTimeout  = 10 * time.Second
)

// environment is all that a template is given of its own.
var environment = []string{
	// glibc's thread cache would hand out blocks without clearing them (see confine.c). Huge pages save page faults.
	"GLIBC_TUNABLES=glibc.malloc.tcache_count=0:glibc.malloc.hugetlb=1",
	"MallocPreScribble=1", // macOS then fills what it allocates.
	"LD_BIND_NOW=1",       // Symbols are looked up once, and not in every child.
}

// inherited is what the loader and libheif's plug-ins need of the parent's environment.
var inherited = []string{"LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "DYLD_FALLBACK_LIBRARY_PATH", "LIBHEIF_PLUGIN_PATH"}

func init() {
	// Go's internal linker leaves C constructors out. The template would then run the whole program a second time.
	if os.Getenv(C.ISOLATE_VARIABLE) != "" {
		panic("isolate: " + C.ISOLATE_VARIABLE + " is set, and no decoder took the process over")
	}
}

// started is a child that waits for its job, or why there is none.
type started struct {
	*process
	err error
}

// keepReady fills ready with children for as long as the program runs.
func keepReady(library string, ready chan<- started) {
	var current *template
	for {
		var next started
		if current == nil {
			current, next.err = startTemplate(library)
		}
		if next.err == nil {
			// A template that merely could not fork is kept, as its other children are at work.
			if next.process, next.err = current.fork(); errors.Is(next.err, errTemplateLost) {
				next.err, current = fmt.Errorf("%w (%w)", next.err, current.stop()), nil
			}
		}
		ready <- next
	}
}

var errTemplateLost = errors.New("the template process does not answer")

// template is the process that forks and kills a library's children.
type template struct {
	command *exec.Cmd
	orders  *net.UnixConn
}

// Available reports whether the program can find its own executable, without which no child can start.
func Available() bool {
	_, err := executable()
	return err == nil
}

func executable() (string, error) {
	if runtime.GOOS != "linux" {
		return os.Executable()
	}
	const running = "/proc/self/exe" // This stays the running program when the file on disk is replaced.
	_, err := os.Stat(running)
	return running, err
}

func startTemplate(library string) (*template, error) {
	path, err := executable()
	if err != nil {
		return nil, err
	}
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer closeAll(ours, theirs)
	orders, err := net.FileConn(ours)
	if err != nil {
		return nil, err
	}
	command := &exec.Cmd{
		Path: path, Args: []string{"refprep-decoder", library}, ExtraFiles: []*os.File{theirs},
		Env:         append([]string{C.ISOLATE_VARIABLE + "=" + library}, environment...),
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
	}
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			command.Env = append(command.Env, name+"="+value)
		}
	}
	if err := command.Start(); err != nil {
		closeAll(orders)
		return nil, err
	}
	return &template{command, orders.(*net.UnixConn)}, nil
}

// stop kills the template and its children, and returns how it ended.
func (t *template) stop() error {
	group := -t.command.Process.Pid
	_ = syscall.Kill(group, syscall.SIGKILL) // It may have ended by itself.
	closeAll(t.orders)
	ending := t.command.Wait()
	// The first process of a container inherits the orphans.
	for err := error(nil); err == nil; {
		_, err = syscall.Wait4(group, nil, 0, nil)
	}
	return ending
}

// process is a child's id and the parent's end of its socket.
type process struct {
	socket *os.File
	end    func()
}

func (t *template) fork() (*process, error) {
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	var pid int32
	_, _, err = t.orders.WriteMsgUnix(bytesOf(&pid), syscall.UnixRights(int(theirs.Fd())), nil)
	closeAll(theirs)
	if err != nil {
		closeAll(ours)
		return nil, errTemplateLost
	}
	// The child has seen no file yet, so the id that it gives can be trusted.
	_ = ours.SetReadDeadline(time.Now().Add(startTimeout))
	if _, err := io.ReadFull(ours, bytesOf(&pid)); err != nil {
		closeAll(ours)
		if os.IsTimeout(err) {
			return nil, errTemplateLost
		}
		return nil, errors.New("the template process could not fork")
	}
	_ = ours.SetReadDeadline(time.Time{})
	return &process{ours, sync.OnceFunc(func() {
		_, _ = t.orders.Write(bytesOf(&pid)) // A template that has gone took its children with it.
		closeAll(ours)
	})}, nil
}

// socketPair returns an end for Go's poller, and a blocking one for C.
func socketPair() (ours, theirs *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	for _, end := range ends {
		syscall.CloseOnExec(end)
		_ = syscall.SetsockoptInt(end, syscall.SOL_SOCKET, syscall.SO_SNDBUF, 2*readAhead) // A refusal only costs time.
	}
	_ = syscall.SetNonblock(ends[0], true) // It cannot fail on a new socket.
	return os.NewFile(uintptr(ends[0]), "decoder"), os.NewFile(uintptr(ends[1]), "decoder"), nil
}

func closeAll(sockets ...io.Closer) {
	for _, socket := range sockets {
		_ = socket.Close() // Nothing is buffered, so nothing can be lost.
	}
}
