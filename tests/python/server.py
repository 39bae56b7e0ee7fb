"""Starts a server on a free loopback port. Every test and benchmark in Python does so through this module.

As a command, it runs another while a server is up:
    server.py [FLAG...] -- COMMAND..., where {url} stands for the server.
"""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("REFPREP_BIN", ROOT / "bin" / "refprep"))
PYTHON_FOLDER = Path(sys.prefix).resolve()
START_SECONDS, STOP_SECONDS = 120, 10


@dataclass(frozen=True)
class Started:
    pid: int
    port: int
    log: Path

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"


def environment() -> dict[str, str]:
    """This process's, without the settings that would move refprep off its defaults."""
    variables = {name: value for name, value in os.environ.items() if not name.startswith("REFPREP_")}
    # Importing cv2 adds Python's own libraries to this path, and refprep would load them in place of the system's.
    folders = variables.pop("LD_LIBRARY_PATH", "").split(os.pathsep)
    if kept := [folder for folder in folders if folder and not Path(folder).resolve().is_relative_to(PYTHON_FOLDER)]:
        variables["LD_LIBRARY_PATH"] = os.pathsep.join(kept)
    return variables


def refprep(*flags: str) -> list[str]:
    if not BINARY.is_file():
        raise FileNotFoundError(f"there is no {BINARY}. Run `make build`, or set REFPREP_BIN")
    return [str(BINARY), "--listen", "127.0.0.1:0", *flags]


@contextmanager
def started(command: Sequence[str], variables: Mapping[str, str]) -> Iterator[Started]:
    """Run a server that picks its own port, so that no other program can be behind it, and logs it as "url"."""
    with tempfile.NamedTemporaryFile(prefix="refprep-log-") as file:
        log, deadline = Path(file.name), time.monotonic() + START_SECONDS
        process = subprocess.Popen(command, stdout=file, stderr=file, env=variables)
        try:
            while not (address := re.search(r'"url": ?"http://127\.0\.0\.1:(\d+)"', log.read_text())):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"the server did not start: {log.read_text()[-1500:]}")
                time.sleep(0.001)
            yield Started(process.pid, int(address[1]), log)
        finally:
            process.send_signal(signal.SIGINT)
            try:
                process.wait(STOP_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


@contextmanager
def running(*flags: str) -> Iterator[str]:
    """Yield the URL of a refprep server that has these flags."""
    with started(refprep(*flags), environment()) as server:
        yield server.url


if __name__ == "__main__":
    split = sys.argv.index("--")
    with running(*sys.argv[1:split]) as url:
        sys.exit(subprocess.call([word.replace("{url}", url) for word in sys.argv[split + 1 :]]))
