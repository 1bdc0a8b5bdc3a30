import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.strategies import dependency_trees
from tree2str.corpus.vocabulary import Vocabulary
from tree2str.formats.sentence import Contraction, Sentence
from tree2str.order.cases import DEPTH_COST, Places, place_arcs, usable_links
from tree2str.order.counterparts import NO_TREE, TargetArcs, with_target_trees
from tree2str.order.pairs import encode_arcs
from tree2str.syntax.building import from_heads


def arcs_of(trees):
    words = Vocabulary.of(tree.words for tree in trees).encode(tree.words for tree in trees)
    return encode_arcs(trees, words, Vocabulary.of([n.label for n in t.nodes] for t in trees))


def tree(words, heads, relations):
    return from_heads(words.split(), ["X"] * len(heads), heads, relations.split())


@given(st.lists(dependency_trees(8), min_size=1, max_size=3), st.randoms(use_true_random=True))
def test_a_phrase_is_placed_by_its_best_word(trees, random):
    arcs = arcs_of(trees)
    size = len(arcs.words)
    strengths = np.array([random.choice([0, random.uniform(0.6, 1)]) for _ in range(size)], float)
    placed = place_arcs(arcs, Places(np.arange(size), strengths))
    scores = [{} for _ in range(size)]
    for word in range(size):
        above, depth = word, 0
        while above >= 0:
            scores[above][word] = strengths[word] - DEPTH_COST * depth
            above, depth = arcs.heads[above], depth + 1
    for word, below in enumerate(scores):
        assert placed.lengths[word] == len(below)
        if linked := [own for own in below if strengths[own]]:
            assert placed.phrase.positions[word] == max(linked, key=below.get)
        else:
            assert placed.phrase.strengths[word] == 0


def test_weak_links_punctuation_and_doubled_words_are_no_evidence():
    arcs = arcs_of([tree("a b a , c", [-1, 0, 0, 0, 0], "r x x x x"), tree("a", [-1], "r")])
    links = Places(np.arange(6), np.array([1, 1, 1, 1, 0.3, 1]))
    usable = usable_links(arcs, links, punctuation=np.array([False, False, True, False]))
    assert usable.strengths.tolist() == [0, 1, 0, 0, 0, 1]


def test_target_trees_rule_out_unrelated_words_and_supply_counterparts():
    source = tree("eat rice", [-1, 0], "root dobj")
    target = tree("RICE EAT AND NOW", [1, -1, 3, 1], "obj root cc conj")
    # Three pairs teach what an object becomes. Then: no link for the object, none for the verb,
    # and a link for each to words that are unrelated.
    positions = [[1, 0]] * 3 + [[1, -1], [-1, 0], [0, 2]]
    arcs, positions = arcs_of([source] * 6), np.ravel(positions)
    links = Places(positions, np.where(positions >= 0, 0.8, 0))
    trees = TargetArcs.of([Sentence(target, "")] * 6, [4] * 6)
    placed = with_target_trees(arcs, place_arcs(arcs, links), links, trees)
    objects = np.arange(1, 12, 2)
    assert placed.head.strengths[objects].tolist() == [0.8, 0.8, 0.8, 1, 1, 0]
    assert placed.phrase.positions[objects[:5]].tolist() == [0] * 5
    assert placed.head.positions[objects[:5]].tolist() == [1] * 5


def test_target_arcs_are_over_written_words():
    french = tree("va à le marché", [-1, 3, 3, 0], "root case det obl")
    sentence = Sentence(french, "", contractions=(Contraction(1, 3, "au"),))
    assert TargetArcs.of([sentence] * 2, [3, 2]).heads.rows() == [[-1, 2, 0], [NO_TREE] * 2]
