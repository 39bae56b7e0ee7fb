"""The TIFF fixtures. To write them, run `python internal/decode/decodetest/fixtures.py tiff`."""

import io
import struct

import numpy as np
from fixtures import LARGE, SMALL, Array, Expectation, Files, narrow, pack_rows, run, save
from fixtures import expectation as usual_expectation
from PIL import Image


def tiff(samples: Array, photometric: int, depth: int = 0, planar: bool = False, **more: list[int]) -> bytes:
    """One uncompressed strip for each plane."""
    samples, depth = np.atleast_3d(samples), depth or 8 * samples.itemsize
    height, width, count = samples.shape
    strips = [b"".join(pack_rows(plane, depth)) for plane in (np.moveaxis(samples, 2, 0) if planar else [samples])]
    numbers = {"compression": 259, "orientation": 274, "colours": 320, "extra": 338, "format": 339, "chroma": 530}
    tags = {256: [width], 257: [height], 258: [depth] * count, 259: [1], 262: [photometric], 277: [count]}
    tags |= {
        273: [8 + i * len(strips[0]) for i in range(len(strips))],
        279: [len(s) for s in strips],
        284: [1 + planar],
    }
    tags |= {numbers[name]: values for name, values in more.items()}
    body, entries = b"".join(strips), b""
    body += bytes(len(body) % 2)
    for tag, values in sorted(tags.items()):
        long = tag in (273, 279)
        field = struct.pack(f"<{len(values)}{'I' if long else 'H'}", *values)
        if len(field) > 4:
            field, body = struct.pack("<I", 8 + len(body)), body + field
        entries += struct.pack("<HHI4s", tag, 3 + long, len(values), field)
    return b"II*\0" + struct.pack("<I", 8 + len(body)) + body + struct.pack("<H", len(tags)) + entries + bytes(4)


def tiff_colours(wide: Array) -> dict[str, bytes]:
    rgba = narrow(wide)
    grey = rgba[..., 0]
    colours = [i * 9973 % 65536 for i in range(768)]
    made = {
        "bilevel": tiff(grey >> 7, 1, 1),
        "bilevel-white-is-zero": tiff(grey >> 7, 0, 1),
        "palette1": tiff(grey >> 7, 3, 1, colours=colours[:6]),
        "palette4": tiff(grey >> 4, 3, 4, colours=colours[:48]),
        "palette8": tiff(grey, 3, colours=colours),
        "palette-alpha": tiff(rgba[..., 2:], 3, colours=colours, extra=[2]),
        "cmyk": tiff(rgba, 5),
        "rgb8-planar": tiff(rgba[..., :3], 2, planar=True),
        "rgba8-planar": tiff(rgba, 2, planar=True, extra=[2]),
        "rgba-undeclared": tiff(rgba, 2),
        "rgb-and-other": tiff(rgba, 2, extra=[0]),
    }
    for bits, samples in ((8, rgba), (16, wide)):
        made |= {
            f"grey{bits}": tiff(samples[..., 0], 1),
            f"grey{bits}-white-is-zero": tiff(samples[..., 0], 0),
            f"grey{bits}-alpha": tiff(samples[..., 2:], 1, extra=[2]),
            f"grey{bits}-alpha-planar": tiff(samples[..., 2:], 1, planar=True, extra=[2]),
            f"rgb{bits}": tiff(samples[..., :3], 2),
            f"rgba{bits}": tiff(samples, 2, extra=[2]),
            f"rgba{bits}-premultiplied": tiff(samples, 2, extra=[1]),
        }
    return made


def files() -> Files:
    wide = SMALL
    rgb = narrow(wide)[..., :3]
    made = tiff_colours(wide)
    yield from ((f"{name}.tif", data) for name, data in made.items())
    tiles = "-t -w 16 -l 16"
    for name, colours, options in [
        ("lzw", "rgb8", "-c lzw -r 5"),
        ("lzw-predictor-tiled", "rgba8", f"-c lzw:2 {tiles}"),
        ("lzw-predictor-big-endian", "rgb16", "-c lzw:2 -B"),
        ("lzw-low-bit-first", "grey8", "-c lzw -f lsb2msb"),
        ("deflate-predictor", "rgb8", "-c zip:2 -r 4"),
        ("deflate-predictor-tiled", "grey16", f"-c zip:2 {tiles}"),
        ("lzw-tiled", "grey16-white-is-zero", f"-c lzw {tiles}"),
        ("deflate-planar-tiled", "rgb8", f"-c zip:2 -p separate {tiles}"),
        ("packbits-bigtiff", "rgb8", "-c packbits -8 -r 7"),
        ("tiled", "palette4", f"-c packbits {tiles}"),
        ("group3", "bilevel-white-is-zero", "-c g3"),
        ("group4", "bilevel-white-is-zero", "-c g4"),
        ("group4-tiled", "bilevel", f"-c g4 {tiles}"),
        ("group3-2d-filled", "bilevel-white-is-zero", "-c g3:2d:fill"),
        ("zstd", "rgb8", "-c zstd:2 -r 7"),
        ("lzma", "grey8", "-c lzma"),
        ("jpeg", "rgb8", "-c jpeg -r 16"),
        ("jpeg-tiled", "rgb8", f"-c jpeg {tiles}"),
        ("jpeg", "grey8", "-c jpeg -r 8"),
    ]:
        yield f"{colours}-{name}.tif", run("tiffcp", options, made[colours])
    for orientation in (2, 4, 6, 7):
        yield f"orientation-{orientation}.tif", run("tiffcp", "-c zip -r 5", tiff(rgb, 2, orientation=[orientation]))
    yield "ycbcr.tif", save(Image.fromarray(rgb).convert("YCbCr"), "TIFF", compression="tiff_lzw")
    yield "inexact-opencv-orientation-of-tiles.tif", run("tiffcp", f"-c zip {tiles}", tiff(rgb, 2, orientation=[3]))
    yield "inexact-opencv-grey-alpha-tiled.tif", run("tiffcp", f"-c zip {tiles}", made["grey8-alpha"])
    yield "inexact-opencv-grey4.tif", tiff(rgb[..., 0] >> 4, 1, 4)
    yield "inexact-pillow-lab.tif", tiff(rgb, 8)
    yield "inexact-pillow-narrow-palette.tif", tiff(rgb[..., 0], 3, colours=[i * 37 % 256 for i in range(768)])
    yield "inexact-pillow-rgba16-planar.tif", tiff(wide, 2, planar=True, extra=[2])
    yield "unsupported-float.tif", save(rgb[:4, :4, 0].astype(np.float32), "TIFF")
    yield "unsupported-jpeg-2000.tif", tiff(rgb, 2, compression=[34712])
    for name, options in {"jpeg": "-c jpeg -r 32", "group4": "-c g4"}.items():
        whole = run("tiffcp", options, made["rgb8" if name == "jpeg" else "bilevel"])
        middle = 8 + Image.open(io.BytesIO(whole)).getexif()[279] // 2
        yield f"corrupt-{name}-ends-early.tif", whole[:middle] + b"\xff\xd9\0\0\0\0" + whole[middle + 6 :]
    deflated = bytearray(run("tiffcp", "-c zip", made["rgb8"]))
    deflated[len(deflated) // 3] ^= 1
    yield "corrupt-deflate.tif", bytes(deflated)
    yield "one-large-strip.tif", run("tiffcp", "-c g4 -r 9999", tiff(np.zeros((6000, 4000), np.uint8), 0, 1))
    yield "long-lzw.tif", save(narrow(LARGE)[..., 0], "TIFF", compression="tiff_lzw")


def expectation(name: str, data: bytes) -> Expectation:
    """A decoder that refuses or garbles a file has no say in its pixels."""
    if name == "one-large-strip.tif":  # It has a test of its own.
        return {}
    if name.startswith("inexact-"):
        values = usual_expectation(("opencv-only-" if "pillow" in name else "pillow-only-") + name, data)
        return {key: value for key, value in values.items() if key != "refusal"}
    return usual_expectation(name, data)
