"""The JPEG fixtures. To write them, run `python internal/decode/decodetest/fixtures.py jpeg`."""

import struct
import tempfile

import fixtures
import numpy as np
from fixtures import LARGE, MEDIUM, Expectation, Files, exif, narrow, run, save
from PIL import Image

STRAY = b"what a webcam left in its buffer"
TRAILERS = {
    "text": STRAY,
    "zeros": bytes(600),
    "markers": STRAY + b"\xff\x23\0\2\xff\xda\0\2" + STRAY,
    "frame": STRAY + b"\xff\xc0\0\x08\x08\xff\xfe\xff\xfe\xf0",  # It declares another size, and 240 components.
}


def files() -> Files:
    wide = MEDIUM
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
    yield "restart-before-end.jpg", made["444"][:-2] + b"\xff\xd0" + end

    yield "stray-before-end.jpg", plain[:-2] + STRAY + end
    yield "stray-with-zeros.jpg", plain[:-2] + STRAY + bytes(600) + STRAY + end
    yield "stray-before-restart.jpg", restarts.replace(b"\xff\xd1", STRAY + bytes(100) + STRAY + b"\xff\xd1")
    yield "stray-after-progressive.jpg", progressive[:-2] + STRAY + end
    height = plain.index(b"\xff\xc0") + 5
    yield "stray-rows.jpg", plain[:height] + struct.pack(">H", 9) + plain[height + 2 :]
    for name, trailer in TRAILERS.items():
        yield f"stray-{name}-for-end-marker.jpg", plain[:-2] + trailer
        yield f"stray-{name}-for-progressive-end-marker.jpg", progressive[:-2] + trailer

    long = save(narrow(LARGE)[..., :3], "JPEG", quality=98)
    rows = save(narrow(LARGE)[..., :3], "JPEG", quality=98, restart_marker_rows=1)
    before, last = rows.replace(b"\xff\xd0", STRAY + b"\xff\xd0", 1), 400
    stray_then_zeros = before[:-last] + bytes(last - 2) + end
    middle = (plain.index(scan) + 14 + len(plain)) // 2
    yield "corrupt-cut-then-closed.jpg", plain[:middle] + end
    yield "corrupt-cut-then-zeros.jpg", plain[:middle] + bytes(4 * rgb.size + 1000)
    yield "corrupt-zeroed-to-the-end.jpg", plain[:middle] + bytes(4 * rgb.size + 1000) + end
    yield "corrupt-zeroed-in-the-middle.jpg", long[:3000] + bytes(512) + long[3512:]
    yield "corrupt-stray-bytes-then-zeros.jpg", stray_then_zeros
    yield "corrupt-restart-out-of-order.jpg", restarts.replace(b"\xff\xd1", b"\xff\xd3")
    yield "corrupt-cut-between-scans.jpg", progressive[: progressive.rindex(scan)]
    yield "corrupt-cut-between-scans-then-closed.jpg", progressive[: progressive.rindex(scan)] + end
    yield "corrupt-colour-missing.jpg", separate[: separate.rindex(scan)] + end
    yield "corrupt-arithmetic-no-end-marker.jpg", made["arithmetic"][:-2]
    yield "unsupported-12-bit.jpg", plain.replace(b"\xff\xc0\0\x11\x08", b"\xff\xc1\0\x11\x0c")
    yield "unsupported-lossless.jpg", plain.replace(b"\xff\xc0", b"\xff\xc3")
    # Long enough to reach libjpeg's fast Huffman decoder.
    yield "long-progressive.jpg", save(np.zeros((1024, 512), np.uint8), "JPEG", progressive=True)
    yield "long-restarts.jpg", save(narrow(LARGE)[..., :3], "JPEG", quality=98, restart_marker_rows=2)


def expectation(name: str, data: bytes) -> Expectation:
    """Both libraries need an end marker in place of a trailer."""
    if name.startswith("stray-") and name.endswith("end-marker.jpg"):
        data = data.removesuffix(TRAILERS[name.split("-")[1]]) + b"\xff\xd9"
    return fixtures.expectation(name, data)
