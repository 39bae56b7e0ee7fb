"""The headline's groups of images, from a folder or generated."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from client import Failure
from pictures import SMALL_PHOTOS, Picture
from PIL import Image
from report import progress
from servers import PEERS
from stores import EXPRESSION
from wire import Request, multipart

SMALL, LARGE, PNG, OTHER = "small JPEGs", "large JPEGs", "PNGs", "other formats"
LARGE_PIXELS = 1_000_000
MAX_FILES, MAX_PIXELS = 32, 60_000_000  # In a group; they bound the run's length.
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF")
WITHOUT_TORCHVISION = tuple(peer for peer in PEERS if peer != "torchvision")  # It reads neither BMP nor TIFF.


@dataclass(frozen=True)
class File:
    path: Path
    format: str
    width: int
    height: int

    def read_bytes(self) -> bytes:
        return self.path.read_bytes()

    def __str__(self) -> str:
        return str(self.path)


@dataclass
class Group:
    name: str
    images: Sequence[File | Picture]
    peers: tuple[str, ...] = PEERS

    @cached_property
    def requests(self) -> list[Request]:
        target = "/v1/preprocess?format=safetensors"
        return [multipart(target, [("image", i.read_bytes()), ("expression", EXPRESSION)]) for i in self.images]

    def describe(self) -> str:
        megapixels = sum(image.width * image.height for image in self.images) / len(self.images) / 1e6
        kilobytes = sum(len(request.data) for request in self.requests) / len(self.images) / 1e3
        return f"{len(self.images)}, on average {megapixels:.1f} megapixels and {kilobytes:,.0f} kB"


def generated() -> list[Group]:
    large = [Picture(1920, 1080), Picture(3264, 2448), Picture(4032, 3024, "jpeg-sideways")]
    photos = [Picture(640, 480, "png"), Picture(1600, 1200, "png")]
    screenshots = [Picture(width, height, "png", "screenshot") for width, height in [(1366, 768), (1920, 1080)]]
    return [Group(SMALL, SMALL_PHOTOS), Group(LARGE, large), Group(PNG, photos + screenshots)]


def from_folder(folder: Path) -> list[Group]:
    """A seeded sample of the images in a folder and below it."""
    Image.MAX_IMAGE_PIXELS = None  # Only headers are read.
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    random.Random(0).shuffle(paths)
    members: dict[str, list[File]] = {name: [] for name in (SMALL, LARGE, PNG, OTHER)}
    unread = 0
    for path in paths:
        try:
            with Image.open(path, formats=FORMATS) as image:
                file = File(path, str(image.format), *image.size)
        except OSError:
            unread += 1
            continue
        chosen = members[group_of(file)]
        if len(chosen) < MAX_FILES and sum(other.width * other.height for other in chosen) < MAX_PIXELS:
            chosen.append(file)
    if unread == len(paths):
        raise Failure(f"{folder} has no image in any of these formats: {', '.join(FORMATS)}")
    if unread:
        progress(f"Files left out, as none of {', '.join(FORMATS)}: {unread}")
    return [
        Group(name, files, WITHOUT_TORCHVISION if any(file.format in ("BMP", "TIFF") for file in files) else PEERS)
        for name, files in members.items()
        if files
    ]


def group_of(file: File) -> str:
    if file.format in ("JPEG", "MPO"):  # Pillow calls many phones' JPEGs MPO.
        return LARGE if file.width * file.height >= LARGE_PIXELS else SMALL
    return PNG if file.format == "PNG" else OTHER
