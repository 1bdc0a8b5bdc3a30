"""version1.tar.xz and version2.tar.xz hold models in those format versions, trained on the first 25
demo pairs: one of each system, and in version 2 also one that pre-orders and one that reranks.
Beside each is what the code of that version made of it."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import tree2str
from tree2str.channel.encoding import prepare
from tree2str.runtime.packing import unpack
from tree2str.store.folder import VERSION, read_folder
from tree2str.systems.common import transforms_of
from tree2str.systems.rules.migration import upgrade_rules
from tree2str.systems.rules.table import Rulebook

SYSTEMS = ["channel", "fragment", "treelet", "phrase"]
MODELS = [(1, name) for name in SYSTEMS] + [(2, n) for n in [*SYSTEMS, "preordering", "reranking"]]


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    root = tmp_path_factory.mktemp("versions")
    for version in (1, 2):
        archive = Path(__file__).with_name(f"version{version}.tar.xz")
        shutil.unpack_archive(archive, root / str(version))
    return root


@pytest.mark.parametrize("version, name", MODELS)
def test_an_old_model_opens_whole_and_saves_as_the_current_version(stored, version, name, tmp_path):
    old = stored / str(version) / name
    expected = json.loads(old.with_suffix(".json").read_bytes())
    tree2str.load(old).save(tmp_path)
    versions = [json.loads((f / "manifest.json").read_bytes())["version"] for f in (old, tmp_path)]
    assert versions == [version, VERSION]
    for model in map(tree2str.load, (old, tmp_path)):
        assert sorted(model.arpa()) == expected["arpa"]
        for table, rows in expected["tables"].items():
            assert list(model.table(table)) == rows
        for tree, (text, score) in expected["translations"].items():
            found = model.translate(tree, beam=1000)
            # Version 1 kept its rules' scores as floats, which are now rounded.
            close = pytest.approx(score, abs=0.05 if version == 1 else 1e-4)
            assert (found.text, found.score) == (text, close)
            assert found.links and model.align(tree, found.words)


@pytest.mark.parametrize("system", SYSTEMS[1:])
def test_derived_links_are_nearly_those_that_training_keeps(folders, system):
    arrays = dict(read_folder(folders / system)[1])
    kept = arrays.pop("rules.table.links")
    book = unpack("rules", Rulebook, upgrade_rules(arrays, 2))
    assert np.mean((book.table.links == kept)[kept > 0]) > 0.9


@pytest.mark.parametrize("system", SYSTEMS[1:])
def test_derived_links_are_many_to_many_and_leave_unlinked_words_alone(system, tmp_path):
    trees = ["(VP (VB gave) (RP up) (DT the) (NN rice))"] * 4
    model = tree2str.train(
        trees, ["RICE GRAIN o QUIT"] * 4, system=system, alignment=["0-3 1-3 3-0 3-1"] * 4
    )
    model.save(tmp_path)
    arrays = dict(read_folder(tmp_path)[1])
    kept = arrays.pop("rules.table.links")
    assert 0b11 in kept
    assert upgrade_rules(arrays, 2)["rules.table.links"].tolist() == kept.tolist()


@pytest.mark.parametrize("system", ["channel", "treelet"])
def test_an_old_model_keeps_its_names_for_parts_and_says_that_it_has_no_profile(
    stored, system, tmp_path
):
    tree2str.load(stored / "2" / system).save(tmp_path)
    model = tree2str.load(tmp_path)
    wide = tree2str.read_trees(["(NP (DT a) (JJ b) (JJ c) (JJ d) (NN e))"])[0]
    assert "(@NP " in str(prepare(wide, transforms_of(model.stored)))
    assert "order" not in model.tables
    with pytest.raises(tree2str.InputError, match="earlier release"):
        model.table("order")
