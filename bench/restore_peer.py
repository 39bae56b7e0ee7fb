"""The way back to the photo in torch and pycocotools, behind FastAPI, and a model server that answers at once."""

import io
import json
import time
from typing import Any

import cv2
import numpy as np
import torch
from fastapi import FastAPI, Request, Response
from peer import serve
from pycocotools import mask as coco
from restore_cases import logits, parse_size
from torch.nn.functional import interpolate
from wire import JSON_LENGTH

MODEL = {
    "inputs": [
        {"name": "pixel_values", "datatype": "FP32", "shape": [-1, 3, 480, 480]},
        {"name": "input_ids", "datatype": "INT64", "shape": [-1, 20]},
        {"name": "attention_mask", "datatype": "INT64", "shape": [-1, 20]},
    ],
    "outputs": [{"name": "logits", "datatype": "FP32", "shape": [-1, 1, -1, -1]}],
}


def mask_of(profile: str, x: torch.Tensor, width: int, height: int) -> np.ndarray:
    if profile == "lavt":
        return (interpolate(x.argmax(1, keepdim=True).float(), (height, width))[0, 0] > 0).numpy()
    if profile == "clipseg":
        return (interpolate(x.sigmoid(), (height, width), mode="bilinear")[0, 0] > 0.5).numpy()
    if profile == "cgformer":
        return (interpolate(x.sigmoid(), (height, width), mode="bicubic", align_corners=True)[0, 0] > 0.5).numpy()
    square = interpolate(x.sigmoid(), (416, 416), mode="bicubic", align_corners=True)[0, 0].numpy()
    scale = max(width, height) / 416
    matrix = np.array([[scale, 0, (width - 416 * scale) / 2], [0, scale, (height - 416 * scale) / 2]])
    return np.asarray(cv2.warpAffine(square, matrix, (width, height), flags=cv2.INTER_CUBIC) > 0.35)


async def restore(request: Request) -> Response:
    x = torch.from_numpy(np.load(io.BytesIO(await request.body())))
    began = time.perf_counter()
    mask = mask_of(request.query_params["profile"], x, *parse_size(request.query_params["original_size"]))
    rle = coco.encode(np.asfortranarray(mask.view(np.uint8)))
    found = {"box": coco.toBbox(rle).tolist(), "area": int(coco.area(rle)), "mask": rle["counts"].decode()}
    timing = {"Server-Timing": f"restore;dur={1000 * (time.perf_counter() - began)}"}
    return Response(json.dumps({"results": [{"objects": [found]}]}), headers=timing)


def constant(body: bytes, headers: dict[str, str] | None = None) -> Any:
    async def answer(request: Request) -> Response:
        async for _ in request.stream():
            pass
        return Response(body, headers=headers)

    return answer


def main() -> None:
    cv2.setNumThreads(1)
    app = FastAPI()
    app.add_route("/v1/restore", restore, ["POST"])
    app.add_route("/healthz", constant(b""))
    app.add_route("/v2", constant(b'{"extensions": ["binary_tensor_data"]}'))
    for side in (120, 480):
        answer = logits(1, side)
        output = MODEL["outputs"][0] | {"shape": answer.shape, "parameters": {"binary_data_size": answer.nbytes}}
        header = json.dumps({"outputs": [output]}).encode()
        app.add_route(f"/v2/models/{side}", constant(json.dumps(MODEL).encode()))
        app.add_route(
            f"/v2/models/{side}/infer", constant(header + answer.tobytes(), {JSON_LENGTH: str(len(header))}), ["POST"]
        )
    serve(app)


if __name__ == "__main__":
    main()
