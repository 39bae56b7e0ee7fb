"""The two measurements: a race of one request at a time, and throughput under load."""

import math
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from statistics import median

from client import Connection
from servers import Server
from wire import Request

SETTLE_SECONDS = 0.002  # Lets a server finish what follows a reply, such as logging, before its clock is read.
CONNECTIONS_PER_CORE = 2
COARSE_TURN_SECONDS = 0.4  # Child processes are timed in ticks of 10 ms, so a turn that uses them must be long.


@dataclass(frozen=True)
class Effort:
    turn_seconds: float  # One server's least share of a round.
    race_seconds: float  # No round starts after this, once there are `rounds`.
    rounds: int
    load_seconds: float


@dataclass
class Timing:
    """Seconds for one pass over the requests, in each round."""

    cpus: list[float] = field(default_factory=list)
    walls: list[float] = field(default_factory=list)
    decodes: list[float] = field(default_factory=list)
    latencies: list[float] = field(default_factory=list)  # Of every request.

    @property
    def cpu(self) -> float:
        return median(self.cpus)

    @property
    def wall(self) -> float:
        return median(self.walls)

    @property
    def decode_share(self) -> float:
        """Of the wall time, which is what Server-Timing counts."""
        return median(decode / wall for decode, wall in zip(self.decodes, self.walls, strict=True))

    def percentile(self, percent: int) -> float:
        """By nearest rank: of 99 requests or fewer, p99 is the slowest."""
        return sorted(self.latencies)[math.ceil(len(self.latencies) * percent / 100) - 1]


def take_turn(server: Server, connection: Connection, requests: list[Request], seconds: float, timing: Timing) -> None:
    passes, wall, decode, cpu = 0, 0.0, 0.0, server.cpu_seconds()
    children = server.children_seconds()
    while not passes or wall < seconds or (wall < COARSE_TURN_SECONDS and server.children_seconds() > children):
        for request in requests:
            began = time.perf_counter()
            reply = connection.exchange(request)
            timing.latencies.append(time.perf_counter() - began)
            wall += timing.latencies[-1]
            decode += reply.stage_seconds("decode")
        passes += 1
    time.sleep(SETTLE_SECONDS)
    timing.cpus.append((server.cpu_seconds() - cpu) / passes)
    timing.walls.append(wall / passes)
    timing.decodes.append(decode / passes)


def race(entrants: dict[str, tuple[Server, list[Request]]], effort: Effort) -> dict[str, Timing]:
    """Entrants take turns, each round starting with the next one, so that a slow spell hits all alike."""
    names = list(entrants)
    timings = {name: Timing() for name in names}
    with ExitStack() as stack:
        connections = {name: stack.enter_context(server.connect()) for name, (server, _) in entrants.items()}
        for name, (server, requests) in entrants.items():
            take_turn(server, connections[name], requests, effort.turn_seconds, Timing())  # To warm up.
        rounds, deadline = 0, time.perf_counter() + effort.race_seconds
        while rounds < effort.rounds or time.perf_counter() < deadline:
            for name in rotated(names, rounds):
                server, requests = entrants[name]
                take_turn(server, connections[name], requests, effort.turn_seconds, timings[name])
            rounds += 1
    return timings


def rotated[T](items: list[T], steps: int) -> list[T]:
    steps %= len(items)
    return items[steps:] + items[:steps]


@dataclass(frozen=True)
class Load:
    per_second: float
    per_cpu_second: float  # Of the server's own CPU time.
    generator_share: float  # Of the CPU time that the server and this process took together.


def load(processes: list[Server], cores: int, requests: list[Request], seconds: float) -> Load:
    """Keep the cores busy. Each connection times whole passes, then goes on sending until all have done so."""
    count = CONNECTIONS_PER_CORE * cores
    rates: list[float] = []
    finished = threading.Event()

    def drive(number: int) -> int:
        own = rotated(requests, number * len(requests) // count)
        try:
            with processes[number % len(processes)].connect() as connection:
                connection.exchange(own[-1])  # By its reply, the other connections are at work too.
                sent, began = 0, time.perf_counter()
                while not finished.is_set() and (not sent or sent % len(own) or time.perf_counter() < began + seconds):
                    connection.exchange(own[sent % len(own)])
                    sent += 1
                rates.append(sent / (time.perf_counter() - began))
                while not finished.is_set() and len(rates) < count:
                    connection.exchange(own[sent % len(own)])
                    sent += 1
                return sent + 1
        finally:
            finished.set()  # Also after a failure, for which the others would wait for ever.

    def server_cpu() -> float:
        return sum(process.cpu_seconds() for process in processes)

    theirs, ours = server_cpu(), time.process_time()
    with ThreadPoolExecutor(count) as pool:
        total = sum(pool.map(drive, range(count)))
    theirs, ours = server_cpu() - theirs, time.process_time() - ours
    return Load(sum(rates), total / theirs, ours / (ours + theirs))
