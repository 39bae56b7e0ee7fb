"""Sends a case in any of the request forms, and reads any of the reply formats."""

import base64
import hashlib
import io
import json
from random import Random
from typing import Any, NamedTuple

import numpy as np
import requests
import safetensors.numpy
from cases import Case, Options, Sample
from inputs import Array

JSON_LENGTH = "Inference-Header-Content-Length"
OIP_TYPES = {"FP32": "float32", "FP16": "float16", "UINT8": "uint8", "INT32": "int32", "INT64": "int64"}


class Fingerprint(NamedTuple):
    dtype: str
    shape: tuple[int, ...]
    sha256: str


def fingerprint(array: Array) -> Fingerprint:
    return Fingerprint(array.dtype.name, array.shape, hashlib.sha256(array.tobytes()).hexdigest())


def as_text(value: Any) -> str:
    """Spell an option as a query does."""
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)


def as_base64(file: bytes) -> str:
    return base64.b64encode(file).decode()


def as_npy(array: Array) -> bytes:
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def fields(sample: Sample) -> dict[str, Any]:
    found: dict[str, Any] = {
        "image": sample.picture.file,
        "expression": sample.expressions or None,
        "mask": [mask.file for mask in sample.masks] or None,
        "label": sample.label and sample.label.file,
        "boxes": sample.boxes,
    }
    return {name: value for name, value in found.items() if value is not None}


def multipart(case: Case, records: list[dict[str, Any]], options: Options, rng: Random) -> dict[str, Any]:
    groups: list[list[Any]] = [[(name, (None, as_text(value)))] for name, value in options.items()]
    for i, record in enumerate(records):
        for name, value in record.items():
            values = value if name in ("expression", "mask") else [value]
            values = [as_npy(each) if name == "features" else each for each in values]
            values = [json.dumps(each) if isinstance(each, list) else each for each in values]
            part = f"{name}.{i}" if case.route in ("batch", "collate") else name
            groups.append([(part, ("upload" if isinstance(each, bytes) else None, each)) for each in values])
    rng.shuffle(groups)
    return {"files": [part for group in groups for part in group]}


def inference(records: list[dict[str, Any]], options: Options, rng: Random) -> dict[str, Any]:
    inputs, trailer = [], b""
    for name in records[0]:
        elements = [each for record in records for each in ([record[name]] if name == "image" else record[name])]
        entry: dict[str, Any] = {"name": name, "datatype": "BYTES", "shape": [len(elements), *rng.choice([[], [1]])]}
        if rng.random() < 0.5:
            inputs.append(entry | {"data": elements})
            continue
        elements = [each.encode() if isinstance(each, str) else each for each in elements]
        data = b"".join(len(each).to_bytes(4, "little") + each for each in elements)
        inputs.append(entry | {"parameters": {"binary_data_size": len(data)}})
        trailer += data
    parameters: Options = {
        name: as_text(value) if isinstance(value, list) else value for name, value in options.items()
    }
    parameters["binary_data_output"] = rng.random() < 0.7
    head = json.dumps({"inputs": inputs, "parameters": parameters}, default=as_base64).encode()
    return {"data": head + trailer, "headers": {JSON_LENGTH: str(len(head))} if trailer else {}}


def send(session: requests.Session, url: str, case: Case, rng: Random) -> requests.Response:
    """Choose a form that can carry the case, and for each option the query or the body."""
    options, path = dict(case.options), f"/v1/{case.route}"
    if case.route == "infer":
        path = f"/v2/models/{options.pop('profile', 'cgformer')}/infer"
    records = [fields(sample) for sample in case.samples] or [{"expression": case.expressions}]
    if case.route == "collate":
        records = [{"features": features, "tokens": tokens} for features, tokens in case.sequences]
    forms = {"infer": ["v2"], "tokenize": ["multipart", "json", "form"]}.get(case.route, ["multipart", "json"])
    if case.route == "preprocess" and not records[0].keys() & {"mask", "label"}:
        forms.append("raw")
    form = rng.choice(forms)
    query: Options = {name: as_text(options.pop(name)) for name in list(options) if form == "raw" or rng.random() < 0.5}

    body: dict[str, Any]
    if form == "v2":
        body = inference(records, options, rng)
    elif form == "multipart":
        body = multipart(case, records, options, rng)
    elif form == "form":
        body = {"data": records[0] | {name: as_text(value) for name, value in options.items()}}
    elif form == "raw":
        body = {"data": records[0].pop("image"), "headers": {"Content-Type": "application/octet-stream"}}
        query |= {name: json.dumps(value) if name == "boxes" else value for name, value in records[0].items()}
    else:
        document = options | ({"samples": records} if case.route in ("batch", "collate") else records[0])
        text = json.dumps(document, default=lambda each: as_base64(each) if isinstance(each, bytes) else each.tolist())
        body = {"data": text, "headers": {"Content-Type": "application/json"}}
    return session.post(url + path, params=query, timeout=60, **body)


def exact_json(text: bytes) -> Any:
    """json.loads alone reads -0 as the integer 0, and loses its sign."""
    return json.loads(text, parse_int=lambda digits: -0.0 if digits == "-0" else int(digits))


def read_oip(reply: requests.Response, key: str) -> dict[str, Array]:
    body = io.BytesIO(reply.content)
    tensors = {}
    for entry in exact_json(body.read(int(reply.headers.get(JSON_LENGTH, -1))))[key]:
        dtype = OIP_TYPES[entry["datatype"]]
        if "data" in entry:
            flat = np.array(entry["data"], dtype)
        else:
            flat = np.frombuffer(body.read(entry["parameters"]["binary_data_size"]), dtype)
        tensors[entry["name"]] = flat.reshape(entry["shape"])
    assert not body.read(), "bytes are left after the tensors"
    return tensors


def read(case: Case, reply: requests.Response) -> tuple[dict[str, Fingerprint], dict[str, Any] | None]:
    """Return the tensors in the reply's order, and its meta if the format has one."""
    body, meta, kind = reply.content, None, case.options["format"]
    if kind in ("oip", "oip-json") or case.route == "infer":
        tensors = read_oip(reply, "outputs" if kind == "json" else "inputs")
    elif kind == "npz":
        tensors = dict(np.load(io.BytesIO(body)))
    elif kind == "safetensors":
        header = json.loads(body[8 : 8 + int.from_bytes(body[:8], "little")])
        meta, loaded = json.loads(header.pop("__metadata__")["meta"]), safetensors.numpy.load(body)
        tensors = {name: loaded[name] for name in header}
    else:
        document = exact_json(body)
        entries, meta = document["tensors"].items(), document["meta"]
        if kind == "summary":
            return {name: Fingerprint(t["dtype"], tuple(t["shape"]), t["sha256"]) for name, t in entries}, meta
        tensors = {name: np.array(t["data"], t["dtype"]).reshape(t["shape"]) for name, t in entries}
    return {name: fingerprint(tensor) for name, tensor in tensors.items()}, meta
