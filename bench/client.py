"""The cheapest HTTP client that Python allows: in timed runs the kernel drops each body without copying it."""

import select
import socket
import struct
from dataclasses import dataclass

from wire import Request

TIMEOUT = 120
SINK = memoryview(bytearray(4 << 20))  # Never written, so threads can share it.


class Failure(Exception):
    """The run's figures cannot be trusted."""


@dataclass(frozen=True)
class Reply:
    headers: dict[str, str]
    body: bytes

    def stage_seconds(self, stage: str) -> float:
        entries = (entry.strip().partition(";dur=") for entry in self.headers.get("server-timing", "").split(","))
        return sum(float(milliseconds) for name, _, milliseconds in entries if name == stage) / 1000


class Connection:
    def __init__(self, name: str, port: int) -> None:
        self.name = name
        self.socket = socket.create_connection(("127.0.0.1", port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # Python's own timeout would add a poll to each call.
        for option in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
            self.socket.setsockopt(socket.SOL_SOCKET, option, struct.pack("ll", TIMEOUT, 0))
        self.readable = select.poll()
        self.readable.register(self.socket, select.POLLIN)

    def close(self) -> None:
        self.socket.close()

    def exchange(self, request: Request, *, keep_body: bool = False) -> Reply:
        try:
            self.socket.sendall(request.data)
            status, headers, start = self.read_head()
            remaining = int(headers["content-length"]) - len(start)
            if status == "200" and not keep_body:
                self.drop(remaining)
                return Reply(headers, b"")
            body = start + self.read(remaining)
        except OSError as error:
            raise Failure(f"{self.name} did not answer {request.target}: {error}") from error
        if status != "200":
            raise Failure(f"{self.name} answered {status} to {request.target}: {body[:500].decode(errors='replace')}")
        return Reply(headers, body)

    def receive(self, limit: int) -> bytes:
        if data := self.socket.recv(limit):
            return data
        raise ConnectionError("it closed the connection")

    def read_head(self) -> tuple[str, dict[str, str], bytes]:
        received = b""
        while b"\r\n\r\n" not in received:
            received += self.receive(4096)
        head, _, start = received.partition(b"\r\n\r\n")
        status_line, *lines = head.decode().split("\r\n")
        pairs = (line.partition(": ") for line in lines)
        return status_line.split()[1], {name.lower(): value for name, _, value in pairs}, start

    def read(self, count: int) -> bytes:
        chunks = []
        while count:
            chunks.append(self.receive(min(count, len(SINK))))
            count -= len(chunks[-1])
        return b"".join(chunks)

    def drop(self, count: int) -> None:
        while count:
            # Wake once for the whole body, not for each packet.
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVLOWAT, min(count, len(SINK)))
            if not self.readable.poll(1000 * TIMEOUT):
                raise TimeoutError("it stalled")
            dropped = self.socket.recv_into(SINK, min(count, len(SINK)), socket.MSG_TRUNC | socket.MSG_DONTWAIT)
            if not dropped:
                raise ConnectionError("it closed the connection")
            count -= dropped
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVLOWAT, 1)
