"""The hardware and versions that a run's figures belong to."""

import os
import platform
import re
import subprocess
from importlib.metadata import version
from pathlib import Path

import cv2
from servers import ALL_CORES, BINARY

PACKAGES = ["pillow", "torch", "torchvision", "numpy", "tokenizers", "transformers", "fastapi", "uvicorn"]


def describe() -> str:
    cpuinfo = Path("/proc/cpuinfo").read_text()
    model = re.search(r"model name\s*: (.*)", cpuinfo)
    vectors = [flag for flag in ("avx2", "avx512f", "asimd") if flag in cpuinfo.split()]
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    refprep = subprocess.run([BINARY, "--version"], capture_output=True, text=True, check=True).stdout.strip()
    libraries = ", ".join(f"{package} {version(package)}" for package in PACKAGES)
    return (
        f"- {model[1] if model else platform.machine()} ({', '.join(vectors)}), {len(ALL_CORES)} cores, "
        f"{memory:.0f} GiB, Linux {platform.release()}; load average {os.getloadavg()[0]:.1f} at the start\n"
        f"- refprep {refprep.removeprefix('refprep ')}\n"
        f"- Python {platform.python_version()}, OpenCV {cv2.__version__}, {libraries}\n"
    )
