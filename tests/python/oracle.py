"""What a request must give, computed by Pillow, OpenCV, torchvision and Hugging Face tokenizers."""

import io
from collections import defaultdict
from functools import cache
from typing import Any

import cv2
import numpy as np
import torch
from cases import Case, Options, Sample
from inputs import Array, Picture, Plane, Size, library_rgb
from PIL import Image, ImageOps
from server import ROOT
from tokenizers import BertWordPieceTokenizer
from torchvision.transforms import InterpolationMode
from torchvision.transforms import functional as transforms
from torchvision.transforms.v2 import functional as transforms_v2

Tensors = dict[str, Array]
Meta = dict[str, Any]

PIXELS = {"size": "480", "filter": "pillow-bilinear", "pad_multiple": 1, "auto_orient": True, "background": "none"}
NORM = {"channels": "rgb", "rescale": True, "mean": [0.485, 0.456, 0.406], "std": [0.229, 0.224, 0.225]}
TYPES = {"dtype": "float32", "layout": "chw", "token_dtype": "int64", "mask_dtype": "int64"}
DEFAULTS: Options = {**PIXELS, **NORM, **TYPES, "max_tokens": 20, "mask_threshold": "auto", "repeat_images": "auto"}
PROFILES: dict[str, Options] = {
    "cgformer": {},
    "lavt": dict(decoder="pillow", resize_mask=True),
    "caris": dict(decoder="pillow", resize_mask=True, size="448"),
    "rela": dict(decoder="pillow", resize_mask=True, dtype="uint8"),
    "mmdet": dict(resize_mask=True, mask_dtype="uint8", size="1333x800", keep_ratio=True, filter="opencv-linear")
    | dict(pad_multiple=32, rescale=False, mean=[123.675, 116.28, 103.53], std=[58.395, 57.12, 57.375]),
    "voc": dict(size="none", auto_orient=False, rescale=False, mean=[0], std=[1], layout="hwc", mask_dtype="float32")
    | dict(decoder="pillow"),
}


class Refusal(Exception):
    """Its argument is the code that the server must answer with."""


def require(condition: object, code: str) -> None:
    if not condition:
        raise Refusal(code)


def upright_rgb(picture: Picture, options: Options) -> tuple[Array, bool]:
    """The pixels, and whether they are exactly a decoder's."""
    if picture.pixels is not None:
        return picture.pixels, False
    file = picture.file if picture.orientation_for(options) > 1 else picture.untagged
    image = Image.open(io.BytesIO(file))
    if options["background"] != "none" and image.has_transparency_data:
        rgba = np.array(ImageOps.exif_transpose(image).convert("RGBA"), float)
        cover, behind = rgba[..., 3:] / 255, np.array(list(bytes.fromhex(options["background"])))
        return np.asarray(np.rint(rgba[..., :3] * cover + behind * (1 - cover)), np.uint8), True
    return library_rgb(file, options.get("decoder", "opencv"))


def sides(text: str) -> Size:
    width, _, height = text.partition("x")
    return int(width), int(height or width)


class Geometry:
    """The resize or letterbox, crop, flip and padding of one sample."""

    def __init__(self, source: Size, options: Options) -> None:
        self.source, self.options = source, options
        self.library, self.method = options["filter"].split("-")
        self.resized = source if options["size"] == "none" else sides(options["size"])
        scales, self.margins = np.divide(self.resized, source), np.zeros(2)
        if self.method == "letterbox":
            scales[:] = scales.min()
            self.margins = (self.resized - scales * source) / 2
        elif options.get("keep_ratio"):
            scales[:] = np.divide(sorted(self.resized), sorted(source)).min()
            self.resized = tuple(np.maximum(1, scales * source + 0.5).astype(int).tolist())
        self.scales = np.tile(scales, 2).astype(np.float32)
        self.extent = scales * source
        self.size = sides(options["crop"]) if "crop" in options else self.resized
        # As the two backends of transformers place a centre crop.
        self.corner = (np.trunc if self.library == "torchvision" else np.floor)(
            np.subtract(self.resized, self.size) / 2
        ).astype(int)

    def resize(self, array: Array, nearest: bool = False, fill: int = 0) -> Array:
        if self.library == "pillow":
            return np.array(
                Image.fromarray(array).resize(
                    self.resized, Image.Resampling["NEAREST" if nearest else self.method.upper()]
                )
            )
        if self.library == "torchvision":
            mode = InterpolationMode("nearest-exact" if nearest or self.method == "nearest" else self.method)
            return torchvision_resize(array, self.resized, mode)
        if self.method == "linear":
            return cv2.resize(array, self.resized, interpolation=cv2.INTER_NEAREST if nearest else cv2.INTER_LINEAR)
        corners = np.array([[0, 0], [1, 0], [0, 1]])
        matrix = cv2.getAffineTransform(
            (corners * self.source).astype(np.float32), (corners * self.extent + self.margins).astype(np.float32)
        )
        flags, border = (cv2.INTER_NEAREST, (fill,)) if nearest else (cv2.INTER_CUBIC, (123, 117, 104))
        return cv2.warpAffine(array, matrix, self.resized, flags=flags, borderValue=border)

    def crop(self, resized: Array, fill: int = 0) -> Array:
        width, height = self.size
        around = np.pad(resized, [(height, height), (width, width), (0, 0)][: resized.ndim], constant_values=fill)
        return around[height + self.corner[1] :, width + self.corner[0] :][:height, :width].copy()

    def place(self, cropped: Array, fill: int = 0) -> Array:
        step = self.options["pad_multiple"]
        shape = [(side + step - 1) // step * step for side in cropped.shape[:2]]
        return grown(np.fliplr(cropped) if self.options.get("flip") else cropped, [*shape, *cropped.shape[2:]], fill)

    def photo(self) -> Array:
        """1 in each pixel of the input that the photo covers, even in part."""
        left, top = np.floor(self.margins + 1e-6).astype(int)
        covered = np.ones((self.resized[1] - 2 * top, self.resized[0] - 2 * left), self.options["mask_dtype"])
        return self.place(self.crop(np.pad(covered, [(top, top), (left, left)])))

    def plane(self, values: Array, code: str, fill: int = 0) -> Array:
        require(values.shape[::-1] == self.source, code)
        if self.options.get("resize_mask"):
            values = self.place(self.crop(self.resize(values, nearest=True, fill=fill), fill), fill)
        return values.astype(self.options["mask_dtype"])

    def mask(self, mask: Plane) -> Array:
        threshold = mask.foreground_from if self.options["mask_threshold"] == "auto" else self.options["mask_threshold"]
        require(threshold, "bad_mask")
        return self.plane((mask.values >= int(threshold or 0)).astype(np.uint8), "bad_mask")

    def boxes(self, boxes: list[list[float]]) -> Array:
        rows = self.options.get("max_boxes") or len(boxes)
        require(len(boxes) <= rows and all(x1 <= x2 and y1 <= y2 for x1, y1, x2, y2 in boxes), "bad_boxes")
        corners = np.array(boxes, np.float32).reshape(-1, 4) * self.scales
        for shift in (np.tile(self.margins, 2), np.tile(-self.corner, 2)):
            corners = np.where(shift != 0, corners + shift.astype(np.float32), corners)
        x1, y1, x2, y2 = corners.T
        if self.options.get("flip"):
            x1, x2 = self.size[0] - x2 - 1, self.size[0] - x1 - 1
        corners = np.stack([x1, y1, x2, y2], axis=1)
        ys, xs = np.nonzero(self.photo())
        low, high = np.array([[xs.min(), ys.min()] * 2, [xs.max() + 1, ys.max() + 1] * 2], np.float32)
        return grown(corners.clip(low, high), [rows, 4])


def torchvision_resize(array: Array, size: Size, mode: InterpolationMode) -> Array:
    planes = torch.from_numpy(np.atleast_3d(array).transpose(2, 0, 1).copy())
    if (
        size == (1, 1) and mode != InterpolationMode.NEAREST_EXACT
    ):  # PyTorch fails an assertion of its own unless channels come last.
        planes = planes.permute(1, 2, 0).contiguous().permute(2, 0, 1)
    resized = transforms_v2.resize(planes, [size[1], size[0]], mode).permute(1, 2, 0)
    return np.asarray(resized.reshape(size[1], size[0], *array.shape[2:]))


def grown(array: Array, shape: list[int], fill: int = 0) -> Array:
    return np.pad(array, [(0, to - side) for side, to in zip(array.shape, shape, strict=True)], constant_values=fill)


def normalised(rgb: Array, options: Options) -> Array:
    pixels = rgb[..., ::-1].copy() if options["channels"] == "bgr" else rgb
    if options["dtype"] == "uint8":
        return pixels
    planes, factor = transforms.to_tensor(pixels.astype(np.float32)), options.get("rescale_factor", 1 / 255)
    mean, std = (torch.tensor(options[name], dtype=torch.float32) for name in ("mean", "std"))
    match options.get("arithmetic", "numpy") if options["rescale"] else None:
        case "numpy":
            planes = (planes.double() * factor).float() if "rescale_factor" in options else transforms.to_tensor(pixels)
        case "torch-fused":
            mean, std = mean * (1 / factor), std * (1 / factor)
        case "torch-product":
            planes = planes * factor
    planes = transforms.normalize(planes, mean.tolist(), std.tolist())
    return np.asarray(planes.to(getattr(torch, options["dtype"])).permute(1, 2, 0).numpy())


def transform(sample: Sample, options: Options) -> tuple[Tensors, Meta]:
    rgb, exact = upright_rgb(sample.picture, options)
    geometry = Geometry((rgb.shape[1], rgb.shape[0]), options)
    resized = geometry.crop(geometry.resize(rgb))
    pixels = geometry.place(normalised(resized, options))
    tensors = {
        "pixel_values": np.moveaxis(pixels, 2, 0) if options["layout"] == "chw" else pixels,
        "pixel_mask": geometry.photo(),
        "original": rgb,
        "original_size": np.array(rgb.shape[:2], np.int64),
    }
    if sample.masks:
        tensors["masks"] = np.array([geometry.mask(mask) for mask in sample.masks])
    if sample.label:
        tensors["label"] = geometry.plane(sample.label.values, "bad_label", 255)
    if sample.boxes is not None:
        tensors["boxes"] = geometry.boxes(sample.boxes)
    return tensors, {
        "format": sample.picture.format,
        "orientation": sample.picture.orientation_for(options),
        "exact": exact,
        "flip": options.get("flip", False),
        "ori_shape": list(rgb.shape),
        "img_shape": list(resized.shape),
        "pad_shape": list(pixels.shape),
        "scale_factor": geometry.scales.tolist(),
    }


@cache
def bert() -> BertWordPieceTokenizer:
    return BertWordPieceTokenizer(str(ROOT / "tokenizer" / "vocab" / "bert-base-uncased.txt"))


def tokenize(expressions: list[str], options: Options) -> tuple[Tensors, Meta]:
    tokenizer, limit = bert(), options["max_tokens"]
    encodings = [tokenizer.encode(text) for text in expressions]
    require(all(len(encoding) > 2 for encoding in encodings), "bad_text")
    meta, rows = [], []
    for encoding in encodings:
        tokens = encoding.tokens[:limit]
        if options.get("keep_sep"):
            tokens[-1] = "[SEP]"
        meta.append({"tokens": tokens, "truncated": len(encoding) > limit})
        rows.append(np.array([tokenizer.token_to_id(token) for token in tokens], options["token_dtype"]))
    width = max(map(len, rows)) if options.get("pad_to") == "longest" else limit
    ids = np.array([grown(row, [width]) for row in rows])
    attended = np.array([grown(np.ones_like(row), [width]) for row in rows])
    return {"input_ids": ids, "attention_mask": attended, "token_type_ids": ids * 0}, {"expressions": meta}


def images(case: Case, options: Options) -> tuple[Tensors, Meta]:
    require(
        not options["rescale"] or max(options["mean"]) <= 1 or options.get("rescale_factor", 0) > 1 / 255, "bad_option"
    )
    require(len({bool(sample.expressions) for sample in case.samples}) == 1, "missing_field")
    columns: dict[str, dict[int, Array]] = defaultdict(dict)
    norm = {name: np.broadcast_to(options[name], 3).tolist() for name in ("mean", "std")}
    norm |= {"rescale": options["rescale"], "to_rgb": options["channels"] == "rgb"}
    meta: Meta = {"profile": options.get("profile", "cgformer"), "img_norm_cfg": norm, "images": []}
    for i, sample in enumerate(case.samples):
        own, described = transform(sample, options)
        meta["images"].append(described)
        for name, array in own.items():
            columns[name][i] = array

    owners = [i for i, sample in enumerate(case.samples) for _ in sample.expressions]
    repeat = options["repeat_images"] == "true" or (options["repeat_images"] == "auto" and "oip" in options["format"])
    rows = owners if owners and repeat else range(len(case.samples))
    tensors = {}
    for name, column in columns.items():
        shape = np.max([array.shape for array in column.values()], axis=0).tolist()
        absent = np.empty([0] * len(shape), next(iter(column.values())).dtype)
        tensors[name] = np.array([grown(column.get(i, absent), shape, 255 * (name == "label")) for i in rows])
    if not owners:
        return tensors, meta
    text, text_meta = tokenize([text for sample in case.samples for text in sample.expressions], options)
    return tensors | text | {"sample_index": np.array(owners, np.int64)}, meta | text_meta


def collate(case: Case, options: Options) -> Tensors:
    lengths = np.array([(len(features), len(tokens)) for features, tokens in case.sequences], np.int64)
    order = lengths[:, 1].argsort(stable=True)
    steps = options.get("steps", "max")
    steps = {"max": lengths.max(0), "min": lengths.min(0)}.get(steps, steps.split(","))
    features: Array = np.zeros((len(order), int(steps[0]), case.sequences[0][0].shape[1]), np.float32)
    tokens: Array = np.full((len(order), int(steps[1])), case.sequences[0][1][-1], np.int64)
    pad_at = options.get("input_pad_at", "start"), options.get("output_pad_at", "end")
    for row, i in enumerate(order):
        for batch, values, at in zip((features, tokens), case.sequences[i], pad_at, strict=True):
            kept = values[: batch.shape[1]]
            batch[row, slice(-len(kept), None) if at == "start" else slice(len(kept))] = kept
    return {"features": features, "tokens": tokens, "lengths": lengths[order, 1], "order": order}


def expect(case: Case) -> tuple[Tensors, Meta]:
    """Return the reply's tensors and meta, or raise its Refusal."""
    options = DEFAULTS | PROFILES[case.options.get("profile", "cgformer")] | case.options
    if case.route == "collate":
        tensors, meta = collate(case, options), dict[str, Any]()
    else:
        tensors, meta = tokenize(case.expressions, options) if case.route == "tokenize" else images(case, options)
    if "outputs" in options:
        return {entry.split(":")[-1]: tensors[entry.split(":")[0]] for entry in options["outputs"]}, meta
    on_request = {"pixel_mask", "original", "original_size", "token_type_ids"}
    if case.route != "batch" or "oip" in options["format"]:
        on_request.add("sample_index")
    return {name: tensor for name, tensor in tensors.items() if name not in on_request}, meta
