"""Writes a format's fixtures, and what OpenCV and Pillow read from them: `python fixtures.py FORMAT...`.

FORMAT/testdata/FORMAT_fixtures.py makes the files, in files(), and may bring an expectation() of its own.
Its odd_file(rng), if it has one, makes a file with random quirks of real writers. A few become fixtures, and
`make differential` tries many more.
Some need libjpeg-turbo's cjpeg, libtiff's tiffcp, or libheif with an HEVC encoder.
"""

import contextlib
import hashlib
import io
import json
import os
import runpy
import shutil
import struct
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

Array = NDArray[Any]
Files = Iterator[tuple[str, bytes]]
Expectation = dict[str, str | bool]

BACKGROUND = (255, 128, 16)
ODD_FILES = 24
# A name that starts with one of these must be refused with that code.
REFUSALS = {"corrupt-": "corrupt_image", "unsupported-": "unsupported_format"}


def picture(rng: np.random.Generator, width: int, height: int) -> Array:
    """16-bit RGBA with gradients, noise, a flat patch, and both clear and opaque pixels."""
    y, x = np.mgrid[:height, :width]
    smooth = np.stack([x / width, y / height, 1 - (x + y) / (width + height), 2 * x / width - 0.4], axis=2)
    pixels = np.clip(smooth + rng.normal(0, 0.04, smooth.shape), 0, 1) * 65535
    pixels[: height // 3, width // 2 :] = rng.integers(0, 65536, 4)
    return np.asarray(pixels, np.uint16)


_random = np.random.default_rng(1)
SMALL, LARGE, MEDIUM = picture(_random, 21, 18), picture(_random, 130, 110), picture(_random, 45, 35)


def narrow(wide: Array) -> Array:
    return np.asarray(wide >> 8, np.uint8)


def save(image: Array | Image.Image, kind: str, **options: Any) -> bytes:
    out = io.BytesIO()
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(out, kind, **options)
    return out.getvalue()


def exif(orientation: int, order: str = "<") -> bytes:
    header = (b"II" if order == "<" else b"MM") + struct.pack(order + "HI", 42, 8)
    return b"Exif\0\0" + header + struct.pack(order + "HHHIHHI", 1, 0x112, 3, 1, orientation, 0, 0)


def odd_exif(rng: Random) -> bytes:
    """EXIF without its prefix: with or without an orientation, of any integer type, perhaps after a broken field."""
    order = rng.choice("<>")
    fields = [(0x10F, 2, 4, b"abc"), (0x10F, 2, 9, b"\0\1\1\0"), (0x100, 4, 9, b"\0\1\1\0"), (0x101, 99, 1, b"")]
    fields = rng.choices(fields, [6, 1, 1, 1], k=rng.randrange(2))
    for _ in range(rng.choice([0, 1, 1, 1, 1, 2])):
        kind, code = rng.choice([(3, "H"), (3, "H"), (3, "H"), (4, "I"), (8, "h"), (1, "B")])
        fields.append((0x112, kind, 1, struct.pack(order + code, rng.randrange(10))))
    entries = b"".join(struct.pack(order + "HHI4s", *field) for field in fields)
    return exif(1, order)[6:14] + struct.pack(order + "H", len(fields)) + entries + bytes(rng.choice([0, 4, 4]))


def odd_xmp(rng: Random) -> bytes:
    form = rng.choice(['<a tiff:Orientation="%d"/>', "<tiff:Orientation>%d</tiff:Orientation>", "<a>%d</a>"])
    return (form % rng.randrange(10)).encode()


def odd_samples(rng: Random, width: int, height: int, channels: int, levels: int = 256) -> Array:
    """Noise with flat stretches, and many samples at the ends of the range."""
    numbers = np.random.default_rng(rng.getrandbits(32))
    samples = np.clip(numbers.integers(-levels // 4, levels * 5 // 4 + 1, (height, width, channels)), 0, levels - 1)
    return np.asarray(samples[:, np.arange(width) // rng.choice([1, 1, 3, 20])], np.uint8 if levels <= 256 else ">u2")


def run(tool: str, options: str, data: bytes) -> bytes:
    """Runs a tool from a file to a file."""
    path = shutil.which(tool, path=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}") or tool
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "in"), Path(folder, "out")
        source.write_bytes(data)
        files = ["-outfile", str(target), str(source)] if tool == "cjpeg" else [str(source), str(target)]
        subprocess.run([path, *options.split(), *files], check=True, capture_output=True)
        return target.read_bytes()


def pack_rows(samples: Array, depth: int, align: int = 1) -> list[bytes]:
    """Each row's samples, most significant bit first, padded to a multiple of align bytes."""
    rows = samples.reshape(len(samples), -1)
    if depth < 8:
        rows = np.packbits(np.unpackbits(rows[..., None], axis=2)[..., -depth:].reshape(len(rows), -1), axis=1)
    return [row.tobytes() + bytes(-row.nbytes % align) for row in rows]


def digest(pixels: Array) -> str:
    return f"{pixels.shape[1]}x{pixels.shape[0]} {hashlib.sha256(pixels.tobytes()).hexdigest()[:16]}"


def pillow_values(data: bytes) -> Expectation:
    image = Image.open(io.BytesIO(data))
    if image.mode.startswith("I;16"):
        return {"samples": digest(np.asarray(image).astype(">u2"))}
    rgba = np.asarray(image.convert("RGBA"))
    values: Expectation = {"rgba": digest(rgba)}
    if rgba[..., 3].min() < 255:
        values["transparent"] = True
    if image.mode in ("P", "L"):
        values["samples"] = digest(np.asarray(image))
    if image.has_transparency_data:
        alpha = rgba[..., 3:].astype(int)
        values["over"] = digest(((rgba[..., :3] * alpha + BACKGROUND * (255 - alpha) + 127) // 255).astype(np.uint8))
    return values


def opencv_digest(data: bytes) -> str:
    bgr = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
    if bgr is None:
        raise ValueError("OpenCV cannot read it")
    return digest(bgr[..., ::-1])


def pillow_digest(data: bytes) -> str:
    image = ImageOps.exif_transpose(Image.open(io.BytesIO(data)))
    if image.mode.startswith("I;16"):  # Pillow would clip it to white, so refprep keeps the high byte.
        image = Image.fromarray(narrow(np.asarray(image)))
    return digest(np.asarray(image.convert("RGB")))


def expectation(name: str, data: bytes) -> Expectation:
    """The fields of decodetest.Fixture."""
    for prefix, code in REFUSALS.items():
        if name.startswith(prefix):
            return {"refusal": code}
    whole = data + b"\xff\xd9" if "no-end-marker" in name else data
    values: Expectation = {}
    if name.startswith(("pillow-only-", "opencv-only-")):
        values["refusal"] = "any"
    if not name.startswith("pillow-only-"):
        with contextlib.suppress(ValueError) if name.startswith("odd-") else contextlib.nullcontext():
            values["rgb"] = opencv_digest(whole)
    with contextlib.suppress(OSError, ValueError, SyntaxError):  # Pillow reads fewer kinds.
        if not name.startswith("opencv-only-"):
            values["pillow"] = pillow_digest(whole)
            if "orientation" not in name and not name.startswith("odd-"):
                values |= pillow_values(whole)
    if "stray" in name:
        values["strayBytes"] = True
    return values


def write(kind: str) -> None:
    testdata = Path(__file__).parent.parent / kind / "testdata"
    maker = runpy.run_path(str(testdata / f"{kind}_fixtures.py"))
    files = dict(maker["files"]())
    if "odd_file" in maker:
        files |= {f"odd-{seed}.{kind}": maker["odd_file"](Random(seed)) for seed in range(ODD_FILES)}
    expected = {name: maker.get("expectation", expectation)(name, data) for name, data in sorted(files.items())}
    shutil.rmtree(testdata / "files", ignore_errors=True)
    (testdata / "files").mkdir()
    for name, data in files.items():
        (testdata / "files" / name).write_bytes(data)
    lines = (f"{json.dumps(name)}: {json.dumps(values)}" for name, values in expected.items() if values)
    (testdata / "expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # Pillow remarks on every quirk.
    for argument in sys.argv[1:]:
        write(argument)
