"""Triton's own HTTP client, unchanged."""

import base64
import json

import numpy as np
import pytest
import requests
from conftest import PROFILES
from inputs import encode
from PIL import Image
from samples import EXPRESSION, KEY, MASK, PHOTO, bits, training
from tritonclient.http import InferenceServerClient, InferInput, InferRequestedOutput
from tritonclient.utils import InferenceServerException, np_to_triton_dtype
from wire import JSON_LENGTH

MODELS = ["cgformer", "lavt", "caris", "rela", "mmdet", "voc", *PROFILES]


@pytest.fixture
def client(url):
    with InferenceServerClient(url.removeprefix("http://")) as client:
        yield client


def as_input(name, array, binary=True):
    tensor = InferInput(name, list(array.shape), np_to_triton_dtype(array.dtype))
    tensor.set_data_from_numpy(array, binary_data=binary)
    return tensor


def inputs(binary=True, **given):
    tensors = []
    for name, values in ({"image": [PHOTO], "expression": [EXPRESSION]} | given).items():
        if not binary and name != "expression":
            values = [base64.b64encode(file) for file in values]
        values = [value.encode() if isinstance(value, str) else value for value in values]
        tensors.append(as_input(name, np.array(values, object), binary))
    return tensors


def arrays(result):
    return {output["name"]: result.as_numpy(output["name"]) for output in result.get_response()["outputs"]}


def test_health_and_server_metadata(client):
    assert client.is_server_live() and client.is_server_ready()
    assert client.is_model_ready("lavt") and client.is_model_ready("lavt", "1")
    assert not client.is_model_ready("lavt", "2") and not client.is_model_ready("resnet")
    metadata = client.get_server_metadata()
    assert metadata["name"] == "refprep" and "binary_tensor_data" in metadata["extensions"]


@pytest.mark.parametrize("model", MODELS)
def test_metadata_and_config_describe_the_real_outputs(client, model):
    metadata, config = client.get_model_metadata(model), client.get_model_config(model, "1")
    assert (metadata["name"], metadata["versions"], config["name"]) == (model, ["1"], model)
    assert [(each["name"], each["datatype"]) for each in metadata["inputs"]] == [
        (name, "BYTES") for name in ("image", "expression", "mask")
    ]
    assert [(each["name"], each["data_type"], each["dims"]) for each in config["output"]] == [
        (each["name"], "TYPE_" + each["datatype"], each["shape"]) for each in metadata["outputs"]
    ]

    # The two requests differ in every way that they can, so a dimension is -1 exactly if it differs.
    tall = encode(Image.new("L", (30, 70)), "png")
    one = client.infer(model, inputs(mask=[MASK] * 2)).get_response()["outputs"]
    other = client.infer(model, inputs(image=[tall] * 3, expression=["dog"] * 3, mask=[tall] * 3))
    seen = []
    for a, b in zip(one, other.get_response()["outputs"], strict=True):
        shape = [x if x == y else -1 for x, y in zip(a["shape"], b["shape"], strict=True)]
        seen.append({"name": a["name"], "datatype": a["datatype"], "shape": shape})
    assert metadata["outputs"] == seen


@pytest.mark.parametrize("binary_out", [True, False])
@pytest.mark.parametrize("binary_in", [True, False])
def test_inference_in_binary_and_json(client, binary_in, binary_out):
    want = training(masked=True, profile="lavt")
    outputs = [InferRequestedOutput(name, binary_out) for name in want]
    result = client.infer("lavt", inputs(binary_in, mask=[MASK]), "1", outputs, request_id="one")
    assert bits(arrays(result)) == bits(want)
    response = result.get_response()
    assert (response["id"], response["model_name"], response["model_version"]) == ("one", "lavt", "1")
    assert all(("data" in output) != binary_out for output in response["outputs"])


def test_outputs_are_selected_and_may_mix_binary_and_json(client):
    outputs = [InferRequestedOutput("text", False), InferRequestedOutput("x")]
    got = arrays(client.infer("renamed", inputs(), outputs=outputs))
    assert list(got) == ["text", "x"]
    assert bits(got) == bits(training(token_dtype="int32", outputs=["input_ids:text", "pixel_values:x"]))


@pytest.mark.parametrize("binary", [True, False])
def test_float16(client, binary):
    result = client.infer("half", inputs(), outputs=[InferRequestedOutput("pixel_values", binary)])
    assert bits(arrays(result)) == bits(training(**PROFILES["half"], outputs=["pixel_values"]))


def test_several_images_in_a_column(client):
    columns = {"image": [[PHOTO], [PHOTO]], "expression": [[b"a dog"], [b"a ball"]]}
    result = client.infer("cgformer", [as_input(name, np.array(rows, object)) for name, rows in columns.items()])
    assert bits(arrays(result)) == bits(training(("a dog", "a ball"), repeat_images="true"))


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize("answer", [None, "gzip", "deflate"])
@pytest.mark.parametrize("question", [None, "gzip", "deflate"])
def test_compression(client, question, answer, binary):
    result = client.infer(
        "cgformer",
        inputs(binary),
        parameters={"size": 64},
        request_compression_algorithm=question,
        response_compression_algorithm=answer,
    )
    assert bits(arrays(result)) == bits(training(size="64"))


@pytest.mark.parametrize(("accepted", "used"), [("gzip", "gzip"), ("deflate", "deflate"), ("gzip, deflate", None)])
def test_only_a_lone_coding_is_used(url, accepted, used):
    headers = {JSON_LENGTH: "0", "Accept-Encoding": accepted}
    reply = requests.post(f"{url}/v2/models/cgformer/infer?size=64", PHOTO, headers=headers)
    assert (reply.status_code, reply.headers.get("Content-Encoding")) == (200, used)


def test_scheduling_parameters_are_tolerated_and_the_rest_are_options(client):
    result = client.infer(
        "cgformer",
        inputs(),
        priority=2,
        timeout=5_000_000,
        sequence_id=7,
        sequence_start=True,
        parameters={"size": "40x24", "flip": True, "max_tokens": 5},
        query_params={"layout": "hwc"},
    )
    assert bits(arrays(result)) == bits(training(size="40x24", flip=True, max_tokens=5, layout="hwc"))


def test_concurrent_requests_get_their_own_replies(url):
    with InferenceServerClient(url.removeprefix("http://"), concurrency=4) as client:
        pending = {size: client.async_infer("cgformer", inputs(), parameters={"size": size}) for size in range(30, 38)}
        for size, request in pending.items():
            assert bits(arrays(request.get_result())) == bits(training(size=str(size)))


@pytest.mark.parametrize("compression", [None, "gzip"])
@pytest.mark.parametrize(
    ("change", "status", "words"),
    [
        ({"model_name": "resnet"}, "404", "resnet"),
        ({"model_version": "2"}, "404", "version"),
        ({"inputs": inputs(image=[PHOTO[:-2000]])}, "422", "image"),
        ({"inputs": inputs(image=[b"%PDF-1.7 " * 9])}, "415", "PDF"),
        ({"inputs": inputs(image=[PHOTO] * 2)}, "400", "one for each"),
        ({"inputs": inputs(text=["dog"])}, "400", "image, expression and mask"),
        ({"inputs": [as_input("image", np.frombuffer(PHOTO, np.uint8))]}, "400", "BYTES"),
        ({"outputs": [InferRequestedOutput("logits")]}, "400", "logits"),
        ({"parameters": {"sise": 3}}, "400", "size"),
    ],
)
def test_an_error_reaches_the_caller_as_text(client, change, status, words, compression):
    with pytest.raises(InferenceServerException, match=words) as caught:
        client.infer(**{"model_name": "lavt", "inputs": inputs(), **change}, response_compression_algorithm=compression)
    assert caught.value.status() == status


def test_the_key(locked_url):
    with InferenceServerClient(locked_url.removeprefix("http://")) as client:
        assert client.is_server_live() and client.is_server_ready()
        with pytest.raises(InferenceServerException, match="Bearer"):
            client.infer("lavt", inputs())
        assert client.get_model_metadata("lavt", headers={"Authorization": f"Bearer {KEY}"})["name"] == "lavt"


@pytest.mark.parametrize(
    ("kind", "dtype"), [("oip", "float32"), ("oip", "float16"), ("oip", "uint8"), ("oip-json", "float32")]
)
@pytest.mark.parametrize("token_dtype", ["int32", "int64"])
def test_an_oip_reply_is_the_request_that_the_client_builds(url, kind, dtype, token_dtype):
    expressions, names = ("a dog", EXPRESSION), ["pixel_values:x", "input_ids:text", "attention_mask:l_mask"]
    options = {"format": kind, "size": "33", "dtype": dtype, "token_dtype": token_dtype}
    fields = options | {"expression": expressions, "outputs": ",".join(names)}
    reply = requests.post(f"{url}/v1/preprocess", fields, files={"image": PHOTO})

    tensors = training(expressions, outputs=names, **options)
    body, length = InferenceServerClient.generate_request_body(
        [as_input(name, array, kind == "oip") for name, array in tensors.items()]
    )
    if kind == "oip":
        our_length = int(reply.headers[JSON_LENGTH])
        assert json.loads(reply.content[:our_length]) == json.loads(body[:length])
        assert reply.content[our_length:] == body[length:]
    else:
        ours, theirs = reply.json()["inputs"], json.loads(body)["inputs"]
        for entry in ours + theirs:  # The client spells a float32 with a float64's digits.
            entry["data"] = np.array(entry["data"], tensors[entry["name"]].dtype).tobytes()
        assert ours == theirs and JSON_LENGTH not in reply.headers
