from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.strategies import seeds
from tree2str.align.aligned import links_of
from tree2str.align.grid import Grid
from tree2str.align.posteriors import MOVES_SHAPE, NULL_SHARE, REACH, expect
from tree2str.align.symmetrize import symmetrize
from tree2str.runtime.arrays import Ragged


def grid_of(rows, columns):
    return Grid.of(Ragged.of([range(rows)]), Ragged.of([range(columns)]))


def hmm_prior(path, words, moves):
    state, chance, used = 0, 1.0, np.zeros(MOVES_SHAPE)
    for word in path:
        if word is None:
            chance *= NULL_SHARE
            continue
        row = int(state == 0)
        weights = moves[row, np.arange(words) - state + REACH]
        chance *= (1 - NULL_SHARE) * weights[word] / weights.sum()
        used[row, word - state + REACH] += 1
        state = word + 1
    used[2, words - state + REACH] += 1
    return chance * moves[2, words - state + REACH], used


def model2_prior(path, words, moves):
    chance, used = 1.0, np.zeros(MOVES_SHAPE)
    for step, word in enumerate(path):
        gaps = (np.arange(words) + 0.5) / words - (step + 0.5) / len(path)
        bins = ((gaps + 1) * REACH + 0.5).astype(int)
        if word is None:
            chance *= NULL_SHARE
        else:
            chance *= (1 - NULL_SHARE) * moves[0, bins[word]] / moves[0, bins].sum()
            used[0, bins[word]] += 1
    return chance, used


@given(st.integers(1, 3), st.integers(1, 3), st.booleans(), st.booleans(), seeds)
def test_posteriors_equal_enumeration(words, steps, backward, markov, seed):
    random = np.random.default_rng(seed)
    emit, null, moves = (
        random.random((words, steps)),
        random.random(steps),
        random.random(MOVES_SHAPE),
    )
    links, moved, total = np.zeros_like(emit), np.zeros(MOVES_SHAPE), 0.0
    for path in product([None, *range(words)], repeat=steps):
        chance, used = (hmm_prior if markov else model2_prior)(path, words, moves)
        chance *= np.prod([null[j] if i is None else emit[i, j] for j, i in enumerate(path)])
        total += chance
        moved += chance * used
        for j, i in enumerate(path):
            if i is not None:
                links[i, j] += chance
    unlinked = 1 - links.sum(axis=0) / total
    if backward:
        emit, links = emit.T, links.T
    found = expect(grid_of(*emit.shape), backward, emit.ravel(), null, moves, markov)
    assert found.links == pytest.approx(links.ravel() / total)
    assert found.unlinked == pytest.approx(unlinked)
    assert found.moves == pytest.approx(moved / total)


@pytest.mark.parametrize(
    "how, extra",
    [
        ("intersection", []),
        ("forward", [[0, 1], [0, 5]]),
        ("backward", [[3, 3]]),
        ("union", [[0, 1], [0, 5], [3, 3]]),
        ("grow-diag", [[0, 1]]),
        ("grow-diag-final-and", [[0, 1], [3, 3]]),
        ("grow-diag-final", [[0, 1], [0, 5], [3, 3]]),
    ],
)
def test_symmetrisations(how, extra):
    forward, backward, grid = np.zeros((4, 6)), np.zeros((4, 6)), grid_of(4, 6)
    forward[0, [0, 1, 5]] = backward[[0, 3], [0, 3]] = 0.9
    linked = symmetrize(grid, [forward.ravel()], backward.ravel(), how)
    assert links_of(grid, linked).rows() == [[[0, 0], *extra]]
