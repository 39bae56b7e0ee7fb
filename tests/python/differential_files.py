"""Files with the quirks of real writers, compared with what OpenCV and Pillow read from them."""

import io
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from random import Random

import cv2
import numpy as np
import requests
from inputs import Array, encode, fixture_scripts, library_rgb, noise
from PIL import Image
from server import ROOT, running

sys.path.append(str(ROOT / "internal" / "decode" / "decodetest"))
from fixtures import odd_exif, odd_xmp  # noqa: E402

CASES = 4000
QUICK_CASES = 400

Maker = Callable[[Random], bytes]


def tagged_jpeg(rng: Random) -> bytes:
    """A JPEG with any number of EXIF and XMP segments, in any order."""
    exif = [b"Exif\0\0" + odd_exif(rng) for _ in range(2)]
    xmp = [b"http://ns.adobe.com/xap/1.0/\0" + odd_xmp(rng) for _ in range(2)]
    segments = [b"\xff\xe1" + (len(body) + 2).to_bytes(2) + body for body in rng.sample(exif + xmp, rng.randint(0, 4))]
    plain = encode(Image.fromarray(noise(rng, (9, 5), 3)), "jpeg")
    return plain[:2] + b"".join(segments) + plain[2:]


def read(file: bytes, decoder: str) -> Array | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return library_rgb(file, decoder)[0]
    except (OSError, ValueError, SyntaxError):
        return None


def difference(session: requests.Session, url: str, file: bytes, decoder: str) -> str:
    """A file that the library refuses may be read or refused."""
    options = {"decoder": decoder, "outputs": "original", "size": "8", "format": "npz"}
    reply, want = session.post(f"{url}/v1/preprocess", files={"image": file}, params=options), read(file, decoder)
    if not reply.ok:
        return f"refused: {reply.text}" if want is not None or reply.status_code >= 500 else ""
    got = np.load(io.BytesIO(reply.content))["original"][0]
    return "" if want is None or np.array_equal(got, want) else f"other pixels, {got.shape} for {want.shape}"


def check(session: requests.Session, url: str, kinds: dict[str, Maker], seed: int) -> list[str]:
    kind = list(kinds)[seed % len(kinds)]
    file = kinds[kind](Random(seed))
    found = {decoder: difference(session, url, file, decoder) for decoder in ("opencv", "pillow")}
    return [f"seed {seed}, {kind}, {decoder}: {text}" for decoder, text in found.items() if text]


@contextmanager
def checker() -> Iterator[Callable[[int], list[str]]]:
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    makers = {kind: script["odd_file"] for kind, script in fixture_scripts().items() if "odd_file" in script}
    with running() as url, requests.Session() as session:
        yield partial(check, session, url, makers | {"jpeg": tagged_jpeg})
