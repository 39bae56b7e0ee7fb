"""Reads refprep's replies, in any format, and compares them with the training pipeline's."""

import io
import json

import numpy as np
import safetensors.numpy
from client import Failure, Reply
from transforms import PROFILES, Array
from wire import JSON_LENGTH

# The order of the tensors in a peer's bare bytes.
ORDER = ["pixel_values", "pixel_mask", "original_sizes", "masks", "label", "input_ids", "attention_mask"]
ORDER += ["features", "tokens", "lengths", "order"]


def tensors_of(reply: Reply) -> dict[str, Array]:
    match reply.headers["content-type"]:
        case "application/x-safetensors":
            return safetensors.numpy.load(reply.body)
        case "application/x-npz":
            return dict(np.load(io.BytesIO(reply.body)))
    offset = int(reply.headers.get(JSON_LENGTH, len(reply.body)))
    document = json.loads(reply.body[:offset])
    if "tensors" in document:
        return {name: np.array(entry["data"], entry["dtype"]) for name, entry in document["tensors"].items()}
    tensors = {}
    for entry in document.get("outputs") or document["inputs"]:
        dtype = entry["datatype"].lower().replace("fp", "float")
        if "data" in entry:
            tensors[entry["name"]] = np.array(entry["data"], dtype)
        else:
            start, offset = offset, offset + entry["parameters"]["binary_data_size"]
            tensors[entry["name"]] = np.frombuffer(reply.body[start:offset], dtype)
    return tensors


def bare_bytes(reply: Reply) -> bytes:
    tensors = tensors_of(reply)
    return b"".join(tensors[name].tobytes() for name in ORDER if name in tensors)


def require_exact(what: str, ours: bytes, training: bytes) -> None:
    if ours != training:
        raise Failure(f"{what}: refprep's values differ from training")


def grey_level_errors(answer: bytes, training: bytes) -> Array:
    """How far each pixel value of a default request is from training, in 255ths of the range. Equal bits give 0."""
    count = 3 * 480 * 480
    theirs, right = (np.frombuffer(body, np.float32, count).reshape(3, -1) for body in (answer, training))
    errors: Array = np.abs(theirs - right) * (255 * np.array(PROFILES["cgformer"].std, np.float32)[:, None])
    return errors
