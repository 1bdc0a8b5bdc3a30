from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tree2str
from tests.strategies import dependency_trees, seeds
from tools import wh_questions
from tree2str.align.aligned import Aligned, encode_links
from tree2str.corpus.vocabulary import Vocabulary
from tree2str.order.arrangements import arrange
from tree2str.order.pairs import encode_arcs
from tree2str.runtime.arrays import Ragged
from tree2str.syntax.building import from_heads
from tree2str.systems.rules.evidence import Evidence
from tree2str.systems.treelet.projection import project
from tree2str.systems.treelet.shapes import MAX_SIZE, Family, treelets


def family_of(tree):
    return Family.of(encode_arcs([tree], Ragged.of([range(len(tree.words))]), Vocabulary([])))


@given(dependency_trees(7))
def test_treelets_are_the_connected_sets(tree):
    family = family_of(tree)
    expected = [
        words
        for size in range(1, MAX_SIZE + 1)
        for words in combinations(range(len(tree.words)), size)
        if sum(family.arcs.heads[word] not in words for word in words) == 1
    ]
    found = [tuple(row["words"][: row["size"]]) for row in treelets(family) if row["size"]]
    assert sorted(found) == sorted(expected)


@given(dependency_trees(4), seeds)
def test_small_families_get_their_best_orders(tree, seed):
    family = family_of(tree)
    gains = np.random.default_rng(seed).normal(size=(len(tree.words),) * 2)
    found = arrange(family.dependents, gains)
    for head, dependents in enumerate(family.dependents.rows()):
        orders = found.words[: found.counts[head], found.starts[head] : found.starts[head + 1]]
        ranked = sorted(
            permutations([head, *dependents]),
            key=lambda order: -sum(gains[pair] for pair in combinations(order, 2)),
        )
        assert list(map(tuple, orders.tolist())) == ranked[: len(found.words)]


@given(dependency_trees(7), st.integers(1, 8), st.data(), seeds)
def test_the_projected_tree_reads_off_in_target_order(tree, length, data, seed):
    size = len(tree.words)
    sources = data.draw(st.permutations(range(size)))
    targets = data.draw(st.permutations(range(length)))
    links = sorted(list(zip(sources, targets, strict=False))[: data.draw(st.integers(1, 7))])
    aligned = Aligned(Ragged.of([range(size)]), Ragged.of([range(length)]), encode_links([links]))
    evidence = Evidence.of(aligned, *np.zeros((2, 2, 8), bool))
    projection = project(family_of(tree), evidence, np.random.default_rng(seed).normal(size=8))
    assert [projection.owners[j] for _, j in links] == [i for i, _ in links]
    below = [set() for _ in range(size)]
    for position, word in enumerate(projection.owners):
        assert word >= 0
        while word >= 0:
            below[word].add(position)
            word = projection.heads[word]
    for positions, (first, last) in zip(below, projection.extents, strict=True):
        assert positions == set(range(first, last + 1))


def test_a_fronted_word_returns_to_its_verb(dependency_model):
    examples = [example for group in wh_questions.corpus()[1].values() for example in group]
    right = [dependency_model.translate(e.dependencies).text == e.target for e in examples]
    assert np.mean(right) >= 0.95


def test_the_order_table_reads_by_relation(dependency_model):
    row = dependency_model.table("reorder", "obj VERB")[0]
    assert (row["head"], row["relation"], row["place"]) == ("VERB", "obj", "before")
    assert row["probability"] == pytest.approx(1, abs=0.01)


def test_a_gapped_treelet_takes_a_dependent_inside_it():
    def turn(thing, particle):
        words = ["turn", thing, particle]
        return from_heads(words, ["VERB", "NOUN", "ADP"], [-1, 0, 0], ["root", "obj", "prt"])

    things = ["lamp", "tap", "fan", "radio"] * 3
    trees = [turn(thing, particle) for thing in things for particle in ("off", "down")]
    targets = [
        text for thing in things for text in (f"NE {thing.upper()} PAS", f"{thing.upper()} LOWER")
    ]
    model = tree2str.train(trees, targets, alignment=["0-0 1-1 2-2", "0-1 1-0 2-1"] * len(things))
    rules = {(row["source"], row["target"]) for row in model.table("rules", "turn prt")}
    assert {("root( turn prt( off ) )", "NE PAS"), ("root( turn prt( down ) )", "LOWER")} <= rules
    assert model.translate(turn("oven", "off")).text == "NE oven PAS"
    assert model.translate(turn("oven", "down")).text == "oven LOWER"


def test_a_head_with_sixty_dependents(dependency_model):
    words = ["saw", *(f"w{number}" for number in range(60))]
    tree = from_heads(words, ["VERB"] + ["NOUN"] * 60, [-1] + [0] * 60, ["root"] + ["obj"] * 60)
    found = dependency_model.translate(tree).words
    assert sorted(word for word in found if word in words) == sorted(words[1:])
    assert found.index("SEE") > max(map(found.index, words[1:]))
