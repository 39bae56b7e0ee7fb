"""Writes cases.jsonl: small PNG files of every kind, each with what OpenCV and Pillow read from it."""

import base64
import hashlib
import io
import json
import random
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

WIDTH, HEIGHT = 11, 6
GREY, RGB, INDEXED, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6
CHANNELS = {GREY: 1, RGB: 3, INDEXED: 1, GREY_ALPHA: 2, RGBA: 4}
DEPTHS = {GREY: (1, 2, 4, 8, 16), RGB: (8, 16), INDEXED: (1, 2, 4, 8), GREY_ALPHA: (8, 16), RGBA: (8, 16)}
ADAM7 = ((0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2))

Cases = Iterator[tuple[str, list[bytes]]]
rng = random.Random(1)


def chunk(kind: bytes, body: bytes = b"") -> bytes:
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def spoil(data: bytes) -> bytes:
    return data[:-1] + bytes([data[-1] ^ 1])


def header(colour: int = GREY, depth: int = 8, interlaced: bool = False) -> bytes:
    return chunk(b"IHDR", struct.pack(">IIBBBBB", WIDTH, HEIGHT, depth, colour, 0, 0, interlaced))


def rows(colour: int = GREY, depth: int = 8, interlaced: bool = False) -> bytes:
    """Random stored rows that take the five filters in turn."""
    stored: list[bytes] = []
    for x, y, dx, dy in ADAM7 if interlaced else ((0, 0, 1, 1),):
        size = (len(range(x, WIDTH, dx)) * CHANNELS[colour] * depth + 7) // 8
        for _ in range(y, HEIGHT, dy):
            stored.append(bytes([(len(stored) + 4) % 5]) + rng.randbytes(size))
    return b"".join(stored)


def pixels(stored: bytes) -> bytes:
    return chunk(b"IDAT", zlib.compress(stored))


def exif(orientation: int, prefix: bytes = b"") -> bytes:
    return chunk(b"eXIf", prefix + struct.pack(">2sHIHHHIHHI", b"MM", 42, 8, 1, 0x112, 3, 1, orientation, 0, 0))


END = chunk(b"IEND")
TEXT = chunk(b"tEXt", b"Title\0test")


def kinds() -> Cases:
    for colour, depths in DEPTHS.items():
        for depth in depths:
            for interlaced in (False, True):
                palette = [chunk(b"PLTE", rng.randbytes(3 * min(2**depth, 100)))] if colour == INDEXED else []
                name = f"colour type {colour}, {depth} bits" + ", interlaced" * interlaced
                yield name, [header(colour, depth, interlaced), *palette, pixels(rows(colour, depth, interlaced)), END]


def layouts() -> Cases:
    head, stored = header(), rows()
    stream, data = zlib.compress(stored), pixels(stored)
    first, second = chunk(b"IDAT", stream[:9]), chunk(b"IDAT", stream[9:])
    yield "no IEND", [head, data]
    yield "no IDAT", [head, END]
    yield "bytes after IEND", [head, data, END, b"trailer"]
    yield "wrong CRC in IHDR", [spoil(head), data, END]
    yield "wrong CRC in IDAT", [head, spoil(data), END]
    yield "wrong CRC in a surplus IDAT", [head, data, spoil(chunk(b"IDAT", b"more")), END]
    yield "wrong CRC in text", [head, spoil(TEXT), data, END]
    yield "wrong CRC in IEND", [head, data, spoil(END)]
    yield "wrong Adler-32", [head, chunk(b"IDAT", spoil(stream)), END]
    yield "no Adler-32", [head, chunk(b"IDAT", stream[:-4]), END]
    yield "unknown critical chunk", [head, data, chunk(b"ABCD"), END]
    yield "digit in a chunk's name", [head, chunk(b"a1Cd"), data, END]
    yield "reserved bit in a chunk's name", [head, chunk(b"abcd"), data, END]
    yield "two headers", [head, head, data, END]
    yield "late header", [TEXT, head, data, END]
    yield "impossible depth", [header(RGB, 4), data, END]
    yield "unknown filter", [head, pixels(b"\5" + stored[1:]), END]
    yield "a byte too few", [head, pixels(stored[:-1]), END]
    yield "surplus rows", [head, pixels(stored * 3), END]
    yield "bytes after the stream", [head, chunk(b"IDAT", stream + b"more"), END]
    yield "empty IDATs", [head, chunk(b"IDAT"), first, chunk(b"IDAT"), second, chunk(b"IDAT"), END]
    yield "text between IDATs", [head, first, TEXT, second, END]
    yield "stray IDAT", [head, data, TEXT, first, END]
    yield "gamma", [head, chunk(b"gAMA", struct.pack(">I", 250_000)), data, END]
    yield "EXIF", [head, exif(3), data, END]
    yield "EXIF after the pixels", [head, data, exif(3), END]
    yield "EXIF after IEND", [head, data, END, exif(3)]
    yield "EXIF twice", [head, exif(3), data, exif(1), END]
    yield "EXIF with JPEG's prefix", [head, exif(3, b"Exif\0\0"), data, END]
    yield "EXIF after an invalid one", [head, exif(1, b"Exif\0\0"), exif(3), data, END]


def palettes() -> Cases:
    head, data = header(INDEXED, 2), pixels(rows(INDEXED, 2))
    palette, alpha = chunk(b"PLTE", rng.randbytes(12)), chunk(b"tRNS", b"\0\x80")
    yield "no palette", [head, data, END]
    yield "two palettes", [head, palette, palette, data, END]
    yield "late palette", [head, data, palette, END]
    yield "ragged palette", [head, chunk(b"PLTE", bytes(13)), data, END]
    yield "long palette", [head, chunk(b"PLTE", rng.randbytes(30)), data, END]
    yield "wrong CRC in PLTE", [head, spoil(palette), data, END]
    yield "palette in a grey file", [header(), palette, pixels(rows()), END]
    yield "tRNS", [head, palette, alpha, data, END]
    yield "early tRNS", [head, alpha, palette, data, END]
    yield "late tRNS", [head, palette, data, alpha, END]
    yield "long tRNS", [head, palette, chunk(b"tRNS", rng.randbytes(6)), data, END]
    yield "tRNS twice", [head, palette, chunk(b"tRNS", b"\7\7\7"), alpha, data, END]
    for colour in (GREY, RGB):
        stored = b"\0" + rows(colour)[1:]
        key = b"".join(struct.pack(">H", sample) for sample in stored[1 : 1 + CHANNELS[colour]])
        yield f"tRNS in colour type {colour}", [header(colour), chunk(b"tRNS", key), pixels(stored), END]


def animations() -> Cases:
    def control(frames: int) -> bytes:
        return chunk(b"acTL", struct.pack(">II", frames, 0))

    def start(number: int) -> bytes:
        return chunk(b"fcTL", struct.pack(">IIIIIHHBB", number, WIDTH, HEIGHT, 0, 0, 1, 10, 0, 1))

    def frame(number: int, stored: bytes) -> list[bytes]:
        stream = zlib.compress(stored)
        parts = [struct.pack(">I", number + 1) + stream[:9], struct.pack(">I", number + 2) + stream[9:]]
        return [start(number), *(chunk(b"fdAT", part) for part in parts)]

    for colour, depth in ((GREY, 2), (RGBA, 8), (RGB, 16)):
        head, kind = header(colour, depth), f"colour type {colour}, {depth} bits"
        still, one, two = pixels(rows(colour, depth)), rows(colour, depth), rows(colour, depth)
        yield f"animation, {kind}", [head, control(2), start(0), still, *frame(1, two), END]
        yield f"animation and still, {kind}", [head, control(2), still, *frame(0, one), *frame(3, two), END]
    head, still = header(), pixels(rows())
    yield "one frame and still", [head, control(1), still, *frame(0, rows()), END]
    yield "animation of no frames", [head, control(0), still, END]
    yield "late acTL", [head, still, control(2), *frame(0, rows()), *frame(3, rows()), END]
    yield "animation with EXIF", [head, exif(3), control(2), start(0), still, *frame(1, rows()), END]


def digest(samples: bytes) -> str:
    return hashlib.sha256(samples).hexdigest()[:16]


def describe(name: str, chunks: list[bytes]) -> dict[str, str]:
    file = b"\x89PNG\r\n\x1a\n" + b"".join(chunks)
    case = {"name": name, "file": base64.b64encode(file).decode()}
    bgr = cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_COLOR)
    if bgr is None:
        return case
    case["opencv"] = digest(bgr[..., ::-1].tobytes())
    try:
        image = Image.open(io.BytesIO(file))
    except OSError:
        return case
    if image.mode != "I;16":  # Pillow clips these on the way to RGBA.
        case["pillow"] = digest(image.convert("RGBA").tobytes())
    return case


def main() -> None:
    cases = [describe(*case) for group in (kinds, layouts, palettes, animations) for case in group()]
    Path(__file__).with_name("cases.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases))


if __name__ == "__main__":
    main()
