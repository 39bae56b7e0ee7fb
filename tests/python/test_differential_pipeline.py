from random import Random

import differential_pipeline as differential
import pytest
import requests
import wire
from cases import Case, Sample
from inputs import random_picture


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
