"""The release archive works by itself, away from the checkout."""

import re
import subprocess
import tarfile

import pytest
import requests
import safetensors.numpy
from server import ROOT, environment, started

SHAPE = (1, 3, 480, 480)


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    subprocess.run(["scripts/dist.sh", folder / "refprep-test.tar.gz"], cwd=ROOT, check=True)
    with tarfile.open(folder / "refprep-test.tar.gz") as archive:
        archive.extractall(folder, filter="data")
    return folder / "refprep-test"


def test_the_server_and_the_command_give_the_same_tensors(release, tmp_path):
    command = ["bin/refprep", "run", "--expression", "the dog", "--out", tmp_path, "web/static/sample.jpg"]
    subprocess.run(command, cwd=release, env=environment(), check=True)
    written = (tmp_path / "sample.jpg.safetensors").read_bytes()
    assert safetensors.numpy.load(written)["pixel_values"].shape == SHAPE

    with started([release / "refprep", "--listen=127.0.0.1:0"], environment()) as server:
        files = {"image": ("sample.jpg", (release / "web/static/sample.jpg").read_bytes())}
        reply = requests.post(f"{server.url}/v1/preprocess?format=safetensors", {"expression": "the dog"}, files=files)
    assert reply.content == written


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere_in_the_archive(release):
    pages = [page for page in release.rglob("*.md") if "licenses" not in page.parts]
    links = [(page, link) for page in pages for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text())]
    assert len(links) > 20
    dead = []
    for page, link in links:
        path, _, anchor = link.partition("#")
        target = (page.parent / path).resolve() if path else page
        exists = target.is_relative_to(release.resolve()) and target.exists()
        if not exists or (anchor and anchor not in anchors(target)):
            dead.append(f"{page.relative_to(release)}: {link}")
    assert not dead


def test_every_licence_is_there(release):
    assert "Apache License" in (release / "LICENSE").read_text()
    for path in re.findall(r"tokenizer/vocab/[\w-]+", (release / "NOTICE").read_text()):
        assert (release / path).is_file()
    modules = subprocess.run(["go", "version", "-m", release / "refprep"], capture_output=True, text=True, check=True)
    names = re.findall(r"^\tdep\t(\S+)", modules.stdout, re.MULTILINE)
    assert len(names) > 10
    assert [name for name in names if not any(path.is_file() for path in (release / "licenses" / name).iterdir())] == []
