"""The cheapest HTTP client that Python allows: in timed runs the kernel drops each body without copying it."""

import socket
import struct
from dataclasses import dataclass

from wire import Request

TIMEOUT = struct.pack("ll", 120, 0)
SINK = memoryview(bytearray(1 << 20))  # Never written, so threads can share it.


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
            self.socket.setsockopt(socket.SOL_SOCKET, option, TIMEOUT)

    def close(self) -> None:
        self.socket.close()

    def exchange(self, request: Request, *, keep_body: bool = False) -> Reply:
        try:
            self.socket.sendall(request.data)
            status, headers, start = self.read_head()
            remaining = int(headers["content-length"]) - len(start)
            body = self.read_body(start, remaining, keep=keep_body or status != "200")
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

    def read_body(self, start: bytes, remaining: int, *, keep: bool) -> bytes:
        chunks = [start]
        while remaining and keep:
            chunks.append(self.receive(min(remaining, len(SINK))))
            remaining -= len(chunks[-1])
        while remaining:
            dropped = self.socket.recv_into(SINK, min(remaining, len(SINK)), socket.MSG_TRUNC | socket.MSG_WAITALL)
            if not dropped:
                raise ConnectionError("it closed the connection")
            remaining -= dropped
        return b"".join(chunks) if keep else b""
