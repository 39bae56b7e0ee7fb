"""Writes the decoders' fixtures to files/, and what OpenCV and Pillow read from them to expected.json.

Needs OpenCV, Pillow, libjpeg-turbo's cjpeg, libtiff's tiffcp, and libheif with an HEVC encoder.
"""

import contextlib
import ctypes
import ctypes.util
import hashlib
import io
import itertools
import json
import os
import shutil
import struct
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

Array = NDArray[Any]
Files = Iterator[tuple[str, bytes]]

BACKGROUND = (255, 128, 16)
# A name that starts with one of these must be refused with that code.
REFUSALS = {"corrupt-": "corrupt_image", "unsupported-": "unsupported_format"}


def picture(rng: np.random.Generator, width: int, height: int) -> Array:
    """16-bit RGBA with gradients, noise, a flat patch, and both clear and opaque pixels."""
    y, x = np.mgrid[:height, :width]
    smooth = np.stack([x / width, y / height, 1 - (x + y) / (width + height), 2 * x / width - 0.4], axis=2)
    pixels = np.clip(smooth + rng.normal(0, 0.04, smooth.shape), 0, 1) * 65535
    pixels[: height // 3, width // 2 :] = rng.integers(0, 65536, 4)
    return np.asarray(pixels, np.uint16)


def narrow(wide: Array) -> Array:
    return np.asarray(wide >> 8, np.uint8)


def save(image: Array | Image.Image, kind: str, **options: Any) -> bytes:
    out = io.BytesIO()
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(out, kind, **options)
    return out.getvalue()


def exif(orientation: int, order: str = "<") -> bytes:
    header = (b"II" if order == "<" else b"MM") + struct.pack(order + "HI", 42, 8)
    return b"Exif\0\0" + header + struct.pack(order + "HHHIHHI", 1, 0x112, 3, 1, orientation, 0, 0)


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


def jpegs(wide: Array) -> Files:
    rgb = narrow(wide)[..., :3]
    made = {
        name: run("cjpeg", options, save(rgb, "PPM"))
        for name, options in {
            "420": "",
            "444": "-sample 1x1 -quality 95",
            "422-restarts": "-sample 2x1 -restart 2B",
            "440": "-sample 1x2 -optimize",
            "411": "-sample 4x1",
            "grey": "-grayscale",
            "rgb": "-rgb",
            "progressive": "-progressive",
            "progressive-restarts": "-progressive -restart 2B",
            "arithmetic": "-arithmetic",
            "arithmetic-progressive": "-arithmetic -progressive -restart 1",
        }.items()
    }
    yield from ((f"{name}.jpg", data) for name, data in made.items())
    with tempfile.NamedTemporaryFile("w") as script:
        print("0; 1; 2;", file=script, flush=True)
        separate = run("cjpeg", f"-scans {script.name}", save(rgb, "PPM"))
    yield "scan-for-each-colour.jpg", separate
    cmyk = save(Image.fromarray(rgb).convert("CMYK"), "JPEG")
    yield "cmyk.jpg", cmyk
    transform = cmyk.index(b"Adobe") + 11
    yield "ycck.jpg", cmyk[:transform] + b"\2" + cmyk[transform + 1 :]
    for orientation in (3, 6, 9):
        yield f"orientation-{orientation}.jpg", save(rgb, "JPEG", exif=exif(orientation, "<>"[orientation % 2]))

    no_fields = exif(1)[:14] + bytes(6)
    make_outside = no_fields[:14] + struct.pack("<HHHII", 2, 0x10F, 2, 9, 999) + exif(6)[16:]
    for name, blocks in {"second-exif": [no_fields, exif(6)], "broken-exif": [make_outside]}.items():
        segments = b"".join(b"\xff\xe1" + struct.pack(">H", len(block) + 2) + block for block in blocks)
        yield f"orientation-in-{name}.jpg", made["420"][:2] + segments + made["420"][2:]

    plain, restarts, progressive = made["420"], made["422-restarts"], made["progressive"]
    scan, end = b"\xff\xda", b"\xff\xd9"
    yield "trailer.jpg", plain + b"\0\0\0\x18ftypmp42" + plain
    yield "no-end-marker.jpg", plain[:-2]
    yield "progressive-no-end-marker.jpg", progressive[:-2]
    yield "second-frame-for-end-marker.jpg", plain[:-2] + plain
    yield "bytes-between-segments.jpg", progressive.replace(scan, b"junk" + scan, 2)
    yield "zeros-before-end.jpg", plain[:-2] + bytes(40) + end
    yield "padded-restarts.jpg", restarts.replace(b"\xff\xd1", b"\xff\0" * 9 + b"\xff\xd1")
    yield "mjpeg-without-tables.jpg", plain[: plain.index(b"\xff\xc4")] + plain[plain.index(scan) :]
    middle = (plain.index(scan) + 14 + len(plain)) // 2
    yield "corrupt-cut-then-closed.jpg", plain[:middle] + end
    yield "corrupt-cut-then-zeros.jpg", plain[:middle] + bytes(4 * rgb.size + 1000)
    yield "corrupt-zeroed-to-the-end.jpg", plain[:middle] + bytes(4 * rgb.size + 1000) + end
    yield "corrupt-bytes-left-over.jpg", plain[:-2] + b"left over by a damaged scan" + end
    yield "corrupt-bytes-before-restart.jpg", restarts.replace(b"\xff\xd1", b"left over by a damaged scan\xff\xd1")
    yield "corrupt-restart-out-of-order.jpg", restarts.replace(b"\xff\xd1", b"\xff\xd3")
    yield "corrupt-cut-between-scans.jpg", progressive[: progressive.rindex(scan)]
    yield "corrupt-cut-between-scans-then-closed.jpg", progressive[: progressive.rindex(scan)] + end
    yield "corrupt-colour-missing.jpg", separate[: separate.rindex(scan)] + end
    yield "corrupt-arithmetic-no-end-marker.jpg", made["arithmetic"][:-2]
    yield "unsupported-12-bit.jpg", plain.replace(b"\xff\xc0\0\x11\x08", b"\xff\xc1\0\x11\x0c")
    yield "unsupported-lossless.jpg", plain.replace(b"\xff\xc0", b"\xff\xc3")


def png16(samples: Array, colour_type: int) -> bytes:
    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = struct.pack(">IIBBBBB", samples.shape[1], samples.shape[0], 16, colour_type, 0, 0, 0)
    pixels = zlib.compress(b"".join(b"\0" + row for row in pack_rows(samples.astype(">u2"), 16)))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + header) + chunk(b"IDAT" + pixels) + chunk(b"IEND")


def pngs(wide: Array) -> Files:
    rgba = narrow(wide)
    yield "rgba.png", save(rgba, "PNG")
    yield "grey-alpha.png", save(rgba[..., 2:], "PNG")
    yield "bilevel.png", save(rgba[..., 0] > 127, "PNG")
    yield "palette-alpha.png", save(Image.fromarray(rgba).quantize(12), "PNG")
    yield "rgb-key.png", save(rgba[..., :3], "PNG", transparency=tuple(rgba[0, -1, :3].tolist()))
    yield "grey-key.png", save(rgba[..., 0], "PNG", transparency=int(rgba[0, -1, 0]))
    yield "orientation-8.png", save(rgba[..., :3], "PNG", exif=exif(8))
    frames = [Image.fromarray(rgba[::-1, :, :3]), Image.fromarray(rgba[:, ::-1, :3])]
    yield "animation-and-still.png", save(rgba[..., :3], "PNG", save_all=True, default_image=True, append_images=frames)
    yield "grey16.png", png16(wide[..., 0], 0)
    yield "rgba16.png", png16(wide, 6)


def webps(wide: Array) -> Files:
    rgba = narrow(wide)
    rgb = rgba[..., :3]
    yield "lossy.webp", save(rgb, "WEBP")
    yield "lossy-alpha.webp", save(rgba, "WEBP")
    yield "lossless.webp", save(rgb, "WEBP", lossless=True)
    yield "lossless-alpha.webp", save(rgba, "WEBP", lossless=True, exact=True)
    yield "orientation-5.webp", save(rgb, "WEBP", exif=exif(5))
    later = [Image.fromarray(rgba[::-1])]
    yield "animated.webp", save(rgb, "WEBP", save_all=True, append_images=later)
    inset = np.pad(rgba, [(4, 3), (6, 1), (0, 0)])  # The encoder crops the clear border from the frame.
    later = [Image.fromarray(inset[::-1])]
    yield "animated-inset.webp", save(inset, "WEBP", save_all=True, append_images=later, background=(9, 99, 199, 255))
    yield "animated-inset-lossless.webp", save(inset, "WEBP", save_all=True, append_images=later, lossless=True)


def gif(frame: Image.Image, tables: str, margin: int = 0, transparent: int | None = None, disposal: int = 0) -> bytes:
    """Rewraps Pillow's frame, with the colour tables that are named and background colour 3."""
    plain = save(frame, "GIF", interlace=False, optimize=False)
    size_bits = plain[10] & 7
    table_end = 13 + (6 << size_bits)
    table, pixels = plain[13:table_end], plain[table_end + 10 :]
    flags = {name: 0x80 | size_bits if name in tables else 0 for name in ("global", "local")}
    return b"".join(
        [
            b"GIF89a"
            + struct.pack("<HHBBB", frame.width + 2 * margin, frame.height + 3 * margin, flags["global"], 3, 0),
            table if flags["global"] else b"",
            b"!\xf9\4" + struct.pack("<BHBB", disposal << 2 | (transparent is not None), 0, transparent or 0, 0),
            b"," + struct.pack("<HHHHB", margin, margin, frame.width, frame.height, flags["local"]),
            table[::-1] if flags["local"] else b"",
            pixels,
        ]
    )


def gifs(wide: Array) -> Files:
    rgb = Image.fromarray(narrow(wide)[..., :3])
    frame = Image.fromarray(narrow(wide)[..., 0] >> 4, "P")
    frame.putpalette(bytes(range(20, 260, 5)))
    yield "plain.gif", save(rgb, "GIF", interlace=False)
    yield "interlaced.gif", save(frame, "GIF", interlace=True)
    yield "animated.gif", save(frame, "GIF", save_all=True, append_images=[ImageOps.flip(frame)])
    yield "no-table.gif", gif(frame, "")
    for tables in ("global", "local", "global-local"):
        yield f"{tables}-inset.gif", gif(frame, tables, margin=2)
        yield f"{tables}-inset-transparent.gif", gif(frame, tables, margin=2, transparent=8, disposal=2)
    yield "transparent-background.gif", gif(frame, "global", transparent=3, disposal=3)
    plain = gif(frame, "global")
    yield "corrupt-no-trailer.gif", plain[:-1]
    yield "corrupt-frame-outside.gif", plain[:6] + struct.pack("<H", frame.width - 1) + plain[8:]


def bmp(
    shape: tuple[int, ...], depth: int, rows: list[bytes], method: int = 0, header: int = 40, table: bytes = b""
) -> bytes:
    """table is the palette or the masks. A negative height means that the first row is the top one."""
    height, width = shape[:2]
    if header == 12:
        info = struct.pack("<IHHHH", 12, width, height, 1, depth) + table
    else:
        colours = len(table) // 4 if depth <= 8 else 0
        info = struct.pack("<IiiHHIIiiII", header, width, height, 1, depth, method, 0, 0, 0, colours, 0)
        info = (info + table).ljust(header, b"\0") if method == 3 else info.ljust(header, b"\0") + table
    pixels = b"".join(rows)
    return b"BM" + struct.pack("<III", 14 + len(info) + len(pixels), 0, 14 + len(info)) + info + pixels


def run_lengths(row: Array, depth: int) -> bytes:
    out = b""
    for start in range(0, len(row), 6):
        part = row[start : start + 6]
        if len(part) == 6 and len(set(part)) > 2:
            out += bytes([0, len(part)]) + pack_rows(part[None], depth, 2)[0]
        else:
            out += b"".join(
                bytes([len(list(same)), v * (17 if depth == 4 else 1)]) for v, same in itertools.groupby(part)
            )
    return out + b"\0\0"


def bmps(wide: Array) -> Files:
    rgba, shape = narrow(wide), wide.shape
    table = bytes(i * 37 % 251 for i in range(1024))
    for depth in (1, 4, 8):
        indexes = rgba[..., 0] >> (8 - depth)
        rows = pack_rows(indexes, depth, 4)
        yield f"palette{depth}.bmp", bmp(shape, depth, rows, table=table[: 4 << depth])
        if depth == 4:
            yield "os2-palette4.bmp", bmp(shape, depth, rows, header=12, table=table[: 3 << depth])
        if depth > 1:
            runs, method, colours = [run_lengths(row, depth) for row in indexes], 8 // depth, table[: 4 << depth]
            yield f"rle{depth}.bmp", bmp(shape, depth, [*runs, b"\0\1"], method, table=colours)
            yield (
                f"rle{depth}-last-row-unmarked.bmp",
                bmp(shape, depth, [*runs[:-1], runs[-1][:-2], b"\0\1"], method, table=colours),
            )
            yield (
                f"corrupt-rle{depth}-long-run.bmp",
                bmp(shape, depth, [runs[0][:-2] + b"\xff\1" * 99], method, table=colours),
            )
    jumps = [b"\2\5\0\2\3\2\4\x09\0\0\1\7\0\1"]
    yield "rle8-jumps.bmp", bmp((6, 12), 8, jumps, 1, table=table[:64])
    yield "unsupported-rle4-jumps.bmp", bmp((6, 12), 4, jumps, 2, table=table[:64])
    yield "bilevel.bmp", save(rgba[..., 0] > 127, "BMP")
    yield "grey.bmp", save(rgba[..., 0], "BMP")
    rows16, rows24, rows32 = pack_rows(wide[..., 0], 16, 4), pack_rows(rgba[..., :3], 8, 4), pack_rows(rgba, 8)
    yield "555.bmp", bmp(shape, 16, rows16)
    yield "565.bmp", bmp(shape, 16, rows16, 3, table=struct.pack("<3I", 0xF800, 0x7E0, 0x1F))
    yield "unsupported-565-v5.bmp", bmp(shape, 16, rows16, 3, 124, struct.pack("<3I", 0xF800, 0x7E0, 0x1F))
    yield "unsupported-444.bmp", bmp(shape, 16, rows16, 3, table=struct.pack("<3I", 0xF00, 0xF0, 0xF))
    yield "24.bmp", bmp(shape, 24, rows24)
    yield "24-top-down-v4.bmp", bmp((-shape[0], shape[1]), 24, rows24, header=108)
    yield "os2-24.bmp", bmp(shape, 24, rows24, header=12)
    yield "32.bmp", bmp(shape, 32, rows32)
    yield (
        "32-masks-after-header.bmp",
        bmp(shape, 32, rows32, 3, table=struct.pack("<3I", 0xFF << 24, 0xFF << 16, 0xFF00)),
    )
    for name, masks in {
        "bgra": (0xFF << 16, 0xFF00, 0xFF, 0xFF << 24),
        "abgr": (0xFF << 24, 0xFF << 16, 0xFF00, 0xFF),
        "10-bit": (0x3FF << 20, 0x3FF << 10, 0x3FF, 0),
    }.items():
        yield f"32-{name}.bmp", bmp(shape, 32, rows32, 3, 124, struct.pack("<4I", *masks))


def tiff(samples: Array, photometric: int, depth: int = 0, planar: bool = False, **more: list[int]) -> bytes:
    """One uncompressed strip for each plane."""
    samples, depth = np.atleast_3d(samples), depth or 8 * samples.itemsize
    height, width, count = samples.shape
    strips = [b"".join(pack_rows(plane, depth)) for plane in (np.moveaxis(samples, 2, 0) if planar else [samples])]
    numbers = {"orientation": 274, "colours": 320, "extra": 338}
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
            f"rgba{bits}-planar": tiff(samples, 2, planar=True, extra=[2]),
            f"rgba{bits}-premultiplied": tiff(samples, 2, extra=[1]),
        }
    return made


def tiffs(wide: Array) -> Files:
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
        ("deflate-planar-tiled", "rgb8", f"-c zip:2 -p separate {tiles}"),
        ("packbits-bigtiff", "rgb8", "-c packbits -8 -r 7"),
        ("tiled", "palette4", f"-c packbits {tiles}"),
        ("group3", "bilevel-white-is-zero", "-c g3"),
        ("group4", "bilevel-white-is-zero", "-c g4"),
        ("group4-tiled", "bilevel", f"-c g4 {tiles}"),
    ]:
        yield f"{colours}-{name}.tif", run("tiffcp", options, made[colours])
    for orientation in (2, 4, 6, 7):
        yield f"orientation-{orientation}.tif", run("tiffcp", "-c zip -r 5", tiff(rgb, 2, orientation=[orientation]))
    yield "unsupported-turned-tiles.tif", run("tiffcp", f"-c zip {tiles}", tiff(rgb, 2, orientation=[3]))
    yield "unsupported-grey-alpha-tiled.tif", run("tiffcp", f"-c zip {tiles}", made["grey8-alpha"])
    yield "unsupported-jpeg.tif", save(rgb, "TIFF", compression="jpeg")
    yield "unsupported-float.tif", save(rgb[:4, :4, 0].astype(np.float32), "TIFF")
    yield "unsupported-grey4.tif", tiff(rgb[..., 0] >> 4, 1, 4)
    deflated = bytearray(run("tiffcp", "-c zip", made["rgb8"]))
    deflated[len(deflated) // 3] ^= 1
    yield "corrupt-deflate.tif", bytes(deflated)


class HeifError(ctypes.Structure):
    _fields_ = (("code", ctypes.c_int), ("subcode", ctypes.c_int), ("message", ctypes.c_char_p))


def heic(rgb: Array) -> bytes:
    library = ctypes.CDLL(ctypes.util.find_library("heif"))

    def call(name: str, *arguments: Any) -> None:
        function = getattr(library, "heif_" + name)
        function.restype = HeifError
        if (error := function(*arguments)).code:
            raise RuntimeError(error.message)

    library.heif_context_alloc.restype = library.heif_image_get_plane.restype = ctypes.c_void_p
    context, encoder, image = ctypes.c_void_p(library.heif_context_alloc()), ctypes.c_void_p(), ctypes.c_void_p()
    hevc, rgb_space, interleaved, stride = 1, 1, 10, ctypes.c_int()
    height, width = rgb.shape[:2]
    call("context_get_encoder_for_format", context, hevc, ctypes.byref(encoder))
    call("encoder_set_lossy_quality", encoder, 70)
    call("image_create", width, height, rgb_space, interleaved, ctypes.byref(image))
    call("image_add_plane", image, interleaved, width, height, 8)
    plane = library.heif_image_get_plane(image, interleaved, ctypes.byref(stride))
    for y, row in enumerate(rgb):
        ctypes.memmove(plane + y * stride.value, row.tobytes(), row.nbytes)
    call("context_encode_image", context, image, encoder, None, None)
    with tempfile.NamedTemporaryFile() as file:
        call("context_write_to_file", context, file.name.encode())
        return file.read()


def avif(pixels: Array, orientation: int = 1) -> bytes:
    """The encoder turns the EXIF orientation into the container's own rotation and mirroring."""
    bgr = np.ascontiguousarray(pixels[..., [2, 1, 0, 3][: pixels.shape[2]]])
    options = [cv2.IMWRITE_AVIF_QUALITY, 90, cv2.IMWRITE_AVIF_DEPTH, 8 if pixels.itemsize == 1 else 10]
    metadata = np.frombuffer(exif(orientation)[6:], np.uint8)
    return cv2.imencodeWithMetadata(".avif", bgr, [cv2.IMAGE_METADATA_EXIF], [metadata], options)[1].tobytes()


def heifs() -> Files:
    """Each shows upright.png, nearly."""
    y, x = np.mgrid[:64, :96]
    rgba = np.stack([2 * x + 30, 3 * y + 20, 220 - x - y, 255 - 2 * x], axis=2).astype(np.uint8)
    rgb = rgba[..., :3]
    yield "upright.png", save(rgba, "PNG")
    yield "plain.heic", heic(rgb)
    yield "plain.avif", avif(rgb)
    yield "alpha.avif", avif(rgba)
    yield "turned.avif", avif(np.rot90(rgb), 6)
    yield "mirrored.avif", avif(rgb[:, ::-1], 2)
    yield "10-bit.avif", avif(rgb.astype(np.uint16) << 2)


def digest(pixels: Array) -> str:
    return f"{pixels.shape[1]}x{pixels.shape[0]} {hashlib.sha256(pixels.tobytes()).hexdigest()[:16]}"


def pillow_values(data: bytes) -> dict[str, str]:
    image = Image.open(io.BytesIO(data))
    if image.mode.startswith("I;16"):
        return {"samples": digest(np.asarray(image).astype(">u2"))}
    rgba = np.asarray(image.convert("RGBA"))
    values = {"rgba": digest(rgba)}
    if image.mode in ("P", "L"):
        values["samples"] = digest(np.asarray(image))
    if image.has_transparency_data:
        alpha = rgba[..., 3:].astype(int)
        values["over"] = digest(((rgba[..., :3] * alpha + BACKGROUND * (255 - alpha) + 127) // 255).astype(np.uint8))
    return values


def expectation(name: str, data: bytes) -> dict[str, str]:
    for prefix, code in REFUSALS.items():
        if name.startswith(prefix):
            return {"refusal": code}
    if name.endswith((".heic", ".avif")):
        return {"near": "upright.png"}
    whole = data + b"\xff\xd9" if "no-end-marker" in name else data
    bgr = cv2.imdecode(np.frombuffer(whole, np.uint8), cv2.IMREAD_COLOR)
    if bgr is None:
        raise ValueError(f"OpenCV cannot read {name}")
    values = {"rgb": digest(bgr[..., ::-1])}
    if "orientation" not in name and name != "rgba16-planar.tif":  # Pillow takes these planes for 8-bit ones.
        with contextlib.suppress(OSError, ValueError):  # Pillow reads fewer kinds.
            values |= pillow_values(whole)
    return values


def main() -> None:
    folder = Path(__file__).parent / "files"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    rng = np.random.default_rng(1)
    small, large = picture(rng, 21, 18), picture(rng, 130, 110)
    files = dict(
        itertools.chain(jpegs(picture(rng, 45, 35)), pngs(small), webps(small), gifs(small), bmps(small), tiffs(small))
    )
    files |= dict(heifs())
    # Long enough to fill the LZW table, and to reach libjpeg's fast Huffman decoder.
    files["long.gif"] = save(narrow(large)[..., 0], "GIF")
    files["long-lzw.tif"] = save(narrow(large)[..., 0], "TIFF", compression="tiff_lzw")
    files["long-progressive.jpg"] = save(np.zeros((1024, 512), np.uint8), "JPEG", progressive=True)
    files["long-restarts.jpg"] = save(narrow(large)[..., :3], "JPEG", quality=98, restart_marker_rows=2)
    for name, data in files.items():
        (folder / name).write_bytes(data)
    lines = (f"{json.dumps(name)}: {json.dumps(expectation(name, data))}" for name, data in sorted(files.items()))
    (folder.parent / "expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
