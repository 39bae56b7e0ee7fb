"""The main job, a photo and an expression to the training tensors, on each group of images."""

from dataclasses import replace
from statistics import median

import numpy as np
from client import Failure
from groups import Group
from measure import Effort, Load, Timing, load, race
from replies import bare_bytes, grey_level_errors, require_exact
from report import milliseconds, progress, section, times
from servers import ALL_CORES, CLIENT_CORE, PEERS, REFPREP, SERVER_CORE, TRAINING, Server, fleet, pinned


def race_group(group: Group, servers: list[Server], effort: Effort) -> dict[str, Timing]:
    entrants = {s.name: (s, group.requests) for s in servers if s.name in (REFPREP, *group.peers)}
    return race(entrants, replace(effort, race_seconds=5 * effort.race_seconds))


def latency_cells(timing: Timing) -> list[str]:
    return [milliseconds(timing.percentile(50)), milliseconds(timing.percentile(99)), str(len(timing.latencies))]


def differences(group: Group, servers: list[Server]) -> dict[str, list[str]]:
    """For each server, the shares of values that differ from training: in any bit, and by more than rounding."""
    shares: dict[str, list[tuple[float, float]]] = {server.name: [] for server in servers}
    for image, request in zip(group.images, group.requests, strict=True):
        answers = {}
        for server in servers:
            with server.connect() as connection:
                try:
                    reply = connection.exchange(request, keep_body=True)
                except Failure as failure:
                    failure.add_note(f"The image was {image}.")
                    raise
            answers[server.name] = bare_bytes(reply) if server.name == REFPREP else reply.body
        require_exact(str(image), answers[REFPREP], answers[TRAINING])
        for name, answer in answers.items():
            errors = grey_level_errors(answer, answers[TRAINING])
            shares[name].append((float(np.mean(errors > 0)), float(np.mean(errors > 0.5))))
    return {name: [f"{share:.1%}" for share in np.mean(pairs, axis=0)] for name, pairs in shares.items()}


def one_core(groups: list[Group], effort: Effort) -> dict[str, dict[str, float]]:
    """Returns the CPU seconds per request, by group and server."""
    cpu: dict[str, dict[str, float]] = {}
    speeds, traits = [], []
    for group in groups:
        progress(f"headline cpu: {group.name}")
        # Fresh servers, so that the peak memory is this group's.
        with pinned(CLIENT_CORE), fleet([REFPREP, *group.peers], SERVER_CORE) as servers:
            differing = differences(group, servers)
            timings = race_group(group, servers, effort)
            cpu[group.name] = {name: timing.cpu / len(group.requests) for name, timing in timings.items()}
            for server in servers:
                name, timing = server.name, timings[server.name]
                cost = [milliseconds(cpu[group.name][name]), times(timing.cpu / timings[REFPREP].cpu)]
                decoding = f"{timing.decode_share:.0%}" if name == REFPREP else ""
                speeds.append([group.name, name, *cost, decoding, *latency_cells(timing)])
                footprint = [f"{server.peak_bytes() / 1e6:.0f}", milliseconds(server.start_seconds)]
                traits.append([group.name, name, *differing[name], *footprint])
    section(
        "One core",
        "\n".join(f"- Files among {group.name}: {group.describe()}" for group in groups),
        ["images", "server", "CPU ms", "over refprep", "decode share", "p50 ms", "p99 ms", "requests"],
        speeds,
    )
    section(
        "Exactness, memory and start",
        "The shares of pixel values that differ from training, and the time from launch until /healthz answers.",
        ["images", "server", "differ in any bit", "by a grey level or more", "peak MB", "start ms"],
        traits,
    )
    return cpu


def latency_on_all_cores(groups: list[Group], effort: Effort) -> None:
    rows = []
    with fleet([REFPREP, *PEERS], ALL_CORES) as servers:
        for group in groups:
            progress(f"headline latency: {group.name}")
            timings = race_group(group, servers, effort)
            for name, timing in timings.items():
                mean = [milliseconds(timing.wall / len(group.requests)), times(timing.wall / timings[REFPREP].wall)]
                rows.append([group.name, name, *mean, *latency_cells(timing)])
    section(
        f"Latency on {len(ALL_CORES)} cores",
        "One request at a time, with nothing pinned. A peer still has one thread.",
        ["images", "server", "wall ms", "over refprep", "p50 ms", "p99 ms", "requests"],
        rows,
    )


def scaling_cells(narrow: list[Server], wide: list[Server], group: Group, effort: Effort) -> list[str]:
    ones: list[Load] = []
    alls: list[Load] = []
    for seconds in [0] + [effort.load_seconds] * effort.rounds:  # The first round warms up.
        with pinned(CLIENT_CORE):
            ones.append(load(narrow, 1, group.requests, seconds))
        alls.append(load(wide, len(ALL_CORES), group.requests, seconds))
    one, every = (median(run.per_second for run in runs[1:]) for runs in (ones, alls))
    efficiencies = [f"{median(run.per_cpu_second for run in runs[1:]):.1f}" for runs in (ones, alls)]
    generator = median(run.generator_share for run in alls[1:])
    return [f"{one:.1f}", f"{every:.1f}", times(every / one), f"{generator:.1%}", *efficiencies]


def throughput(groups: list[Group], effort: Effort) -> None:
    rows: dict[str, list[list[str]]] = {group.name: [] for group in groups}
    cores = len(ALL_CORES)
    for name in (REFPREP, *PEERS):
        processes = [name] if name == REFPREP else [name] * cores
        with fleet([name], SERVER_CORE) as narrow, fleet(processes, ALL_CORES) as wide:
            for group in groups:
                if name in (REFPREP, *group.peers):
                    progress(f"headline throughput: {group.name}, {name}")
                    rows[group.name].append([group.name, name, *scaling_cells(narrow, wide, group, effort)])
    section(
        "Throughput",
        f"Requests a second. On {cores} cores a peer has a process for each, and the load generator takes its share of "
        "the same cores. The last two columns divide by the server's own CPU time, which leaves the generator out.",
        ["images", "server", "1 core", f"{cores} cores", "scaling", "generator's share"]
        + ["per CPU second, 1 core", f"per CPU second, {cores} cores"],
        [row for group_rows in rows.values() for row in group_rows],
    )
