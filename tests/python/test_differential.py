from random import Random

import differential
import pytest
import requests
import wire
from cases import Case, Sample
from inputs import random_picture


@pytest.mark.parametrize("first_seed", range(0, 400, 50))
def test_random_requests_give_what_the_libraries_give(url, first_seed):
    with requests.Session() as session:
        found = [line for seed in range(first_seed, first_seed + 50) for line in differential.check(session, url, seed)]
    assert not found, "\n".join(found)


@pytest.mark.parametrize(
    ("change", "noticed"),
    [
        ({"mean": [0.4850001, 0.456, 0.406]}, "pixel_values"),
        ({"flip": True}, "flip"),
        ({"max_tokens": 2}, "Refprep-Truncated"),
        ({"max_boxes": 1}, "want bad_boxes"),
    ],
)
def test_a_reply_to_other_options_is_reported(url, change, noticed):
    rng = Random(1)
    samples = [Sample(random_picture(rng), ["a dog"], boxes=[[0, 0, 1, 1]] * 2)]
    options = {"format": "safetensors", "size": "32"}
    reply = wire.send(requests.Session(), url, Case("preprocess", options, samples), rng)
    assert not list(differential.differences(Case("preprocess", options, samples), reply))
    assert noticed in "\n".join(differential.differences(Case("preprocess", options | change, samples), reply))
