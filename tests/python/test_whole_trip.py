"""From a turned photo, through onnxruntime behind a v2 server, to the masks on that photo."""

import io
import json
import re
import sys

import numpy as np
import pytest
import requests
import tritonclient.http as triton
from PIL import ExifTags, Image, ImageOps
from pycocotools import mask as coco
from server import ROOT, running
from wire import JSON_LENGTH

sys.path.append(str(ROOT / "examples"))

from stand_in_server import model_server  # noqa: E402
from stand_ins import COLOUR_MODEL, colour_model, phone_photo  # noqa: E402

EXPRESSIONS = ["the red ball", "a green one", "nothing at all", "blue"]
NAMES = {"pixel_values": "x", "input_ids": "text", "attention_mask": "l_mask"}
RENAMES = ",".join(f"{ours}:{theirs}" for ours, theirs in NAMES.items())
GEOMETRIES = {
    "stretched": {"size": 320},
    "padded and flipped": {"size": 330, "keep_ratio": True, "pad_multiple": 64, "flip": True},
    "cropped": {"size": "240x320", "crop": "300x200", "flip": True, "mask_to_photo": "bilinear"},
    "letterboxed": {"size": 320, "filter": "opencv-letterbox"},
}


@pytest.fixture(scope="module")
def photo():
    file = phone_photo()
    assert Image.open(io.BytesIO(file)).getexif()[ExifTags.Base.Orientation] == 6
    return file


@pytest.fixture(scope="module")
def balls(photo):
    upright = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(photo))))
    return [(upright[..., channel] > 192) & (upright[..., channel - 1] < 64) for channel in range(3)]


@pytest.fixture(scope="module", params=["binary", "JSON"])
def servers(request):
    """refprep's URL and the model's. The model has names of its own for its inputs, and int32 ids."""
    model = colour_model(re.sub("|".join(NAMES), lambda name: NAMES[name[0]], COLOUR_MODEL))
    with model_server(model, binary=request.param == "binary") as predictor:
        with running("--model_name=stand-in", f"--predictor_host={predictor.split('/')[2]}") as url:
            yield url, predictor, request.param == "binary"


def predict(url, photo, **options):
    fields = {"expression": EXPRESSIONS, "outputs": RENAMES, **options}
    reply = requests.post(f"{url}/v1/predict", fields, files={"image": photo})
    assert reply.ok, reply.text
    return reply.json()["results"]


@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_each_mask_lands_on_its_ball(servers, photo, balls, geometry):
    red, green, nothing, blue = predict(servers[0], photo, **GEOMETRIES[geometry])
    assert nothing == {"size": [4032, 3024], "objects": []}
    for result, ball in zip((red, green, blue), balls, strict=True):
        if geometry == "cropped":  # The model sees 200 of 320 rows, and so only a part of two balls.
            ball = ball & (abs(np.arange(4032) + 0.5 - 2016) < 1260)[:, None]
        (found,) = result["objects"]
        want = coco.encode(np.asfortranarray(ball, np.uint8))
        assert coco.iou([found["mask"]], [want], [False])[0, 0] > 0.94
        # One of the model's pixels is over twelve of the photo's, so this finds a slip of one.
        x, y, width, height = coco.toBbox(want)
        assert np.reshape(found["box"], (2, 2)).mean(0) == pytest.approx([x + width / 2, y + height / 2], abs=9)


def test_calling_the_model_oneself_gives_the_same(servers, photo):
    url, predictor, binary = servers
    options = GEOMETRIES["padded and flipped"] | {"outputs": RENAMES, "token_dtype": "int32"}
    fields = options | {"expression": EXPRESSIONS, "format": "oip" if binary else "oip-json"}

    def forwarded(reply):
        assert reply.ok, reply.text
        return {"data": reply.content, "headers": {JSON_LENGTH: reply.headers.get(JSON_LENGTH)}}

    tensors = requests.post(f"{url}/v1/preprocess", fields, files={"image": photo})
    outputs = requests.post(f"{predictor}/infer", **forwarded(tensors))
    query = options | {"original_size": tensors.headers["Refprep-Original-Size"]}
    restored = requests.post(f"{url}/v1/restore", params=query, **forwarded(outputs))
    assert restored.json()["results"] == predict(url, photo, **options)


@pytest.mark.parametrize("binary_reply", [False, True])
def test_tritonclient_calls_the_transformer(servers, photo, binary_reply):
    inputs = []
    for name, values in {"image": [photo], "expression": EXPRESSIONS}.items():
        inputs.append(triton.InferInput(name, [len(values)], "BYTES"))
        inputs[-1].set_data_from_numpy(np.array(values, object))
    with triton.InferenceServerClient(servers[0].removeprefix("http://")) as client:
        assert client.is_model_ready("stand-in")
        outputs = [triton.InferRequestedOutput("results", binary_data=binary_reply)]
        answer = client.infer("stand-in", inputs, outputs=outputs, parameters={"outputs": RENAMES, "size": 96})
    (text,) = answer.as_numpy("results")
    assert json.loads(text)["results"] == predict(servers[0], photo, size=96)
