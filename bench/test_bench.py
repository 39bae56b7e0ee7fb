import io
import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import groups
import numpy as np
import pytest
import wire
from cases import PLAIN, Case, with_options
from chart import bar_chart
from client import Failure
from measure import Timing, load
from PIL import Image, ImageOps
from report import table
from servers import ALL_CORES, REFPREP, TRAINING, fleet
from sweep import check
from transforms import EXIF_ORIENTATION, upright

RUN = Path(__file__).with_name("run.py")


@pytest.fixture(scope="module")
def servers():
    with fleet([REFPREP, TRAINING], ALL_CORES) as started:
        yield {server.name: server for server in started}
    for server in started:
        with pytest.raises(ProcessLookupError):
            os.kill(server.pid, 0)


def test_values_that_differ_from_training_fail_the_run(servers):
    case = Case("photos", PLAIN)
    check(case, servers, PLAIN(), PLAIN())
    with pytest.raises(Failure, match="differ from training"):
        check(case, servers, with_options("std=0.229,0.224,0.2250001")(), PLAIN())


def test_a_refusal_under_load_fails_the_run(servers):
    requests = [*PLAIN(), wire.multipart("/v1/preprocess", [("image", b"not an image")])]
    with pytest.raises(Failure, match="refprep answered 415"):
        load([servers[REFPREP]], 2, requests, 0.1)


def test_a_run_on_a_folder(tmp_path):
    Image.effect_mandelbrot((700, 600), (-2, -1, 1, 1), 50).convert("RGB").save(tmp_path / "a.jpg")
    chart = tmp_path / "chart.svg"
    command = [sys.executable, RUN, "--quick", "--images", tmp_path, "--only", "headline cpu", "--chart", chart]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    differing = dict(re.findall(r"\| (\w+) +\| +([\d.]+)% \| +[\d.]+% \|", output))
    assert differing[REFPREP] == differing[TRAINING] == "0.0"
    assert float(differing["opencv"]) > 1
    assert "torchvision" in chart.read_text()


def test_a_folder_is_grouped_by_content(tmp_path):
    (tmp_path / "below").mkdir()
    (tmp_path / "notes.jpg").write_text("not an image")
    for name, kind, side in [("a.png", "JPEG", 8), ("below/b", "JPEG", 1000), ("c.jpg", "PNG", 8), ("d", "BMP", 8)]:
        Image.new("RGB", (side, side)).save(tmp_path / name, kind)
    found = {g.name: ([i.path.name for i in g.images], "torchvision" in g.peers) for g in groups.from_folder(tmp_path)}
    assert found == {
        "small JPEGs": (["a.png"], True),
        "large JPEGs": (["b"], True),
        "PNGs": (["c.jpg"], True),
        "other formats": (["d"], False),
    }


@pytest.mark.parametrize("orientation", range(1, 9))
def test_the_peers_turn_an_image_as_pillow_does(orientation):
    pixels = np.arange(18, dtype=np.uint8).reshape(2, 3, 3)
    exif, file = Image.Exif(), io.BytesIO()
    exif[EXIF_ORIENTATION] = orientation
    Image.fromarray(pixels).save(file, "PNG", exif=exif)
    expected = np.asarray(ImageOps.exif_transpose(Image.open(file)))
    assert np.array_equal(upright(pixels, orientation, rows=0), expected)
    assert np.array_equal(upright(pixels.transpose(2, 0, 1), orientation, rows=1), expected.transpose(2, 0, 1))


def test_percentiles_are_nearest_ranks():
    timing = Timing(latencies=list(range(200, 0, -1)))
    assert (timing.percentile(50), timing.percentile(99)) == (100, 198)
    assert Timing(latencies=[3, 1, 2]).percentile(99) == 3


def test_a_table_aligns_numbers_right():
    assert table(["name", "ms"], [["a", "12.5"]], 1) == "| name |   ms |\n| ---- | ---: |\n| a    | 12.5 |"


def test_bars_are_in_proportion():
    svg = ElementTree.fromstring(bar_chart({"<a&b>": {TRAINING: 0.008, REFPREP: 0.002}}))
    widths = {shape.get("class"): shape.get("width") for shape in svg}
    assert float(widths["theirs"]) == 4 * float(widths["ours"])
    assert {"<a&b>", "8.00 ms (4.0×)"} <= set(svg.itertext())
