"""Random requests: a route, its inputs and its options. A few have one mistake planted in them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random
from typing import Any

import numpy as np
from inputs import (
    Array,
    Picture,
    Plane,
    Size,
    encode,
    random_boxes,
    random_expression,
    random_label,
    random_mask,
    random_picture,
    random_side,
)
from PIL import Image

Options = dict[str, Any]

FORMATS = ["safetensors", "safetensors", "npz", "oip", "summary", "json", "oip-json"]
TEXT_CHOICES: dict[str, list[Any]] = {
    "max_tokens": [2, 3, 8, 17, 77, 512],
    "keep_sep": [True, False],
    "pad_to": ["max_tokens", "longest"],
    "token_dtype": ["int32", "int64"],
}
CHOICES: dict[str, list[Any]] = TEXT_CHOICES | {
    "profile": ["cgformer", "lavt", "caris", "rela", "mmdet", "voc"],
    "keep_ratio": [True, False],
    "filter": [f"pillow-{name}" for name in ("bilinear", "bicubic", "lanczos", "hamming", "box", "nearest")]
    + ["torchvision-bilinear", "torchvision-bicubic", "torchvision-nearest", "opencv-linear", "opencv-letterbox"],
    "arithmetic": ["numpy", "torch-fused", "torch-product"],
    "channels": ["rgb", "bgr"],
    "flip": [True, False],
    "pad_multiple": [1, 2, 7, 32, 50],
    "layout": ["chw", "hwc"],
    "dtype": ["float32", "float16", "uint8"],
    "decoder": ["opencv", "pillow"],
    "auto_orient": [True, False],
    "background": ["none", "ffffff", "000000", "12c4e9"],
    "resize_mask": [True, True, False],
    "mask_threshold": ["auto", 1, 2, 128, 255],
    "mask_dtype": ["int64", "uint8", "float32"],
    "max_boxes": [0, 5, 9],
    "repeat_images": ["auto", "true", "false"],
}


@dataclass
class Sample:
    picture: Picture
    expressions: list[str] = field(default_factory=list)
    masks: list[Plane] = field(default_factory=list)
    label: Plane | None = None
    boxes: list[list[float]] | None = None


@dataclass
class Case:
    route: str  # preprocess, batch, infer, tokenize or collate
    options: Options
    samples: list[Sample] = field(default_factory=list)
    expressions: list[str] = field(default_factory=list)  # Of tokenize.
    sequences: list[tuple[Array, list[int]]] = field(default_factory=list)  # Of collate.


def some_of(rng: Random, choices: dict[str, list[Any]]) -> Options:
    return {name: rng.choice(values) for name, values in choices.items() if rng.random() < 0.5}


def upright_size(picture: Picture, options: Options) -> Size:
    profile = options.get("profile")
    decoder = "pillow" if profile in ("lavt", "caris", "rela", "voc") else "opencv"
    turned = picture.orientation_for({"auto_orient": profile != "voc", "decoder": decoder} | options) >= 5
    return picture.stored_size[::-1] if turned else picture.stored_size


def random_size(rng: Random, source: Size) -> str:
    """Halving, and keeping an axis, each take their own path in one library."""
    width, height = source
    a, b = random_side(rng, 300), random_side(rng, 300)
    special = ["none", f"{max(1, width // 2)}x{max(1, height // 2)}", f"{width}x{b}", f"{a}x{height}"]
    return rng.choice([f"{a}", f"{a}x{b}", f"{a}x{b}", rng.choice(special)])


def random_norm(rng: Random) -> Options:
    rescale = rng.random() < 0.5
    top = 1 if rescale else 255
    mean, std = ([round(rng.uniform(low, 1) * top, 5) for _ in range(rng.choice([1, 3, 3]))] for low in (-0.2, 0.01))
    return {"rescale": rescale, "mean": mean, "std": [value * rng.choice([1, 1, 1, -1]) for value in std]}


def random_outputs(rng: Random, names: list[str]) -> list[str]:
    chosen = rng.sample(names, rng.randint(1, len(names)))
    return [f"{name}:out{i}" if rng.random() < 0.3 else name for i, name in enumerate(chosen)]


def offered_tensors(case: Case) -> list[str]:
    names = ["pixel_values", "pixel_mask", "original", "original_size"]
    if case.samples[0].expressions:
        names += ["input_ids", "attention_mask", "token_type_ids"] + ["sample_index"] * (case.route != "preprocess")
    names += [name for name in ("masks", "label") if any(getattr(sample, name) for sample in case.samples)]
    return names + ["boxes"] * any(sample.boxes is not None for sample in case.samples)


def image_case(rng: Random, route: str, new_picture: Callable[[Random], Picture]) -> Case:
    options = some_of(rng, CHOICES) | (random_norm(rng) if rng.random() < 0.4 else {})
    case = Case(route, options)
    count = 1 if route == "preprocess" else rng.randint(1, 4)
    paired = route == "infer" and count > 1  # There, each of several images has one expression and one mask.
    has_text, has_masks = rng.random() < 0.7, rng.random() < 0.5
    for _ in range(count):
        sample = Sample(new_picture(rng))
        size = upright_size(sample.picture, options)
        if has_text:
            sample.expressions = [random_expression(rng) for _ in range(1 if paired else rng.randint(1, 3))]
        if has_masks:
            sample.masks = [random_mask(rng, size) for _ in range(1 if paired else rng.choice([0, 1, 1, 2]))]
        if route != "infer":
            sample.label = random_label(rng, size) if rng.random() < 0.3 else None
            sample.boxes = random_boxes(rng, size) if rng.random() < 0.4 else None
        case.samples.append(sample)
    if rng.random() < 0.93:
        options["size"] = random_size(rng, size)
    if rng.random() < 0.25:
        options["crop"] = f"{random_side(rng, 200)}x{random_side(rng, 200)}"
    if rng.random() < 0.1:
        options["rescale_factor"] = rng.choice([1 / 127.5, 0.0039, 0.001])
    if rng.random() < 0.4:
        options["outputs"] = random_outputs(rng, offered_tensors(case))
    if rng.random() < 0.08:
        plant_mistake(rng, case)
    return case


def plant_mistake(rng: Random, case: Case) -> None:
    sample = rng.choice(case.samples)
    width, height = upright_size(sample.picture, case.options)
    takes_boxes = case.route != "infer"
    match rng.choice(["mask size", "classes", "label size", "inverted", "boxes", "blank", "no text", "mean"]):
        case "mask size" if sample.masks:
            sample.masks[-1] = random_mask(rng, (width + 1, height))
        case "classes" if sample.masks and width >= 3:
            classes = np.tile(np.arange(width) % 3, (height, 1)).astype(np.uint8)
            sample.masks[-1] = Plane(encode(Image.fromarray(classes), "png"), classes, None)
        case "label size" if takes_boxes:
            sample.label = random_label(rng, (width, height + 1))
        case "inverted" if takes_boxes:
            sample.boxes = [[5, 5, 2, 9]]
        case "boxes" if takes_boxes:
            sample.boxes, case.options["max_boxes"] = [[0, 0, 1, 1]] * 7, 6
        case "blank" if sample.expressions:
            sample.expressions[-1] = rng.choice([" ", "\u200b\n"])
        case "no text" if case.route == "batch" and len(case.samples) > 1:
            sample.expressions = []
        case "mean":
            case.options |= {"rescale": True, "mean": [123.675, 116.28, 103.53]}


def text_case(rng: Random) -> Case:
    case = Case("tokenize", some_of(rng, TEXT_CHOICES))
    case.expressions = [random_expression(rng) for _ in range(rng.choice([1, 4, 30]))]
    if rng.random() < 0.4:
        case.options["outputs"] = random_outputs(rng, ["input_ids", "attention_mask", "token_type_ids"])
    return case


def collation_case(rng: Random) -> Case:
    ends = ["start", "end"]
    steps = ["max", "min", f"{rng.randint(1, 15)},{rng.randint(1, 9)}"]
    case = Case("collate", some_of(rng, {"steps": steps, "input_pad_at": ends, "output_pad_at": ends}))
    numbers, width = np.random.default_rng(rng.getrandbits(32)), rng.choice([1, 3, 64])
    for _ in range(rng.randint(1, 16)):
        features = numbers.normal(0, 10 ** rng.randint(-3, 3), (rng.randint(1, 12), width))
        features = features.astype(rng.choice(["<f4", "<f8", ">f4", "<f2", "<i8"]), rng.choice(("C", "F")))
        case.sequences.append((features, numbers.integers(0, 5000, rng.randint(1, 7)).tolist()))
    if rng.random() < 0.3:
        case.options["outputs"] = random_outputs(rng, ["features", "tokens", "lengths", "order"])
    return case


def random_case(rng: Random, new_picture: Callable[[Random], Picture] = random_picture) -> Case:
    route = rng.choices(["preprocess", "batch", "infer", "tokenize", "collate"], [10, 4, 3, 1, 1])[0]
    if route == "tokenize":
        case = text_case(rng)
    elif route == "collate":
        case = collation_case(rng)
    else:
        case = image_case(rng, route, new_picture)
    formats = ["json", "json", "oip", "oip-json"] if route == "infer" else FORMATS
    half = case.options.get("dtype") == "float16"
    case.options["format"] = rng.choice([name for name in formats if not (half and name == "oip-json")])
    return case
