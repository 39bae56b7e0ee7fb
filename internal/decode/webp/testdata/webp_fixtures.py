"""The WebP fixtures. To write them, run `python internal/decode/decodetest/fixtures.py webp`."""

import numpy as np
from fixtures import SMALL, Files, exif, narrow, save
from PIL import Image


def files() -> Files:
    wide = SMALL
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
