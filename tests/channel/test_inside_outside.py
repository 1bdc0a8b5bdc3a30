import math
from itertools import permutations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.strategies import bracketed, dependency_trees, seeds
from tree2str import as_tree
from tree2str.align.grid import Grid
from tree2str.channel.encoding import encode_trees, prepare
from tree2str.channel.inside_outside import LEFT, NONE, RIGHT, Events, inside_outside
from tree2str.channel.viterbi import best_derivation
from tree2str.corpus.vocabulary import Vocabulary
from tree2str.runtime.arrays import Ragged
from tree2str.syntax.heads import default_head_rules
from tree2str.syntax.transforms import Transforms


def problem(tree, length, fill):
    tree = prepare(tree, Transforms((), default_head_rules()))
    trees = encode_trees([tree], Vocabulary([])).trees
    orders = sum(math.factorial(len(n.children)) for n in tree.nodes if len(n.children) > 1)
    words = len(tree.words)
    shapes = orders, (len(tree.nodes), 3), length, words * length, words
    grid = Grid.of(Ragged.of([range(words)]), Ragged.of([range(length)]))
    return grid, trees, Events(*map(fill, shapes))


def derivations(nodes, index, start, end, length):
    """Every derivation of a span, as a list of (table, index in it)."""
    for side, low, high in ((NONE, start, end), (LEFT, start + 1, end), (RIGHT, start, end - 1)):
        if low <= high:
            word = {NONE: [], LEFT: [("word", start)], RIGHT: [("word", end - 1)]}[side]
            for events in uninserted(nodes, index, low, high, length):
                yield [("insert", (index, side)), *word, *events]


def uninserted(nodes, index, start, end, length):
    children, width, position, _, first, _ = nodes[index].tolist()
    if width == 0:
        if end - start < 2:
            yield [
                ("translate", position * length + start) if end > start else ("delete", position)
            ]
        return
    for rank, order in enumerate(permutations(children[:width])):
        for cuts in product(range(start, end + 1), repeat=width - 1):
            ends = [start, *cuts, end]
            if ends == sorted(ends):
                parts = [
                    derivations(nodes, c, *ends[n : n + 2], length) for n, c in enumerate(order)
                ]
                for chosen in product(*parts):
                    yield [("reorder", first + rank)] * (width > 1) + sum(chosen, [])


FLAT = as_tree("(X (N a) (N b) (N c) (N d))")


@given(bracketed(3) | dependency_trees(3) | st.just(FLAT), st.integers(1, 3), seeds)
def test_scores_counts_and_best_derivation_equal_enumeration(tree, length, seed):
    grid, trees, probabilities = problem(tree, length, np.random.default_rng(seed).random)
    probabilities.reorder[probabilities.reorder < 0.4] = 0  # The kernel skips these orders.
    probabilities.reorder[trees.values["first_order"][trees.values["width"] > 1]] += 0.01
    expected, total, best = Events(*map(np.zeros_like, probabilities)), 0.0, (0.0, [])
    for events in derivations(trees.values, len(trees.values) - 1, 0, length, length):
        probability = math.prod(getattr(probabilities, table)[index] for table, index in events)
        total += probability
        best = max(
            best, (probability, sorted(divmod(i, length) for t, i in events if t == "translate"))
        )
        for table, index in events:
            getattr(expected, table)[index] += probability
    scores, counts = inside_outside(grid, trees, probabilities)
    assert math.exp(scores[0]) == pytest.approx(total)
    for found, wanted in zip(counts, expected, strict=True):
        assert found == pytest.approx(wanted / total)
    derivation = best_derivation(grid, trees, probabilities, 0)
    assert math.exp(derivation.log_probability) == pytest.approx(best[0])
    assert derivation.links == best[1]


@given(bracketed(25, 6), st.integers(4, 30), seeds)
def test_counts_are_the_gradient_on_targets_longer_than_a_vector(tree, length, seed):
    random = np.random.default_rng(seed)
    grid, trees, probabilities = problem(tree, length, random.random)
    scores, counts = inside_outside(grid, trees, probabilities)
    if length > len(trees.values) + len(tree.words):
        assert scores[0] == -np.inf and not any(part.any() for part in counts)
        return
    assert counts.translate.reshape(-1, length).sum(axis=0) + counts.word == pytest.approx(1)
    nudges = [random.normal(size=part.shape) * 1e-6 for part in probabilities]
    moved = Events(
        *(part * np.exp(nudge) for part, nudge in zip(probabilities, nudges, strict=True))
    )
    change = sum((count * nudge).sum() for count, nudge in zip(counts, nudges, strict=True))
    assert inside_outside(grid, trees, moved)[0][0] - scores[0] == pytest.approx(change, abs=1e-9)
    apart = inside_outside(grid, trees, probabilities, by_node=True)[1].word.reshape(-1, 2, length)
    assert apart.sum(axis=2) == pytest.approx(counts.insert[:, 1:])


@given(bracketed(25, 6), st.integers(4, 30), seeds)
def test_skipping_unlikely_spans_leaves_the_counts(tree, length, seed):
    random = np.random.default_rng(seed)
    sharp = problem(tree, min(length, 2 * len(tree.words)), lambda shape: random.random(shape) ** 9)
    counts, every = inside_outside(*sharp)[1], inside_outside(*sharp, negligible=-1.0)[1]
    for found, wanted in zip(counts, every, strict=True):
        assert found == pytest.approx(wanted, abs=1e-6)


@pytest.mark.parametrize("words, length", [(100, 1), (100, 100), (45, 100)])
def test_underflow_sets_no_pair_aside(words, length):
    tree = as_tree("(X " + "(N a)" * words + ")")
    grid, trees, probabilities = problem(tree, length, lambda shape: np.full(shape, 1e-9))
    probabilities.insert[:, NONE] = probabilities.translate[:length] = 1
    scores, counts = inside_outside(grid, trees, probabilities)
    assert -1e5 < scores[0] < -700
    assert counts.translate.sum() + counts.word.sum() == pytest.approx(length)
