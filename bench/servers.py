"""Starts, pins, watches and stops the servers."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from client import Connection, Failure
from wire import get

HERE = Path(__file__).resolve().parent
BINARY = os.environ.get("REFPREP_BIN", str(HERE.parent / "bin/refprep"))
REFPREP, TRAINING = "refprep", "training"
PEERS = (TRAINING, "torchvision", "opencv")
ALL_CORES = frozenset(os.sched_getaffinity(0))
SERVER_CORE, CLIENT_CORE = frozenset({max(ALL_CORES)}), frozenset({min(ALL_CORES)})
START_TIMEOUT = 120


@dataclass(frozen=True)
class Server:
    name: str
    pid: int
    port: int
    start_seconds: float

    def connect(self) -> closing[Connection]:
        return closing(Connection(self.name, self.port))

    def cpu_seconds(self) -> float:
        """User and system time over all threads. The clock's id is what clock_getcpuclockid(3) would return."""
        return time.clock_gettime(~self.pid * 8 + 2)

    def peak_bytes(self) -> int:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return 1024 * int(status.partition("VmHWM:")[2].split()[0])


@contextmanager
def pinned(cores: frozenset[int]) -> Iterator[None]:
    """Confine this thread, and the threads and processes that it starts."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


def environment() -> dict[str, str]:
    """Without settings that would move refprep off its defaults, or hold NumPy to an older processor's kernels."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("REFPREP_", "OPENBLAS_", "GOMAXPROCS"))}
    one_thread = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "MKL", "OPENBLAS", "RAYON")}
    return kept | one_thread | {"TOKENIZERS_PARALLELISM": "false"}


@contextmanager
def running(name: str, cores: frozenset[int], refprep_flags: Sequence[str] = ()) -> Iterator[Server]:
    peer = [sys.executable, str(HERE / "peer.py"), name]
    command = [BINARY, "--listen=127.0.0.1:0", *refprep_flags] if name == REFPREP else peer
    with tempfile.NamedTemporaryFile(prefix="refprep-bench-") as file:
        log, began = Path(file.name), time.perf_counter()
        with pinned(cores):
            process = subprocess.Popen(command, stdout=file, stderr=file, env=environment())
        try:
            # The server picks its port, so no other program can be behind it.
            while not (address := re.search(r'"url": ?"http://127\.0\.0\.1:(\d+)"', log.read_text())):
                if process.poll() is not None or time.perf_counter() > began + START_TIMEOUT:
                    raise Failure(f"{name} did not start")
                time.sleep(0.001)
            with closing(Connection(name, int(address[1]))) as connection:
                connection.exchange(get("/healthz"))
            yield Server(name, process.pid, int(address[1]), time.perf_counter() - began)
        except Failure as failure:
            if str(failure).startswith(name):
                failure.add_note(f"The end of its log:\n{log.read_text()[-1500:]}")
            raise
        finally:
            process.kill()
            process.wait()


@contextmanager
def fleet(names: Sequence[str], cores: frozenset[int], refprep_flags: Sequence[str] = ()) -> Iterator[list[Server]]:
    with ExitStack() as stack:
        yield [stack.enter_context(running(name, cores, refprep_flags)) for name in names]
