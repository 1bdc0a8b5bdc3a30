import numpy as np

from tree2str.decoding.fidelity import Fidelity
from tree2str.formats.trees import as_tree


def first_trees(demo):
    return [as_tree(line) for line in (demo / "train.ptb").read_text("utf-8").splitlines()[:5]]


def test_words_stand_in_for_faulty_rules(model, demo, monkeypatch):
    def faults(self, sentences, words, forest):
        kinds = forest.graph.rules.origins["kind"]
        worded = forest.own_words.tokens[forest.own_words.groups, 0] >= 0
        return (worded & np.isin(kinds, [b"fragment", b"treelet", b"phrase"])).astype(int)

    monkeypatch.setattr(Fidelity, "_faults", faults)
    for tree in first_trees(demo):
        kinds = {step.kind for step in model.translate(tree).steps if step.own_positions}
        assert "translate" in kinds
        assert not kinds & {"fragment", "treelet", "phrase"}


def test_a_sentence_is_translated_even_if_every_rule_is_faulty(model, demo, monkeypatch):
    def faults(self, sentences, words, forest):
        return np.ones(len(forest.graph.rules.origins), int)

    monkeypatch.setattr(Fidelity, "_faults", faults)
    assert all(model.translate(tree).words for tree in first_trees(demo))
