"""Upload a photo, and get NumPy arrays. Usage: with_safetensors.py PHOTO EXPRESSION"""

import json
import os
import sys
from pathlib import Path
from typing import Any

import requests
import safetensors.numpy  # safetensors.torch has the same load.
from numpy.typing import NDArray

URL = os.environ.get("REFPREP_URL", "http://localhost:8080")
session = requests.Session()
if key := os.environ.get("REFPREP_API_KEY"):
    session.headers["Authorization"] = f"Bearer {key}"

Array = NDArray[Any]


def call(method: str, path: str, **request: Any) -> requests.Response:
    reply = session.request(method, URL + path, timeout=60, **request)
    if not reply.ok:
        raise requests.HTTPError(f"{reply.status_code}: {reply.text}", response=reply)
    return reply


def load(body: bytes) -> tuple[dict[str, Array], dict[str, Any]]:
    """Return a reply's tensors and its meta, which the library reads only from files."""
    header = json.loads(body[8 : 8 + int.from_bytes(body[:8], "little")])
    return safetensors.numpy.load(body), json.loads(header["__metadata__"]["meta"])


def preprocess(photo: bytes, expression: str, **options: Any) -> tuple[dict[str, Array], dict[str, Any]]:
    fields = {"expression": expression, "format": "safetensors", **options}
    return load(call("POST", "/v1/preprocess", files={"image": photo}, data=fields).content)


if __name__ == "__main__":
    tensors, meta = preprocess(Path(sys.argv[1]).read_bytes(), sys.argv[2])
    print(*meta["expressions"][0]["tokens"])
    for name, tensor in sorted(tensors.items()):
        print(name, tensor.dtype, list(tensor.shape), f"mean {tensor.mean(dtype=float):.6f}")
