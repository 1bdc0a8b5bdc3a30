"""The E-steps of IBM Models 1 and 2 and of the HMM, in either direction.

Forwards, each target word comes from one source word or from none. Backwards, the sides swap.
"""

from typing import NamedTuple

import numpy as np

from tree2str.align.grid import Grid
from tree2str.runtime.arrays import Array
from tree2str.runtime.jit import kernel, step

#: The prior probability that a word comes from no word.
NULL_SHARE = 0.2
#: Model 2 bins the gap between two relative positions; the HMM bins jumps, sharing the far ones.
REACH = 10
BINS = 2 * REACH + 1
#: The HMM has separate weights for a sentence's first jump, and for the jump to its end.
MOVES_SHAPE = (3, BINS)
_INNER, _FIRST, _FINAL = 0, 1, 2


class Expectation(NamedTuple):
    links: Array  # [cell] the posterior of each link
    unlinked: Array  # [token] the posterior that it comes from no word
    moves: Array  # MOVES_SHAPE: expected jumps (HMM), or in its first row gaps (Model 2)


class _Trellis(NamedTuple):
    """Work space. A state is the last word linked to, counted from 1, or 0 before any."""

    moves: Array  # [state, word] transition probabilities
    flow: Array  # [state, word] expected transitions, without the factor `moves`
    reached: Array  # [step, state] scaled forward probabilities
    linked: Array  # [step, word] the part of them that links at this step
    scale: Array  # [step]
    ahead: Array  # [state] scaled backward probabilities
    gain: Array  # [word]


def expect(
    grid: Grid, backward: bool, emit: Array, emit_null: Array, moves: Array, markov: bool
) -> Expectation:
    """Posteriors under the HMM if `markov`, else Model 2, which even `moves` make Model 1.

    emit[cell] is t(word | linked word), and emit_null[token] is t(word | no word).
    """
    result = Expectation(np.empty(len(emit)), np.empty(len(emit_null)), np.zeros(MOVES_SHAPE))
    size = max(grid.source.lengths.max(initial=0), grid.target.lengths.max(initial=0)) + 1
    squares, lines = np.empty((4, size, size)), np.empty((3, size))
    _expect(grid, backward, emit, emit_null, moves, markov, _Trellis(*squares, *lines), result)
    return result


@kernel
def _expect(
    grid: Grid,
    backward: bool,
    emit: Array,
    emit_null: Array,
    moves: Array,
    markov: bool,
    work: _Trellis,
    result: Expectation,
) -> None:
    """Fill `result`, pair by pair. A step makes one word, from one of the given words or none."""
    given = grid.target.starts if backward else grid.source.starts
    made = grid.source.starts if backward else grid.target.starts
    for pair in range(len(given) - 1):
        words, steps = given[pair + 1] - given[pair], made[pair + 1] - made[pair]
        # The cell of a step and a word is first + step * strides[0] + word * strides[1].
        first = grid.cell_starts[pair]
        strides = (words, 1) if backward else (1, steps)
        null = emit_null[made[pair] : made[pair + 1]]
        if markov:
            _fill_moves(moves, words, work)
            _forward(emit[first:], strides, null, words, work)
            _finish(moves, words, steps, work, result.moves)
            _backward(emit[first:], strides, null, words, work, result.links[first:])
            for state in range(words + 1):
                for word in range(words):
                    flow = work.flow[state, word] * work.moves[state, word]
                    result.moves[_FIRST if state == 0 else _INNER, _jump_bin(state, word)] += flow
        else:
            _model2(emit[first:], strides, null, words, moves, result.links[first:], result.moves)
        for position in range(steps):
            linked = 0.0
            for word in range(words):
                linked += result.links[first + position * strides[0] + word * strides[1]]
            result.unlinked[made[pair] + position] = max(1 - linked, 0.0)


@step
def _gap_bin(word: int, words: int, position: int, steps: int) -> int:
    """The bin of the gap between two words' relative positions, from -1 to 1."""
    return int(((word + 0.5) / words - (position + 0.5) / steps + 1) * REACH + 0.5)


@step
def _model2(
    emit: Array,
    strides: tuple[int, int],
    null: Array,
    words: int,
    moves: Array,
    links: Array,
    gaps: Array,
) -> None:
    """Add one pair's gaps, and fill its links: posterior ∝ weight(gap) t(made word | word)."""
    for position in range(len(null)):
        prior = total = 0.0
        for word in range(words):
            cell = position * strides[0] + word * strides[1]
            weight = moves[0, _gap_bin(word, words, position, len(null))]
            links[cell] = weight * emit[cell]
            prior += weight
            total += links[cell]
        total += prior * null[position] * NULL_SHARE / (1 - NULL_SHARE)
        for word in range(words):
            cell = position * strides[0] + word * strides[1]
            links[cell] /= total
            gaps[0, _gap_bin(word, words, position, len(null))] += links[cell]


@step
def _jump_bin(state: int, word: int) -> int:
    """The bin of a jump. The middle one is a step to the next word."""
    return min(max(word - state, -REACH), REACH) + REACH


@step
def _fill_moves(moves: Array, words: int, work: _Trellis) -> None:
    """p(word | state) ∝ weight(jump), summing to 1 - NULL_SHARE. Far jumps share their bin."""
    for state in range(words + 1):
        total = 0.0
        for word in range(words):
            weight = moves[_FIRST if state == 0 else _INNER, _jump_bin(state, word)]
            if word - state >= REACH:
                weight /= words - state - REACH
            elif word - state <= -REACH:
                weight /= state - REACH + 1
            work.moves[state, word] = weight
            work.flow[state, word] = 0.0
            total += weight
        for word in range(words):
            work.moves[state, word] *= (1 - NULL_SHARE) / total


@step
def _forward(
    emit: Array, strides: tuple[int, int], null: Array, words: int, work: _Trellis
) -> None:
    """The forward probabilities, each step's divided by their sum.

    linked[step, word] = t(made word | word) Σ reached[step, state] p(word | state). A word that
    comes from no word leaves the state as it was.
    """
    reached, linked = work.reached, work.linked
    for state in range(words + 1):
        reached[0, state] = 1.0 if state == 0 else 0.0
    for position in range(len(null)):
        for word in range(words):
            linked[position, word] = 0.0
        for state in range(words + 1):
            mass = reached[position, state]
            for word in range(words):
                linked[position, word] += mass * work.moves[state, word]
        stay = NULL_SHARE * null[position]
        total = stay
        for word in range(words):
            linked[position, word] *= emit[position * strides[0] + word * strides[1]]
            total += linked[position, word]
        work.scale[position] = total
        reached[position + 1, 0] = reached[position, 0] * stay / total
        for word in range(words):
            linked[position, word] /= total
            kept = reached[position, word + 1] * stay / total
            reached[position + 1, word + 1] = linked[position, word] + kept


@step
def _finish(moves: Array, words: int, steps: int, work: _Trellis, jumps: Array) -> None:
    """The jump to the end, without which a full stop is as likely to come from no word."""
    total = 0.0
    for state in range(words + 1):
        sharing = words - REACH + 1 if words - state >= REACH else 1
        work.ahead[state] = moves[_FINAL, _jump_bin(state, words)] / sharing
        total += work.reached[steps, state] * work.ahead[state]
    for state in range(words + 1):
        work.ahead[state] /= total
        jumps[_FINAL, _jump_bin(state, words)] += work.reached[steps, state] * work.ahead[state]


@step
def _backward(
    emit: Array, strides: tuple[int, int], null: Array, words: int, work: _Trellis, links: Array
) -> None:
    """The backward probabilities, and from them each link's posterior and each jump's flow."""
    ahead, gain = work.ahead, work.gain
    for position in range(len(null) - 1, -1, -1):
        for word in range(words):
            cell = position * strides[0] + word * strides[1]
            links[cell] = work.linked[position, word] * ahead[word + 1]
            gain[word] = emit[cell] * ahead[word + 1] / work.scale[position]
        stay = NULL_SHARE * null[position] / work.scale[position]
        for state in range(words + 1):
            mass, total = work.reached[position, state], 0.0
            for word in range(words):
                total += work.moves[state, word] * gain[word]
                work.flow[state, word] += mass * gain[word]
            ahead[state] = total + stay * ahead[state]
