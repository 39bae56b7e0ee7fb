"""Random images and text for every model, compared bit by bit with transformers, or with OpenCV and OpenCLIP."""

import io
import json
import logging
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from random import Random
from typing import Any

import cv2
import ftfy
import numpy as np
import requests
import torch
import transformers as hf
import wire
from cases import Case, Sample
from differential_pipeline import differences
from inputs import WORDS, Array, Picture, Plane, encode, library_rgb, random_picture, random_shape
from model_folders import FAMILIES, MARKERS, openai_tokenizer, save_published, write_changed
from oracle import Meta, Refusal, Tensors
from PIL import Image
from server import running

CASES = 2500
QUICK_CASES = 150

BUILT_IN = ["grounding-dino", "owlvit", "clipseg", "sam3", "clip"]
CHANGED_FOLDERS = 8  # For each class and backend.
AWKWARD = [
    *WORDS, *MARKERS, "<|ENDOFTEXT|>", "<|StartOfText|>", "<obj>", "<obj>s", "[DEC]", "<pad>", "Red shirt",
    "wow!!", "isn't", "it’s", "“red”", "ﬁsh", "ｄｏｇ", "cafe\u0301", ".", ". ", "\x1b[1m", "\x1c", "\u3000", "½",
    "&amp;", "&amp;amp;lt;", "&EACUTE;", "&#x1F415;",
]  # fmt: skip


def upright(picture: Picture) -> Image.Image:
    return hf.image_utils.load_image(Image.open(io.BytesIO(picture.file)))


@dataclass(frozen=True)
class Model:
    """A folder as transformers reads it."""

    family: str
    folder: Path
    backend: str

    @cached_property
    def processor(self) -> Any:
        return hf.AutoProcessor.from_pretrained(self.folder, backend=self.backend)  # type: ignore[no-untyped-call]

    @cached_property
    def sample_text(self) -> Tensors:
        """What the whole processor gives for a short text: which tensors, and how it pads them."""
        given = self.processor(images=[Image.new("RGB", (64, 64))], text=["a."], return_tensors="pt")
        return {name: given[name] for name in ("input_ids", "attention_mask", "token_type_ids") if name in given}

    def pixels(self, images: list[Image.Image], **changes: Any) -> Tensors:
        try:
            given = self.processor.image_processor(images, return_tensors="pt", **changes)
        except (ValueError, RuntimeError):  # A side of no pixels, an image past its padding, or a batch of many sizes.
            raise Refusal("bad_option") from None
        return {name: value.numpy() for name, value in given.items()}

    def images(self, samples: list[Sample]) -> Tensors:
        tensors = self.pixels([upright(sample.picture) for sample in samples])
        if samples[0].masks:  # They take the image's way, with the nearest pixel, as SAM's labels do.
            masks = [Image.open(io.BytesIO(sample.masks[0].file)).convert("RGB") for sample in samples]
            moved = self.pixels(masks, resample=0, do_rescale=False, do_normalize=False)["pixel_values"]
            tensors["masks"] = (moved[:, :1] > 0).astype(np.int64)
        return tensors

    def text(self, texts: list[str], truncate: bool) -> Tensors:
        tokenizer, width = self.processor.tokenizer, self.sample_text["input_ids"].shape[1]
        if any(len(ids) == 2 for ids in tokenizer(texts).input_ids):
            raise Refusal("bad_text")
        limit, padding = tokenizer.model_max_length, "longest"
        if width > len(tokenizer("a.").input_ids):
            limit, padding = width, "max_length"
        elif limit > 1e9 or self.family == "grounding-dino":
            limit = min(limit, FAMILIES[self.family].tokens)
        if self.family == "grounding-dino":
            texts = [text if text.strip().endswith(".") else text.strip() + "." for text in texts]
        if not truncate and any(len(ids) > limit for ids in tokenizer(texts).input_ids):
            raise Refusal("bad_text")
        given = tokenizer(texts, padding=padding, truncation=True, max_length=limit, return_token_type_ids=True)
        return {name: np.array(given[name], np.int64) for name in self.sample_text}


class Cris:
    """CRIS's own dataset code."""

    family, side, tokens = "cris", 416, 17
    mean = np.array([0.48145466, 0.4578275, 0.40821073], np.float32)
    std = np.array([0.26862954, 0.26130258, 0.27577711], np.float32)

    def letterboxed(self, picture: Picture) -> Array:
        rgb = cv2.imdecode(np.frombuffer(picture.file, np.uint8), cv2.IMREAD_COLOR_RGB)
        assert rgb is not None
        size = np.array(rgb.shape[1::-1], np.float64)
        scaled, corners = size * min(self.side / size), np.array([[0, 0], [1, 0], [0, 1]])
        placed = corners * scaled + (self.side - scaled) / 2
        matrix = cv2.getAffineTransform((corners * size).astype(np.float32), placed.astype(np.float32))
        border = [255 * float(value) for value in self.mean]
        return cv2.warpAffine(rgb, matrix, (self.side, self.side), flags=cv2.INTER_CUBIC, borderValue=border)

    def images(self, samples: list[Sample]) -> Tensors:
        boxed = np.stack([self.letterboxed(sample.picture) for sample in samples])
        return {"pixel_values": ((boxed / np.float32(255) - self.mean) / self.std).transpose(0, 3, 1, 2)}

    def text(self, texts: list[str], truncate: bool) -> Tensors:
        lengths = np.array([len(openai_tokenizer().encode(text)) + 2 for text in texts])
        if lengths.min() == 2 or (not truncate and lengths.max() > self.tokens):
            raise Refusal("bad_text")
        attention = (np.arange(self.tokens) < lengths[:, None]).astype(np.int64)
        return {"input_ids": openai_tokenizer()(texts, context_length=self.tokens).numpy(), "attention_mask": attention}


Reference = Model | Cris


def expect(model: Reference, case: Case) -> tuple[Tensors, Meta]:
    tensors = model.images(case.samples) if case.samples else {}
    if texts := case.expressions or [text for sample in case.samples for text in sample.expressions]:
        tensors |= model.text(texts, case.options.get("truncate", model.family == "cris"))
        if case.route == "batch":
            owners = [i for i, sample in enumerate(case.samples) for _ in sample.expressions]
            tensors["sample_index"] = np.array(owners, np.int64)
    return tensors, {}


def random_text(rng: Random) -> str:
    while True:
        words = rng.choices(AWKWARD, k=rng.choice([1, 2, 3, 3, 6, 30]))
        words += [chr(rng.randrange(0xA0, 0x870)) for _ in range(rng.choice([0, 0, 3]))]
        text = rng.choice([" ", " ", "  ", "\n", ""]).join(rng.sample(words, len(words)))
        if ftfy.fix_text(text) == ftfy.fix_text(text, fix_encoding=False):  # refprep does not repair mojibake.
            return text


def is_comparable(picture: Picture, model: Reference) -> bool:
    # HEIF has no one set of pixels, and some kinds of file are misread by one library. refprep marks both as not exact.
    if (
        picture.pixels is not None
        or not library_rgb(picture.file, "opencv" if isinstance(model, Cris) else "pillow")[1]
    ):
        return False
    if isinstance(model, Cris):
        return True
    # Before CLIP crops a sliver, transformers enlarges all of it, which can take gigabytes.
    # Without a crop it is past the limit on an output's side.
    images = model.processor.image_processor
    enlarged = (images.size.shortest_edge or 0) * max(picture.stored_size) / min(picture.stored_size)
    unbounded = not images.size.longest_edge and model.family != "vilt"
    return not unbounded or enlarged <= (30_000 if images.do_center_crop else 4096)


def random_sample(rng: Random, model: Reference, with_mask: bool, with_text: bool) -> Sample:
    picture = random_picture(rng)
    while not is_comparable(picture, model):
        picture = random_picture(rng)
    sample = Sample(picture, [random_text(rng) for _ in range(rng.choice([1, 1, 2]) * with_text)])
    if with_mask:
        shape = random_shape(rng, upright(picture).size) * np.uint8(255)
        sample.masks = [Plane(encode(Image.fromarray(shape), "png"), shape)]
    return sample


def can_be_stacked(model: Reference, samples: list[Sample]) -> bool:
    """A processor that does not pad refuses images of many sizes, which refprep pads."""
    try:
        return bool(model.images(samples))
    except Refusal:
        return False


def random_case(rng: Random, profile: str, model: Reference) -> Case:
    takes_text = model.family not in ("sam", "sam2")
    route = rng.choice(["preprocess", "preprocess", "batch", "infer", *["tokenize"] * takes_text])
    case = Case(
        route, {"profile": profile, "format": "json" if route == "infer" else rng.choice(["safetensors", "npz"])}
    )
    if rng.random() < 0.7:
        case.options["truncate"] = rng.random() < 0.9
    if route == "tokenize":
        case.expressions = [random_text(rng) for _ in range(rng.randint(1, 8))]
        return case
    with_mask = route != "infer" and model.family != "cris" and rng.random() < 0.3
    count = rng.randint(2, 3) if route == "batch" else 1
    case.samples = [random_sample(rng, model, with_mask, takes_text) for _ in range(count)]
    if count > 1 and not can_be_stacked(model, case.samples):
        del case.samples[1:]
    if route == "infer":
        del case.samples[0].expressions[1:]
    case.options["resize_mask"] = with_mask
    return case


def write_models(root: Path) -> dict[str, Reference]:
    """Write the folders and their profile file, and return each profile's reference."""
    rng, models = Random(0), dict[str, Model]()
    for family in FAMILIES:
        save_published(family, root / family)
        for backend in ("torchvision", "pil"):
            models[f"{family}-{backend}"] = Model(family, root / family, backend)
            for n in range(CHANGED_FOLDERS + 1):
                name = f"{family}-{backend}-{n}"
                write_changed(family, backend, root / name, rng, bare=n == 0)
                models[name] = Model(family, root / name, backend)
    profiles = {name: {"model": model.folder.name, "backend": model.backend} for name, model in models.items()}
    (root / "profiles.yaml").write_text(json.dumps(profiles))
    return {**models, **{name: models[f"{name}-torchvision"] for name in BUILT_IN}, "cris": Cris()}


def check(session: requests.Session, url: str, models: dict[str, Reference], seed: int) -> list[str]:
    rng = Random(seed)
    profile = rng.choice([*BUILT_IN, "cris", "cris"] if rng.random() < 0.3 else list(models))
    case = random_case(rng, profile, models[profile])
    found = differences(case, wire.send(session, url, case, rng), partial(expect, models[profile]))
    return [f"seed {seed}, {case.route} {case.options}: {difference}" for difference in found]


@contextmanager
def checker() -> Iterator[Callable[[int], list[str]]]:
    logging.getLogger("transformers").setLevel(logging.ERROR)
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as root:
        models = write_models(Path(root))
        with running("--profiles", f"{root}/profiles.yaml") as url, requests.Session() as session:
            yield partial(check, session, url, models)
