"""What torch, OpenCV and transformers make of a model's outputs, for each recipe, and random outputs to try."""

from dataclasses import dataclass
from random import Random
from types import SimpleNamespace
from typing import Any

import cv2
import numpy as np
import torch
from pycocotools import mask as coco
from torch.nn.functional import interpolate

# A pixel may differ only where its probability is this near to the threshold.
TOLERANCE = 0.00002
MASK_PROFILES = ["cgformer", "lavt", "caris", "rela", "cris", "clipseg"]
DETECTORS = ["grounding-dino", "owlvit", "sam3"]
INPUT_SIDES = {"cgformer": 480, "lavt": 480, "caris": 448, "rela": 480, "cris": 416, "clipseg": 352}
TO_PHOTO: dict[str, dict[str, Any]] = {
    "cgformer": {"mode": "bicubic", "align_corners": True},
    "clipseg": {"mode": "bilinear", "align_corners": False},
}

Size = tuple[int, int]  # Width, height.
Outputs = dict[str, np.ndarray]
Object = dict[str, Any]


@dataclass
class Case:
    profile: str
    options: dict[str, Any]
    sizes: list[Size]  # One for each row.
    outputs: Outputs


@dataclass
class Frame:
    """Where a photo lies in the model's input. Each field is x, then y."""

    resized: np.ndarray
    shift: np.ndarray  # Of the resized picture, by the crop.
    unpadded: np.ndarray
    padded: np.ndarray


def pair(text: Any) -> np.ndarray:
    return np.broadcast_to([int(side) for side in str(text).split("x")], 2)


def frame_of(profile: str, options: dict[str, Any], photo: Size) -> Frame:
    resized = pair(options.get("size", INPUT_SIDES.get(profile)))
    if options.get("keep_ratio"):
        factor = min(max(resized) / max(photo), min(resized) / min(photo))
        resized = np.maximum((np.array(photo) * float(factor) + 0.5).astype(int), 1)
    unpadded = pair(options["crop"]) if "crop" in options else resized
    multiple = options.get("pad_multiple", 1)
    rounded = np.trunc if profile == "clipseg" else np.floor  # Its processor crops with torchvision.
    return Frame(resized, -rounded((resized - unpadded) / 2).astype(int), unpadded, -(-unpadded // multiple) * multiple)


def resize(plane: torch.Tensor, size: Any, **how: Any) -> torch.Tensor:
    return interpolate(plane, (int(size[1]), int(size[0])), **(how or {"mode": "nearest"}))


def letterbox_to_photo(box: np.ndarray, photo: Size) -> np.ndarray:
    (w, h), (box_h, box_w) = photo, box.shape
    scale = min(box_h / h, box_w / w)
    left, top = (box_w - w * scale) / 2, (box_h - h * scale) / 2
    in_box = np.array([[left, top], [w * scale + left, top], [left, h * scale + top]], np.float32)
    matrix = cv2.getAffineTransform(in_box, np.array([[0, 0], [w, 0], [0, h]], np.float32))
    return cv2.warpAffine(box, matrix, photo, flags=cv2.INTER_CUBIC, borderValue=[0.0])


def probabilities(case: Case, row: int) -> np.ndarray:
    """The probability of each pixel of the photo, by a mask model's own recipe."""
    profile, photo = case.profile, case.sizes[row]
    frames = [frame_of(profile, case.options, size) for size in case.sizes]
    frame, padded = frames[row], np.max([each.padded for each in frames], axis=0)
    logits = next(iter(case.outputs.values()))[row]
    x = torch.from_numpy(logits).float().reshape(1, -1, *logits.shape[-2:])
    if profile in ("caris", "rela"):
        x = resize(x, padded, mode="bilinear", align_corners=profile == "caris")
    x = x.softmax(1)[:, 1:] if profile in ("lavt", "rela") else x.sigmoid()
    if profile == "cris":
        x = resize(x, padded, mode="bicubic", align_corners=True)

    start, stop = np.maximum(frame.shift, 0), np.minimum(frame.shift + frame.resized, frame.unpadded)
    before, after = start - frame.shift, frame.shift + frame.resized - stop
    if case.options.get("flip"):
        start[0], stop[0] = frame.unpadded[0] - stop[0], frame.unpadded[0] - start[0]
    lengths, plane = np.array([start, stop, before, after]), np.array(x.shape[:1:-1])
    if (lengths * plane % padded).any():
        x, plane = resize(x, padded, **TO_PHOTO.get(profile, {})), padded
    (left, top), (right, bottom), lost_before, lost_after = lengths * plane // padded
    x = x[..., top:bottom, left:right]
    x = x.flip(-1) if case.options.get("flip") else x
    x = torch.nn.functional.pad(x, (lost_before[0], lost_after[0], lost_before[1], lost_after[1]), "replicate")
    if profile == "cris":
        return letterbox_to_photo(x[0, 0].numpy(), photo)

    def seen(axis: int) -> np.ndarray:
        centres, unit = (2 * np.arange(photo[axis]) + 1) * frame.resized[axis], 2 * photo[axis]
        return np.asarray((centres >= before[axis] * unit) & (centres < (frame.resized[axis] - after[axis]) * unit))

    on_photo = resize(x, photo, **TO_PHOTO.get(profile, {}))[0, 0].numpy()
    return np.asarray(on_photo * np.outer(seen(1), seen(0)))


def encoded(mask: np.ndarray) -> dict[str, Any]:
    rle = coco.encode(np.asfortranarray(mask, np.uint8))
    return {"size": rle["size"], "counts": rle["counts"].decode()}


def mask_object(case: Case, row: int) -> Object:
    """The pixels that the mask must have, and those that it may have."""
    threshold = case.options.get("threshold", 0.35 if case.profile == "cris" else 0.5)
    margins = probabilities(case, row) - threshold
    if "nt_label" in case.outputs and case.outputs["nt_label"][row].argmax() == 1:
        margins[:] = -1
    return {"must": encoded(margins > TOLERANCE), "may": encoded(margins > -TOLERANCE)}


def detections(case: Case, row: int) -> list[Object]:
    import transformers as hf  # It takes seconds to load.

    given: Any = SimpleNamespace(
        **{name: torch.from_numpy(value[row : row + 1]).float() for name, value in case.outputs.items()}
    )
    how: dict[str, Any] = {name: value for name, value in case.options.items() if name == "threshold"}
    how["target_sizes"] = [case.sizes[row][::-1]]
    extras: dict[str, Any] = {}
    if case.profile == "sam3":
        for name, offset in (("must", TOLERANCE), ("may", -TOLERANCE)):
            [found] = hf.Sam3ImageProcessor().post_process_instance_segmentation(
                given, mask_threshold=0.5 + offset, **how
            )
            extras[name] = [encoded(mask.numpy()) for mask in found["masks"]]
    else:
        # The processors' methods use no more of a processor than this, and a whole one needs a tokenizer's files.
        stub: Any = SimpleNamespace(image_processor=hf.OwlViTImageProcessor(), batch_decode=list)
        if case.profile == "owlvit":
            [found] = hf.OwlViTProcessor.post_process_grounded_object_detection(stub, given, **how)
            extras["expression"] = found["labels"].tolist()
        else:
            given.input_ids = torch.zeros((1, given.logits.shape[-1]), dtype=torch.int64)
            [found] = hf.GroundingDinoProcessor.post_process_grounded_object_detection(stub, given, **how)
    return [
        {"box": found["boxes"][i].tolist(), "score": float(found["scores"][i])} | {k: v[i] for k, v in extras.items()}
        for i in found["scores"].argsort(descending=True, stable=True)
    ]


def expect(case: Case) -> list[list[Object]]:
    """The objects of each row. A mask model's one object has no box: that follows from its mask."""
    rows = range(len(case.sizes))
    return [detections(case, row) if case.profile in DETECTORS else [mask_object(case, row)] for row in rows]


def random_logits(rng: Random, *shape: int) -> np.ndarray:
    """Blobs or noise, from faint to saturated."""
    generator = torch.Generator().manual_seed(rng.getrandbits(32))
    coarse = rng.choice([(3, 3), (9, 7), shape[-2:]])
    planes = torch.randn((1, int(np.prod(shape[:-2])), *coarse), generator=generator) * rng.choice([0.2, 3, 3, 30])
    return interpolate(planes, shape[-2:], mode="bicubic").reshape(shape).numpy()


def random_geometry(rng: Random, profile: str) -> dict[str, Any]:
    def sides() -> str:
        return "x".join(str(rng.choice([8 * rng.randint(1, 12), rng.randint(1, 100)])) for _ in range(2))

    choices = {"size": sides(), "flip": True, "pad_multiple": rng.choice([8, 32])}
    if profile != "cris":
        choices |= {"keep_ratio": True, "size_rule": "mmdet", "crop": sides()}
    return {name: value for name, value in choices.items() if name == "size_rule" or rng.random() < 0.5}


def random_case(rng: Random, profile: str, largest_photo: int, largest_plane: int) -> Case:
    def side(largest: int) -> int:
        return rng.randint(1, rng.choice([5, largest // 4, largest, largest]))

    rows, queries = rng.choice([1, 1, 2, 3]), rng.randint(1, 8)
    sizes = [(side(largest_photo), side(largest_photo)) for _ in range(rows)]
    options = random_geometry(rng, profile) if profile in MASK_PROFILES and rng.random() < 0.5 else {}
    if rng.random() < 0.3:
        options["threshold"] = round(rng.uniform(0.05, 0.95), 2)
    width, height = side(largest_plane), side(largest_plane)
    values = np.random.default_rng(rng.getrandbits(32))
    boxes = values.random((rows, queries, 4))
    if profile in MASK_PROFILES:
        padded = np.max([frame_of(profile, options, size).padded for size in sizes], axis=0)
        if (
            fraction := np.maximum(padded // rng.choice([1, 2, 4, 8]), 1)
        ).max() <= largest_plane and rng.random() < 0.7:
            width, height = fraction.tolist()
        classes = {"lavt": [2], "rela": [2], "clipseg": []}.get(profile, [1])
        outputs = {"pred_masks" if profile == "rela" else "logits": random_logits(rng, rows, *classes, height, width)}
        if profile == "rela":
            outputs["nt_label"] = values.normal([1, 0], 1, (rows, 2))
        elif profile in ("cgformer", "cris", "clipseg") and rng.random() < 0.2:
            outputs["logits"][..., : height // 2, : width // 3] = -np.inf
    elif profile == "sam3":
        outputs = {
            "pred_logits": values.normal(0, 2, (rows, queries)),
            "pred_boxes": boxes,
            "pred_masks": random_logits(rng, rows, queries, height, width),
            "presence_logits": values.normal(2, 2, (rows, 1)),
        }
    else:
        logits = values.normal(-2, 2, (rows, queries, 3 if profile == "owlvit" else min(256, 2 * largest_plane)))
        logits[..., 5:] = -np.inf
        outputs = {"logits": logits, "pred_boxes": boxes}
    dtype = rng.choice([np.float32, np.float32, np.float16])
    return Case(profile, options, sizes, {name: value.astype(dtype) for name, value in outputs.items()})
