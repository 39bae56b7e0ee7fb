"""Requests as finished bytes, so that sending one costs the load generator a single system call."""

import base64
import json
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

BOUNDARY = "------------------------b7c41e09d3a85f62"
JSON_LENGTH = "inference-header-content-length"
Fields = list[tuple[str, str | bytes]]


@dataclass(frozen=True)
class Request:
    target: str
    data: bytes


def get(target: str) -> Request:
    return Request(target, f"GET {target} HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n".encode())


def post(target: str, content_type: str, body: bytes, extra_header: str = "") -> Request:
    head = f"POST {target} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: {content_type}\r\n{extra_header}"
    return Request(target, f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)


def multipart(target: str, fields: Fields) -> Request:
    parts = []
    for name, value in fields:
        file_name, data = ("", value.encode()) if isinstance(value, str) else ('; filename="file"', value)
        head = f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="{name}"{file_name}\r\n\r\n'
        parts += [head.encode(), data, b"\r\n"]
    return post(target, f"multipart/form-data; boundary={BOUNDARY}", b"".join(parts) + f"--{BOUNDARY}--\r\n".encode())


def json_body(target: str, document: Any) -> Request:
    """Bytes in the document become base64."""
    text = json.dumps(document, default=lambda file: base64.b64encode(file).decode())
    return post(target, "application/json", text.encode())


def raw(target: str, image: bytes, expression: str) -> Request:
    return post(f"{target}&expression={quote(expression)}", "application/octet-stream", image)


def inference(image: bytes, expression: str, *, binary: bool) -> Request:
    """An Open Inference Protocol request, whose reply is in the same encoding."""
    target = "/v2/models/cgformer/infer"
    inputs = [{"name": name, "datatype": "BYTES", "shape": [1]} for name in ("image", "expression")]
    if not binary:
        values: list[Any] = [image, expression]
        return json_body(target, {"inputs": [i | {"data": [v]} for i, v in zip(inputs, values, strict=True)]})
    chunks = [len(value).to_bytes(4, "little") + value for value in (image, expression.encode())]
    sized = [i | {"parameters": {"binary_data_size": len(c)}} for i, c in zip(inputs, chunks, strict=True)]
    header = json.dumps({"inputs": sized, "parameters": {"binary_data_output": True}}).encode()
    return post(target, "application/octet-stream", header + b"".join(chunks), f"{JSON_LENGTH}: {len(header)}\r\n")
