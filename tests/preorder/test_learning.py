from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tree2str
from tests.strategies import bracketed, is_itg, seeds
from tools.benchmark.parts.preordering import tau
from tools.files import read_links
from tree2str import InputError
from tree2str.corpus.bitext import read_text
from tree2str.preorder.brackets import best_bracketings
from tree2str.preorder.methods import LEARNED
from tree2str.preorder.stretch_rules import MAX_LENGTH

TREE = "(S (NP (NN king)) (VP (VBZ buys) (NP (NN book)) (PP (IN in) (NP (NN market)))) (. .))"


@pytest.fixture(scope="module", params=[*LEARNED, "en-hi"])
def trained(request, demo, tmp_path_factory):
    folder = tmp_path_factory.mktemp("preordering")
    tree2str.train(demo / "train.ptb", demo / "train.hi", preorder=request.param, output=folder)
    return request.param, folder


@given(st.integers(1, 6), seeds)
def test_the_best_bracketings_are_the_best_itg_orders(size, seed):
    gains = np.triu(np.random.default_rng(seed).normal(size=(size, size)), 1)
    scores = {
        order: sum(gains[b, a] for a, b in combinations(order, 2))
        for order in filter(is_itg, permutations(range(size)))
    }
    found = best_bracketings(gains, 30)
    expected = sorted(scores.values(), reverse=True)[:30]
    assert [score for score, _ in found] == pytest.approx(expected, abs=1e-5)
    assert [scores[tuple(order)] for _, order in found] == pytest.approx(expected, abs=1e-5)


def test_each_method_learns_hindi_order(trained, demo):
    method, folder = trained
    model, trees = tree2str.load(folder), tree2str.read_trees(demo / "test.ptb")
    references = read_text(demo / "test.hi")
    links = [own for own, _ in model.align_all(trees, references)]
    moved = tau((result.order for result in tree2str.reorder(trees, model=folder)), links)
    assert moved > tau((range(len(tree.words)) for tree in trees), links) + 0.2
    wrong = [
        tree.words
        for tree, (best,), reference in zip(trees, model.decode(trees), references, strict=True)
        if sorted(best.words) != sorted(reference)
    ]
    # A rule over tags cannot move a verb phrase that is longer than its stretch.
    assert all(method == "tags" and len(words) > MAX_LENGTH + 2 for words in wrong)
    assert len(wrong) <= len(trees) // 5


@given(bracketed(9, words=["king", "buys", "in", "the", "zzz", "."]))
def test_every_output_is_a_permutation(trained, tree):
    (result,) = tree2str.reorder([tree], model=trained[1])
    assert sorted(result.order) == list(range(len(tree.words)))
    assert tree2str.as_tree(str(result.tree)).words == tuple(result.words)


def test_decoding_a_written_lattice_equals_decoding_the_tree(trained):
    model, (result,) = tree2str.load(trained[1]), tree2str.reorder([TREE], model=trained[1])
    direct, written = model.translate(TREE), model.translate(result.plf)
    assert direct.text == written.text and direct.score == pytest.approx(written.score, abs=0.01)
    assert (direct.source.words.index("book"), direct.words.index("किताब")) in direct.links


def test_a_wall_outranks_the_preorderer(demo):
    model = tree2str.train(demo / "train.ptb", demo / "train.hi", preorder="classes")
    words = model.translate("the king buys <wall/> the book .", markup=True).words
    assert words.index("ख़रीदता") < words.index("किताब")


def test_learned_rules_can_be_written_edited_and_read_back(trained, demo, write):
    method, folder = trained
    if method == "classes":
        with pytest.raises(InputError, match="no pre-ordering rules"):
            tree2str.load(folder).preorder_rules()
        return
    lines, trees = tree2str.load(folder).preorder_rules(), demo / "test.ptb"
    own = [result.plf for result in tree2str.reorder(trees, model=folder)]
    assert [r.plf for r in tree2str.reorder(trees, rules=write("r", "\n".join(lines)))] == own
    if method == "trees":
        edited = write("edited", "\n".join(["PP : IN NP -> 1 2", *lines]))
        assert "market in" in str(next(tree2str.reorder([TREE], model=folder)))
        assert "in market" in str(next(tree2str.reorder([TREE], rules=edited)))


def test_a_method_names_the_input_that_it_needs(demo):
    tagged = "1\tking\t_\tNOUN\t_\t_\t_\t_\t_\t_\n2\tsings\t_\tVERB\t_\t_\t_\t_\t_\t_"
    assert tree2str.train([tagged], ["a b"], preorder="tags").translate(tagged).words
    for method, source, wanted in [("trees", tagged, "trees"), ("tags", "a b", "tagged words")]:
        with pytest.raises(InputError, match=f"expected .*{wanted}, but"):
            tree2str.train([source], ["a b"], preorder=method)
    with pytest.raises(InputError, match="goes with --system phrase"):
        tree2str.train([TREE], ["a"], system="fragment", preorder="trees")
    with pytest.raises(InputError, match="also learns from trees"):
        tree2str.train([TREE], ["a"], preorder="tree")


@pytest.mark.parametrize("method", LEARNED)
def test_one_word_is_enough(method):
    assert tree2str.train(["(NP (NN a))"], ["b"], preorder=method).translate(TREE).words


def test_the_shipped_rules_on_kyoto(data):
    found = tree2str.reorder(data / "kyoto" / "gold.ptb.xz", rules="en-ja")
    assert (
        tau((result.order for result in found), read_links(data / "kyoto" / "gold.align.xz")) > 0.65
    )
