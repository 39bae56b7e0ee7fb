"""Each example, run as a user runs it, against a server that needs a key."""

import importlib
import io
import json
import pickle
import re

import lmdb
import numpy as np
import pytest
import safetensors.numpy
from PIL import Image
from samples import EXPRESSION, KEY, STORES, bits, training
from server import ROOT

EXAMPLES = ROOT / "examples"
CLIENTS = ["with_curl.sh", "with_safetensors.py", "with_tritonclient.py", "with_fetch.mjs"]


@pytest.fixture
def example(run, locked_url):
    def example(name, *arguments, **settings):
        interpreter = {"py": ["python"], "mjs": ["node"], "sh": []}[name.split(".")[1]]
        settings = {"REFPREP_URL": locked_url, "REFPREP_API_KEY": KEY} | settings
        return run(*interpreter, EXAMPLES / name, *arguments, **settings)

    return example


@pytest.fixture
def imported(monkeypatch, url):
    """Import an example that calls the server without a key."""
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.setattr(importlib.import_module("with_safetensors"), "URL", url)
    return importlib.import_module


def assert_printed(output, tensors):
    printed = re.findall(r"^(\w+) \w+ (\[.*]) mean (\S+)$", output.decode(), re.MULTILINE)
    assert {name: (json.loads(shape), float(mean)) for name, shape, mean in printed} == {
        name: (list(tensor.shape), pytest.approx(tensor.mean(dtype=float), abs=1e-6))
        for name, tensor in tensors.items()
    }


def test_curl(example, url):
    saved = example("with_curl.sh", "photo.jpg", EXPRESSION, "safetensors").stdout
    assert bits(safetensors.numpy.load(saved)) == bits(training())
    summary = example("with_curl.sh", "photo.jpg", EXPRESSION, REFPREP_URL=url, REFPREP_API_KEY="").stdout
    assert json.loads(summary)["tensors"]["pixel_values"]["sha256"] == bits(training())["pixel_values"].sha256


@pytest.mark.parametrize("name", CLIENTS[1:])
def test_a_client_prints_the_training_tensors(example, name):
    assert_printed(example(name, "photo.jpg", EXPRESSION).stdout, training())


@pytest.mark.parametrize("dtype", ["uint8", "float16"])
def test_fetch_views_tensors_of_odd_lengths(example, dtype):
    options = {"size": "33x17", "dtype": dtype, "max_tokens": 7, "token_dtype": "int32"}
    output = example("with_fetch.mjs", "photo.jpg", EXPRESSION, *(f"{k}={v}" for k, v in options.items())).stdout
    want = training(**options)
    if dtype == "float16":
        want["pixel_values"] = want["pixel_values"].view(np.uint16)
    assert_printed(output, want)


@pytest.mark.parametrize("name", CLIENTS)
def test_a_client_fails_in_the_servers_words(example, name):
    done = example(name, "photo.jpg", "a dog", succeeds=False, REFPREP_API_KEY="")
    assert b"Bearer" in done.stdout + done.stderr


def test_segment_photo_marks_the_ball_in_a_portrait_photo(example, stand_in_url, tmp_path):
    done = example("segment_photo.py", "the red ball", "out.png", REFPREP_URL=stand_in_url)
    box = json.loads(re.fullmatch(r"\d+ pixels within (.*)\n", done.stdout.decode())[1])
    assert box == pytest.approx([300, 400, 1300, 1400], abs=8)
    out = Image.open(tmp_path / "out.png").convert("RGB")
    assert out.size == (3024, 4032)
    assert out.getpixel((800, 900)) == pytest.approx((255, 22, 42), abs=3)
    assert out.getpixel((2400, 2000)) == pytest.approx((0, 255, 0), abs=3)


def test_segment_photo_says_that_it_needs_a_model_server(example):
    assert b"--predictor" in example("segment_photo.py", "a", "out.png", "--photo=photo.jpg", succeeds=False).stderr


def test_replay_scores_a_named_model_over_every_sentence(example, tmp_path):
    (tmp_path / "mine.py").write_text("def everything(pixels, ids, mask):\n    return pixels[:, 0] * 0 + 1\n")
    done = example("replay_split.py", "val", "--model", "mine:everything")

    # A model that marks everything scores each mask's share of its photo.
    shares = [(np.count_nonzero(mask), mask.size) for mask, sentences in stored_masks() for _ in sentences]
    marked, pixels = np.array(shares).T
    mean, overall = (marked / pixels).mean(), marked.sum() / pixels.sum()
    assert done.stdout.decode() == f"{len(shares)} sentences, mean IoU {mean:.4f}, overall IoU {overall:.4f}\n"
    assert b"100%" in done.stderr


def stored_masks():
    """The store of pickles has the same records as the mounted one, and Python can still read it."""
    with lmdb.open(str(STORES / "refer-pickle.lmdb"), readonly=True, lock=False) as store, store.begin() as read:
        records = [pickle.loads(read.get(key)) for key in pickle.loads(read.get(b"__keys__"))]
    return [(np.asarray(Image.open(io.BytesIO(record["mask"]))), record["sents"]) for record in records]


def test_replay_pairs_each_sentence_with_its_own_result(imported):
    replay = imported("replay_split")
    scores = [both / either for both, either in replay.replay("val", 1, "lavt", replay.find_colour)]
    assert stored_masks()[0][1] == ["the red ball", "ball on the left", "round thing"]
    assert scores == [pytest.approx(1, abs=0.1), 0, 0]


def test_replay_names_the_datasets_that_it_can_read(example):
    assert b"'val'" in example("replay_split.py", "voc", succeeds=False).stderr
