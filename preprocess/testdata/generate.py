"""Writes cases.json.gz: small random requests, with the tensors that the real Python libraries give for them."""

import base64
import gzip
import hashlib
import json
import sys
from pathlib import Path
from random import Random
from typing import Any

import numpy as np

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1] / "tests" / "python"))

from cases import Case, random_case  # noqa: E402
from inputs import Picture, random_picture  # noqa: E402
from oracle import Refusal, expect  # noqa: E402

CASES = 150
LARGEST_FILE = 1500


def small_picture(rng: Random) -> Picture:
    while True:
        picture = random_picture(rng)
        if len(picture.file) <= LARGEST_FILE and min(picture.stored_size) > 2:
            return picture


def file(data: bytes) -> dict[str, str]:
    return {"Data": base64.b64encode(data).decode()}


def spelt(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def expected(case: Case) -> dict[str, Any]:
    try:
        tensors, meta = expect(case)
    except Refusal as refusal:
        return {"Code": str(refusal)}
    digests = {
        name: f"{array.dtype} {list(array.shape)} {hashlib.sha256(array.tobytes()).hexdigest()[:16]}".replace(",", "")
        for name, array in tensors.items()
    }
    return {"Tensors": digests, "Meta": meta}


def described(case: Case) -> dict[str, Any]:
    samples = [
        {
            "Image": file(sample.picture.file),
            "Expressions": sample.expressions,
            "Masks": [file(mask.file) for mask in sample.masks],
            "Label": sample.label and file(sample.label.file),
            "Boxes": sample.boxes,
        }
        for sample in case.samples
    ]
    sequences = [
        {"Features": features.astype(np.float32).ravel().tolist(), "Width": features.shape[1], "Tokens": tokens}
        for features, tokens in case.sequences
    ]
    settings = [{"Name": name, "Value": spelt(value)} for name, value in case.options.items()]
    inputs = {"Samples": samples, "Sequences": sequences, "Expressions": case.expressions}
    return {"Route": case.route, "Settings": settings} | inputs | expected(case)


def main() -> None:
    rng, cases = Random(1), list[dict[str, Any]]()
    while len(cases) < CASES:
        case = random_case(rng, small_picture)
        if sum(features.size for features, _ in case.sequences) < 300:
            cases.append(described(case))
    (HERE / "cases.json.gz").write_bytes(gzip.compress(json.dumps(cases).encode(), mtime=0))


if __name__ == "__main__":
    main()
