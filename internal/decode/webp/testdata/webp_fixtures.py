"""The WebP fixtures. To write them, run `python internal/decode/decodetest/fixtures.py webp`."""

from random import Random

import numpy as np
from fixtures import SMALL, Files, exif, narrow, odd_exif, odd_samples, odd_xmp, save
from PIL import Image


def files() -> Files:
    wide = SMALL
    rgba = narrow(wide)
    rgb = rgba[..., :3]
    yield "lossy.webp", save(rgb, "WEBP")
    for width, height in [(1, 1), (2, 2), (31, 3), (32, 4), (33, 5), (64, 1), (98, 18)]:  # Around the kernel's width.
        blocks = np.random.default_rng(width).choice(np.array([0, 90, 255], np.uint8), (height, width, 3))
        garish = blocks.repeat(3, 0).repeat(3, 1)[:height, :width]
        yield f"lossy-{width}x{height}.webp", save(garish, "WEBP", quality=90)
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


def odd_file(rng: Random) -> bytes:
    width, height, channels = rng.randint(1, 24), rng.randint(1, 20), rng.choice([3, 4])
    frames = [odd_samples(rng, width, height, channels) for _ in range(rng.choice([1, 1, 2]))]
    if channels == 4 and rng.random() < 0.5:
        frames = [np.pad(frame, [(rng.choice([2, 3]), 0), (2, 1), (0, 0)])[-height - 2 :] for frame in frames]
    options = {"lossless": rng.random() < 0.4, "quality": rng.randint(0, 100), "alpha_quality": rng.choice([30, 100])}
    metadata = {"exif": odd_exif(rng), "xmp": odd_xmp(rng), "icc_profile": b"odd"}
    chosen = {name: value for name, value in metadata.items() if rng.random() < 0.4}
    later = [Image.fromarray(frame) for frame in frames[1:]]
    return save(frames[0], "WEBP", save_all=True, append_images=later, method=rng.randrange(5), **options, **chosen)
