import math
import random
from itertools import permutations

import numpy as np
import pytest

import tree2str
from tree2str.align.grid import Grid, index_cooccurrences
from tree2str.channel.em import ChannelTrainer
from tree2str.channel.encoding import encode_trees
from tree2str.channel.inside_outside import Events, inside_outside
from tree2str.channel.tables import NO_CHILD, ReorderTable
from tree2str.corpus.bitext import read_bitext
from tree2str.corpus.vocabulary import Vocabulary
from tree2str.runtime.arrays import Ragged
from tree2str.runtime.stash import Stash
from tree2str.runtime.workers import Workers


def test_unsmoothed_em_never_lowers_the_likelihood(demo):
    bitext = read_bitext(demo / "test.ptb", demo / "test.hi")
    sides = [tree.words for tree in bitext.trees], bitext.targets
    source, target = (Vocabulary.of(side).encode(side) for side in sides)
    labels = Vocabulary.of([node.label for node in tree.nodes] for tree in bitext.trees)
    corpus = index_cooccurrences([Grid.of(source, target)], Stash(), Workers(1))
    frequencies = [np.bincount(side.values) for side in (source, target)]
    trainer = ChannelTrainer(
        corpus,
        [encode_trees(bitext.trees, labels)],
        [np.ones(len(corpus.shards[0].load().cells))],
        frequencies,
        Stash(),
        Workers(1),
    )
    likelihoods = []
    for _ in range(15):
        counts, fit = trainer.expect(exact=True)
        trainer.tables = trainer.maximise(counts, smoothing=0)
        likelihoods.append(fit.log_likelihood)
    assert np.diff(likelihoods).min() > -1e-9
    assert likelihoods[-1] > likelihoods[0] + 100


def test_the_surveys_example():
    """Figure 3.4: PRP VB1 VB2 becomes PRP VB2 VB1, and VB TO and TO NN both swap."""
    tree = tree2str.as_tree(
        "(VB (PRP he) (VB1 adores) (VB2 (VB listening) (TO (TO to) (NN music))))"
    )
    labels = Vocabulary(node.label for node in tree.nodes)
    figure = {
        "PRP VB1 VB2": [0.074, 0.723, 0.061, 0.037, 0.083, 0.021],
        "VB TO": [0.251, 0.749],
        "TO NN": [0.107, 0.893],
    }
    sequences = [[*map(labels.find, key.split()), NO_CHILD, NO_CHILD][:4] for key in figure]
    probabilities = np.concatenate(list(figure.values()))
    table = ReorderTable(
        np.array(sequences), probabilities, probabilities, np.zeros(0, int), np.full(1, 0.5)
    )
    encoded = encode_trees([tree], labels)
    grid = Grid.of(Ragged.of([range(5)]), Ragged.of([range(5)]))
    translate = np.eye(5)[[0, 4, 3, 2, 1]].ravel()  # he music to listening adores
    insert = np.tile([1.0, 0, 0], (len(tree.nodes), 1))
    events = Events(table.look_up(encoded.sequences), insert, np.zeros(5), translate, np.zeros(5))
    score = inside_outside(grid, encoded.trees, events)[0][0]
    assert math.exp(score) == pytest.approx(0.723 * 0.749 * 0.893)


REORDER = {("A", "B", "P"): [0.1, 0.5, 0.05, 0.05, 0.2, 0.1], ("C", "D"): [0.3, 0.7]}
INSERTED = {"wa": 0.75, "ga": 0.25}


def sample(generator):
    leaves = {tag: f"{tag.lower()}{generator.randrange(3)}" for tag in "ABCD"}
    words = {tag: [word + generator.choices("XY", [0.8, 0.2])[0]] for tag, word in leaves.items()}
    if generator.random() < 0.25:
        words["C"] = []
    if generator.random() < 0.6:
        words["A"] += generator.choices(list(INSERTED), list(INSERTED.values()))
    for parent, children in (("P", ("C", "D")), ("S", ("A", "B", "P"))):
        order = generator.choices(list(permutations(children)), REORDER[children])[0]
        words[parent] = [word for child in order for word in words[child]]
    return "(S (A {A}) (B {B}) (P (C {C}) (D {D})))".format(**leaves), words["S"]


def test_training_recovers_known_tables():
    generator = random.Random(1)
    trees, targets = zip(*(sample(generator) for _ in range(15_000)), strict=True)
    model = tree2str.train(trees, targets, system="channel", iterations=20)
    for row in model.table("reorder"):
        rank = list(permutations(range(len(row["order"])))).index(tuple(row["order"]))
        assert row["probability"] == pytest.approx(REORDER[tuple(row["children"])][rank], abs=0.02)
    sides = {row["side"]: row["probability"] for row in model.table("insert", "S A")}
    assert sides == pytest.approx({"none": 0.4, "left": 0, "right": 0.6}, abs=0.02)
    for word, probability in INSERTED.items():
        assert model.table("insert", word)[0]["probability"] == pytest.approx(probability, abs=0.02)
    found = {row["target"]: row["probability"] for row in model.table("translate", "c1", top=3)}
    assert found == pytest.approx({"c1X": 0.6, None: 0.25, "c1Y": 0.15}, abs=0.02)


def test_an_unseen_sequence_is_ordered_by_its_pairs(channel):
    tree = "(VP (VBZ sees) (ADVP (RB daily)) (NP (DT the) (NN book)))"
    assert not channel.table("reorder", "VBZ ADVP NP")
    (step,) = [s for s in channel.translate(tree).steps if len(s.tails) == 3]
    assert step.template[-1] == 0
