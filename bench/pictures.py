"""Seeded images that compress like real ones, cached on disk."""

import hashlib
import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont
from texts import expressions

HERE = Path(__file__).resolve().parent
RECIPES = b"".join((HERE / name).read_bytes() for name in ("pictures.py", "stores.py", "texts.py"))
CACHE = HERE.parent / ".cache/bench" / hashlib.sha256(RECIPES).hexdigest()[:12]

EXIF_ORIENTATION = 0x0112
SIDEWAYS = Image.Exif()
SIDEWAYS[EXIF_ORIENTATION] = 6

# Pillow's arguments. Most COCO photos have a high quality and full-size chroma; phones halve the chroma.
ENCODINGS: dict[str, dict[str, Any]] = {
    "jpeg": {"format": "JPEG", "quality": 90},
    "jpeg-444": {"format": "JPEG", "quality": 95, "subsampling": 0},
    "jpeg-coarse": {"format": "JPEG", "quality": 30, "subsampling": 1, "optimize": True},
    "jpeg-finest": {"format": "JPEG", "quality": 100},
    "jpeg-progressive": {"format": "JPEG", "quality": 90, "progressive": True},
    "jpeg-restarts": {"format": "JPEG", "quality": 90, "restart_marker_rows": 1},
    "jpeg-sideways": {"format": "JPEG", "quality": 90, "exif": SIDEWAYS},
    "png": {"format": "PNG"},
    "webp": {"format": "WEBP", "quality": 85},
    "webp-lossless": {"format": "WEBP", "lossless": True, "method": 2},
    "gif": {"format": "GIF"},
    "bmp": {"format": "BMP"},
    "tiff": {"format": "TIFF"},
    "tiff-lzw": {"format": "TIFF", "compression": "tiff_lzw"},
    "tiff-deflate": {"format": "TIFF", "compression": "tiff_adobe_deflate"},
}


@dataclass(frozen=True)
class Picture:
    width: int
    height: int
    encoding: str = "jpeg"
    subject: str = "photo"
    seed: int = 0

    def read_bytes(self) -> bytes:
        path = CACHE / f"{self.subject}-{self.width}x{self.height}-{self.seed}.{self.encoding}"
        if not path.exists():
            rng = np.random.default_rng([self.width, self.height, self.seed])
            CACHE.mkdir(parents=True, exist_ok=True)
            unfinished = CACHE / f"{path.name}.part"
            unfinished.write_bytes(encode(SUBJECTS[self.subject](self.width, self.height, rng), self.encoding))
            unfinished.rename(path)
        return path.read_bytes()

    def annotation(self, subject: str) -> "Picture":
        return Picture(self.width, self.height, "png", subject, self.seed)


def encode(image: Image.Image, encoding: str) -> bytes:
    if encoding == "avif":  # Not every build of Pillow writes it.
        return cv2.imencode(".avif", np.asarray(image)[..., ::-1], [cv2.IMWRITE_AVIF_QUALITY, 70])[1].tobytes()
    file = io.BytesIO()
    image.save(file, **ENCODINGS[encoding])
    return file.getvalue()


def clouds(width: int, height: int, rng: np.random.Generator, cells: list[int]) -> NDArray[Any]:
    """Noise with equal power at each of the given scales, as natural scenes have."""
    total = np.zeros((height, width), np.float32)
    for cell in cells:
        coarse = rng.standard_normal((height // cell + 2, width // cell + 2), np.float32)
        total += cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)
    return total


def blobs(image: Image.Image, rng: np.random.Generator, colours: list[Any]) -> Image.Image:
    for colour in colours:
        x, y = rng.uniform(0, 0.8, 2) * image.size
        across, down = rng.uniform(0.1, 0.4, 2) * image.size
        ImageDraw.Draw(image).ellipse((x, y, x + across, y + down), colour)
    return image


def photo(width: int, height: int, rng: np.random.Generator) -> Image.Image:
    """Objects with edges, shading, patches of texture and sensor grain. Past 3 megapixels the scene is mirrored."""
    w, h = min(width, 2048), min(height, 1536)
    colours = [tuple(rng.integers(60, 170) + rng.integers(-35, 35, 3)) for _ in range(25)]
    objects = np.asarray(blobs(Image.new("RGB", (w, h), colours[0]), rng, colours[1:]))
    scene = cv2.GaussianBlur(objects, (3, 3), 0).astype(np.float32)
    # A downscaled photo has more detail in each pixel than one from the sensor.
    detail = (14 if width * height < 1e6 else 6) * np.clip(0.7 + 0.6 * clouds(w, h, rng, [w // 6]), 0.05, 2)
    scene += (9 * clouds(w, h, rng, [16, 32, 64, 128]) + detail * clouds(w, h, rng, [2, 4, 8]))[..., None]
    scene += (0.3 * detail * rng.standard_normal((h, w), np.float32))[..., None]
    scene += 1.5 * np.dstack([clouds(w, h, rng, [2, 8, 32]) for _ in range(3)])
    pixels = scene.clip(0, 255).astype(np.uint8)
    return Image.fromarray(np.pad(pixels, [(0, height - h), (0, width - w), (0, 0)], "symmetric"))


def screenshot(width: int, height: int, rng: np.random.Generator) -> Image.Image:
    """Flat panels, antialiased text and one small photo."""
    image = Image.new("RGB", (width, height), "white")
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(15)
    draw.rectangle((0, 0, width // 5, height), "#eef1f5")
    draw.rectangle((0, 0, width, 48), "#24364b")
    places = [(x, y) for x in range(16, width, width // 3) for y in range(64, height, 24)]
    for place, text in zip(places, expressions(len(places)), strict=True):
        draw.text(place, text, "#202428", font)
    image.paste(photo(width // 6, height // 5, rng), (width // 2, height // 3))
    return image.convert("RGBA")


def mask(width: int, height: int, rng: np.random.Generator) -> Image.Image:
    return blobs(Image.new("L", (width, height)), rng, [255] * 3)


def label(width: int, height: int, rng: np.random.Generator) -> Image.Image:
    image = Image.new("P", (width, height))
    image.putpalette(rng.bytes(768))
    return blobs(image, rng, [255, 3, 7, 15, 20])


SUBJECTS = {subject.__name__: subject for subject in (photo, screenshot, mask, label)}

SMALL_PHOTOS = [
    Picture(width, height, encoding, seed=seed)
    for seed, encoding in enumerate(["jpeg-444", "jpeg", "jpeg-444", "jpeg-444"])
    for width, height in [(640, 480), (640, 427), (480, 640), (500, 375)]
]
