import random
from dataclasses import replace
from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tree2str
from tests.strategies import dependency_trees, seeds
from tools import wh_questions
from tree2str.align.aligned import Aligned, encode_links
from tree2str.corpus.vocabulary import Vocabularies, Vocabulary
from tree2str.order.arrangements import arrange
from tree2str.order.fronting import Fronting
from tree2str.order.pairs import encode_arcs
from tree2str.report.translations import trace_lines
from tree2str.runtime.arrays import Ragged
from tree2str.runtime.packing import unpack
from tree2str.store.folder import read_folder
from tree2str.syntax.building import from_heads
from tree2str.systems.rules.evidence import Evidence
from tree2str.systems.treelet.migration import with_fronting
from tree2str.systems.treelet.projection import project
from tree2str.systems.treelet.relinking import with_leaves_whole
from tree2str.systems.treelet.shapes import MAX_JOINING, MAX_SIZE, Family, treelets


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


def test_a_wide_family_has_treelets_of_its_nearest_members():
    heads = [15] * 15 + [-1] + [15] * 15
    found = treelets(family_of(from_heads(["a"] * 31, ["X"] * 31, heads, ["dep"] * 31)))
    nearest = [word for word in range(31) if 0 < abs(word - 15) <= MAX_JOINING // 2]
    expected = [own for size in range(1, MAX_SIZE) for own in combinations(nearest, size)]
    words = [row["words"][: row["size"]].tolist() for row in found if row["size"] > 1]
    assert sorted(words) == sorted(sorted([15, *own]) for own in expected)
    assert found["root"][found["size"] == 0].tolist() == [*range(31)]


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


def test_a_leaf_keeps_one_run_of_its_links_and_a_head_keeps_all():
    # Word 0 is a leaf and word 1 its head. Target position 4 has no link, so it splits no run.
    split, whole = [(0, 0), (0, 3), (0, 5), (1, 1), (1, 6), (2, 2)], [(0, 3), (1, 1)]
    aligned = Aligned(
        Ragged.of([range(3)] * 2), Ragged.of([range(7)] * 2), encode_links([split, whole])
    )
    found = with_leaves_whole(aligned, np.array([1, -1, 1, 4, -1, 4])).links
    assert [list(map(tuple, row)) for row in found.rows()] == [split[1:], whole]


def test_a_particle_attaches_to_the_relation_that_it_marks(dependency_model):
    targets = {row["target"] for row in dependency_model.table("rules", "nsubj", top=1000)}
    assert "[0] wa" in targets and "wa [0]" not in targets


def test_a_fronted_word_returns_to_its_verb(dependency_model):
    examples = [example for group in wh_questions.corpus()[1].values() for example in group]
    right = [dependency_model.translate(e.dependencies).text == e.target for e in examples]
    assert np.mean(right) >= 0.95


@pytest.fixture(scope="module")
def fronting_model():
    train, _ = wh_questions.corpus(500)
    return tree2str.train([e.dependencies for e in train], [e.fronted for e in train])


def test_a_target_that_fronts_its_question_words_still_does(fronting_model):
    for examples in wh_questions.corpus(0, 10)[1].values():
        for example in examples:
            found = fronting_model.translate(example.dependencies)
            assert found.text == example.fronted
            assert (0, 0) in found.links


def test_a_question_word_is_linked_to_a_translation_at_the_far_end():
    """The target keeps English order, but for the wh-word, which follows the last verb."""

    def in_place(example):
        words = [word.upper() for word in example.dependencies.words if word != "did"]
        return " ".join([*words[1:-1], words[0], "?"] if words[-1] == "?" else words)

    train, tests = wh_questions.corpus(600, 20)
    model = tree2str.train([e.dependencies for e in train], list(map(in_place, train)))
    for example in tests[4]:
        found = model.translate(example.dependencies)
        assert found.text == in_place(example) and (0, len(found.words) - 2) in found.links


def test_an_object_that_was_never_fronted_in_training_goes_where_objects_do():
    train, tests = wh_questions.corpus(600, 10)
    statements = [example for example in train if example.target.endswith(".")]
    model = tree2str.train([e.dependencies for e in statements], [e.target for e in statements])
    for example in tests[3]:
        tree = example.dependencies
        words = model.translate(replace(tree, words=("tea", *tree.words[1:]))).words
        names = [at for at, word in enumerate(words) if word.lower() in wh_questions.NAMES]
        assert len(names) == 4 and words.index("TEA") > max(names)


def test_an_old_model_learns_from_its_treelets_whether_the_target_fronts(
    dependency_model, fronting_model, tmp_path
):
    question = wh_questions.corpus(0, 1)[1][3][0].dependencies
    for fronts, model in (False, dependency_model), (True, fronting_model):
        model.save(tmp_path / str(fronts))
        arrays = read_folder(tmp_path / str(fronts))[1]
        old = {name: array for name, array in arrays.items() if not name.startswith("fronting")}
        derived = unpack("fronting", Fronting, with_fronting(old))
        words = unpack("vocabularies", Vocabularies, old)
        root, marker = words.labels.find("root"), words.source.find(question.words[0])
        assert derived.share(np.array([root]), np.array([marker])) == pytest.approx(
            int(fronts), abs=0.1
        )
        assert derived.follows[words.labels.find("ccomp")]
        assert not derived.follows[words.labels.find("nsubj")]


def test_a_wildcard_adds_a_particle_but_no_content_word():
    def eats(thing):
        return from_heads(["eat", thing], ["VERB", "NOUN"], [-1, 0], ["root", "obj"])

    # Now and then a target has BIG for no reason, though elsewhere it translates "big".
    things = [f"food{number}" for number in range(100)]
    pairs = [(eats(thing), f"{thing.upper()} o EAT", "0-2 1-0") for thing in things]
    pairs += [(eats(thing), f"BIG {thing.upper()} o EAT", "0-3 1-1") for thing in things[:6]]
    pairs += [(from_heads(["big"], ["ADJ"], [-1], ["root"]), "BIG", "0-0")] * 30
    trees, targets, links = map(list, zip(*pairs, strict=True))
    model = tree2str.train(trees, targets, alignment=links)
    assert "BIG [0] o" in [row["target"] for row in model.table("rules", "obj", top=1000)]
    model.weights = {**model.weights, "words": 30.0}
    found = model.nbest(eats("plums"), 50)
    assert "plums o EAT" in [entry.text for entry in found]
    assert not any("BIG" in entry.words for entry in found)


@pytest.fixture(scope="module")
def particle_model():
    """WHAT also opens yes-no questions, and a fifth of the links for "what" lead there."""

    def asks(subject, thing, fronted):
        rows = [("did", "VBD", "aux"), (subject, "NN", "nsubj"), ("eat", "VB", "root")]
        rows.insert(0 if fronted else 3, (thing, "WP" if fronted else "NN", "obj"))
        words, tags, relations = zip(*rows, strict=True)
        verb = words.index("eat")
        return from_heads(words, tags, [-1 if w == "eat" else verb for w in words], relations)

    pairs = []
    for name in ["ann", "bob", "cy"] * 4:
        pairs += [
            (asks(name, "rice", False), f"WHAT {name.upper()} RICE EAT", "0-0 1-1 2-3 3-2")
        ] * 8
        pairs += [(asks(name, "what", True), f"{name.upper()} WHAT EAT", "0-1 2-0 3-2")] * 4
        pairs += [(asks(name, "what", True), f"WHAT {name.upper()} EAT", "0-0 2-1 3-2")]
        pairs += [(asks(name, "what", True), f"{name.upper()} EAT", "2-0 3-1")]
    trees, targets, links = map(list, zip(*pairs, strict=True))
    return tree2str.train(trees, targets, alignment=links), asks


@pytest.mark.parametrize("weights", [{"lm": 10.0}, {"words": 50.0}, {"words": -50.0}])
def test_a_question_has_its_question_word_once_and_in_place(particle_model, weights):
    model, asks = particle_model
    usual = dict(model.weights)
    try:
        model.weights = usual | weights
        words = model.translate(asks("dee", "what", True)).words
    finally:
        model.weights = usual
    assert words.count("WHAT") == 1 and words.index("WHAT") > words.index("dee")
    assert model.translate(asks("bob", "rice", False)).text == "WHAT BOB RICE EAT"


def test_a_derivation_has_each_order_decision(dependency_model):
    example = wh_questions.example(1, True, random.Random(3))
    words = example.dependencies.words  # what did A say that B bought ?
    found = dependency_model.translate(example.dependencies)
    decisions = {one.words: one for step in found.steps for one in step.orders}
    assert decisions[words[5], words[0]].head is None and decisions[words[0], words[6]].head == 1
    chance = decisions[words[0], words[6]].probability
    assert 0.9 < chance < 1
    assert f" {words[0]}<{words[6]}={chance:.2g}" in "\n".join(trace_lines(0, found))
    assert f"&lt;{words[6]}={chance:.2g}" in found.drawing("reordered").svg


@pytest.mark.parametrize("system", ["treelet", "fragment"])
def test_the_decisions_add_up_to_the_order_feature(system):
    trees = ["(S (NP (N a)) (VP (V b) (NP (N c))))", "(S (NP (N c)) (VP (V b) (NP (N a))))"] * 3
    targets, links = ["A C B", "C A B"] * 3, ["0-0 1-2 2-1"] * 6
    targets[0], links[0] = "B A C", "0-1 1-0 2-2"
    model = tree2str.train(trees, targets, system=system, alignment=links)
    model.weights = {**model.weights, "channel": -100.0}
    found = model.nbest(trees[0], 2)
    assert len(found) == 2
    for entry in found:
        total = sum(np.log(2 * one.probability) for step in entry.steps for one in step.orders)
        assert total and total == pytest.approx(entry.features["order"], abs=1e-4)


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


def test_a_word_with_an_unseen_tag_is_not_taken_for_another_word():
    def pair(word, relation, fine_tag, verb="go"):
        return from_heads([word, verb], ["N", "V"], [1, -1], [relation, "root"], [fine_tag, "V"])

    numbers = range(40)
    trees = [pair(f"n{'a' * n}", f"r{n}", "N") for n in numbers] * 3
    targets = [f"N{'b' * n} iku" for n in numbers] * 3
    model = tree2str.train(trees, targets, alignment=["0-0 1-1"] * len(trees))
    for n in numbers:
        assert model.translate(pair("naaa", f"r{n}", "unseen", "fly")).text == "Nbbb fly"
