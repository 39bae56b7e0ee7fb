package admission

import (
	"errors"
	"io"
	"net"

	"golang.org/x/sys/unix"
)

// skip is Read without the copy: the kernel drops the bytes.
func skip(socket net.Conn, buffer []byte) (n int, err error) {
	tcp, ok := socket.(*net.TCPConn)
	if !ok {
		return socket.Read(buffer)
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return 0, err
	}
	waitErr := raw.Read(func(fd uintptr) bool {
		n, _, err = unix.Recvfrom(int(fd), buffer, unix.MSG_TRUNC)
		return !errors.Is(err, unix.EAGAIN)
	})
	switch {
	case waitErr != nil:
		return 0, waitErr
	case err != nil:
		return 0, err
	case n == 0:
		return 0, io.EOF
	}
	return n, nil
}
