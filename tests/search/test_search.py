from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.strategies import seeds, sentences
from tree2str.lm.kneser_ney import estimate
from tree2str.runtime.arrays import Ragged
from tree2str.search.cube import cube_prune
from tree2str.search.hypergraph import Edges, Hypergraph, Rules, slot
from tree2str.search.kbest import k_best
from tree2str.search.prospects import FULL_SHARE, FULL_WIDTH, Prospects
from tree2str.search.ranking import Scoring


@st.composite
def forests(draw):
    """Bundles as (head, tails, templates). Word 4 is unknown to the models."""
    bundles = []
    for head in range(draw(st.integers(1, 4))):
        for _ in range(draw(st.integers(1, 2))):
            tails = (
                draw(st.lists(st.integers(0, head - 1), max_size=3, unique=True)) if head else []
            )
            slots = [slot(tail) for tail in range(len(tails))]
            templates = st.lists(st.integers(0, 4), max_size=3).flatmap(
                lambda words, slots=slots: st.permutations(words + slots)
            )
            bundles.append((head, tails, draw(st.lists(templates, min_size=1, max_size=2))))
    return bundles


def edges_of(bundles, random):
    heads, tails, templates = zip(*bundles, strict=True)
    flat = Ragged.of(template for group in templates for template in group)
    rules = Rules.of(flat, random.normal(size=(flat.size, 2)).astype(np.float32), "fragment")
    return Edges(np.array(heads), Ragged.of(tails), np.array([len(t) for t in templates]), rules)


def assemble(bundles, random):
    return Hypergraph.assemble([bundles[-1][0] + 1], [edges_of(bundles, random)])


def exhaustive(forest, weights):
    """Each string of the goal, with its best score before the n-gram models."""
    best = []
    for start, end in zip(forest.node_starts, forest.node_starts[1:], strict=False):
        found = {}
        for bundle in range(start, end):
            _, _, first, size = forest.bundles[bundle].tolist()
            options = [best[tail].items() for tail in forest.tails_of(bundle)]
            for rule, *parts in product(range(first, first + size), *options):
                symbols = forest.rules.templates.row(rule).tolist()
                words = sum(((s,) if s >= 0 else parts[-1 - s][0] for s in symbols), ())
                score = forest.rules.features[rule] @ weights[:2] + sum(s for _, s in parts)
                found[words] = max(found.get(words, -np.inf), score)
        best.append(found)
    return best[-1]


@given(
    forests(),
    sentences(min_size=1, max_size=12),
    st.lists(st.integers(1, 5), min_size=1, max_size=3),
    seeds,
)
def test_a_wide_beam_equals_exhaustive_search(bundles, text, orders, seed):
    random = np.random.default_rng(seed)
    forest, weights = assemble(bundles, random), random.normal(size=2 + len(orders))
    models = [
        estimate(Ragged.of(text), np.arange(4) // (n + 1), order, 5 - 2 * n)
        for n, order in enumerate(orders)
    ]
    expected = {
        words: score + weights[2:] @ [model.score(words) for model in models]
        for words, score in exhaustive(forest, weights).items()
    }
    (best,) = k_best(cube_prune(forest, models, weights, 20_000), weights, 300)
    strings = list(map(tuple, best.words.rows()))
    assert len(set(strings)) == len(strings) == min(300, len(expected))
    assert best.scores == pytest.approx(sorted(expected.values(), reverse=True)[:300], abs=1e-4)
    assert best.scores == pytest.approx([expected[words] for words in strings], abs=1e-4)
    assert best.features @ weights == pytest.approx(best.scores)


@given(st.lists(forests(), min_size=2, max_size=3), sentences(min_size=1), st.integers(1, 9), seeds)
def test_sentences_searched_together_get_what_each_gets_alone(several, text, beam, seed):
    models, weights = [estimate(Ragged.of(text), np.arange(4), 3)], np.ones(3)
    sizes = [bundles[-1][0] + 1 for bundles in several]
    parts = [edges_of(bundles, np.random.default_rng(seed)) for bundles in several]
    moved = [part.renumbered(np.arange(4) + sum(sizes[:n])) for n, part in enumerate(parts)]

    def lists(nodes, edges):
        chart = cube_prune(Hypergraph.assemble(nodes, edges), models, weights, beam)
        return [(b.words.rows(), b.features.tolist()) for b in k_best(chart, weights, 5)]

    alone = [lists([size], [part])[0] for size, part in zip(sizes, parts, strict=True)]
    assert lists(sizes, moved) == alone


@given(forests(), sentences(min_size=1, max_size=12), st.integers(1, 4), seeds)
def test_a_narrow_beam_still_scores_its_strings_exactly(bundles, text, beam, seed):
    forest, weights = assemble(bundles, np.random.default_rng(seed)), np.ones(3)
    model = estimate(Ragged.of(text), np.arange(4), 4)
    (best,) = k_best(cube_prune(forest, [model], weights, beam), weights, 10)
    assert best.features[:, 2] == pytest.approx(
        [model.score(w) for w in best.words.rows()], abs=1e-4
    )
    assert set(map(tuple, best.words.rows())) <= set(exhaustive(forest, weights))


@given(forests(), sentences(min_size=1), seeds)
def test_a_node_s_share_of_the_beam_follows_its_width_and_its_best_derivation(bundles, text, seed):
    forest, weights = assemble(bundles, np.random.default_rng(seed)), np.ones(3)
    scoring = Scoring.of(forest, [estimate(Ragged.of(text), np.arange(4), 2)], weights)
    shares = Prospects.of(forest, scoring).shares(forest.goals, unit=2.0)
    derivations = []  # [node] each one's estimate, width and nodes
    for node in range(len(shares)):
        found = []
        for bundle in range(*forest.node_starts[node : node + 2]):
            _, _, first, size = forest.bundles[bundle].tolist()
            best = scoring.estimates[first : first + size].max()
            for parts in product(*(derivations[tail] for tail in forest.tails_of(bundle))):
                score, width = best + sum(p[0] for p in parts), sum(p[1] for p in parts) or 1
                found.append((score, width, {node}.union(*(p[2] for p in parts))))
        derivations.append(found)
    widths = np.array([max(width for _, width, _ in own) for own in derivations])
    through = np.array(
        [
            max((score for score, _, nodes in derivations[-1] if node in nodes), default=-np.inf)
            for node in range(len(shares))
        ]
    )
    by_width = FULL_SHARE * np.minimum(widths / min(widths[-1], FULL_WIDTH), 1)
    assert shares == pytest.approx(by_width / (1 + (through[-1] - through) / 2))


def test_an_edge_of_many_tails_varies_those_that_cost_least():
    """Each of 60 tails has a second word, which costs less the later the tail."""
    tails = np.arange(60)
    edges = edges_of(
        [*((tail, [], [[0], [1]]) for tail in tails), (60, tails, [list(map(slot, tails))])],
        np.random.default_rng(0),
    )
    edges.rules.features[:] = 0
    edges.rules.features[1:120:2, 0] = tails - 160
    model, weights = estimate(Ragged.of([[0, 1]]), np.arange(2), 2), np.array([1.0, 0, 0])
    chart = cube_prune(Hypergraph.assemble([61], [edges]), [model], weights, 20, even=True)
    (best,) = k_best(chart, weights, 6)
    assert best.scores.tolist() == [0, -101, -102, -103, -104, -105]
    assert [row.index(1) for row in best.words.rows()[1:]] == [59, 58, 57, 56, 55]
