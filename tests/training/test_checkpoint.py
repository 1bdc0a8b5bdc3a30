import sys
from pathlib import Path

import numpy as np
import pytest

import tree2str
from tests import negation
from tree2str.runtime.arrays import Array
from tree2str.runtime.errors import InputError
from tree2str.training.checkpoint import checkpoint


def run(folder, corpus, stages, error=None):
    """The stages that had to be computed."""
    computed = []
    with checkpoint(folder, [corpus]) as stash:
        for stage in stages:
            stash.get(stage, Array, lambda stage=stage: computed.append(stage) or np.ones(2))
        if error:
            raise error
    return computed


@pytest.mark.parametrize("error", [InputError, MemoryError, KeyboardInterrupt])
def test_no_error_discards_the_long_work(tmp_path, error):
    with pytest.raises(error):
        run(tmp_path, "corpus", ["encoded.0", "em"], error)
    with pytest.raises(InputError):  # The next attempt fails early.
        run(tmp_path, "corpus", [], InputError)
    assert run(tmp_path, "corpus", ["encoded.0", "em", "rules"]) == ["rules"]
    assert not list(tmp_path.iterdir())


def test_a_mistaken_command_does_not_cost_another_runs_work(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path, "corpus", ["encoded.0", "em"], KeyboardInterrupt)
    with pytest.raises(InputError):
        run(tmp_path, "the wrong file", ["encoded.0"], InputError)
    assert len(list(tmp_path.iterdir())) == 1
    assert run(tmp_path, "corpus", ["encoded.0", "em"]) == []


def test_a_users_folder_that_is_named_like_a_checkpoint_stays(tmp_path):
    (theirs := tmp_path / f"checkpoint-{'0' * 16}").mkdir()
    (theirs / "encoded.txt").write_text("mine")
    run(tmp_path, "corpus", ["encoded.0", "em"])
    assert (theirs / "encoded.txt").read_text() == "mine"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lists what is mapped")
@pytest.mark.parametrize("jobs", [1, 2])
def test_a_trained_model_keeps_no_file_of_its_checkpoint_mapped(tmp_path, jobs):
    trees, targets = negation.corpus("word", size=100)
    dev = trees[:10], targets[:10]
    model = tree2str.train(trees, targets, dev=dev, output=tmp_path / "model", jobs=jobs)
    assert model.translate(trees[0]).text == targets[0]
    assert str(tmp_path / "model" / "checkpoint-") not in Path("/proc/self/maps").read_text()
