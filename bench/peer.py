"""One Python rival behind FastAPI and uvicorn: peer.py training|torchvision|opencv

It takes refprep's requests, and answers with the tensors' bare bytes, in the order of replies.ORDER.
"""

import binascii
import ctypes
import io
import json
import os
import socket
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

import numpy as np
import uvicorn
from fastapi import FastAPI, Request, Response
from models import MODELS, clip_tokenizer
from starlette.formparsers import MultiPartParser
from starlette.types import Receive, Scope, Send
from tokenizers import BertWordPieceTokenizer
from transforms import LIBRARIES, PROFILES, Array, Library, Options

ROOT = Path(__file__).resolve().parent.parent
VOCABULARY = ROOT / "tokenizer/vocab/bert-base-uncased.txt"
MAX_TOKENS = 20
M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4


class BareBytes(Response):
    """Sends arrays from where they lie, without joining them."""

    def __init__(self, arrays: list[Array]) -> None:
        self.chunks = [np.ascontiguousarray(array).data.cast("B") for array in arrays]
        super().__init__(headers={"Content-Length": str(sum(map(len, self.chunks)))})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
        for chunk in self.chunks:
            await send({"type": "http.response.body", "body": chunk, "more_body": chunk is not self.chunks[-1]})


@cache
def options_of(query: bytes) -> Options:
    given: dict[str, Any] = {k: v for k, v in parse_qsl(query.decode()) if k not in ("format", "expression")}
    profile = given.pop("profile", "cgformer")
    return Options(model=profile) if profile in MODELS else replace(PROFILES[profile], **given)


async def fields_of(request: Request) -> dict[str, list[Any]]:
    """Every value of each field, whatever the request's form. A batch's part `image.3` counts as `image`."""
    content_type = request.headers["content-type"]
    if content_type == "application/json":
        body = json.loads(await request.body())
        return {"image": [binascii.a2b_base64(body["image"])], "expression": body["expression"]}
    if content_type == "application/octet-stream":
        return {"image": [await request.body()], "expression": request.query_params.getlist("expression")}
    fields: dict[str, list[Any]] = {}
    async with request.form() as form:
        for name, value in form.multi_items():
            fields.setdefault(name.partition(".")[0], []).append(
                value if isinstance(value, str) else await value.read()
            )
    return fields


def collated(features: list[Array], tokens: list[list[int]]) -> list[Array]:
    order = sorted(range(len(tokens)), key=lambda i: len(tokens[i]))
    inputs = np.zeros((len(order), max(map(len, features)), features[0].shape[1]), np.float32)
    outputs = np.full((len(order), max(map(len, tokens))), tokens[0][-1])
    for row, i in enumerate(order):
        inputs[row, -len(features[i]) :] = features[i]
        outputs[row, : len(tokens[i])] = tokens[i]
    return [inputs, outputs, np.array([sorted(map(len, tokens)), order])]


def application(library: Library) -> FastAPI:
    wordpiece = BertWordPieceTokenizer(str(VOCABULARY))._tokenizer
    wordpiece.enable_truncation(MAX_TOKENS)
    wordpiece.enable_padding(length=MAX_TOKENS)

    def token_arrays(encodings: list[Any]) -> list[Array]:
        return [np.array([[e.ids for e in encodings], [e.attention_mask for e in encodings]], np.int64)]

    async def preprocess(request: Request) -> Response:
        fields, options = await fields_of(request), options_of(request.scope["query_string"])
        if options.model:
            return BareBytes(MODELS[options.model](*fields["image"]))
        arrays = [library.pixels(file, options) for file in fields["image"]]
        arrays += [library.mask(file, options, fields["image"][0]) for file in fields.get("mask", [])]
        arrays += [library.label(file, options) for file in fields.get("label", [])]
        if "expression" in fields:
            arrays += token_arrays(wordpiece.encode_batch_fast(fields["expression"]))
        return BareBytes(arrays)

    async def tokenize(request: Request) -> Response:
        tokenizer = clip_tokenizer() if "profile" in request.query_params else wordpiece
        encode = tokenizer.encode_batch_fast if "fast" in request.query_params else tokenizer.encode_batch
        return BareBytes(token_arrays(encode(json.loads(await request.body())["expression"])))

    async def collate(request: Request) -> Response:
        if request.headers["content-type"] == "application/json":
            samples = json.loads(await request.body())["samples"]
            features = [np.array(sample["features"], np.float32) for sample in samples]
            return BareBytes(collated(features, [sample["tokens"] for sample in samples]))
        fields = await fields_of(request)
        features = [np.load(io.BytesIO(file)) for file in fields["features"]]
        return BareBytes(collated(features, [json.loads(text) for text in fields["tokens"]]))

    async def health(request: Request) -> Response:
        return Response()

    # Plain routes skip FastAPI's dependency resolution.
    app = FastAPI()
    for name, handler in {
        "preprocess": preprocess,
        "batch": preprocess,
        "tokenize": tokenize,
        "collate": collate,
    }.items():
        app.add_route(f"/v1/{name}", handler, ["POST"])
    app.add_route("/healthz", health)
    return app


def serve(app: FastAPI) -> None:
    sys.path.append(str(ROOT / "tests/python"))  # For the models' settings and vocabularies.
    # By default glibc hands large blocks back to the kernel, and each request then faults them in again.
    libc = ctypes.CDLL(None)
    libc.mallopt(M_MMAP_MAX, 0)
    libc.mallopt(M_TRIM_THRESHOLD, 1 << 30)
    MultiPartParser.spool_max_size = 1 << 30  # Or uploads over 1 MB go through a temporary file.

    listener = socket.create_server(("127.0.0.1", 0))
    # What refprep does for itself. Where the host's default is BBR, its pacing would tax the peers alone.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_CONGESTION, b"reno")
    os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    print(json.dumps({"url": f"http://127.0.0.1:{listener.getsockname()[1]}"}), file=sys.stderr, flush=True)
    config = uvicorn.Config(app, loop="uvloop", http="httptools", log_level="error", timeout_keep_alive=600)
    uvicorn.Server(config).run([listener])


if __name__ == "__main__":
    serve(application(LIBRARIES[sys.argv[1]]()))
