"""The HEIF fixtures. To write them, run `python internal/decode/decodetest/fixtures.py heif`."""

import ctypes
import ctypes.util
import tempfile
from typing import Any

import cv2
import numpy as np
from fixtures import Array, Expectation, Files, exif, save


class HeifError(ctypes.Structure):
    _fields_ = (("code", ctypes.c_int), ("subcode", ctypes.c_int), ("message", ctypes.c_char_p))


class Colours(ctypes.Structure):
    """libheif's nclx profile, without the fields that it only writes."""

    _fields_ = tuple((name, ctypes.c_int) for name in ("version", "primaries", "transfer", "matrix", "full_range"))


def heic(pixels: Array, lossless: bool = False, matrix: int = 6, full_range: bool = True) -> bytes:
    library = ctypes.CDLL(ctypes.util.find_library("heif"))

    def call(name: str, *arguments: Any) -> None:
        function = getattr(library, "heif_" + name)
        function.restype = HeifError
        if (error := function(*arguments)).code:
            raise RuntimeError(error.message)

    library.heif_context_alloc.restype = library.heif_image_get_plane.restype = ctypes.c_void_p
    context, encoder, image = ctypes.c_void_p(library.heif_context_alloc()), ctypes.c_void_p(), ctypes.c_void_p()
    hevc, rgb_space, interleaved, stride = 1, 1, 10, ctypes.c_int()
    height, width, channels = pixels.shape
    call("context_get_encoder_for_format", context, hevc, ctypes.byref(encoder))
    call("encoder_set_lossy_quality", encoder, 70)
    call("encoder_set_lossless", encoder, lossless)
    call("image_create", width, height, rgb_space, interleaved + channels - 3, ctypes.byref(image))
    call("image_set_nclx_color_profile", image, ctypes.byref(Colours(1, 1, 13, matrix, full_range)))
    call("image_add_plane", image, interleaved, width, height, 8)
    plane = library.heif_image_get_plane(image, interleaved, ctypes.byref(stride))
    for y, row in enumerate(pixels):
        ctypes.memmove(plane + y * stride.value, row.tobytes(), row.nbytes)
    call("context_encode_image", context, image, encoder, None, None)
    with tempfile.NamedTemporaryFile() as file:
        call("context_write_to_file", context, file.name.encode())
        return file.read()


def avif(pixels: Array, orientation: int = 1, quality: int = 90) -> bytes:
    """The encoder turns the EXIF orientation into the container's own rotation and mirroring."""
    bgr = np.ascontiguousarray(pixels[..., [2, 1, 0, 3][: pixels.shape[2]]])
    options = [cv2.IMWRITE_AVIF_QUALITY, quality, cv2.IMWRITE_AVIF_DEPTH, 8 if pixels.itemsize == 1 else 10]
    metadata = np.frombuffer(exif(orientation)[6:], np.uint8)
    return cv2.imencodeWithMetadata(".avif", bgr, [cv2.IMAGE_METADATA_EXIF], [metadata], options)[1].tobytes()


def files() -> Files:
    """All but the large one show upright.png, nearly."""
    y, x = np.mgrid[:64, :96]
    rgba = np.stack([2 * x + 30, 3 * y + 20, 220 - x - y, 255 - 2 * x], axis=2).astype(np.uint8)
    rgb = rgba[..., :3]
    yield "upright.png", save(rgba, "PNG")
    yield "plain.heic", heic(rgb)
    yield "alpha.heic", heic(rgba)
    yield "bt709-limited.heic", heic(rgb, matrix=1, full_range=False)
    yield "bt2020.heic", heic(rgb, matrix=9)
    yield "lossless.avif", avif(rgb, quality=100)
    yield "large.heic", heic(np.full((2048, 2048, 3), 99, np.uint8))
    yield "plain.avif", avif(rgb)
    yield "alpha.avif", avif(rgba)
    yield "turned.avif", avif(np.rot90(rgb), 6)
    yield "mirrored.avif", avif(rgb[:, ::-1], 2)
    yield "10-bit-turned.avif", avif(np.rot90(rgb).astype(np.uint16) << 2, 6)
    yield "10-bit.avif", avif(rgb.astype(np.uint16) << 2)


def expectation(name: str, data: bytes) -> Expectation:
    return {} if name in ("upright.png", "large.heic") else {"near": "upright.png"}
