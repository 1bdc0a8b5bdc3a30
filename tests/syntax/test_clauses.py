from itertools import accumulate, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tree2str
from tests.strategies import seeds
from tools.benchmark.parts.clauses import spans
from tree2str import InputError, ModelError
from tree2str.syntax.clause_crf import best_brackets

TREE = (
    "(S (NP (NP (NNS boys)) (SBAR (WHNP (WP who)) (S (VP (VBP stay)))))"
    " (VP (VBP want) (S (VP (TO to) (VP (VB win))))))"
)
ROWS = "boys NNS 4 nsubj|who WP 3 nsubj|stay VBP 1 relcl|want VBP 0 root|to TO 6 aux|win VB 4 xcomp"
CONLL = "\n".join(
    "{}\t{}\t_\t{}\t{}\t_\t{}\t{}\t_\t_".format(
        n, word, "VERB" if tag[0] == "V" else "X", tag, *arc
    )
    for n, (word, tag, *arc) in enumerate(map(str.split, ROWS.split("|")), 1)
)
OWN = "<finite> boys <finite> who stay </finite> want <non-finite> to win </non-finite> </finite>"
MARKED = {
    "finite": "<zone> boys <zone> who stay </zone> want to win </zone>",
    "non-finite": "boys who stay want <zone> to win </zone>",
    "both": "<zone> boys <zone> who stay </zone> want <zone> to win </zone> </zone>",
}


@pytest.mark.parametrize("kind", MARKED)
@pytest.mark.parametrize("source", [TREE, CONLL, OWN], ids=["brackets", "conll", "markup"])
def test_every_source_gives_the_same_clauses(source, kind):
    assert list(tree2str.mark_clauses([source], kind=kind, markup=True)) == [(MARKED[kind], "")]


def test_plain_text_says_what_clauses_need():
    with pytest.raises(InputError, match="clauses --train"):
        list(tree2str.mark_clauses(["boys stay"]))


def test_own_rules(write):
    rules = write("rules", "NP : ... SBAR -> finite\n")
    ((line, _),) = tree2str.mark_clauses([TREE], rules=rules)
    assert line == "<zone> boys who stay </zone> want to win"
    with pytest.raises(InputError, match="rules:2: a clause rule ends in"):
        tree2str.mark_clauses([TREE], rules=write("rules", "\nNP : ... -> clause\n"))


@given(st.integers(1, 4), seeds)
def test_the_best_balanced_labels_are_found(length, seed):
    labels, random = [(0, 0), (1, 0), (0, 1), (1, 1), (2, 0), (0, 2)], np.random.default_rng(seed)
    scores = [dict(zip(labels, random.normal(size=6), strict=True)) for _ in range(length)]
    balanced = [
        choice
        for choice in product(labels, repeat=length)
        if min(depths := list(accumulate(a - b for a, b in choice))) >= 0 == depths[-1]
    ]
    best = max(balanced, key=lambda choice: sum(map(dict.get, scores, choice)))
    stack, expected = [], set()
    for position, (opened, closed) in enumerate(best):
        stack += [position] * opened
        expected |= {(stack.pop(), position + 1) for _ in range(closed)}
    assert set(best_brackets(scores)) == expected


def test_a_crf_learns_clauses_and_is_no_translation_model(tmp_path, folders):
    pytest.importorskip("pycrfsuite")
    tree2str.train_clauses([TREE, "(S (NP (NNS boys)) (VP (VBP stay)))"] * 20, tmp_path)
    tagged = "\n".join("\t".join([*r.split("\t")[:6], "_", "_"]) for r in CONLL.split("\n"))
    for source in ("boys who stay want to win", tagged):
        assert (
            next(tree2str.mark_clauses([source], kind="both", model=tmp_path))[0] == MARKED["both"]
        )
    with pytest.raises(ModelError, match="holds a clause model"):
        tree2str.load(tmp_path)
    with pytest.raises(ModelError, match="holds a translation model"):
        tree2str.train_clauses([TREE], folders / "phrase")


def test_the_crf_on_a_real_treebank(data, tmp_path):
    pytest.importorskip("pycrfsuite")
    trees = list(filter(None, tree2str.read_trees(data / "treebank" / "masc.mrg.xz")))[::4]
    tree2str.train_clauses(trees[:-200], tmp_path)
    wanted, found = (
        spans(tree2str.mark_clauses(trees[-200:], model=m), False) for m in (None, tmp_path)
    )
    assert 2 * len(wanted & found) / (len(wanted) + len(found)) > 0.69
