"""Random outputs and sizes for every recipe, compared with torch, OpenCV and transformers."""

import io
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from random import Random
from typing import Any

import numpy as np
import requests
from pycocotools import mask as coco
from restore_oracle import DETECTORS, MASK_PROFILES, Case, Object, encoded, expect, random_case
from server import running

CASES = 1800
QUICK_CASES = 90
PROFILES = MASK_PROFILES + DETECTORS


def npy(array: np.ndarray) -> bytes:
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def body_of(case: Case, form: str) -> dict[str, Any]:
    """The outputs as .npy parts, or as a model server's reply."""
    if form == "npy":
        return {"files": {name: npy(array) for name, array in case.outputs.items()}}
    listed = [
        {"name": name, "shape": array.shape, "datatype": f"FP{8 * array.itemsize}"}
        | ({"data": array.tolist()} if form == "json" else {"parameters": {"binary_data_size": array.nbytes}})
        for name, array in case.outputs.items()
    ]
    header = json.dumps({"model_name": "any", "outputs": listed}).encode()
    if form == "json":
        return {"data": header, "headers": {"Content-Type": "application/json"}}
    data = b"".join(array.tobytes() for array in case.outputs.values())
    return {"data": header + data, "headers": {"Inference-Header-Content-Length": str(len(header))}}


def object_differences(got: Object, want: Object) -> Iterator[str]:
    if "must" in want:
        pixels = coco.decode(got.get("mask") or encoded(np.zeros(want["must"]["size"])))
        if wrong := int(((pixels < coco.decode(want["must"])) | (pixels > coco.decode(want["may"]))).sum()):
            yield f"{wrong} pixels differ"
        if got and (got["mask"] != encoded(pixels) or got["area"] != pixels.sum()):
            yield "its counts or its area are not what pycocotools makes of its pixels"
        if got and "box" not in want:
            x, y, width, height = coco.toBbox(got["mask"])
            want = {"box": [x, y, x + width, y + height]}
    for key, tolerance in {"box": 0.001, "score": 1e-6, "expression": 0}.items():
        if (key in got) != (key in want) or key in want and not np.allclose(got[key], want[key], 0, tolerance):
            yield f"its {key} is {got.get(key)}, want {want.get(key)}"


def differences(case: Case, reply: requests.Response) -> Iterator[str]:
    if not reply.ok:
        yield f"refused: {reply.text}"
        return
    for row, (result, wanted) in enumerate(zip(reply.json()["results"], expect(case), strict=True)):
        objects = result["objects"] or ([{}] if case.profile in MASK_PROFILES else [])
        if result["size"] != list(case.sizes[row][::-1]) or len(objects) != len(wanted):
            yield f"row {row} has {len(objects)} objects on {result['size']}, want {len(wanted)}"
            continue
        for i, (got, want) in enumerate(zip(objects, wanted, strict=True)):
            yield from (f"row {row}, object {i}: {difference}" for difference in object_differences(got, want))


def check(session: requests.Session, url: str, seed: int) -> list[str]:
    rng = Random(seed)
    case = random_case(
        rng, PROFILES[seed % len(PROFILES)], largest_photo=rng.choice([700, 700, 2000]), largest_plane=480
    )
    small = sum(array.size for array in case.outputs.values()) < 50_000
    query = {"profile": case.profile, "original_size": ",".join(f"{w}x{h}" for w, h in case.sizes)} | case.options
    body = body_of(case, rng.choice(["npy", "binary"] + ["json"] * small))
    reply = session.post(f"{url}/v1/restore", params=query, timeout=60, **body)
    return [f"seed {seed}, {query}: {difference}" for difference in differences(case, reply)]


@contextmanager
def checker() -> Iterator[Callable[[int], list[str]]]:
    with running() as url, requests.Session() as session:
        yield partial(check, session, url)
