"""The GIF fixtures. To write them, run `python internal/decode/decodetest/fixtures.py gif`."""

import itertools
import struct
from random import Random

from fixtures import (
    LARGE,
    SMALL,
    Files,
    narrow,
    odd_samples,
    save,
)
from PIL import Image, ImageOps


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


def files() -> Files:
    wide = SMALL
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
    yield "pillow-only-no-trailer.gif", plain[:-1]
    yield "pillow-only-frame-outside.gif", plain[:6] + struct.pack("<H", frame.width - 1) + plain[8:]
    yield "corrupt-cut.gif", plain[:-9]
    yield "long.gif", save(narrow(LARGE)[..., 0], "GIF")  # It fills the LZW table.


def literal_codes(rng: Random, indexes: list[int], bits: int) -> bytes:
    """LZW that compresses nothing, with or without its end code, in blocks of any size."""
    clear = 1 << bits
    codes = [clear, *indexes] + [clear + 1] * (rng.random() < 0.8)
    packed, at = 0, 0
    for i, code in enumerate(codes):
        packed, at = packed | code << at, at + min((clear + max(i, 1)).bit_length(), 12)
    blocks = itertools.batched(packed.to_bytes((at + 7) // 8, "little"), rng.choice([255, 254, 7]))
    return bytes([bits]) + b"".join(bytes([len(block), *block]) for block in blocks) + b"\0"


def odd_file(rng: Random) -> bytes:
    width, height, depth = rng.randint(1, 30), rng.randint(1, 12), rng.choice([1, 2, 4, 4, 5, 8])

    def rarely(odd: bytes, usual: bytes = b"") -> bytes:
        return odd if rng.random() < 0.08 else usual

    def table(chance: float) -> tuple[int, bytes]:
        size = rng.choice([depth, depth, depth, rng.randint(1, 6)])
        colours = rng.choice([rng.randbytes(3 << size)] * 3 + [bytes(i // 3 for i in range(3 << size))])
        return (0x80 | size - 1, colours) if rng.random() < chance else (0, b"")

    (global_flags, global_table), (local_flags, local_table) = table(0.85), table(0.3)
    left, top = rng.choice([(0, 0), (0, 0), (2, 1)])
    screen = max(left + width + rng.choice([0, 0, 0, 0, 3, -1]), 1), top + height + rng.choice([0, 0, 2])
    control = b"!\xf9\4" + struct.pack(
        "<BHBB", rng.randrange(4) << 2 | rng.randrange(2), 0, rng.randrange(1 << depth), 0
    )
    indexes = odd_samples(rng, width, height, 1, 1 << depth).ravel().tolist() + list(rarely(bytes(9)))
    frame = b"," + struct.pack("<4HB", left, top, width, height, local_flags | rng.choice([0, 0x40])) + local_table
    frame += literal_codes(rng, indexes, rng.choice([max(depth, 2), 8, rng.randint(8, 11)]))
    extensions = [
        control,
        b"!\xfe\2hi\0",
        b"!\xff\x0bNETSCAPE2.0\3\1\0\0\0",
        rarely(b"!\xf9\4\0\0\0\0\0"),
        rarely(b"\0"),
    ]
    head = b"GIF89a" + struct.pack("<HHBBB", *screen, global_flags, rng.choice([0, 1, 1, rng.randrange(256)]), 0)
    ending = rng.choice([b"", frame]) + rarely(b"", b";") + rarely(b"more")
    return head + global_table + b"".join(rng.sample(extensions, rng.randint(0, 5))) + frame + ending
