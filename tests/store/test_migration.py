"""version1.tar.xz holds a model of each system in format version 1, trained on the first 25 demo
pairs. Beside each is what the code of that version made of it."""

import json
import shutil
from pathlib import Path

import pytest

import tree2str


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    root = tmp_path_factory.mktemp("version1")
    shutil.unpack_archive(Path(__file__).with_name("version1.tar.xz"), root)
    return root


@pytest.mark.parametrize("system", ["channel", "fragment", "treelet", "phrase"])
def test_a_version_1_model_opens_whole_and_saves_as_the_current_version(stored, system, tmp_path):
    expected = json.loads((stored / f"{system}.json").read_bytes())
    tree2str.load(stored / system).save(tmp_path)
    folders = stored / system, tmp_path
    assert [json.loads((f / "manifest.json").read_bytes())["version"] for f in folders] == [1, 2]
    for model in map(tree2str.load, folders):
        assert sorted(model.arpa()) == expected["arpa"]
        for name, rows in expected["tables"].items():
            assert list(model.table(name)) == rows
        for tree, (text, score) in expected["translations"].items():
            found = model.translate(tree, beam=1000)
            assert (found.text, found.score) == (text, pytest.approx(score, abs=0.05))
