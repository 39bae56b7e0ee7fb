import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from samples import CASED_VOCAB, KEY, MASK_PATH, PHOTO_PATH, STORES
from server import BINARY, ROOT, environment, running, started

PROFILES = {
    "cased": {"vocab": str(CASED_VOCAB), "lowercase": False, "max_tokens": 512, "pad_to": "longest"},
    "half": {"profile": "lavt", "size": "50x30", "pad_multiple": 16, "dtype": "float16", "layout": "hwc"},
    "renamed": {"token_dtype": "int32", "outputs": ["input_ids:text", "pixel_values:x", "pixel_mask", "original_size"]},
}
DATASETS = [
    f"--dataset=val=refer-lmdb:{STORES / 'refer-pyarrow.lmdb'}",
    f"--dataset=voc=voc:{STORES / 'voc.tar'}",
    f"--dataset=clotho=clotho:{STORES / 'clotho'}",
]


@pytest.fixture(scope="session")
def url(tmp_path_factory):
    profiles = tmp_path_factory.mktemp("server") / "profiles.yaml"
    profiles.write_text(json.dumps(PROFILES))
    with running(f"--profiles={profiles}", *DATASETS) as address:
        yield address


@pytest.fixture(scope="session")
def locked_url():
    with running(f"--api-key={KEY}", *DATASETS) as address:
        yield address


@pytest.fixture(scope="session")
def stand_in_url():
    """refprep in front of the stand-in model, started as the examples' README says."""
    command = [sys.executable, ROOT / "examples" / "stand_in_server.py", "--listen=127.0.0.1:0", *DATASETS]
    with started(command, environment() | {"REFPREP_BIN": str(BINARY)}) as server:
        yield server.url


@pytest.fixture
def run(tmp_path):
    """Run a command in a folder that has photo.jpg and mask.png, with this Python first on the path."""
    shutil.copy(PHOTO_PATH, tmp_path / "photo.jpg")
    shutil.copy(MASK_PATH, tmp_path / "mask.png")
    inherited = environment()
    inherited["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{inherited['PATH']}"
    inherited["PYTHONPATH"] = f"{tmp_path}{os.pathsep}{ROOT / 'examples'}"

    def run(*command, succeeds=True, **variables):
        done = subprocess.run(command, cwd=tmp_path, env=inherited | variables, capture_output=True, timeout=100)
        assert (done.returncode == 0) == succeeds, (command, done.stdout[:1000], done.stderr)
        return done

    return run
