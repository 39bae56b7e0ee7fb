"""The GIF fixtures. To write them, run `python internal/decode/decodetest/fixtures.py gif`."""

import struct

from fixtures import LARGE, SMALL, Files, narrow, save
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
    yield "corrupt-no-trailer.gif", plain[:-1]
    yield "corrupt-frame-outside.gif", plain[:6] + struct.pack("<H", frame.width - 1) + plain[8:]
    yield "long.gif", save(narrow(LARGE)[..., 0], "GIF")  # It fills the LZW table.
