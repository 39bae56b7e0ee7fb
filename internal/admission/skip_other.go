//go:build !linux

package admission

import "net"

func skip(socket net.Conn, buffer []byte) (int, error) { return socket.Read(buffer) }
