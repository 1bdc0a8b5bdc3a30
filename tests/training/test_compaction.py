import numpy as np
import pytest

import tree2str
from tree2str.training import language, pipeline
from tree2str.training.compaction import ROUNDINGS, round_arrays, to_bits, to_multiples


def test_rounding_keeps_the_type_and_stays_in_its_range():
    costs = to_multiples(np.array([0, 15, 17, 65535], np.uint16), 32)
    assert costs.dtype == np.uint16 and costs.tolist() == [0, 0, 32, 65535]
    weights = to_multiples(np.array([-0.001, 0.51, -2000], np.float16), 1 / 64)
    assert weights.tobytes() == np.array([0, 33 / 64, -2000], np.float16).tobytes()
    values = np.array([0, 1e-30, 0.3, 1], np.float32)
    assert to_bits(values, 8) == pytest.approx(values, rel=2**-8, abs=0)
    assert not (to_bits(values, 8).view(np.uint32) & 0xFFFF).any()


def test_each_rounding_finds_its_array_but_spares_a_users_language_model(folders):
    whole = tree2str.load(folders / "fragment").stored.arrays
    round_arrays(rounded := dict(whole), own_lm=True)
    changed = {name for name in whole if rounded[name].tobytes() != whole[name].tobytes()}
    assert changed >= {name for name in ROUNDINGS if "*" not in name} - {"lm.table"}
    assert changed >= {"words.hmm.forward", "channel.translate.counts"}
    assert "lm.table" not in changed


def test_a_compact_model_is_smaller_and_translates_as_well(demo, tmp_path, monkeypatch):
    def size_and_score(name):
        model = tree2str.train(demo / "train.ptb", demo / "train.hi", iterations=2, jobs=1)
        model.save(tmp_path / name)
        found = [best.text for (best,) in tree2str.load(tmp_path / name).decode(demo / "test.ptb")]
        references = (demo / "test.hi").read_text(encoding="utf-8").splitlines()
        size = sum(file.stat().st_size for file in (tmp_path / name).iterdir())
        return size, tree2str.score(found, [references], metrics=["bleu"])[0].score

    size, score = size_and_score("whole")
    monkeypatch.setattr(pipeline, "SMALL_CORPUS", 0)
    monkeypatch.setattr(language, "SMALL_TEXT", 0)
    compact_size, compact_score = size_and_score("compact")
    assert compact_size < 0.9 * size and compact_score > score - 1
