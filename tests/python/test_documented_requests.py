"""The commands in openapi.yaml and the docs work as they are written."""

import json
import re
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import requests
import safetensors.numpy
from PIL import Image
from samples import PHOTO, bits, training
from server import BINARY, ROOT, running
from wire import JSON_LENGTH, as_base64, read_oip

# Without the flag, curl succeeds whatever the status.
STRICT_CURL = 'set -euo pipefail; curl() { command curl --silent --show-error --fail-with-body "$@"; }\n'


def blocks(page, language):
    found = re.findall(rf"^```{language}\n(.*?)^```$", (ROOT / "docs" / page).read_text(), re.MULTILINE | re.DOTALL)
    assert found
    return found


@pytest.fixture(autouse=True)
def as_in_a_checkout(tmp_path):
    links = {"bin/refprep": BINARY, ".cache/python": sys.prefix, "web": ROOT / "web", "tokenizer": ROOT / "tokenizer"}
    for name, target in links.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).symlink_to(target)


@pytest.fixture
def shell(run, url, stand_in_url):
    def shell(script, model_server=""):
        address = (stand_in_url if "/v1/predict" in script else url).removeprefix("http://")
        script = script.replace("localhost:8080", address).replace("localhost:8000", model_server)
        return run("bash", "-c", STRICT_CURL + script).stdout

    return shell


@pytest.fixture
def model_server():
    """Yield the address of a server that only records what is posted to it, and the records."""
    posts = []

    class Recorder(BaseHTTPRequestHandler):
        def do_POST(self):
            posts.append((self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"127.0.0.1:{server.server_port}", posts
        server.shutdown()


def test_every_operation_has_an_example_that_succeeds(url, shell):
    paths = requests.get(f"{url}/openapi.json").json()["paths"]
    operations = [item[method] for item in paths.values() for method in ("get", "post") if method in item]
    assert len(operations) >= len(paths) > 10
    for operation in operations:
        assert shell(operation["x-curl"]), operation["operationId"]


def starts_a_server(script):
    return re.match(r"make run|make python &&|bin/refprep --", script)


@pytest.mark.parametrize("page", ["api.md", "migration.md", "models.md", "restore.md", "run.md"])
def test_a_pages_commands_run_in_their_order(shell, page):
    for script in blocks(page, "sh"):
        if not starts_a_server(script):
            shell(script)


def test_getting_started(run, stand_in_url, tmp_path):
    folder, summary, serve, fetch, _, _, _, stand_in = blocks("getting-started.md", "sh")
    run("bash", "-ec", folder)
    assert json.loads(run("bash", "-ec", summary).stdout)["tensors"]["pixel_mask"]["shape"][1] == 800
    with running(*serve.replace("my-model", str(tmp_path / "my-model")).split()[1:]) as url:
        run("bash", "-c", STRICT_CURL + fetch.replace("localhost:8080", url))
    assert "token_type_ids" in safetensors.numpy.load_file(tmp_path / "inputs.safetensors")
    run("bash", "-c", STRICT_CURL + stand_in.replace("localhost:8080", stand_in_url))
    assert Image.open(tmp_path / "sky.png").size == Image.open(tmp_path / "web/static/sample.jpg").size


def test_predict(shell):
    (script,) = (script for script in blocks("model-servers.md", "sh") if script.startswith("curl"))
    assert b'"results"' in shell(script)


def test_a_reply_is_forwarded_to_a_model_server(shell, model_server):
    address, posts = model_server
    (script,) = (script for script in blocks("model-servers.md", "sh") if "format=oip" in script)
    shell(script, address)
    ((headers, body),) = posts
    length, want = int(headers[JSON_LENGTH]), training(("the dog on the left",))
    assert [entry["name"] for entry in json.loads(body[:length])["inputs"]] == ["x", "text", "l_mask"]
    assert body[length:] == b"".join(want[name].tobytes() for name in ("pixel_values", "input_ids", "attention_mask"))


@pytest.mark.parametrize("config", blocks("model-servers.md", "pbtxt"), ids=lambda config: config.split('"')[1])
def test_a_triton_config_has_the_inputs_that_its_query_gives(url, config):
    query = config.splitlines()[0].removeprefix("# ")
    fields = {"expression": ["a dog", "a ball"], "format": "oip"}
    reply = requests.post(f"{url}/v1/preprocess?{query}", fields, files={"image": PHOTO})
    sent = json.loads(reply.content[: int(reply.headers[JSON_LENGTH])])["inputs"]
    declared = re.findall(r'^input +{ name: "(\w+)" +data_type: TYPE_(\w+) +dims: (\[.*]) }', config, re.MULTILINE)
    assert [(entry["name"], entry["datatype"], entry["shape"]) for entry in sent] == [
        (name, datatype, [2, *json.loads(dims)]) for name, datatype, dims in declared
    ]


@pytest.mark.parametrize("as_v2", [False, True])
def test_the_graphs_first_step_answers_with_the_models_request(url, as_v2):
    graph = (ROOT / "deploy" / "inference-graph.yaml").read_text()
    path, query = re.search(r"serviceUrl: http://refprep[^/]*(\S+)\?(\S+)", graph).groups()
    body = {"image": as_base64(PHOTO), "expression": "a dog"}
    if as_v2:
        path = "/v2/models/cgformer/infer"
        body = {"inputs": [{"name": k, "datatype": "BYTES", "shape": [1], "data": [v]} for k, v in body.items()]}
    reply = requests.post(f"{url}{path}?{query}", json=body)
    assert JSON_LENGTH not in reply.headers
    want = training(("a dog",), outputs=["pixel_values:x", "input_ids:text", "attention_mask:l_mask"])
    assert bits(read_oip(reply, "inputs")) == bits(want)
