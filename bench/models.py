"""The peers' code for the models that have a preprocessor of their own. It imports their libraries on first use."""

import io
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from PIL import Image, ImageOps
from transforms import Array

CLIP_MEAN = np.array([0.48145466, 0.4578275, 0.40821073], np.float32)
CLIP_STD = np.array([0.26862954, 0.26130258, 0.27577711], np.float32)
CRIS_SIDE, CRIS_BORDER = 416, (123, 117, 104)


@cache
def image_processor(name: str) -> Any:
    import transformers
    from model_folders import FAMILIES, PUBLISHED

    return getattr(transformers, FAMILIES[name].images)(**PUBLISHED.get(name, {}))


def hugging_face(name: str, file: bytes) -> list[Array]:
    """On transformers' default backend, torchvision."""
    image = Image.open(io.BytesIO(file))
    ImageOps.exif_transpose(image, in_place=True)
    tensors = image_processor(name)(image, return_tensors="pt")
    return [tensors[key].numpy() for key in ("pixel_values", "pixel_mask", "original_sizes") if key in tensors]


def cris(file: bytes) -> list[Array]:
    import cv2

    rgb: Any = cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_COLOR_RGB)
    height, width = rgb.shape[:2]
    scale = min(CRIS_SIDE / height, CRIS_SIDE / width)
    corners = np.array([[0, 0], [width, 0], [0, height]], np.float64)
    placed = corners * scale + (CRIS_SIDE - np.array([width, height]) * scale) / 2
    matrix = cv2.getAffineTransform(corners.astype(np.float32), placed.astype(np.float32))
    boxed = cv2.warpAffine(rgb, matrix, (CRIS_SIDE, CRIS_SIDE), flags=cv2.INTER_CUBIC, borderValue=CRIS_BORDER)
    planes = np.array(cv2.split(boxed), np.float32)
    planes /= 255
    planes -= CLIP_MEAN[:, None, None]
    planes /= CLIP_STD[:, None, None]
    return [planes]


MODELS: dict[str, Callable[[bytes], list[Array]]] = {
    **{name: partial(hugging_face, name) for name in ("grounding-dino", "owlvit", "clipseg", "sam3", "clip")},
    "cris": cris,
}


@cache
def clip_tokenizer() -> Any:
    """The Rust tokenizer inside transformers' own, padding to the longest text."""
    import transformers
    from model_folders import vocabulary

    tokenizer = transformers.CLIPTokenizer(**vocabulary("CLIPTokenizer"))
    backend = tokenizer.backend_tokenizer
    backend.enable_padding(pad_id=tokenizer.pad_token_id)
    return backend
