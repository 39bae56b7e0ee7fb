"""Write cases.json: checksums of what Pillow, OpenCV and NumPy make of seeded images."""

import json
import random
import zlib
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageOps

Case = dict[str, Any]

BILINEAR, BICUBIC, OPENCV = FILTERS = range(3)
EXIF_ORIENTATION = 0x112

# Stored width and height, then the resized sides in the same order.
SHAPES = [
    (1, 1, 1, 1), (1, 1, 9, 5), (37, 23, 1, 1), (70, 133, 70, 133),  # Least, and a copy.
    (64, 48, 48, 48), (48, 64, 48, 35), (66, 38, 33, 19),  # One axis stays; exactly half.
    (45, 31, 301, 77), (613, 97, 41, 19), (33, 700, 50, 5), (40, 1300, 31, 37),
    (3, 300, 5, 40), (3, 301, 5, 40), (3, 301, 5, 302), (301, 3, 40, 5),  # Pillow's order changes past 100 to 1.
]  # fmt: skip
EXTREME_SHAPES = [(65535, 1, 7, 3), (1, 65535, 2, 480), (7, 3000, 120, 120), (2, 2, 65535, 1), (640, 427, 480, 480)]


def noise(width: int, height: int) -> np.ndarray:
    """The image that the Go tests also make. Half its values are 0 or 255, so that bicubic sums overshoot."""
    spread = np.arange(1, width * height * 3 + 1, dtype=np.uint32) * np.uint32(2654435761)
    mixed = (spread ^ (spread >> 15)) * np.uint32(2246822519)
    return np.asarray(np.clip((mixed >> 23).astype(int) - 128, 0, 255), np.uint8).reshape(height, width, 3)


def resize_case(shape: tuple[int, int, int, int], orientation: int, method: int, flip: bool) -> Case:
    width, height = shape[:2]
    size = (shape[3], shape[2]) if orientation > 4 else (shape[2], shape[3])
    stored = Image.fromarray(noise(width, height))
    stored.getexif()[EXIF_ORIENTATION] = orientation
    upright = ImageOps.exif_transpose(stored)
    if method == OPENCV:
        pixels = cv2.resize(np.asarray(upright), size, interpolation=cv2.INTER_LINEAR)
    else:
        resampling = Image.Resampling.BICUBIC if method == BICUBIC else Image.Resampling.BILINEAR
        pixels = np.asarray(upright.resize(size, resampling))
    crc = zlib.crc32((pixels[:, ::-1] if flip else pixels).tobytes())
    return {"job": [width, height, orientation, *size, method, int(flip)], "crc": crc}


def nearest_case(count: int, out: int, method: int) -> Case:
    indexes = np.arange(count, dtype=np.int32)[None]
    if method == OPENCV:
        picked = cv2.resize(indexes, (out, 1), interpolation=cv2.INTER_NEAREST)
    else:
        picked = np.asarray(Image.fromarray(indexes).resize((out, 1), Image.Resampling.NEAREST))
    return {"in": count, "out": out, "filter": method, "crc": zlib.crc32(picked.astype("<i4").tobytes())}


def norm_case(dtype: str, planar: bool, bgr: bool, rescale: bool, mean: list[float], std: list[float]) -> Case:
    pixels = noise(2003, 1)[..., ::-1] if bgr else noise(2003, 1)
    if dtype != "uint8":
        values = pixels.astype(np.float32) / np.float32(255 if rescale else 1)
        pixels = ((values - np.array(mean, np.float32)) / np.array(std, np.float32)).astype(dtype)
    crc = zlib.crc32((pixels.transpose(2, 0, 1) if planar else pixels).tobytes())
    norm = {"dtype": dtype, "planar": planar, "bgr": bgr, "rescale": rescale, "mean": mean, "std": std}
    return {"norm": norm, "crc": crc}


def main() -> None:
    rng = random.Random(1)
    jobs = [(shape, orientation) for shape in SHAPES for orientation in range(1, 9)]
    jobs += [(shape, orientation) for shape in EXTREME_SHAPES for orientation in (1, 7)]
    sides = [(1, 5), (5, 1), (640, 480), (427, 480), (65535, 333), (3, 65535), (2, 7), (14, 49), (500, 1333)]
    statistics = [
        (True, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
        (False, [123.675, 116.28, 103.53], [58.395, 57.12, 57.375]),
        (False, [0.0, 128.0, 255.0], [1.0, -3.0, 1e7]),  # Negative zero, and float16's subnormals.
    ]
    groups = {
        "resize": [resize_case(*job, method, rng.random() < 0.5) for job in jobs for method in FILTERS],
        "nearest": [nearest_case(*pair, method) for pair in sides for method in (BILINEAR, OPENCV)],
        "norm": [
            norm_case(dtype, planar, bgr, *numbers)
            for dtype in ("float32", "float16", "uint8")
            for planar in (False, True)
            for bgr in (False, True)
            for numbers in statistics
        ],
    }
    lists = [f'"{name}": [\n' + ",\n".join(map(json.dumps, cases)) + "\n]" for name, cases in groups.items()]
    Path(__file__).with_name("cases.json").write_text("{" + ",\n".join(lists) + "}\n")


if __name__ == "__main__":
    main()
