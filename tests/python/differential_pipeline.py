"""Random requests with every option, compared bit by bit with Pillow, OpenCV, torchvision and tokenizers."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from random import Random
from typing import Any

import numpy as np
import requests
import wire
from cases import Case, random_case
from oracle import Meta, Refusal, Tensors, expect
from server import running

CASES = 3000
QUICK_CASES = 400

Oracle = Callable[[Case], tuple[Tensors, Meta]]


def meta_differences(got: Any, want: Any, where: str) -> Iterator[str]:
    if isinstance(want, dict):
        for key, value in want.items():
            yield from meta_differences(got.get(key), value, f"{where}.{key}")
    elif isinstance(want, list) and isinstance(got, list) and len(got) == len(want):
        for i, value in enumerate(want):
            yield from meta_differences(got[i], value, f"{where}[{i}]")
    elif np.float32(got) != np.float32(want) if isinstance(want, float) else got != want:
        yield f"{where} is {got!r}, want {want!r}"


def headers_of(meta: Meta) -> dict[str, str]:
    headers = {}
    if images := meta.get("images"):
        headers["Refprep-Exact"] = str(all(image["exact"] for image in images)).lower()
        headers["Refprep-Original-Size"] = ",".join("{1}x{0}".format(*image["ori_shape"]) for image in images)
    if expressions := meta.get("expressions"):
        headers["Refprep-Truncated"] = str(sum(expression["truncated"] for expression in expressions))
    return headers


def differences(case: Case, reply: requests.Response, oracle: Oracle = expect) -> Iterator[str]:
    try:
        tensors, meta = oracle(case)
    except Refusal as refusal:
        # An error under /v2 has no code.
        if reply.status_code not in (400, 422) or reply.json().get("code", str(refusal)) != str(refusal):
            yield f"want {refusal}, got {reply.status_code} {reply.content[:300]!r}"
        return
    if not reply.ok:
        yield f"refused: {reply.text}"
        return
    got, got_meta = wire.read(case, reply)
    arrange = list if "outputs" in case.options else sorted
    if arrange(got) != arrange(tensors):
        yield f"the tensors are {list(got)}, want {list(tensors)}"
    for name in got.keys() & tensors.keys():
        if got[name] != (want := wire.fingerprint(tensors[name])):
            yield f"{name} is {got[name]}, want {want}"
    yield from meta_differences(reply.headers, headers_of(meta), "headers")
    if got_meta is not None:
        yield from meta_differences(got_meta, meta, "meta")


def check(session: requests.Session, url: str, seed: int) -> list[str]:
    """Return the differences in the one case that the seed makes."""
    rng = Random(seed)
    case = random_case(rng)
    found = differences(case, wire.send(session, url, case, rng))
    return [f"seed {seed}, {case.route} {case.options}: {difference}" for difference in found]


@contextmanager
def checker() -> Iterator[Callable[[int], list[str]]]:
    with running() as url, requests.Session() as session:
        yield partial(check, session, url)
