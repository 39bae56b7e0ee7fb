"""Random images, masks, labels, boxes and expressions, each with what it is known to hold."""

import io
import runpy
import sys
from dataclasses import dataclass
from functools import cache
from random import Random
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageDraw, ImageFile, ImageFilter, ImageOps
from server import ROOT

Array = NDArray[Any]
Size = tuple[int, int]

ImageFile.MAXBLOCK = 1 << 22  # A progressive JPEG of noise outgrows the buffer that Pillow picks.

MODES = {
    "jpeg": ["RGB", "RGB", "RGB", "L", "CMYK"],
    "png": ["RGB", "RGBA", "L", "LA", "P", "1", "I;16"],
    "webp": ["RGB", "RGBA"],
    "tiff": ["RGB", "RGB", "RGBA", "L", "LA", "P", "1", "I;16", "CMYK", "YCbCr"],
    "gif": ["P", "L"],
    "bmp": ["RGB", "RGBA", "L", "P", "1"],
}
WORDS = (
    "the dog on left man in RED shirt 2nd giraffe's snowboarders unaffable café Ångström naïve İstanbul ΟΔΟΣ straße "
    'собака 左边的狗 いぬ 강아지 كلب 🐕 3.5 a-b (top) "x" a&b=c 50% + ; \\ … [MASK] [SEP] [mask] ##ing zero\u200bwidth'
).split() + ["x" * 101, "no\xa0break", "tab\there", "two\r\nlines", "\x07bell"]


@dataclass
class Picture:
    file: bytes
    untagged: bytes  # The same pixels, without an orientation.
    format: str
    stored_size: Size
    orientation: int
    in_xmp: bool = False  # Only Pillow finds the orientation there.
    pixels: Array | None = None  # Of a lossless HEIC or AVIF, which neither decoder is the reference for.

    def orientation_for(self, options: dict[str, Any]) -> int:
        found = options["auto_orient"] and (options.get("decoder") == "pillow" or not self.in_xmp)
        return self.orientation if found else 1


@dataclass
class Plane:
    """A mask or a label."""

    file: bytes
    values: Array
    foreground_from: int | None = 1  # None: only a mask_threshold can tell.


def encode(image: Image.Image, kind: str, **settings: Any) -> bytes:
    file = io.BytesIO()
    image.save(file, kind, **settings)
    return file.getvalue()


def library_rgb(file: bytes, decoder: str) -> tuple[Array, bool]:
    """What the decoder reads, and whether that is exact. Of 16-bit grey, Pillow would make nearly all white."""
    if decoder == "opencv":
        bgr = cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_COLOR)
        if bgr is None:
            raise ValueError("OpenCV cannot read the file")
        return bgr[..., ::-1].copy(), True
    image = ImageOps.exif_transpose(Image.open(io.BytesIO(file)))
    if image.mode.startswith("I;16"):
        return np.dstack([np.asarray(image) >> 8] * 3).astype(np.uint8), False
    return np.array(image.convert("RGB")), True


@cache
def fixture_scripts() -> dict[str, dict[str, Any]]:
    """The names in the script that writes each format's fixtures for the Go tests."""
    decode = ROOT / "internal" / "decode"
    sys.path.append(str(decode / "decodetest"))
    return {path.parts[-3]: runpy.run_path(str(path)) for path in sorted(decode.glob("*/testdata/*_fixtures.py"))}


def orientation_tag(orientation: int) -> Image.Exif:
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return exif


def noise(rng: Random, size: Size, channels: int) -> Array:
    """Blocks of one grain, from single pixels to flat areas with hard edges."""
    grain = rng.choice([1, 1, 2, 7, 40])
    rows, columns = size[1] // grain + 1, size[0] // grain + 1
    blocks = np.frombuffer(rng.randbytes(rows * columns * channels), np.uint8).reshape(rows, columns, channels)
    if rng.random() < 0.2:
        blocks = blocks // 128 * 255  # Bicubic overshoots here, and must clip.
    return np.ascontiguousarray(blocks.repeat(grain, 0).repeat(grain, 1)[: size[1], : size[0]])


def random_side(rng: Random, longest: int) -> int:
    """Often a length at which a vector kernel's loop ends."""
    at_edge = rng.choice([8, 16, 32, 64, 96]) + rng.randint(-1, 1)
    return rng.choice([rng.randint(1, 9), at_edge, rng.randint(10, 100), rng.randint(10, longest)])


def heif_picture(rng: Random, size: Size) -> Picture:
    """Only lossless files decode alike everywhere. A HEIC is lossless only in grey, since it is stored as YCbCr."""
    kind = rng.choice(["avif", "avif", "heic"])
    if kind == "avif":
        rgb = noise(rng, size, 3)
        file = cv2.imencode(".avif", rgb[..., ::-1], [cv2.IMWRITE_AVIF_QUALITY, 100])[1].tobytes()
    else:
        rgb = noise(rng, size, 1).repeat(3, axis=2)
        file = fixture_scripts()["heif"]["heic"](rgb, lossless=True)
    return Picture(file, file, kind, size, 1, pixels=rgb)


def tiff_compression(rng: Random, mode: str) -> str:
    special = {"1": ["group3", "group4"], "RGB": ["jpeg"], "L": ["jpeg"], "YCbCr": ["jpeg"]}.get(mode, [])
    return rng.choice(["raw", "tiff_lzw", "tiff_adobe_deflate", "packbits", "zstd", *special][mode == "YCbCr" :])


def random_picture(rng: Random) -> Picture:
    size = random_side(rng, 500), random_side(rng, 500)
    if rng.random() < 0.05:  # Pillow swaps its passes for a very tall image.
        thin, long = rng.randint(1, 6), rng.randint(300, 1500)
        size = rng.choice([(thin, long), (long, thin)])
    if rng.random() < 0.03:
        return heif_picture(rng, (rng.randint(64, 99), rng.randint(64, 99)))
    kind = rng.choice(["jpeg", "jpeg", "png", *MODES])
    mode, rgba = rng.choice(MODES[kind]), noise(rng, size, 4)
    image = Image.fromarray(rgba)
    if mode == "I;16":
        image = Image.fromarray(rgba.view(np.uint16)[..., 0])
    elif mode != "RGBA":
        image = (image if mode == "LA" else image.convert("RGB")).convert(mode)
    settings: dict[str, Any] = {
        "jpeg": {"quality": rng.randint(20, 100), "subsampling": rng.randrange(3), "progressive": rng.random() < 0.3},
        "png": {"compress_level": rng.choice([0, 1, 6])},
        "webp": {"lossless": rng.random() < 0.5, "method": 0},
        "tiff": {"compression": tiff_compression(rng, mode)},
        "gif": rng.choice([{}, {"transparency": 1}]),
    }
    untagged = encode(image, kind, **settings.get(kind, {}))
    if kind in ("gif", "bmp") or rng.random() < 0.3:
        return Picture(untagged, untagged, kind, size, 1)
    orientation = rng.randint(1, 8)
    if kind in ("jpeg", "webp") and rng.random() < 0.2:
        file = encode(image, kind, xmp=b'<x tiff:Orientation="%d"/>' % orientation, **settings[kind])
        return Picture(file, untagged, kind, size, orientation, in_xmp=True)
    file = encode(image, kind, exif=orientation_tag(orientation), **settings[kind])
    return Picture(file, untagged, kind, size, orientation)


def with_palette(indexes: Array, palette: bytes) -> Image.Image:
    image = Image.fromarray(indexes)
    image.putpalette(palette)
    return image


def random_shape(rng: Random, size: Size) -> Array:
    return (noise(rng, size, 1)[..., 0] > rng.choice([127, 127, 220, -1, 255])).astype(np.uint8)


def soft_mask(rng: Random, size: Size) -> Plane:
    """A rectangle whose edges are blurred or have JPEG's ringing."""
    image = Image.new("L", size)
    ImageDraw.Draw(image).rectangle((rng.randrange(size[0] // 2), size[1] // 2, *size), 255)
    file = encode(image.filter(ImageFilter.GaussianBlur(0.8)), rng.choice(["png", "jpeg"]))
    return Plane(file, np.asarray(Image.open(io.BytesIO(file))), 128)


def random_mask(rng: Random, size: Size) -> Plane:
    shape, level = random_shape(rng, size), rng.choice([1, 255, 255, rng.randint(2, 254)])
    values = shape * np.uint8(level)
    two_sided = shape.min() < shape.max()
    match rng.choice(["grey", "grey", "bilevel", "deep", "colour", "palette", "alpha", "soft", "cut-out"]):
        case "bilevel":
            return Plane(encode(Image.fromarray(shape > 0), rng.choice(["png", "bmp", "tiff"])), shape * 255)
        case "deep":
            deep = shape.astype(np.uint16) * rng.choice([1, 256, 65535])
            return Plane(encode(Image.fromarray(deep), rng.choice(["png", "tiff"])), deep)
        case "colour":
            colour = np.dstack(rng.sample([values, values // 2, values * 0], 3))
            return Plane(encode(Image.fromarray(colour), rng.choice(["png", "bmp", "webp"]), lossless=True), values)
        case "palette":  # Without black, the index counts.
            return Plane(encode(with_palette(shape, bytes([68, 1, 84, 253, 231, 37])), "png"), shape)
        case "alpha" if two_sided:
            stroke = np.dstack([np.full((*shape.shape, 3), rng.choice([0, 255]), np.uint8), values])
            return Plane(encode(Image.fromarray(stroke), "png"), values)
        case "cut-out" if two_sided and (shape[:, 1:] & shape[:, :-1]).sum() > max(shape.sum() / 3, 9):
            photo = np.frombuffer(rng.randbytes(3 * shape.size), np.uint8).reshape(*shape.shape, 3)
            return Plane(encode(Image.fromarray(np.dstack([photo, values])), "png"), values)
        case "soft" if min(size) >= 64:
            return soft_mask(rng, size)
    return Plane(encode(Image.fromarray(values), rng.choice(["png", "png", "bmp", "tiff"])), values)


def random_label(rng: Random, size: Size) -> Plane:
    classes = noise(rng, size, 1)[..., 0]
    classes = np.where(classes > 230, np.uint8(255), classes % 21)
    grey, deep = Image.fromarray(classes), Image.fromarray(classes.astype(np.uint16))
    image = rng.choice([grey, with_palette(classes, rng.randbytes(768)), grey.convert("RGB"), deep])
    return Plane(encode(image, rng.choice(["png", "png", "tiff"] + ["bmp"] * (image is not deep))), classes)


def random_boxes(rng: Random, size: Size) -> list[list[float]]:
    def span(side: int) -> list[float]:
        edges = [0, -0.0, -1, 1e-3, 1e9, side - 1, side, side + 0.5, rng.randint(0, side)]
        return sorted(rng.choice(edges) if rng.random() < 0.4 else rng.uniform(-5, side + 5) for _ in range(2))

    spans = [(span(size[0]), span(size[1])) for _ in range(rng.randint(0, 5))]
    return [[x[0], y[0], x[1], y[1]] for x, y in spans]


def random_expression(rng: Random) -> str:
    return rng.choice([" ", " ", "  ", ",", ""]).join(rng.choices(WORDS, k=rng.choice([1, 3, 6, 25])))
