"""The whole trip: upload a photo, run an ONNX model, and map its mask back onto the photo."""

import argparse
import io
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps
from stand_ins import colour_model, phone_photo
from with_safetensors import Array, preprocess

OPTIONS = {
    # The names and types of the model's inputs.
    "outputs": "pixel_values:x,input_ids:text,attention_mask:l_mask",
    "token_dtype": "int32",
    # The model needs none of these. They are here to be undone.
    "keep_ratio": True,
    "pad_multiple": 32,
    "flip": True,
}


def to_photo(logits: Array, image: dict[str, Any]) -> Array:
    """Turn [H, W] logits into a mask of the upright photo, given its entry in meta["images"]."""
    height, width, _ = image["img_shape"]
    logits = logits[:height, :width]  # The padding is at the bottom and right, flipped or not.
    if image["flip"]:
        logits = logits[:, ::-1]
    height, width, _ = image["ori_shape"]
    # Resizing before the threshold keeps the outline smooth.
    return np.asarray(Image.fromarray(logits.astype(np.float32)).resize((width, height), Image.Resampling.BILINEAR)) > 0


def segment(photo: bytes, expression: str) -> Array:
    tensors, meta = preprocess(photo, expression, **OPTIONS)
    (logits,) = colour_model().run(["logits"], tensors)
    return to_photo(logits[0], meta["images"][0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("expression", help="one that says red, green or blue")
    parser.add_argument("out", type=Path, help="where to save the photo, darkened outside the mask")
    parser.add_argument("--photo", type=Path, help="by default, a generated portrait")
    args = parser.parse_args()
    photo = args.photo.read_bytes() if args.photo else phone_photo()
    mask = segment(photo, args.expression)
    # The mask belongs to the photo as a viewer shows it, not as it is stored.
    upright = ImageOps.exif_transpose(Image.open(io.BytesIO(photo))).convert("RGB")
    Image.composite(upright, upright.point(lambda value: value // 4), Image.fromarray(mask)).save(args.out)
    print(f"{mask.mean():.1%} of {upright.width}x{upright.height} pixels")


if __name__ == "__main__":
    main()
