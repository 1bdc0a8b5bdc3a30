from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.strategies import seeds
from tree2str.align.grid import Grid
from tree2str.align.nearness import DECAY, FAR, NEAR, STAY, link_posteriors
from tree2str.align.posteriors import NULL_SHARE
from tree2str.align.reliable import reliable_links
from tree2str.corpus.vocabulary import Vocabulary
from tree2str.runtime.arrays import Ragged
from tree2str.runtime.workers import Workers


def enumerated(emit, null):
    """[word, step] posteriors, from every first state and every alignment."""
    words, steps = emit.shape
    lengths = abs(np.subtract.outer(range(words), range(words)))
    weights = np.where(lengths, NEAR * DECAY**lengths, STAY) + FAR / words
    links, total = np.zeros_like(emit), 0.0
    for state, *alignment in product(range(words), *[range(-1, words)] * steps):
        probability = weights[state].sum()
        for position, word in enumerate(alignment):
            if word < 0:
                probability *= NULL_SHARE * null[position]
            else:
                jump = weights[state, word] / weights[state].sum()
                probability *= (1 - NULL_SHARE) * jump * emit[word, position]
                state = word
        total += probability
        for position, word in enumerate(alignment):
            if word >= 0:
                links[word, position] += probability
    return links / total


@given(st.integers(1, 4), st.integers(1, 4), st.booleans(), seeds)
def test_posteriors_equal_enumeration(sources, targets, backward, seed):
    random = np.random.default_rng(seed)
    grid = Grid.of(Ragged.of([[0], range(sources)]), Ragged.of([[0], range(targets)]))
    emit, null = random.random(1 + sources * targets), random.random(5)
    null = null[: 1 + (sources if backward else targets)]
    found = grid.matrix(link_posteriors(grid, backward, emit, null), 1)
    if backward:
        assert found == pytest.approx(enumerated(grid.matrix(emit, 1).T, null[1:]).T)
    else:
        assert found == pytest.approx(enumerated(grid.matrix(emit, 1), null[1:]))


def link(sources, targets):
    vocabularies = Vocabulary.of(sources), Vocabulary.of(targets)
    sides = vocabularies[0].encode(sources), vocabularies[1].encode(targets)
    return reliable_links(*sides, vocabularies, Workers(1))


def shuffled_pairs():
    random = np.random.default_rng(0)
    sources = [[f"noun{n}" for n in random.choice(30, 5, replace=False)] for _ in range(100)]
    return sources, [[f"nom{word[4:]}" for word in random.permutation(s)] for s in sources]


def test_words_are_linked_wherever_they_went_and_reversal_changes_nothing():
    sources, targets = shuffled_pairs()
    right = [t.index(f"nom{w[4:]}") for s, t in zip(sources, targets, strict=True) for w in s]
    found, mirrored = link(sources, targets), link(sources, [t[::-1] for t in targets])
    assert found.positions.tolist() == right
    assert found.posteriors.min() > 0.5
    assert (4 - mirrored.positions).tolist() == right
    assert mirrored.posteriors == pytest.approx(found.posteriors)


def test_a_link_needs_another_pair_or_a_shared_stem_or_spelling():
    sources, targets = shuffled_pairs()
    rare = {"zebra": "zèbre", "Oslo": "oslo", "walking": "marchant", "walkin": "marcher"}
    for word, translation in rare.items():
        sources.append([word, "noun1"])
        targets.append([translation, "nom1"])
    alone, *supported = link(sources, targets).posteriors[-8::2]
    assert alone < 0.01
    assert min(supported) > 0.8
