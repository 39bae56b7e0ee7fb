"""Replay a mounted RefCOCO split into a model, and report IoU over its sentences at each photo's own size."""

import argparse
import io
import pkgutil
import sys
from collections.abc import Callable, Iterator

import numpy as np
from stand_ins import colour_model
from tqdm import trange
from with_safetensors import Array, call, load

# From pixel_values, input_ids and attention_mask, a row for each sentence, to the logits that the profile reads.
Model = Callable[[Array, Array, Array], Array]


def find_colour(pixel_values: Array, input_ids: Array, attention_mask: Array) -> Array:
    inputs = {"input_ids": input_ids.astype(np.int32), "attention_mask": attention_mask.astype(np.int32)}
    return np.asarray(colour_model().run(["logits"], inputs | {"pixel_values": pixel_values})[0])


def replay(dataset: str, length: int, profile: str, model: Model) -> Iterator[tuple[int, int]]:
    """Yield the intersection and the union, in pixels, for each sentence."""
    options = {
        "profile": profile,
        "resize_mask": False,
        "mask_dtype": "uint8",
        "repeat_images": True,
        "format": "safetensors",
    }
    for index in trange(length, unit="record"):
        record = call("GET", f"/v1/datasets/{dataset}/samples", params=options | {"mode": "test", "index": index})
        tensors, _ = load(record.content)
        logits, file = model(tensors["pixel_values"], tensors["input_ids"], tensors["attention_mask"]), io.BytesIO()
        np.save(file, logits)
        classes = logits.shape[1] if logits.ndim == 4 else 1
        query = options | {"original_size": record.headers["Refprep-Original-Size"], "mask_classes": classes}
        found, _ = load(call("POST", "/v1/restore", params=query, data=file.getvalue()).content)
        for predicted, truth in zip(found["masks"].any(axis=1), tensors["masks"][:, 0], strict=True):
            yield int(np.count_nonzero(predicted & truth)), int(np.count_nonzero(predicted | truth))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", help="the NAME in the server's --dataset NAME=refer-lmdb:PATH")
    parser.add_argument("--model", metavar="MODULE:FUNCTION", help="on PYTHONPATH; by default, a stand-in")
    parser.add_argument("--profile", default="cgformer")
    args = parser.parse_args()
    mounted = call("GET", "/v1/datasets").json()["datasets"]
    lengths = {each["name"]: each["lengths"]["all"] for each in mounted if each["kind"] == "refer-lmdb"}
    if not lengths.get(args.dataset):
        sys.exit(f"The server has no refer-lmdb records under {args.dataset!r}. It has {lengths}.")
    model = pkgutil.resolve_name(args.model) if args.model else find_colour
    intersections, unions = np.array(list(replay(args.dataset, lengths[args.dataset], args.profile, model))).T
    # An empty prediction of an empty mask scores 0, as in CGFormer's evaluation.
    mean, overall = (intersections / unions.clip(1)).mean(), intersections.sum() / max(unions.sum(), 1)
    print(f"{len(unions)} sentences, mean IoU {mean:.4f}, overall IoU {overall:.4f}")


if __name__ == "__main__":
    main()
