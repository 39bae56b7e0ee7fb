"""The rows of the sweep. Their requests are built on demand, so that --only generates only what it needs."""

import io
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import wire
from groups import WITHOUT_TORCHVISION
from models import MODELS
from pictures import SMALL_PHOTOS, Picture
from servers import PEERS, TRAINING
from stores import EXPRESSION, PHOTOS, clips
from texts import expressions
from wire import Fields, Request

Requests = Callable[[], list[Request]]
SAFETENSORS = "format=safetensors"
PREPROCESS = f"/v1/preprocess?{SAFETENSORS}"
OPENCV_AND_NUMPY = (TRAINING, "opencv")


@dataclass(frozen=True)
class Case:
    name: str
    requests: Requests
    peers: tuple[str, ...] = PEERS
    plain: Requests | None = None  # The same job as the peers take it, if they cannot take `requests`.
    baseline: tuple[str, Requests] | None = None  # Other requests to refprep, to compare the cost with.
    exact: bool = True  # Whether the reply has values that must equal training's.
    all_cores: bool = False


def fields(picture: Picture, annotations: Sequence[str] = (), expression: str = EXPRESSION) -> Fields:
    files: Fields = [(subject, picture.annotation(subject).read_bytes()) for subject in annotations]
    text: Fields = [("expression", expression)] if expression else []
    return [("image", picture.read_bytes()), *files, *text]


def uploads(
    pictures: Sequence[Picture] = PHOTOS,
    query: str = SAFETENSORS,
    annotations: Sequence[str] = (),
    expression: str = EXPRESSION,
) -> Requests:
    return lambda: [wire.multipart(f"/v1/preprocess?{query}", fields(p, annotations, expression)) for p in pictures]


def with_options(query: str, *annotations: str, expression: str = EXPRESSION) -> Requests:
    return uploads(PHOTOS, f"{SAFETENSORS}&{query}", annotations, expression)


def each_photo(build: Callable[[bytes, str], Request], count: int = len(PHOTOS)) -> Requests:
    return lambda: [build(photo.read_bytes(), EXPRESSION) for photo in PHOTOS[:count]]


def numbered(route: str, samples: list[Fields]) -> list[Request]:
    parts = [(f"{name}.{i}", value) for i, sample in enumerate(samples) for name, value in sample]
    return [wire.multipart(f"/v1/{route}?{SAFETENSORS}", parts)]


def with_polygons() -> list[Request]:
    angles = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    outline = 180 + (110 + 40 * np.sin(5 * angles))[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    mask = json.dumps([outline.round(2).ravel().tolist()]).encode()
    return [wire.multipart(f"{PREPROCESS}&mask_dtype=uint8", [*fields(photo), ("mask", mask)]) for photo in PHOTOS]


def batch_of_16() -> list[Request]:
    return numbered("batch", [fields(photo) for photo in SMALL_PHOTOS])


def tokenize(count: int, query: str = SAFETENSORS) -> Requests:
    return lambda: [wire.json_body(f"/v1/tokenize?{query}", {"expression": expressions(count)})]


def collate_files() -> list[Request]:
    samples: list[Fields] = []
    for features, tokens in clips(16):
        file = io.BytesIO()
        np.save(file, features)
        samples.append([("features", file.getvalue()), ("tokens", json.dumps(tokens))])
    return numbered("collate", samples)


def collate_json() -> list[Request]:
    samples = [{"features": features.tolist(), "tokens": tokens} for features, tokens in clips(4, frames=250)]
    return [wire.json_body(f"/v1/collate?{SAFETENSORS}", {"samples": samples})]


def stored(kind: str, indexes: Sequence[object]) -> Requests:
    return lambda: [wire.get(f"/v1/datasets/{kind}/samples?{SAFETENSORS}&index={index}") for index in indexes]


PLAIN = uploads()
BASELINE = ("multipart in, safetensors out", PLAIN)
FEW = uploads(PHOTOS[:2])  # For replies that are slow to write, and slower for Python to check.
FEW_BASELINE = (BASELINE[0], FEW)
VOC = with_options("profile=voc", "label", expression="")


def routes() -> Iterator[Case]:
    singles = ("16 single requests", uploads(SMALL_PHOTOS))
    yield Case("route: preprocess", PLAIN)
    yield Case("route: batch of 16", batch_of_16, baseline=singles)
    yield Case("route: batch of 16, wall time on all cores", batch_of_16, (), baseline=singles, all_cores=True)
    yield Case("route: tokenize 1, against encode_batch", tokenize(1), (TRAINING,))
    yield Case("route: tokenize 1,000, against encode_batch", tokenize(1000), (TRAINING,))
    yield Case(
        "route: tokenize 1,000, against encode_batch_fast", tokenize(1000), (TRAINING,), tokenize(1000, "fast=1")
    )
    yield Case("route: collate 16 .npy files", collate_files, (TRAINING,))
    yield Case("route: collate 4 short clips in JSON", collate_json, (TRAINING,))
    yield Case("route: /v2 binary", each_photo(partial(wire.inference, binary=True)), PEERS, PLAIN, BASELINE)
    yield Case("route: /v2 JSON", each_photo(partial(wire.inference, binary=False), 2), (), FEW, FEW_BASELINE)
    for kind, indexes, upload in [
        ("refer-lmdb", range(len(PHOTOS)), uploads(annotations=["mask"])),
        ("voc", range(len(PHOTOS)), VOC),
        ("clotho", [",".join(map(str, range(16)))], collate_files),
    ]:
        yield Case(f"dataset: {kind}", stored(kind, indexes), (), upload, ("uploading the same files", upload))


def encodings() -> Iterator[Case]:
    in_json = each_photo(lambda image, text: wire.json_body(PREPROCESS, {"image": image, "expression": [text]}))
    yield Case("form: JSON with base64", in_json, baseline=BASELINE)
    yield Case("form: raw body", each_photo(partial(wire.raw, PREPROCESS)), baseline=BASELINE)
    for name in ("npz", "oip"):
        yield Case(f"reply: {name}", uploads(query=f"format={name}"), baseline=BASELINE)
    for name, has_values in {"json": True, "oip-json": True, "summary": False, "png": False}.items():
        yield Case(f"reply: {name}", uploads(PHOTOS[:2], f"format={name}"), (), baseline=FEW_BASELINE, exact=has_values)


def options() -> Iterator[Case]:
    for query in ("filter=pillow-bicubic", "filter=opencv-linear", "dtype=float16", "dtype=uint8", "layout=hwc"):
        yield Case(f"option: {query}", with_options(query))
    for query in ("dtype=uint8&layout=hwc", "size=224", "size=1024"):
        yield Case(f"option: {query}", with_options(query))
    large = [Picture(3264, 2448)]
    for query in ("filter=pillow-bicubic", "filter=opencv-linear"):
        yield Case(f"option: {query}, 8 MP", uploads(large, f"{SAFETENSORS}&{query}"))
    yield Case("profile: mmdet", with_options("profile=mmdet", expression=""), OPENCV_AND_NUMPY)
    yield Case("profile: mmdet, a mask", with_options("profile=mmdet", "mask", expression=""), OPENCV_AND_NUMPY)
    yield Case("profile: voc, a label", VOC)
    bare = ("the image alone", PLAIN)
    yield Case("mask: uint8", with_options("mask_dtype=uint8", "mask"), baseline=bare)
    yield Case("mask: int64", uploads(annotations=["mask"]), baseline=bare)
    yield Case("mask: int64, resized", with_options("profile=lavt", "mask"), baseline=bare)
    yield Case("mask: COCO polygons, uint8", with_polygons, baseline=bare)
    yield Case("mask: 8 of uint8", with_options("mask_dtype=uint8", *["mask"] * 8), baseline=bare)
    yield Case("label: int64, resized", with_options("profile=lavt", "label"), baseline=bare)


def models() -> Iterator[Case]:
    """The peer is transformers' image processor, or CRIS's OpenCV code."""
    for name in MODELS:
        query = f"{SAFETENSORS}&profile={name}"
        yield Case(f"model: {name}", uploads(query=query, expression=""), (TRAINING,))
        yield Case(f"model: {name}, 8 MP", uploads([Picture(3264, 2448)], query, expression=""), (TRAINING,))
    clip = tokenize(1000, f"{SAFETENSORS}&profile=clip")
    yield Case("model: clip, tokenize 1,000, against encode_batch", clip, (TRAINING,))


THUMBNAIL, VGA, TWO_MP, TWELVE_MP, FIFTY_MP = (160, 120), (640, 480), (1600, 1200), (4032, 3024), (8160, 6120)
IMAGES = [
    ("JPEG baseline", "jpeg", [THUMBNAIL, VGA, TWO_MP, TWELVE_MP, FIFTY_MP]),
    ("JPEG 4:4:4", "jpeg-444", [TWO_MP]),
    ("JPEG 4:2:2, quality 30", "jpeg-coarse", [TWO_MP]),
    ("JPEG quality 100", "jpeg-finest", [TWO_MP]),
    ("JPEG progressive", "jpeg-progressive", [VGA, TWELVE_MP]),
    ("JPEG restart markers", "jpeg-restarts", [TWELVE_MP]),
    ("JPEG orientation 6", "jpeg-sideways", [VGA, TWELVE_MP]),
    ("PNG photo", "png", [THUMBNAIL, VGA, TWO_MP, TWELVE_MP]),
    ("WebP lossy", "webp", [VGA, TWO_MP]),
    ("WebP lossless", "webp-lossless", [TWO_MP]),
    ("GIF", "gif", [VGA, TWO_MP]),
    ("BMP", "bmp", [TWO_MP]),
    ("TIFF uncompressed", "tiff", [TWO_MP]),
    ("TIFF LZW", "tiff-lzw", [TWO_MP]),
    ("TIFF deflate", "tiff-deflate", [TWO_MP]),
    ("AVIF", "avif", [TWO_MP]),  # No peer reads HEIC.
]


def images() -> Iterator[Case]:
    for title, encoding, sizes in IMAGES:
        peers = WITHOUT_TORCHVISION if encoding.startswith(("bmp", "tiff", "avif")) else PEERS
        for width, height in sizes:
            upload = uploads([Picture(width, height, encoding)])
            yield Case(f"image: {title}, {width}x{height}", upload, peers, exact=encoding != "avif")
    for width, height in [(1920, 1080), (3840, 2160)]:
        yield Case(f"image: PNG screenshot, {width}x{height}", uploads([Picture(width, height, "png", "screenshot")]))


CASES = [*routes(), *encodings(), *options(), *models(), *images()]
