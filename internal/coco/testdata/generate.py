"""Write cases.json: what pycocotools makes of seeded polygons."""

import json
import random
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from pycocotools import mask as coco


def polygon(rng: random.Random, width: int, height: int) -> list[float]:
    reach = rng.choice([0, 0, 0.2, 3, 300])
    digits = rng.choice([0, 1, 2])
    sides = [width, height] * rng.randint(3, 9)
    return [round(rng.uniform(-reach, 1 + reach) * side, digits) for side in sides]


def case(rng: random.Random) -> dict[str, Any]:
    width, height = (rng.choice([1, 2, 7, 33, 64, 65, 130]) for _ in range(2))
    polygons = [polygon(rng, width, height) for _ in range(rng.choice([1, 1, 2, 3]))]
    if rng.random() < 0.1:
        polygons.append(polygons[0][: rng.choice([2, 4])])
    pixels = coco.decode(coco.merge(coco.frPyObjects(polygons, height, width)))
    encoded = coco.encode(pixels)
    return {
        "width": width,
        "height": height,
        "polygons": polygons,
        "counts": encoded["counts"].decode(),
        "area": int(coco.area(encoded)),
        "box": [int(value) for value in coco.toBbox(encoded)],
        "crc32": zlib.crc32(np.ascontiguousarray(pixels).tobytes()),
    }


if __name__ == "__main__":
    rng = random.Random(1)
    lines = ",\n".join(json.dumps(case(rng), separators=(",", ":")) for _ in range(150))
    Path(__file__).with_name("cases.json").write_text(f"[\n{lines}\n]\n")
