"""Race refprep against the Python servers that a team would otherwise deploy. Linux only.

The peers are the training pipeline, which defines the right values, and torchvision and OpenCV, which are faster
and inexact. Each has one thread behind FastAPI, uvicorn, uvloop and httptools, with malloc told to keep its memory,
and with the scheduling policy and congestion control that refprep chooses for itself.
They log nothing and reply with bare bytes; refprep runs with its defaults and replies with safetensors. All decode
at full size: none uses JPEG's reduced-size decoding.

CPU time is the server's user and system time, with the server pinned to one core and this script to another. After
a warm-up the servers take turns, and a figure is the median over rounds. The decode share is Server-Timing's
decode stage over the request's wall time. Run it on a quiet machine. It stops at the first reply that is not 200,
and if refprep's values differ from training in any bit.

--only is a regular expression, sought in the names that a run prints as it goes, such as
    headline cpu: small JPEGs    headline latency: PNGs    headline throughput: large JPEGs
    sweep route: preprocess      sweep reply: json         sweep image: GIF, 640x480
    restore lavt                 predict small JPEGs
    sweep model: owlvit          command: run
"""

import argparse
import re
import signal
import sys
from pathlib import Path

import command
import groups
import headline
import machine
import restore
from cases import CASES
from chart import bar_chart
from client import Failure
from measure import Effort
from servers import BINARY
from sweep import sweep

FULL = Effort(turn_seconds=0.04, race_seconds=1.2, rounds=3, load_seconds=0.6)
QUICK = Effort(turn_seconds=0.02, race_seconds=0, rounds=1, load_seconds=0.1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--images", type=Path, metavar="FOLDER", help="the headline's images; by default, generated")
    parser.add_argument("--only", default="", metavar="PATTERN", help="run the sections and rows that match")
    parser.add_argument("--quick", action="store_true", help="one short round of each: rough figures")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg", help="draw the headline's CPU times")
    args = parser.parse_args()
    try:
        wanted = re.compile(args.only, re.IGNORECASE).search
    except re.error as error:
        parser.error(f"--only is not a regular expression: {error}")
    if not BINARY.is_file():
        parser.error(f"{BINARY} does not exist: run `make build`, or set REFPREP_BIN")

    images = groups.from_folder(args.images) if args.images else groups.generated()
    cpu, latency, throughput = (
        [group for group in images if wanted(f"headline {part}: {group.name}")]
        for part in ("cpu", "latency", "throughput")
    )
    cases = [case for case in CASES if wanted(f"sweep {case.name}")]
    converts = wanted(command.NAME)
    restores = any(map(wanted, restore.NAMES))
    if not (cpu or latency or throughput or restores or cases or converts):
        parser.error("--only matches nothing; --help has examples of the names")
    if args.chart and not (cpu and args.chart.parent.is_dir()):
        parser.error("--chart needs a folder that exists, and an --only that keeps `headline cpu`")

    effort = QUICK if args.quick else FULL
    print(f"# Benchmark{' (quick: rough figures)' if args.quick else ''}\n\n{machine.describe()}", flush=True)
    if cpu:
        seconds = headline.one_core(cpu, effort)
        if args.chart:
            args.chart.write_text(bar_chart(seconds), encoding="utf-8")
    if latency:
        headline.latency_on_all_cores(latency, effort)
    if throughput:
        headline.throughput(throughput, effort)
    if cases:
        sweep(cases, effort)
    if restores:
        restore.run(wanted, effort)
    if converts:
        command.against_the_server(100 if args.quick else 1000, effort)


if __name__ == "__main__":
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda number, _: sys.exit(128 + number))  # Unwinding stops the servers.
    try:
        main()
    except Failure as failure:
        sys.exit("\n".join([f"FAILED: {failure}", *getattr(failure, "__notes__", [])]))
