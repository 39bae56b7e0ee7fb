"""Random COCO polygons and their RLE, sent as masks and compared pixel by pixel with pycocotools."""

import io
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import groupby
from random import Random

import numpy as np
import requests
from PIL import Image
from pycocotools import mask as coco
from safetensors.numpy import load
from server import running

CASES = 2000
QUICK_CASES = 200


def random_polygon(rng: Random, width: int, height: int) -> list[float]:
    """Its points lie inside the image, near it or far outside, and often on the ties of pycocotools' rounding."""
    reach, digits = rng.choice([0, 0, 0.05, 1, 40]), rng.choice([0, 1, 2, 9])
    points: list[list[float]] = []
    for _ in range(rng.randint(3, rng.choice([4, 12, 60]))):
        point = [round(rng.uniform(-reach, 1 + reach) * side, digits) for side in (width, height)]
        # Tracing tools give upright and level edges, and repeat points.
        points.append([points[-1][i] if points and rng.random() < 0.15 else value for i, value in enumerate(point)])
    return [value for point in points for value in point]


def check(session: requests.Session, url: str, seed: int) -> list[str]:
    rng = Random(seed)
    width, height = (rng.randint(1, rng.choice([8, 100, 400])) for _ in range(2))
    polygons = [random_polygon(rng, width, height) for _ in range(rng.choice([1, 1, 2, 4]))]
    rle = coco.merge(coco.frPyObjects(polygons, height, width))
    want = coco.decode(rle)
    runs = [0] * int(want[0, 0]) + [len(list(run)) for _, run in groupby(want.tobytes("F"))]
    forms = {
        "polygons": polygons,
        "compressed": {"size": rle["size"], "counts": rle["counts"].decode()},
        "numbers": {"size": rle["size"], "counts": runs},
    }
    image = io.BytesIO()
    Image.new("L", (width, height)).save(image, "PNG")
    reply = session.post(
        f"{url}/v1/preprocess",
        params={"format": "safetensors", "outputs": "masks", "mask_dtype": "uint8"},
        files=[("image", image.getvalue()), *(("mask", json.dumps(form).encode()) for form in forms.values())],
        timeout=60,
    )
    if not reply.ok:
        return [f"seed {seed}: refused: {reply.text}"]
    masks = zip(forms, load(reply.content)["masks"][0], strict=True)
    return [f"seed {seed}, {form}: {np.sum(got != want)} pixels differ" for form, got in masks if (got != want).any()]


@contextmanager
def checker() -> Iterator[Callable[[int], list[str]]]:
    with running() as url, requests.Session() as session:
        yield partial(check, session, url)
