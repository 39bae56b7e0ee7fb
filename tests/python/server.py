"""Starts the built server on a free loopback port."""

import json
import os
import signal
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


@contextmanager
def running(*flags: str) -> Iterator[str]:
    """Yield the URL of a server that has these flags, and none of the caller's REFPREP_ settings."""
    binary = Path(os.environ.get("REFPREP_BIN", ROOT / "bin" / "refprep"))
    if not binary.is_file():
        raise FileNotFoundError(f"there is no {binary}. Run `make build`, or set REFPREP_BIN")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("REFPREP_")}
    command = [str(binary), "--listen", "127.0.0.1:0", *flags]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr
        try:
            first = process.stderr.readline()
            if '"url"' not in first:
                raise RuntimeError(f"the server did not start: {first}")
            # A full pipe would block the server's log.
            threading.Thread(target=process.stderr.read, daemon=True).start()
            yield json.loads(first)["url"]
        finally:
            process.send_signal(signal.SIGINT)
            process.wait()
