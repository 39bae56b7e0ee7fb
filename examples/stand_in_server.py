"""Start a stand-in model behind a v2 server, with refprep in front, to show the whole trip. Other flags go to refprep.

The model is no real one: it marks what is red, green or blue, if the expression has one of those words.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from stand_ins import colour_model

BINARY = os.environ.get("REFPREP_BIN", Path(__file__).resolve().parent.parent / "bin" / "refprep")
JSON_LENGTH = "Inference-Header-Content-Length"
DATATYPES = {"tensor(float)": "FP32", "tensor(float16)": "FP16", "tensor(int32)": "INT32", "tensor(int64)": "INT64"}
DTYPES = {"FP32": "<f4", "FP16": "<f2", "INT32": "<i4", "INT64": "<i8"}

Document = dict[str, Any]


def declared(tensors: list[Any]) -> list[Document]:
    return [
        {"name": t.name, "datatype": DATATYPES[t.type], "shape": [n if isinstance(n, int) else -1 for n in t.shape]}
        for t in tensors
    ]


def infer(model: onnxruntime.InferenceSession, request: Document, data: bytes) -> tuple[Document, bytes]:
    """Answer an inference request, which is JSON and then the data of its binary tensors, in the same form."""
    inputs = {}
    for tensor in request["inputs"]:
        dtype, size = DTYPES[tensor["datatype"]], tensor.get("parameters", {}).get("binary_data_size", 0)
        values = np.frombuffer(data[:size], dtype) if size else np.array(tensor["data"], dtype)
        inputs[tensor["name"]], data = values.reshape(tensor["shape"]), data[size:]
    binary = request.get("parameters", {}).get("binary_data_output")
    arrays = model.run(None, inputs)
    outputs = [
        output
        | {"shape": array.shape}
        | ({"parameters": {"binary_data_size": array.nbytes}} if binary else {"data": array.ravel().tolist()})
        for output, array in zip(declared(model.get_outputs()), arrays, strict=True)
    ]
    return {"model_name": "stand-in", "outputs": outputs}, b"".join(array.tobytes() for array in arrays if binary)


@contextmanager
def model_server(model: onnxruntime.InferenceSession, binary: bool = True) -> Iterator[str]:
    """Serve a model on a free loopback port, and yield its URL. It is just enough of the protocol for refprep."""
    path = "/v2/models/stand-in"
    documents: dict[str, Document] = {
        "/v2": {"name": "stand-in", "version": "1", "extensions": ["binary_tensor_data"] if binary else []},
        path: {"name": "stand-in", "inputs": declared(model.get_inputs()), "outputs": declared(model.get_outputs())},
        f"{path}/ready": {"name": "stand-in", "ready": True},
    }

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def answer(self, status: int, document: Document, data: bytes = b"") -> None:
            text = json.dumps(document).encode()
            self.send_response_only(status)
            self.send_header("Content-Length", str(len(text) + len(data)))
            if data:
                self.send_header(JSON_LENGTH, str(len(text)))
            self.end_headers()
            self.wfile.write(text + data)

        def do_GET(self) -> None:
            self.answer(200 if self.path in documents else 404, documents.get(self.path, {"error": "no such route"}))

        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["Content-Length"]))
            length = int(self.headers.get(JSON_LENGTH, len(body)))
            try:
                response = infer(model, json.loads(body[:length]), body[length:])
            except Exception as error:  # onnxruntime's errors have no base of their own.
                self.answer(400, {"error": str(error)})
            else:
                self.answer(200, *response)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}{path}"
        finally:
            server.shutdown()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    _, flags = parser.parse_known_args()
    if not Path(BINARY).is_file():
        parser.error(f"there is no {BINARY}. Run `make build`, or set REFPREP_BIN")
    print("The model is a stand-in that knows only the words red, green and blue. In another terminal, try:")
    print("python examples/segment_photo.py 'the red ball' /tmp/red-ball.png", flush=True)
    with (
        model_server(colour_model()) as url,
        subprocess.Popen([BINARY, f"--predictor=cgformer={url}", *flags]) as refprep,
    ):
        for ending in (signal.SIGINT, signal.SIGTERM):
            signal.signal(ending, lambda *_: refprep.send_signal(signal.SIGINT))
        return refprep.wait()


if __name__ == "__main__":
    sys.exit(main())
