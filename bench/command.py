"""refprep run on a folder of photos, beside the server on the same photos."""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

from cases import uploads
from client import Failure
from measure import Effort, race
from pictures import SMALL_PHOTOS
from report import milliseconds, progress, section, times
from servers import ALL_CORES, BINARY, CLIENT_CORE, REFPREP, SERVER_CORE, environment, pinned, running
from stores import EXPRESSION

NAME = "command: run"


def convert(folder: Path, cores: frozenset[int]) -> tuple[float, float]:
    """Returns the CPU and the wall seconds of one run."""
    command = [str(BINARY), "run", "--expression", EXPRESSION, "--out", str(folder / "out"), str(folder / "photos")]
    began = time.perf_counter()
    with pinned(cores):
        process = subprocess.Popen(command, env=environment(), stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    wall, process.returncode = time.perf_counter() - began, os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise Failure(f"{' '.join(command)} ended with {process.returncode}")
    shutil.rmtree(folder / "out")
    return usage.ru_utime + usage.ru_stime, wall


def against_the_server(photos: int, effort: Effort) -> None:
    progress(NAME)
    with tempfile.TemporaryDirectory(prefix="refprep-bench-") as temporary:
        folder = Path(temporary)
        (folder / "photos").mkdir()
        for i in range(photos):
            (folder / f"photos/{i}.jpg").write_bytes(SMALL_PHOTOS[i % len(SMALL_PHOTOS)].read_bytes())
        rounds = [(convert(folder, SERVER_CORE), convert(folder, ALL_CORES)) for _ in range(effort.rounds + 1)][1:]
    with pinned(CLIENT_CORE), running(REFPREP, SERVER_CORE) as server:
        served = race({REFPREP: (server, uploads(SMALL_PHOTOS)())}, effort)[REFPREP].cpu / len(SMALL_PHOTOS)
    cpu = median(one[0] for one, _ in rounds) / photos
    one_core, all_cores = (median(run[1] for run in runs) for runs in zip(*rounds, strict=True))
    section(
        "The command line",
        f"{photos:,} small JPEGs to safetensors files in the temporary folder, start-up included.",
        ["CPU ms a photo", "the server's", "seconds, 1 core", f"seconds, {len(ALL_CORES)} cores", "scaling"],
        [[milliseconds(cpu), milliseconds(served), f"{one_core:.2f}", f"{all_cores:.2f}", times(one_core / all_cores)]],
        text_columns=0,
    )
