"""Starts, pins, watches and stops the servers."""

import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from client import Connection, Failure
from wire import get

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "tests/python"))

import server as launcher  # noqa: E402

BINARY = launcher.BINARY
REFPREP, TRAINING, TORCH = "refprep", "training", "torch"
PEERS = (TRAINING, "torchvision", "opencv")
ALL_CORES = frozenset(os.sched_getaffinity(0))
SERVER_CORE, CLIENT_CORE = frozenset({max(ALL_CORES)}), frozenset({min(ALL_CORES)})


@dataclass(frozen=True)
class Server:
    name: str
    pid: int
    port: int
    start_seconds: float

    def connect(self) -> closing[Connection]:
        return closing(Connection(self.name, self.port))

    def cpu_seconds(self) -> float:
        """User and system time over all threads and all descendants, those that have ended too."""
        return own_seconds(self.pid) + self.children_seconds()

    def children_seconds(self) -> float:
        return descendants_seconds(self.pid)

    def peak_bytes(self) -> int:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return 1024 * int(status.partition("VmHWM:")[2].split()[0])


def own_seconds(pid: int) -> float:
    return time.clock_gettime(~pid * 8 + 2)  # The id that clock_getcpuclockid(3) would return.


def descendants_seconds(pid: int) -> float:
    """Linux counts those that have ended only to the nearest clock tick."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    seconds = (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in map(int, listing.read_text().split()):
            with suppress(OSError):  # It has just ended.
                seconds += own_seconds(child) + descendants_seconds(child)
    return seconds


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
    kept = {k: v for k, v in launcher.environment().items() if not k.startswith(("OPENBLAS_", "GOMAXPROCS"))}
    one_thread = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "MKL", "OPENBLAS", "RAYON")}
    return kept | one_thread | {"TOKENIZERS_PARALLELISM": "false"}


@contextmanager
def running(name: str, cores: frozenset[int], refprep_flags: Sequence[str] = ()) -> Iterator[Server]:
    peer = [sys.executable, str(HERE / ("restore_peer.py" if name == TORCH else "peer.py")), name]
    command = launcher.refprep(*refprep_flags) if name == REFPREP else peer
    began = time.perf_counter()
    with ExitStack() as stack:
        with pinned(cores):
            process = stack.enter_context(launcher.started(command, environment()))
        try:
            with closing(Connection(name, process.port)) as connection:
                connection.exchange(get("/healthz"))
            yield Server(name, process.pid, process.port, time.perf_counter() - began)
        except Failure as failure:
            if str(failure).startswith(name):
                failure.add_note(f"The end of its log:\n{process.log.read_text()[-1500:]}")
            raise


@contextmanager
def fleet(names: Sequence[str], cores: frozenset[int], refprep_flags: Sequence[str] = ()) -> Iterator[list[Server]]:
    with ExitStack() as stack:
        yield [stack.enter_context(running(name, cores, refprep_flags)) for name in names]
