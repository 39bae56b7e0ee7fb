"""The BMP fixtures. To write them, run `python internal/decode/decodetest/fixtures.py bmp`."""

import itertools
import struct
from random import Random

from fixtures import SMALL, Array, Files, narrow, odd_samples, pack_rows, save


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


def files() -> Files:
    wide = SMALL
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
    yield "pillow-only-rle4-jumps.bmp", bmp((4, 12), 4, [jumps[0][:-2] + b"\0\0\0\1"], 2, table=table[:64])
    yield "bilevel.bmp", save(rgba[..., 0] > 127, "BMP")
    yield "grey.bmp", save(rgba[..., 0], "BMP")
    rows16, rows24, rows32 = pack_rows(wide[..., 0], 16, 4), pack_rows(rgba[..., :3], 8, 4), pack_rows(rgba, 8)
    yield "555.bmp", bmp(shape, 16, rows16)
    yield "565.bmp", bmp(shape, 16, rows16, 3, table=struct.pack("<3I", 0xF800, 0x7E0, 0x1F))
    yield "pillow-only-565-v5.bmp", bmp(shape, 16, rows16, 3, 124, struct.pack("<3I", 0xF800, 0x7E0, 0x1F))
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


def odd_runs(rng: Random, indexes: Array, depth: int) -> list[bytes]:
    """Repeated and listed pixels of any count, with gaps, and rows that end early or run into their padding."""
    rows = []
    for row in indexes:
        out, x = b"", 0
        while x < len(row) and rng.random() < 0.97:
            count = rng.randint(1, len(row) - x)
            if count >= 3 and rng.random() < 0.5:
                out += bytes([0, count]) + pack_rows(row[None, x : x + count], depth, 2)[0]
            elif x + count < len(row) and rng.random() < 0.1:
                out += bytes([0, 2, count, 0])
            else:
                out += bytes([count + (rng.random() < 0.01), rng.randrange(256)])
            x += count
        rows.append(out + b"\0\0")
    return [*rows, b"\0\1"]


def odd_file(rng: Random) -> bytes:
    width, height, depth = rng.randint(1, 30), rng.randint(1, 7), rng.choice([1, 4, 4, 8, 8, 16, 24, 32, 32])
    header, method, table = rng.choice([12, 40, 40, 40, 52, 56, 108, 124]), 0, b""
    samples = odd_samples(rng, width, height, max(depth // 8, 1), 1 << min(depth, 8))
    rows = pack_rows(samples, min(depth, 8), 4)
    if depth <= 8:
        colours = 1 << depth if header == 12 or depth == 1 else rng.choice([1 << depth, rng.randint(3, 16)])
        entry = 3 if header == 12 else 4
        grey = bytes(i // entry * (255 if depth == 1 else 1) for i in range(colours * entry))
        table = grey if depth != 4 and rng.random() < 0.3 else rng.randbytes(colours * entry)
        if depth > 1 and header > 12 and rng.random() < 0.5:
            method, rows = 8 // depth, odd_runs(rng, samples[..., 0], depth)
    elif header > 12 and rng.random() < (0.1 if depth == 24 else 0.6):
        masks = {16: [(0xF800, 0x7E0, 0x1F, 0), (0x7C00, 0x3E0, 0x1F, 0x8000)], 24: [(0xFF0000, 0xFF00, 0xFF, 0)]}
        places = [(2, 1, 0, 4), (2, 1, 0, 3), (3, 2, 1, 4), (3, 2, 1, 0), (0, 1, 2, 3), (3, 1, 0, 2), (4, 4, 4, 4)]
        chosen = rng.choice(masks.get(depth, [tuple(0xFF << 8 * at & 0xFFFFFFFF for at in p) for p in places]))
        method, table = 3, struct.pack("<4I", *chosen)[: 16 if header >= 56 else 12]
    if method in (0, 3) and rng.random() < 0.1:
        rows[-1] = rows[-1][: (width * depth + 7) // 8]
    top_down = header > 12 and rng.random() < 0.2
    gap = bytes(rng.choice([0, 0, 0, 1, 2]))
    file = bmp((-height if top_down else height, width), depth, [gap, *rows], method, header, table)
    return (
        file[:10]
        + struct.pack("<I", struct.unpack_from("<I", file, 10)[0] + len(gap))
        + file[14:]
        + bytes(rng.choice([0, 2]))
    )
