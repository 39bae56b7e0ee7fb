"""Races /v1/restore against torch and pycocotools, and /v1/predict against /v1/preprocess."""

import io
import json
import tempfile
from collections.abc import Callable

import numpy as np
import wire
from cases import fields
from client import Failure
from measure import Effort, race
from pictures import Picture
from report import milliseconds, progress, section, times
from restore_cases import logits
from servers import CLIENT_CORE, REFPREP, SERVER_CORE, TORCH, Server, pinned, running
from stores import PHOTOS

# A profile, and the classes and the side of its model's output.
OUTPUTS = [("cgformer", 1, 480), ("cgformer", 1, 120), ("lavt", 2, 480), ("clipseg", 1, 352), ("cris", 1, 104)]
RESTORES = {
    f"restore {profile}: {side}x{side} to {size}": (profile, classes, side, size)
    for profile, classes, side in OUTPUTS
    for size in ("640x480", "4032x3024")
}
PREDICTIONS = {
    f"predict {title}: {side}x{side} logits": (photos, side)
    for title, photos in {"small JPEGs": PHOTOS, "12 megapixels": [Picture(4032, 3024)]}.items()
    for side in (480, 120)
}
NAMES = [*RESTORES, *PREDICTIONS]


def restore_row(name: str, ours: Server, theirs: Server, effort: Effort) -> list[str]:
    profile, classes, side, size = RESTORES[name]
    file = io.BytesIO()
    np.save(file, logits(classes, side))
    request = wire.post(
        f"/v1/restore?profile={profile}&original_size={size}", "application/octet-stream", file.getvalue()
    )
    areas, stages = [], []
    for server in (ours, theirs):
        with server.connect() as connection:
            replies = [connection.exchange(request, keep_body=True) for _ in range(5)]
        areas.append(json.loads(replies[0].body)["results"][0]["objects"][0]["area"])
        stages.append(min(reply.stage_seconds("restore") for reply in replies))
    if abs(areas[0] - areas[1]) > areas[1] / 10_000:
        raise Failure(f"{name}: refprep's mask has {areas[0]} pixels, and torch's {areas[1]}")
    timings = race({REFPREP: (ours, [request]), TORCH: (theirs, [request])}, effort)
    cpus = [timings[REFPREP].cpu, timings[TORCH].cpu]
    return [name, *(cell for a, b in (cpus, stages) for cell in (milliseconds(a), milliseconds(b), times(b / a)))]


def predict_row(name: str, ours: Server, effort: Effort) -> list[str]:
    photos, side = PREDICTIONS[name]
    targets = {"predict": f"/v1/predict?profile=logits-{side}", "preprocess": "/v1/preprocess?format=safetensors"}
    timings = race(
        {route: (ours, [wire.multipart(at, fields(p)) for p in photos]) for route, at in targets.items()}, effort
    )
    predict, preprocess = (timings[route].cpu / len(photos) for route in targets)
    return [name, milliseconds(predict), milliseconds(preprocess), times(predict / preprocess)]


def run(wanted: Callable[[str], object], effort: Effort) -> None:
    restores, predictions = [], []
    with running(TORCH, SERVER_CORE) as theirs, tempfile.NamedTemporaryFile("w") as profiles:
        model = f"http://127.0.0.1:{theirs.port}/v2/models"
        json.dump({f"logits-{side}": {"predictor": f"{model}/{side}"} for side in (480, 120)}, profiles)
        profiles.flush()
        with running(REFPREP, SERVER_CORE, ["--profiles", profiles.name]) as ours, pinned(CLIENT_CORE):
            for name in filter(wanted, NAMES):
                progress(name)
                if name in RESTORES:
                    restores.append(restore_row(name, ours, theirs, effort))
                else:
                    predictions.append(predict_row(name, ours, effort))
    section(
        "From logits to a mask on the photo",
        "Milliseconds of the server's CPU for a whole request. The last three columns leave HTTP out: "
        "they are the least wall time, of five, from the logits to the run-length encoding.",
        ["case", "refprep", "torch", "gain", "refprep's code", "torch's code", "gain"],
        restores,
        text_columns=1,
    )
    section(
        "The whole trip, beside the model's own time",
        "Milliseconds of refprep's CPU for each photo, with a model server that takes binary tensors.",
        ["case", "/v1/predict", "/v1/preprocess", "cost"],
        predictions,
        text_columns=1,
    )
