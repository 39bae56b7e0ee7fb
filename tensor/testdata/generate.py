"""Write .npy files with NumPy: numbers.jsonl with what astype(float32) makes of each, and refused.jsonl."""

import base64
import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

HERE = Path(__file__).parent


def saved(array: NDArray[Any], version: int = 1) -> str:
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version=(version, 0))
    return base64.b64encode(file.getvalue()).decode()


def awkward_values(code: str, rng: np.random.Generator) -> NDArray[Any]:
    """Return 12 values, with each type's extremes and those that two roundings would get wrong."""
    if code == "b1":
        return rng.random(12) < 0.5
    if code[0] == "f":
        limits = np.finfo(code)
        return np.array([-0.0, np.inf, limits.max, limits.smallest_subnormal, *rng.normal(size=8)], code)
    bounds = np.iinfo(code)
    values: NDArray[Any] = rng.integers(bounds.min, bounds.max, 12, np.dtype(code))
    values[:2] = bounds.min, bounds.max
    if code[1] == "8":
        values[2] = 2**60 + 2**36 + 1
    if code == "u8":
        values[3] = 2**63 + 2**39 + 1
    return values


def numeric_arrays() -> Iterator[tuple[NDArray[Any], int]]:
    rng = np.random.default_rng(1)
    for code in ["b1", "u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8"]:
        values = awkward_values(code, rng).reshape(3, 4)
        yield values.astype("<" + code), 1
        yield np.asfortranarray(values.astype(">" + code)), 1
    yield np.asfortranarray(np.arange(24, dtype="<f4").reshape(2, 3, 1, 4)), 2
    yield np.arange(3.0), 3
    yield np.array(1.5), 1
    yield np.zeros((0, 64)), 1


def refused_arrays() -> Iterator[tuple[NDArray[Any], str]]:
    yield np.array([[1.0], "a"], object), "Python objects"
    yield np.zeros(2, [("it's, (é]", "O"), ('"\\', "<f4", (2, 3))]), "structured records"
    yield np.zeros(2, "c8"), "complex numbers"
    yield np.array(["a", "b"]), "text"
    yield np.array([b"a", b"b"]), "text"
    yield np.zeros(2, "M8[s]"), "dates"


def main() -> None:
    with (HERE / "numbers.jsonl").open("w") as out, np.errstate(over="ignore"):
        for array, version in numeric_arrays():
            want = base64.b64encode(array.astype("<f4").tobytes("C")).decode()
            print(json.dumps({"file": saved(array, version), "shape": array.shape, "float32": want}), file=out)
    with (HERE / "refused.jsonl").open("w") as out:
        for array, holds in refused_arrays():
            print(json.dumps({"file": saved(array), "shape": array.shape, "holds": holds}), file=out)


if __name__ == "__main__":
    main()
