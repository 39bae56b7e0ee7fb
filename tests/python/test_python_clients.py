"""The ways in which requests sends, and the libraries that read the replies."""

import base64
import io
from random import Random

import numpy as np
import pytest
import requests
import safetensors
import safetensors.numpy
import safetensors.torch
from inputs import random_expression
from samples import CASED_VOCAB, EXPRESSION, MASK, PHOTO, PHOTO_PATH, bits, training
from tokenizers import BertWordPieceTokenizer

READERS = {
    "safetensors.numpy": ("safetensors", safetensors.numpy.load),
    "safetensors.torch": ("safetensors", lambda body: {k: v.numpy() for k, v in safetensors.torch.load(body).items()}),
    "numpy.load": ("npz", lambda body: dict(np.load(io.BytesIO(body)))),
}
TEXTS = [EXPRESSION, "a ball"]
FIELDS = {"expression": TEXTS, "size": 37, "flip": True, "mean": [0.5, 0.4, 0.3]}
JPEG = {"Content-Type": "image/jpeg"}
WAYS = {
    "an open file": lambda file: {"files": {"image": file}, "data": FIELDS},
    "bytes": lambda file: {"files": {"image": PHOTO}, "params": FIELDS},
    "an odd name and type": lambda file: {"files": {"image": ('é "x";.png', file, "text/plain")}, "data": FIELDS},
    "no file name": lambda file: {"files": {"image": (None, PHOTO)}, "data": FIELDS},
    "text as files": lambda file: {
        "files": [("expression", TEXTS[0]), ("image", file), ("expression", (None, TEXTS[1]))],
        "params": FIELDS | {"expression": None},
    },
    "json": lambda file: {"json": FIELDS | {"image": base64.b64encode(PHOTO).decode(), "mask": None}},
    "raw": lambda file: {"data": PHOTO, "params": FIELDS, "headers": JPEG},
    "raw from a file": lambda file: {"data": file, "params": FIELDS, "headers": JPEG},
    "chunked": lambda file: {"data": iter(lambda: file.read(5000), b""), "params": FIELDS, "headers": JPEG},
}


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize(
    ("dtype", "token_dtype", "mask_dtype"),
    [("float32", "int64", "uint8"), ("float16", "int32", "float32"), ("uint8", "int64", "int64")],
)
def test_every_dtype_loads(url, reader, dtype, token_dtype, mask_dtype):
    kind, load = READERS[reader]
    # Odd lengths would misalign whatever follows them.
    options = {"size": "33x17", "max_tokens": 7, "dtype": dtype, "token_dtype": token_dtype, "mask_dtype": mask_dtype}
    fields = options | {"expression": EXPRESSION, "format": kind}
    reply = requests.post(f"{url}/v1/preprocess", fields, files={"image": PHOTO, "mask": MASK})
    assert bits(load(reply.content)) == bits(training(masked=True, **options))


def test_a_saved_reply_opens_with_its_meta_and_an_empty_tensor(url, tmp_path):
    fields, accept = {"expression": "Café", "boxes": "[]"}, {"Accept": "application/x-safetensors"}
    reply = requests.post(f"{url}/v1/preprocess", fields, files={"image": PHOTO}, headers=accept)
    (tmp_path / "reply").write_bytes(reply.content)
    with safetensors.safe_open(tmp_path / "reply", "numpy") as file:
        assert file.get_tensor("boxes").shape == (1, 0, 4)
        assert '"cafe"' in file.metadata()["meta"]


@pytest.mark.parametrize("way", WAYS)
def test_ways_of_sending(url, way):
    with PHOTO_PATH.open("rb") as file:
        reply = requests.post(f"{url}/v1/preprocess?format=safetensors", **WAYS[way](file))
    assert reply.ok, reply.text
    want = training(tuple(TEXTS), size="37", flip=True, mean=FIELDS["mean"])
    assert bits(safetensors.numpy.load(reply.content)) == bits(want)


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        ({"files": {"image": PHOTO}, "headers": {"Content-Type": "multipart/form-data"}}, "boundary"),
        ({"files": {"file": PHOTO}}, "image"),
        ({"files": {"image": io.BytesIO()}}, "empty"),
        ({"json": {"image": "https://example.com/dog.jpg"}}, "URL"),
        ({"data": PHOTO}, "Content-Type"),
        ({"data": {"image": PHOTO}}, "multipart"),
    ],
)
def test_a_usual_mistake_is_named(url, mistake, words):
    reply = requests.post(f"{url}/v1/preprocess", **mistake)
    assert 400 <= reply.status_code < 500 and words in reply.json()["detail"]


def test_a_cased_vocabulary_gives_the_ids_of_hugging_face(url):
    rng = Random(0)
    texts = ["The Dog on the LEFT", "the dog on the left", "Café cafe snowboarders"]
    texts += [random_expression(rng) for _ in range(300)]
    reply = requests.post(f"{url}/v1/tokenize", json={"expression": texts, "profile": "cased", "format": "safetensors"})
    got = safetensors.numpy.load(reply.content)

    tokenizer = BertWordPieceTokenizer(str(CASED_VOCAB), lowercase=False)
    tokenizer.enable_padding(pad_id=tokenizer.token_to_id("[PAD]"))
    want = tokenizer.encode_batch(texts)
    assert want[0].ids != want[1].ids
    assert got["input_ids"].tolist() == [encoding.ids for encoding in want]
    assert got["attention_mask"].tolist() == [encoding.attention_mask for encoding in want]
