"""Replay a mounted RefCOCO split into a model, and report IoU over its sentences at each photo's own size."""

import argparse
import pkgutil
import sys
from collections.abc import Callable, Iterator

import numpy as np
from segment_photo import to_photo
from stand_ins import colour_model
from tqdm import trange
from with_safetensors import Array, call, load

# From pixel_values, input_ids and attention_mask, a row for each sentence, to [N, H, W] logits: above 0 on the object.
Model = Callable[[Array, Array, Array], Array]


def find_colour(pixel_values: Array, input_ids: Array, attention_mask: Array) -> Array:
    inputs = {"x": pixel_values, "text": input_ids.astype(np.int32), "l_mask": attention_mask.astype(np.int32)}
    return np.asarray(colour_model().run(["logits"], inputs)[0])


def replay(dataset: str, length: int, profile: str, model: Model) -> Iterator[tuple[int, int]]:
    """Yield the intersection and the union, in pixels, for each sentence."""
    options = {"profile": profile, "mode": "test", "resize_mask": False, "mask_dtype": "uint8", "repeat_images": True}
    for index in trange(length, unit="record"):
        query = {**options, "index": index, "format": "safetensors"}
        tensors, meta = load(call("GET", f"/v1/datasets/{dataset}/samples", params=query).content)
        logits = model(tensors["pixel_values"], tensors["input_ids"], tensors["attention_mask"])
        for scores, truth in zip(logits, tensors["masks"][:, 0], strict=True):
            predicted = to_photo(scores, meta["images"][0])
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
