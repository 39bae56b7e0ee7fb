"""The PNG fixtures. To write them, run `python internal/decode/decodetest/fixtures.py png`."""

import itertools
import re
import struct
import zlib
from collections.abc import Iterator
from random import Random

import cv2
import numpy as np
from fixtures import SMALL, Array, Files, exif, narrow, odd_exif, odd_samples, odd_xmp, pack_rows, save
from PIL import Image

WIDTH, HEIGHT = 11, 6
GREY, RGB, INDEXED, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6
CHANNELS = {GREY: 1, RGB: 3, INDEXED: 1, GREY_ALPHA: 2, RGBA: 4}
DEPTHS = {GREY: (1, 2, 4, 8, 16), RGB: (8, 16), INDEXED: (1, 2, 4, 8), GREY_ALPHA: (8, 16), RGBA: (8, 16)}
ADAM7 = ((0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2))

Cases = Iterator[tuple[str, list[bytes]]]
rng = Random(1)


def chunk(kind: bytes, body: bytes = b"") -> bytes:
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def spoil(data: bytes) -> bytes:
    return data[:-1] + bytes([data[-1] ^ 1])


def header(
    colour: int = GREY, depth: int = 8, interlaced: bool = False, size: tuple[int, int] = (WIDTH, HEIGHT)
) -> bytes:
    return chunk(b"IHDR", struct.pack(">IIBBBBB", *size, depth, colour, 0, 0, interlaced))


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


def exif_chunk(orientation: int, prefix: bytes = b"") -> bytes:
    return chunk(b"eXIf", prefix + exif(orientation, ">")[6:])


SIGNATURE = b"\x89PNG\r\n\x1a\n"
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
    yield "second run of IDAT", [head, data, TEXT, first, END]
    yield "gamma", [head, chunk(b"gAMA", struct.pack(">I", 250_000)), data, END]
    yield "EXIF", [head, exif_chunk(3), data, END]
    yield "EXIF after the pixels", [head, data, exif_chunk(3), END]
    yield "EXIF after IEND", [head, data, END, exif_chunk(3)]
    yield "wrong CRC in EXIF", [head, spoil(exif_chunk(3)), data, END]
    yield "wrong CRC in late EXIF", [head, data, spoil(exif_chunk(3)), END]
    yield "EXIF twice", [head, exif_chunk(3), data, exif_chunk(1), END]
    yield "EXIF with JPEG's prefix", [head, exif_chunk(3, b"Exif\0\0"), data, END]
    yield "EXIF after an invalid one", [head, exif_chunk(1, b"Exif\0\0"), exif_chunk(3), data, END]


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
        return chunk(b"fcTL", struct.pack(">IIIIIHHBB", number, WIDTH, HEIGHT, 0, 0, 1, 10, 0, 0))

    def frame(number: int, stored: bytes) -> list[bytes]:
        stream = zlib.compress(stored)
        parts = [struct.pack(">I", number + 1) + stream[:9], struct.pack(">I", number + 2) + stream[9:]]
        return [start(number), *(chunk(b"fdAT", part) for part in parts)]

    for colour, depth in ((GREY, 2), (RGB, 8), (RGB, 16)):
        head, kind = header(colour, depth), f"colour type {colour}, {depth} bits"
        still, one, two = pixels(rows(colour, depth)), rows(colour, depth), rows(colour, depth)
        yield f"animation, {kind}", [head, control(2), start(0), still, *frame(1, two), END]
        yield f"animation and still, {kind}", [head, control(2), still, *frame(0, one), *frame(3, two), END]
    head, still = header(), pixels(rows())
    yield "one frame and still", [head, control(1), still, *frame(0, rows()), END]
    yield "animation of no frames", [head, control(0), still, END]
    yield "fcTL before acTL", [head, start(0), control(2), still, *frame(1, rows()), END]
    yield "late acTL", [head, still, control(2), *frame(0, rows()), *frame(3, rows()), END]
    yield "animation with EXIF", [head, exif_chunk(3), control(2), start(0), still, *frame(1, rows()), END]


def files() -> Files:
    wide = SMALL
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
    for name, chunks in itertools.chain(kinds(), layouts(), palettes(), animations()):
        file = SIGNATURE + b"".join(chunks)
        refused = cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_COLOR) is None
        words = re.findall(r"\w+", "corrupt " * refused + "orientation " * ("EXIF" in name) + name.lower())
        yield "-".join(words) + ".png", file


def text_chunk(rng: Random, keyword: bytes, text: bytes) -> bytes:
    packed = zlib.compress(text)
    forms = [
        (b"tEXt", text),
        (b"zTXt", b"\0" + packed),
        (b"iTXt", b"\0\0en\0\0" + text),
        (b"iTXt", b"\1\0\0\0" + packed),
    ]
    kind, value = rng.choice(forms)
    return chunk(kind, keyword + b"\0" + value)


def odd_metadata(rng: Random) -> list[bytes]:
    digits = (b"Exif\0\0" + odd_exif(rng)).hex("\n", -36).encode()
    chunks = [
        chunk(b"eXIf", odd_exif(rng)),
        text_chunk(rng, b"XML:com.adobe.xmp", odd_xmp(rng)),
        text_chunk(rng, b"Raw profile type exif", b"\nexif\n%8d\n%s\n" % (len(digits) // 2, digits)),
        TEXT,
    ]
    return rng.sample(chunks, rng.choice([0, 0, 1, 2]))


def odd_file(rng: Random) -> bytes:
    colour, size = rng.choice(list(DEPTHS)), (rng.randint(1, 30), rng.randint(1, 9))
    depth, interlaced, frames = rng.choice(DEPTHS[colour]), rng.random() < 0.3, rng.choice([0, 0, 0, 1, 2, 2])
    if colour == GREY:
        frames = min(frames, 1)  # Some grey animations crash OpenCV.
    samples = [odd_samples(rng, *size, CHANNELS[colour], 2**depth) for _ in range(3)]

    def stream(frame: Array) -> bytes:
        passes = [frame[y::dy, x::dx] for x, y, dx, dy in (ADAM7 if interlaced else [(0, 0, 1, 1)])]
        stored = b"".join(b"\0" + row for part in passes if part.size for row in pack_rows(part, depth))
        packer = zlib.compressobj(rng.choice([0, 1, 9]), strategy=rng.randrange(5))
        return packer.compress(stored) + packer.flush()

    before = []
    if colour == INDEXED:
        colours = rng.choice([2**depth, rng.randint(1, 2**depth)])
        before.append(chunk(b"PLTE", rng.randbytes(3 * colours)))
        before += [chunk(b"tRNS", bytes(rng.choices([0, 99, 255], k=rng.randint(1, colours))))] * rng.randrange(2)
    elif colour in (GREY, RGB) and rng.random() < 0.3:
        before.append(chunk(b"tRNS", samples[0][0, 0].astype(">u2").tobytes()))
    numbers, after = itertools.count(), []

    def start() -> bytes:
        return chunk(
            b"fcTL", struct.pack(">5I2H2B", next(numbers), *size, 0, 0, 1, 9, rng.randrange(3), rng.randrange(2))
        )

    if frames:
        still_is_frame = rng.randrange(2)
        controls = [chunk(b"acTL", struct.pack(">II", frames, 0))] + [start() for _ in range(still_is_frame)]
        before += rng.sample(controls, len(controls))
        for frame in samples[1 : 1 + frames - still_is_frame]:
            after += [start(), chunk(b"fdAT", struct.pack(">I", next(numbers)) + stream(frame))]
    still = [chunk(b"IDAT", bytes(part)) for part in itertools.batched(stream(samples[0]), rng.choice([50, 8192]))]
    after.insert(rng.choice([0, len(after)]), b"".join(odd_metadata(rng)))
    return b"".join(
        [SIGNATURE, header(colour, depth, interlaced, size), *before, *odd_metadata(rng), *still, *after, END]
    )
