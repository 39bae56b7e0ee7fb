"""TIFFs of every colour space, depth, layout and compression, compared with OpenCV and Pillow.

A file that the chosen decoder reads must not be refused, and a reply that says it is exact must have that decoder's
pixels. Only for a rare layout may it have them and yet say that it is not exact.
"""

import io
import subprocess
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from random import Random
from typing import NamedTuple

import cv2
import numpy as np
import requests
from inputs import Array, fixture_scripts
from PIL import Image, ImageOps
from server import running

CASES = 1500
QUICK_CASES = 150

WHITE_IS_ZERO, BLACK_IS_ZERO, RGB, PALETTE, CMYK, YCBCR, LAB = 0, 1, 2, 3, 5, 6, 8
# The samples of a colour, and the depths that they come in.
COLOURS = {
    WHITE_IS_ZERO: (1, [1, 2, 4, 8, 16]),
    BLACK_IS_ZERO: (1, [1, 2, 4, 8, 8, 16]),
    RGB: (3, [8, 8, 16]),
    PALETTE: (1, [1, 2, 4, 8, 8]),
    CMYK: (4, [8, 8, 16]),
    YCBCR: (3, [8]),
    LAB: (3, [8, 16]),
}
COMPRESSIONS = ["none", "none", "lzw", "zip", "packbits", "zstd", "lzma"]


class Sample(NamedTuple):
    file: bytes
    what: str
    rare: bool


def random_tiff(rng: Random) -> Sample:
    script = fixture_scripts()["tiff"]
    photometric = rng.choice([*COLOURS, RGB, RGB, BLACK_IS_ZERO])
    colours, depths = COLOURS[photometric]
    depth = rng.choice(depths)
    tags: dict[str, list[int]] = {}
    extras = rng.choice([0, 0, 0, 1, 1, 2]) if depth >= 8 and photometric not in (YCBCR, LAB) else 0
    if extras and rng.random() < 0.9:
        tags["extra"] = [rng.choice([0, 1, 2, 2]), 0][:extras]
    if rng.random() < 0.3:
        tags["orientation"] = [rng.randint(1, 8)]
    if rng.random() < 0.05:
        tags["format"] = [2] * (colours + extras)
    if photometric == YCBCR:
        tags["chroma"] = rng.choice([[1, 1], [1, 1], [1, 1], [2, 1], [2, 2], [4, 1], [4, 2]])
    planar = colours + extras > 1 and photometric != LAB and rng.random() < 0.25
    compressions = COMPRESSIONS + ["g3", "g3:2d", "g3:2d:fill", "g4"] * (depth == 1) + ["lzw:2", "zip:2"] * (depth >= 8)
    if depth == 8 and not extras and photometric in (BLACK_IS_ZERO, RGB, CMYK) and not planar:
        compressions += ["jpeg", "jpeg:r", "jpeg:95", *["webp"] * (photometric == RGB)]
    options = f"-c {rng.choice(compressions)} " + rng.choice(["", "", "-B ", "-8 ", "-f lsb2msb "])
    options += rng.choice(["-r 16", "-r 32", "-r 1000", "-t -w 16 -l 16", "-t -w 32 -l 48"])
    what = f"photometric {photometric}, {colours + extras} x {depth} bits, planar {planar}, {tags}, tiffcp {options}"
    if photometric == PALETTE:
        tags["colours"] = [rng.randrange(65536) for _ in range(3 << depth)]
    shape = rng.randint(1, 70), rng.choice([rng.randint(1, 70), 32]), colours + extras
    samples = np.random.default_rng(rng.getrandbits(32)).integers(0, 1 << depth, shape, "u2" if depth > 8 else "u1")
    if tags.get("chroma", [1, 1]) != [1, 1]:  # tiffcp copies no subsampled file. The bytes left over are ignored.
        return Sample(
            script["tiff"](np.pad(samples, [(1, 1), (2, 2), (0, 0)]), photometric, **tags), f"YCbCr, {tags}", False
        )
    try:
        file = script["run"]("tiffcp", options, script["tiff"](samples, photometric, depth, planar, **tags))
    except subprocess.CalledProcessError:  # It cannot make every combination.
        return random_tiff(rng)
    odd_extra = extras > 1 or (extras == 1 and photometric != RGB and (tags.get("extra") != [2] or depth > 8))
    return Sample(file, what, planar or odd_extra or "format" in tags or "lsb2msb" in options)


def by_opencv(file: bytes) -> Array | None:
    try:
        return cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_COLOR_RGB)
    except cv2.error:
        return None


def by_pillow(file: bytes) -> Array | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(file))).convert("RGB"))
    except (OSError, ValueError):
        return None


def check(session: requests.Session, url: str, seed: int) -> list[str]:
    file, what, rare = random_tiff(Random(seed))
    found = []
    for decoder, read in {"opencv": by_opencv, "pillow": by_pillow}.items():
        want = read(file)
        query = {"decoder": decoder, "outputs": "original", "format": "npz"}
        reply = session.post(f"{url}/v1/preprocess", file, params=query, headers={"Content-Type": "image/tiff"})
        if not reply.ok:
            if want is not None or reply.status_code != 415:
                found.append(f"{decoder} is refused: {reply.json()['detail']}")
            continue
        same = want is not None and np.array_equal(np.load(io.BytesIO(reply.content))["original"][0], want)
        # libtiff 4.7 wrongly refuses some uncompressed tiles to OpenCV.
        excused = want is None and decoder == "opencv" and "-c none" in what and "-t " in what
        if reply.headers["Refprep-Exact"] == "true" and not same and not excused:
            found.append(f"{decoder} is called exact, but {'cannot read it' if want is None else 'differs'}")
        elif reply.headers["Refprep-Exact"] == "false" and same and not rare:
            found.append(f"{decoder} is called inexact, but equal")
    return [f"seed {seed}: {what}: {difference}" for difference in found]


@contextmanager
def checker() -> Iterator[Callable[[int], list[str]]]:
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    with running() as url, requests.Session() as session:
        yield partial(check, session, url)
