"""Races every case, and lists refprep's worst results first."""

import math
from dataclasses import dataclass

from cases import Case
from measure import Effort, race
from replies import bare_bytes, require_exact
from report import milliseconds, progress, section, times
from servers import ALL_CORES, CLIENT_CORE, PEERS, REFPREP, SERVER_CORE, TRAINING, Server, fleet, pinned, running
from stores import dataset_flags
from wire import Request

BASELINE = "baseline"


@dataclass(frozen=True)
class Result:
    case: Case
    request_bytes: float
    decode_share: float
    seconds: dict[str, float]  # For each of the case's requests, by entrant.

    def over_refprep(self, name: str) -> float:
        return self.seconds[name] / self.seconds[REFPREP]

    @property
    def over_best_peer(self) -> float:
        return min(map(self.over_refprep, self.case.peers), default=math.inf)


def check(case: Case, servers: dict[str, Server], requests: list[Request], plain: list[Request]) -> None:
    with servers[REFPREP].connect() as ours, servers[TRAINING].connect() as theirs:
        for request, reference in zip(requests, plain, strict=True):
            answer = bare_bytes(ours.exchange(request, keep_body=True))
            require_exact(case.name, answer, theirs.exchange(reference, keep_body=True).body)


def run_case(case: Case, servers: dict[str, Server], effort: Effort) -> Result:
    progress(f"sweep {case.name}")
    requests = case.requests()
    plain = case.plain() if case.plain else requests
    if case.exact:
        check(case, servers, requests, plain)
    entrants = {REFPREP: (servers[REFPREP], requests)} | {peer: (servers[peer], plain) for peer in case.peers}
    if case.baseline:
        entrants[BASELINE] = (servers[REFPREP], case.baseline[1]())
    timings = race(entrants, effort)
    seconds = {
        name: (timing.wall if case.all_cores else timing.cpu) / len(requests) for name, timing in timings.items()
    }
    size = sum(len(request.data) for request in requests) / len(requests)
    return Result(case, size, timings[REFPREP].decode_share, seconds)


def sweep(cases: list[Case], effort: Effort) -> None:
    names = [REFPREP, *(peer for peer in PEERS if peer == TRAINING or any(peer in case.peers for case in cases))]
    results = []
    with fleet(names, SERVER_CORE, dataset_flags()) as started:
        servers = {server.name: server for server in started}
        for case in cases:
            if case.all_cores:
                with running(REFPREP, ALL_CORES) as wide:
                    results.append(run_case(case, servers | {REFPREP: wide}, effort))
            else:
                with pinned(CLIENT_CORE):
                    results.append(run_case(case, servers, effort))
    report_peers([result for result in results if result.case.peers])
    report_baselines(results)


def share_cell(result: Result) -> str:
    return f"{result.decode_share:.0%}" if result.decode_share and not result.case.all_cores else ""


def report_peers(results: list[Result]) -> None:
    section(
        "Sweep: against the peers",
        "CPU ms per request on one core, worst first. A ratio is the peer's time over refprep's: above 1, refprep is "
        "faster. Rows that name no image use small JPEGs. Values were checked against training, except for AVIF.",
        ["case", "request kB", REFPREP, *PEERS, "training ratio", "best peer ratio", "decode share"],
        [
            [result.case.name, f"{result.request_bytes / 1e3:,.1f}"]
            + [milliseconds(result.seconds[name]) if name in result.seconds else "" for name in (REFPREP, *PEERS)]
            + [times(result.over_refprep(TRAINING)), times(result.over_best_peer), share_cell(result)]
            for result in sorted(results, key=lambda result: result.over_best_peer)
        ],
        text_columns=1,
    )


def report_baselines(results: list[Result]) -> None:
    compared = [(result, result.case.baseline[0]) for result in results if result.case.baseline]
    section(
        "Sweep: against refprep's own baseline",
        "CPU ms on one core, unless the case says otherwise; costliest first. The replies summary and png have no "
        "values to check.",
        ["case", "baseline", "case ms", "baseline ms", "case over baseline", "decode share"],
        [
            [result.case.name, baseline, milliseconds(result.seconds[REFPREP]), milliseconds(result.seconds[BASELINE])]
            + [times(1 / result.over_refprep(BASELINE)), share_cell(result)]
            for result, baseline in sorted(compared, key=lambda pair: pair[0].over_refprep(BASELINE))
        ],
    )
