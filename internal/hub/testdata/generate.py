"""Write cases.json.gz: model folders, and what transformers' processors make of some images and texts with them.

Run it with tests/python in PYTHONPATH.
"""

import gzip
import hashlib
import json
import tempfile
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from cases import Case, Sample
from differential_models import BUILT_IN, Cris, Model, Reference, expect, random_text
from inputs import Picture, encode
from model_folders import FAMILIES, save_published, write_changed
from oracle import Refusal
from PIL import Image

SIZES = [(640, 480), (333, 500), (50, 50), (37, 211), (300, 7), (1, 9)]


def pattern(width: int, height: int) -> Picture:
    """The Go test makes the same pixels."""
    y, x, c = np.indices((height, width, 3))
    file = encode(Image.fromarray((x * 7 + y * 13 + c * 59 + x * y).astype(np.uint8)), "png")
    return Picture(file, file, "png", (width, height), 1)


def request(model: Reference, size: tuple[int, int], rng: Random) -> dict[str, Any]:
    texts = [] if model.family in ("sam", "sam2") else [random_text(rng), "a Red Shirt, wow!"]
    described: dict[str, Any] = {"width": size[0], "height": size[1], "texts": texts}
    try:
        tensors, _ = expect(model, Case("preprocess", {"truncate": True}, [Sample(pattern(*size), texts)]))
    except Refusal as refusal:
        return described | {"code": str(refusal)}
    digests = {
        name: f"{each.dtype} {list(each.shape)} {hashlib.sha256(each.tobytes()).hexdigest()[:16]}".replace(",", "")
        for name, each in tensors.items()
    }
    return described | {"tensors": digests}


def main(root: Path) -> None:
    rng, cases = Random(1), list[dict[str, Any]]()
    for name in [*BUILT_IN, "cris"]:
        if name != "cris":
            save_published(name, root / name)
        model: Reference = Cris() if name == "cris" else Model(name, root / name, "torchvision")
        cases.append({"name": name, "requests": [request(model, size, rng) for size in rng.sample(SIZES, 2)]})
    for family in FAMILIES:
        for n, backend in enumerate(["torchvision", "pil", "torchvision", "pil", "torchvision"]):
            folder = root / f"{family}-{n}"
            write_changed(family, backend, folder, rng, bare=n == 0, vocabulary_size=600)
            files = {file.name: file.read_text(encoding="utf-8") for file in sorted(folder.iterdir())}
            sizes = rng.sample(SIZES, 3 if n else 1)
            requests = [request(Model(family, folder, backend), size, rng) for size in sizes]
            cases.append({"name": folder.name, "backend": backend, "files": files, "requests": requests})
    (Path(__file__).parent / "cases.json.gz").write_bytes(gzip.compress(json.dumps(cases).encode(), mtime=0))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
