"""Hugging Face model folders without weights: each class as transformers saves it, and random changes to it."""

import json
import string
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

import open_clip
import transformers as hf
from server import ROOT

Config = dict[str, Any]
SHORT_PIECES = ["red", "dog", "##ow", *(f"##{letter}" for letter in string.ascii_lowercase)]
MARKERS = ["<|startoftext|>", "<|endoftext|>"]


@dataclass(frozen=True)
class Family:
    processor: str
    images: str
    tokenizer: str | None = None
    tokens: int = 0  # The model's length.


FAMILIES = {
    "grounding-dino": Family("GroundingDinoProcessor", "GroundingDinoImageProcessor", "BertTokenizer", 256),
    "owlvit": Family("OwlViTProcessor", "OwlViTImageProcessor", "CLIPTokenizer", 16),
    "clipseg": Family("CLIPSegProcessor", "ViTImageProcessor", "CLIPTokenizer", 77),
    "clip": Family("CLIPProcessor", "CLIPImageProcessor", "CLIPTokenizer", 77),
    "sam": Family("SamProcessor", "SamImageProcessor"),
    "sam2": Family("Sam2Processor", "Sam2ImageProcessor"),
    "sam3": Family("Sam3Processor", "Sam3ImageProcessor", "CLIPTokenizer", 32),
    "blip": Family("BlipProcessor", "BlipImageProcessor", "BertTokenizer", 512),
    "vilt": Family("ViltProcessor", "ViltImageProcessor", "BertTokenizer", 40),
}
# CLIPSeg's published folder differs from its class's defaults.
PUBLISHED: dict[str, Config] = {
    "clipseg": {"size": 352, "image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}
}


@cache
def openai_tokenizer() -> Any:
    """OpenCLIP renamed OpenAI's start and end tokens, which here get their names back."""
    tokenizer = open_clip.SimpleTokenizer(additional_special_tokens=[each.replace("|", r"\|") for each in MARKERS])
    tokenizer.encoder |= dict(zip(MARKERS, [tokenizer.sot_token_id, tokenizer.eot_token_id], strict=True))
    tokenizer.cache |= {marker: marker for marker in MARKERS}
    return tokenizer


def vocabulary(kind: str, size: int | None = None) -> Config:
    """The arguments of a tokenizer class, with the whole vocabulary or, to load faster, its start."""
    if kind == "BertTokenizer":
        lines = (ROOT / "tokenizer/vocab/bert-base-uncased.txt").read_text(encoding="utf-8").split("\n")[:-1]
        used = [token for token in lines if not token.startswith("[unused")]
        tokens = list(dict.fromkeys(used[:size] + SHORT_PIECES)) if size else lines
        return {"vocab": {token: n for n, token in enumerate(tokens)}}
    tokens = [*list(openai_tokenizer().encoder)[: size or 49406], *MARKERS]
    merges = list(openai_tokenizer().bpe_ranks)[: len(tokens) - 514]
    return {"vocab": {token: n for n, token in enumerate(tokens)}, "merges": merges}


def write_json(path: Path, value: Any) -> None:
    path.write_text(json.dumps(value), encoding="utf-8")


def save_published(name: str, folder: Path) -> None:
    family = FAMILIES[name]
    parts = [getattr(hf, family.images)(**PUBLISHED.get(name, {}))]
    if family.tokenizer:
        settings = {"model_max_length": 512 if name == "grounding-dino" else family.tokens}
        pad = {"pad_token": "!"} if name == "owlvit" else {}
        parts.append(getattr(hf, family.tokenizer)(**vocabulary(family.tokenizer), **settings, **pad))
    getattr(hf, family.processor)(*parts).save_pretrained(folder)
    write_json(folder / "config.json", {"model_type": name})


def random_image_config(name: str, backend: str, rng: Random) -> Config:
    def side() -> int:
        return rng.randint(33, 130)

    def exact() -> Any:
        return rng.choice([side(), [side(), side()], {"height": side(), "width": side()}])

    def channels(low: float, high: float) -> Any:
        return rng.choice([rng.uniform(low, high), [round(rng.uniform(low, high), 4) for _ in range(3)]])

    short, both = {"shortest_edge": side()}, {"shortest_edge": side(), "longest_edge": side() + 40}
    usual = [exact(), side(), both, {"max_height": side(), "max_width": side()}]
    sizes: dict[str, list[Any]] = {"sam": [{"longest_edge": side()}], "vilt": [short, side()], "grounding-dino": usual}
    pil = backend == "pil" and name not in ("sam2", "sam3")
    changes: Config = {
        "resample": rng.choice([0, 1, 2, 3, 4, 5] if pil else [0, 2, 3]),
        "image_mean": channels(0, 1),
        "image_std": channels(0.1, 1),
        "do_resize": rng.choice([True, True, True, False, None]),
        "do_rescale": rng.choice([True, True, False]),
        "rescale_factor": rng.choice([1 / 255, 1 / 256, 2 / 255, 0.004]),
        "do_normalize": rng.choice([True, True, False, None]),
        "do_center_crop": rng.choice([True, True, False]),
        "do_pad": rng.choice([True, True, False]),
        "size_divisor": rng.choice([1, 8, 14, 32]),
        "max_size": side() + 40,
        "do_convert_rgb": True,
    }
    config = {key: value for key, value in changes.items() if rng.random() < 0.4}
    config |= {"size": rng.choice(sizes.get(name, [*usual, short])), "crop_size": exact()}
    if name == "sam" or rng.random() < 0.3:
        config["pad_size"] = {"height": side() + 100, "width": side() + 100}
    return config


def write_tokenizer(kind: str, size: int, folder: Path, rng: Random) -> None:
    """Write a small tokenizer with random settings, as transformers saves it today or as it once did."""
    changes: Config = {"model_max_length": rng.randint(6, 40), "additional_special_tokens": ["[DEC]", "<obj>"]}
    if kind == "BertTokenizer":
        changes |= {key: rng.random() < 0.5 for key in ("do_lower_case", "strip_accents", "tokenize_chinese_chars")}
    else:
        changes["pad_token"] = rng.choice(["!", "<pad>"])
    settings = {key: value for key, value in changes.items() if rng.random() < 0.6}
    parts = vocabulary(kind, size)
    if rng.random() < 0.5:
        tokenizer = getattr(hf, kind)(**parts, **settings)
        tokenizer.add_tokens(rng.sample(["Red Shirt", "giraffe", "<OBJ>s", "café", "狗"], rng.randint(0, 3)))
        tokenizer.save_pretrained(folder)
        return
    if kind == "BertTokenizer":
        (folder / "vocab.txt").write_text("".join(f"{token}\n" for token in parts["vocab"]), encoding="utf-8")
    else:
        write_json(folder / "vocab.json", parts["vocab"])
        lines = ["#version: 0.2", *map(" ".join, parts["merges"]), ""]
        (folder / "merges.txt").write_text("\n".join(lines), encoding="utf-8")
        end = {"content": MARKERS[1], "lstrip": False, "normalized": True, "rstrip": False, "single_word": False}
        write_json(folder / "special_tokens_map.json", rng.choice([{}, {"eos_token": end, "unk_token": end}]))
        start = end | {"content": MARKERS[0]}
        numbered = {"added_tokens_decoder": {parts["vocab"][MARKERS[0]]: start | {"special": True}}}
        settings |= rng.choice([{}, {"bos_token": start | {"__type": "AddedToken"}}, numbered, {"max_length": 24}])
    write_json(folder / "added_tokens.json", rng.choice([{}, {"snowboard": len(parts["vocab"])}]))
    write_json(folder / "tokenizer_config.json", settings | rng.choice([{}, {"tokenizer_class": kind}]))


def write_changed(name: str, backend: str, folder: Path, rng: Random, bare: bool, vocabulary_size: int = 3000) -> None:
    """Write a folder with random settings or, if it is bare, one that leaves every key of its images out."""
    family = FAMILIES[name]
    folder.mkdir()
    write_json(folder / "config.json", {"model_type": name})
    images = {} if bare else random_image_config(name, backend, rng)
    if bare or rng.random() < 0.5:
        old_name = family.images.replace("ImageProcessor", "FeatureExtractor")
        names = [{}, {"feature_extractor_type": old_name}, {"image_processor_type": family.images + "Fast"}]
        write_json(folder / "preprocessor_config.json", images | rng.choice(names))
    else:
        images["image_processor_type"] = family.images
        write_json(folder / "processor_config.json", {"processor_class": family.processor, "image_processor": images})
    if family.tokenizer:
        write_tokenizer(family.tokenizer, vocabulary_size, folder, rng)
