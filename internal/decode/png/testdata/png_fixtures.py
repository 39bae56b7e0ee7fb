"""The PNG fixtures. To write them, run `python internal/decode/decodetest/fixtures.py png`."""

import struct
import zlib

from fixtures import SMALL, Array, Files, exif, narrow, pack_rows, save
from PIL import Image


def png16(samples: Array, colour_type: int) -> bytes:
    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = struct.pack(">IIBBBBB", samples.shape[1], samples.shape[0], 16, colour_type, 0, 0, 0)
    pixels = zlib.compress(b"".join(b"\0" + row for row in pack_rows(samples.astype(">u2"), 16)))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + header) + chunk(b"IDAT" + pixels) + chunk(b"IEND")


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
    yield "grey16.png", png16(wide[..., 0], 0)
    yield "rgba16.png", png16(wide, 6)
