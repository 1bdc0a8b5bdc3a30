import os
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")

import pytest  # noqa: E402
from hypothesis import settings  # noqa: E402

import tree2str  # noqa: E402
from tests import running_text  # noqa: E402
from tools import wh_questions  # noqa: E402
from tree2str.runtime.resources import shipped  # noqa: E402

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def demo():
    return shipped("corpora", "demo")


@pytest.fixture(scope="session")
def data():
    """The folder of real corpora."""
    if not os.environ.get("TREE2STR_DATA"):
        pytest.skip("TREE2STR_DATA is not set")
    return Path(os.environ["TREE2STR_DATA"])


@pytest.fixture(scope="session")
def folders(demo, tmp_path_factory):
    """A saved demo model of each system. Tests must not change them."""
    root = tmp_path_factory.mktemp("models")
    for system in ("channel", "fragment", "treelet", "phrase"):
        tree2str.train(demo / "train.ptb", demo / "train.hi", system=system).save(root / system)
    return root


@pytest.fixture(scope="session")
def raw_folder(tmp_path_factory):
    """A saved phrase model that takes running text."""
    folder = tmp_path_factory.mktemp("raw") / "model"
    options = {"system": "phrase", "tokenize": "und", "tokenize_source": "en", "jobs": 1}
    tree2str.train(*running_text.corpus(), **options).save(folder)
    return folder


@pytest.fixture(params=["channel", "fragment", "treelet", "phrase"])
def folder(request, folders):
    return folders / request.param


@pytest.fixture
def model(folder):
    return tree2str.load(folder)


@pytest.fixture
def channel(folders):
    return tree2str.load(folders / "channel")


@pytest.fixture(scope="session")
def dependency_model():
    train, _ = wh_questions.corpus()
    return tree2str.train([e.dependencies for e in train], [e.target for e in train])


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


@pytest.fixture
def mirror(tmp_path_factory, monkeypatch):
    """A folder that a local server offers in place of the corpus catalogue's."""
    folder = tmp_path_factory.mktemp("mirror")
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("TREE2STR_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield folder
        server.shutdown()
