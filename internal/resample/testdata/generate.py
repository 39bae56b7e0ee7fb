"""Write cases.json: checksums of what Pillow, OpenCV, torchvision and NumPy make of seeded images.

An argument sets the number of random resizes, for a wider check than the one that is committed.
"""

import json
import random
import sys
import zlib
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from PIL import Image, ImageOps
from torchvision.transforms.v2 import functional

Case = dict[str, Any]
Size = tuple[int, int]

FILTERS = range(11)  # The values of the package's Filter.
OPENCV_LINEAR, OPENCV_LETTERBOX = 2, 10
PILLOW = {0: "BILINEAR", 1: "BICUBIC", 3: "NEAREST", 4: "BOX", 5: "HAMMING", 6: "LANCZOS"}
TORCHVISION = {7: "BILINEAR", 8: "BICUBIC", 9: "NEAREST_EXACT"}
NUMPY, TORCH_FUSED, TORCH_PRODUCT = range(3)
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


def letterbox(photo: Size, box: Size) -> list[np.ndarray]:
    """The matrices from the photo to the box and back."""
    scale = min(box[0] / photo[0], box[1] / photo[1])
    scaled = np.array(photo) * scale
    corners = np.array([[0, 0], [1, 0], [0, 1]])
    points = [(corners * photo).astype(np.float32), (corners * scaled + (box - scaled) / 2).astype(np.float32)]
    return [cv2.getAffineTransform(*points), cv2.getAffineTransform(*points[::-1])]


def resized(pixels: np.ndarray, size: Size, method: int) -> np.ndarray:
    if method in PILLOW:
        return np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling[PILLOW[method]]))
    if method in TORCHVISION:
        planes = torch.from_numpy(pixels.transpose(2, 0, 1).copy())[None]
        mode = functional.InterpolationMode[TORCHVISION[method]]
        return np.asarray(functional.resize(planes, [size[1], size[0]], mode)[0].permute(1, 2, 0))
    if method == OPENCV_LINEAR:
        return cv2.resize(pixels, size, interpolation=cv2.INTER_LINEAR)
    matrix = letterbox((pixels.shape[1], pixels.shape[0]), size)[0]
    return cv2.warpAffine(pixels, matrix, size, flags=cv2.INTER_CUBIC, borderValue=(123, 117, 104))


def resize_case(shape: tuple[int, int, int, int], orientation: int, method: int, flip: bool) -> Case:
    width, height = shape[:2]
    size = (shape[3], shape[2]) if orientation > 4 else (shape[2], shape[3])
    stored = Image.fromarray(noise(width, height))
    stored.getexif()[EXIF_ORIENTATION] = orientation
    pixels = resized(np.asarray(ImageOps.exif_transpose(stored)), size, method)
    crc = zlib.crc32((pixels[:, ::-1] if flip else pixels).tobytes())
    return {"job": [width, height, orientation, *size, method, int(flip)], "crc": crc}


def nearest_case(photo: Size, size: Size, method: int) -> Case:
    indexes = np.arange(photo[0] * photo[1], dtype=np.int32).reshape(photo[::-1])
    if method in PILLOW:
        picked = np.asarray(Image.fromarray(indexes).resize(size, Image.Resampling.NEAREST))
    elif method in TORCHVISION:
        mode = functional.InterpolationMode.NEAREST_EXACT
        picked = np.asarray(functional.resize(torch.from_numpy(indexes)[None], [size[1], size[0]], mode))
    elif method == OPENCV_LINEAR:
        picked = cv2.resize(indexes, size, interpolation=cv2.INTER_NEAREST)
    else:
        picked = cv2.warpAffine(indexes, letterbox(photo, size)[0], size, flags=cv2.INTER_NEAREST, borderValue=(-1,))
    return {"sizes": [*photo, *size], "filter": method, "crc": zlib.crc32(picked.astype("<i4").tobytes())}


def letterbox_case(photo: Size, box: Size) -> Case:
    return {"sizes": [*photo, *box], "matrices": [matrix.tolist() for matrix in letterbox(photo, box)]}


def normalised(pixels: np.ndarray, norm: Case) -> np.ndarray:
    """As torchvision's to_tensor and normalize, or as one of the two backends of transformers."""
    mean, std, factor = torch.tensor(norm["mean"]), torch.tensor(norm["std"]), norm.get("factor", 1 / 255)
    values = torch.from_numpy(pixels.copy())
    if norm.get("arithmetic") == TORCH_FUSED:
        mean, std = mean * (1 / factor), std * (1 / factor)
    elif norm.get("arithmetic") == TORCH_PRODUCT:
        values = values * factor
    elif "factor" in norm:
        values = (values.double() * factor).float()
    elif norm["rescale"]:
        values = values.float() / 255
    return np.asarray((values.float() - mean) / std)


def norm_case(norm: Case) -> Case:
    pixels = noise(2003, 1)[..., ::-1] if norm["bgr"] else noise(2003, 1)
    if norm["dtype"] != "uint8":
        pixels = normalised(pixels, norm).astype(norm["dtype"])
    return {"norm": norm, "crc": zlib.crc32((pixels.transpose(2, 0, 1) if norm["planar"] else pixels).tobytes())}


def random_shape(rng: random.Random) -> tuple[int, int, int, int]:
    def side() -> int:
        return rng.choice([rng.randint(1, 9), rng.randint(1, 300), rng.randint(1, 1000), 32 * rng.randint(1, 24)])

    return side(), side(), side(), side()


def resize_cases(rng: random.Random, count: int) -> list[Case]:
    """Each shape gets an upright and a transposed job for each filter. The Go tests derive the other orientations."""
    jobs = [(shape, method) for shape in SHAPES + EXTREME_SHAPES for method in FILTERS]
    jobs = [(shape, method) for shape, method in jobs if method != OPENCV_LETTERBOX or max(shape) < 32767]  # Its limit.
    jobs += [(random_shape(rng), rng.choice(FILTERS)) for _ in range(count)]
    cases = []
    for shape, method in jobs:
        for orientations in (range(1, 5), range(5, 9)):
            try:
                cases.append(resize_case(shape, rng.choice(orientations), method, rng.random() < 0.5))
            except RuntimeError as error:  # PyTorch fails an assertion of its own on a few shapes with a side of 1.
                print("left out", shape, method, str(error)[:60])
    return cases


def main() -> None:
    rng = random.Random(1)
    sizes = [
        ((1, 5), (5, 1)), ((640, 427), (480, 480)), ((30000, 3), (333, 200)), ((2, 14), (7, 49)),
        ((2, 2), (123, 5)), ((2, 2), (123, 6)), ((8, 8), (940, 940)),  # PyTorch changes kernel past a sum of 128.
        ((375, 500), (416, 416)), ((3264, 2448), (416, 416)), ((333, 77), (301, 555)),
    ]  # fmt: skip
    imagenet = {"rescale": True, "mean": [0.485, 0.456, 0.406], "std": [0.229, 0.224, 0.225]}
    statistics = [
        imagenet,
        {"rescale": False, "mean": [123.675, 116.28, 103.53], "std": [58.395, 57.12, 57.375]},
        {
            "rescale": False,
            "mean": [0.0, 128.0, 255.0],
            "std": [1.0, -3.0, 1e7],
        },  # Negative zero, and float16's subnormals.
    ]
    norms = [
        {"dtype": dtype, "planar": planar, "bgr": bgr} | numbers
        for dtype in ("float32", "float16", "uint8")
        for planar in (False, True)
        for bgr in (False, True)
        for numbers in statistics
    ]
    norms += [
        {"dtype": "float32", "planar": True, "bgr": False, "factor": factor, "arithmetic": arithmetic} | imagenet
        for factor in (1 / 255, 1 / 127.5, 0.0039, 2.0)
        for arithmetic in (NUMPY, TORCH_FUSED, TORCH_PRODUCT)
    ]
    groups = {
        "resize": resize_cases(rng, int(sys.argv[1]) if sys.argv[1:] else 30),
        "nearest": [
            nearest_case(*pair, method) for pair in sizes for method in (0, OPENCV_LINEAR, 7, OPENCV_LETTERBOX)
        ],
        "letterbox": [letterbox_case(*pair) for pair in sizes],
        "norm": [norm_case(norm) for norm in norms],
    }
    lists = [f'"{name}": [\n' + ",\n".join(map(json.dumps, cases)) + "\n]" for name, cases in groups.items()]
    Path(__file__).with_name("cases.json").write_text("{" + ",\n".join(lists) + "}\n")


if __name__ == "__main__":
    main()
