"""The files that the tests send, and what training makes of them."""

from typing import Any

import numpy as np
from cases import Case, Sample
from inputs import Array, Picture, Plane
from oracle import Tensors, expect
from PIL import Image
from server import ROOT
from wire import fingerprint

PHOTO_PATH = ROOT / "web" / "static" / "sample.jpg"
MASK_PATH = ROOT / "web" / "static" / "sample-mask.png"
CASED_VOCAB = ROOT / "tokenizer" / "testdata" / "cased-vocab.txt"
STORES = ROOT / "internal" / "dataset" / "testdata"

PHOTO, MASK = PHOTO_PATH.read_bytes(), MASK_PATH.read_bytes()
EXPRESSION = "@the dog; on the <left> & 50% of a café's 狗"
KEY = "a-key-for-tests"


def training(expressions: tuple[str, ...] = (EXPRESSION,), masked: bool = False, **options: Any) -> Tensors:
    """Return the tensors of the photo, the expressions and perhaps the mask."""
    picture = Picture(PHOTO, PHOTO, "jpeg", Image.open(PHOTO_PATH).size, 1)
    masks = [Plane(MASK, np.asarray(Image.open(MASK_PATH)), 128)] if masked else []
    return expect(Case("preprocess", {"format": "json"} | options, [Sample(picture, list(expressions), masks)]))[0]


def bits(tensors: dict[str, Array]) -> dict[str, Any]:
    """Return a form in which tensors compare equal only if they are so to the bit."""
    return {name: fingerprint(tensor) for name, tensor in tensors.items()}
