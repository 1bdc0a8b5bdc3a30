"""The E-steps of IBM Models 1 and 2 and of the HMM, in either direction.

Forwards, each target word comes from one source word or from none. Backwards, the sides swap.
"""

from typing import Any, NamedTuple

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


class _Jumps(NamedTuple):
    """The HMM's transitions in one pair. A state is the last word linked to, counted from 1.

    p(word | state) = leave[state] * weight, where the weight of a near jump depends on its length
    alone, and those of far ones on the state alone. So no matrix of them is needed.
    """

    near: Array  # [length + REACH] zero for the far lengths
    mirrored: Array  # the same, back to front
    first: Array  # [word] p(word | state 0), before any link
    far_left: Array  # [state] the weight of each word that is far to its left
    far_right: Array
    leave: Array  # [state] zero for state 0


class _Trellis(NamedTuple):
    """Work space. `mass` and `gain` have their rows end to end, between zeros: see `_row`."""

    gaps: Array  # [word] in Model 2, the bin of its gap at this step
    jumps: _Jumps
    reached: Array  # [step, state] scaled forward probabilities
    linked: Array  # [step, word] the part of them that links at this step
    mass: Array  # [step, state] reached * leave
    gain: Array  # [step, word] the scaled backward probability of linking to it
    scale: Array  # [step] what its forward probabilities were multiplied by
    ahead: Array  # [state] scaled backward probabilities
    onward: Array  # [state] the sum over words of weight * gain
    first_flow: Array  # [word] expected first jumps, without the factor `first`


def expect(
    grid: Grid, backward: bool, emit: Array, emit_null: Array, moves: Array, markov: bool
) -> Expectation:
    """Posteriors under the HMM if `markov`, else Model 2, which even `moves` make Model 1.

    emit[cell] is t(word | linked word), and emit_null[token] is t(word | no word).
    """
    result = Expectation(np.empty(len(emit)), np.empty(len(emit_null)), np.zeros(MOVES_SHAPE))
    size = max(grid.source.lengths.max(initial=0), grid.target.lengths.max(initial=0)) + 1
    near = np.pad(moves[_INNER, 1:-1], 1)
    jumps = _Jumps(near, near[::-1].copy(), *np.empty((4, size)))
    squares, padded = np.empty((2, size, size)), np.empty((2, (size + 2) * (size + REACH)))
    work = _Trellis(np.empty(size, np.uint32), jumps, *squares, *padded, *np.empty((4, size)))
    _expect(grid, backward, emit, emit_null, moves, markov, work, result)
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
        first = grid.cell_starts[pair]
        strides = (words, 1) if backward else (1, steps)
        null = emit_null[made[pair] : made[pair + 1]]
        if markov:
            _fill_jumps(moves, words, work.jumps)
            _forward(emit[first:], strides, null, words, work)
            _finish(moves, words, steps, work, result.moves)
            _backward(emit[first:], strides, null, words, work, result.links[first:], result.moves)
            _count_near_and_first(words, steps, work, result.moves)
        else:
            bins = work.gaps[:words]
            _model2(emit[first:], strides, null, bins, moves, result.links[first:], result.moves)
        for position in range(steps):
            linked = 0.0
            for word in range(words):
                linked += result.links[first:][cell_at(strides, position, word)]
            result.unlinked[made[pair] + position] = max(1 - linked, 0.0)


@step
def cell_at(strides: tuple[int, int], position: int, word: int) -> Any:
    """The cell of a step and a word, from a pair's first. Unsigned, it needs no test for a sign."""
    return np.uint64(position * strides[0] + word * strides[1])


@step
def _gap_bin(word: int, words: int, position: int, steps: int) -> int:
    """The bin of the gap between two words' relative positions, from -1 to 1."""
    return int(((word + 0.5) / words - (position + 0.5) / steps + 1) * REACH + 0.5)


@step
def _model2(
    emit: Array,
    strides: tuple[int, int],
    null: Array,
    bins: Array,
    moves: Array,
    links: Array,
    gaps: Array,
) -> None:
    """Add one pair's gaps, and fill its links: posterior ∝ weight(gap) t(made word | word)."""
    words = len(bins)
    for position in range(len(null)):
        for word in range(words):
            bins[word] = _gap_bin(word, words, position, len(null))
        prior = total = 0.0
        for word in range(words):
            cell = cell_at(strides, position, word)
            weight = moves[0, bins[word]]
            links[cell] = weight * emit[cell]
            prior += weight
            total += links[cell]
        total += prior * null[position] * NULL_SHARE / (1 - NULL_SHARE)
        scale = 1 / total
        for word in range(words):
            cell = cell_at(strides, position, word)
            links[cell] *= scale
            gaps[0, bins[word]] += links[cell]


@step
def _jump_bin(state: int, word: int) -> int:
    """The bin of a jump. The middle one is a step to the next word."""
    return min(max(word - state, -REACH), REACH) + REACH


@step
def _fill_jumps(moves: Array, words: int, jumps: _Jumps) -> None:
    """p(word | state) ∝ weight(jump), summing to 1 - NULL_SHARE. Far jumps share their bin."""
    total = 0.0
    for word in range(words):
        sharing = words - REACH if word >= REACH else 1
        jumps.first[word] = moves[_FIRST, _jump_bin(0, word)] / sharing
        total += jumps.first[word]
    for word in range(words):
        jumps.first[word] *= (1 - NULL_SHARE) / total
    jumps.leave[0] = jumps.far_left[0] = jumps.far_right[0] = 0.0
    for state in range(1, words + 1):
        total = 0.0
        for own in range(_jump_bin(state, 0), _jump_bin(state, words - 1) + 1):
            total += moves[_INNER, own]
        jumps.leave[state] = (1 - NULL_SHARE) / total
        jumps.far_left[state] = moves[_INNER, 0] / max(state - REACH + 1, 1)
        jumps.far_right[state] = moves[_INNER, BINS - 1] / max(words - state - REACH, 1)


@step
def _row(position: int, words: int) -> int:
    """Where a step's row starts in `mass` and `gain`. REACH zeros come before and after it."""
    return REACH + position * (words + 1 + REACH)


@step
def _convolve(weights: Array, padded: Array, sums: Array) -> None:
    """sums[n] = Σ over k of weights[k] * padded[n + k]. The last of the BINS weights is zero."""
    for index in range(len(sums)):
        total = 0.0
        for offset in range(BINS - 1):
            total += weights[offset] * padded[index + offset]
        sums[index] = total


@step
def _forward(
    emit: Array, strides: tuple[int, int], null: Array, words: int, work: _Trellis
) -> None:
    """The forward probabilities, each step's divided by their sum.

    linked[step, word] = t(made word | word) Σ reached[step, state] p(word | state). A word that
    comes from no word leaves the state as it was.
    """
    jumps = work.jumps
    for cell in range(_row(len(null), words) + REACH):
        work.mass[cell] = work.gain[cell] = 0.0
    for state in range(words + 1):
        work.reached[0, state] = 1.0 if state == 0 else 0.0
    for position in range(len(null)):
        before, after = work.reached[position], work.reached[position + 1]
        row = _row(position, words)
        mass, linked = work.mass[row:], work.linked[position]
        for state in range(words + 1):
            mass[state] = before[state] * jumps.leave[state]
        _convolve(jumps.mirrored, work.mass[row - REACH :], linked[:words])
        rightwards = leftwards = 0.0
        for state in range(words - REACH):
            rightwards += mass[state] * jumps.far_right[state]
            linked[state + REACH] += rightwards
        for word in range(words - REACH, -1, -1):
            leftwards += mass[word + REACH] * jumps.far_left[word + REACH]
            linked[word] += leftwards
        total = stay = NULL_SHARE * null[position]
        for word in range(words):
            arriving = linked[word] + before[0] * jumps.first[word]
            linked[word] = arriving * emit[cell_at(strides, position, word)]
            total += linked[word]
        work.scale[position] = scale = 1 / total
        after[0] = before[0] * stay * scale
        for word in range(words):
            linked[word] *= scale
            after[word + 1] = linked[word] + before[word + 1] * stay * scale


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
    emit: Array,
    strides: tuple[int, int],
    null: Array,
    words: int,
    work: _Trellis,
    links: Array,
    counts: Array,
) -> None:
    """The backward probabilities, and from them each link's posterior and the far jumps' counts."""
    jumps, ahead, onward = work.jumps, work.ahead, work.onward
    work.first_flow[:words] = 0.0
    far_left = far_right = 0.0
    for position in range(len(null) - 1, -1, -1):
        row = _row(position, words)
        mass, gain = work.mass[row:], work.gain[row:]
        scale, from_start = work.scale[position], 0.0
        for word in range(words):
            cell = cell_at(strides, position, word)
            links[cell] = work.linked[position, word] * ahead[word + 1]
            gain[word] = emit[cell] * ahead[word + 1] * scale
            work.first_flow[word] += work.reached[position, 0] * gain[word]
            from_start += jumps.first[word] * gain[word]
        _convolve(jumps.near, work.gain[row - REACH :], onward[: words + 1])
        on_left = on_right = 0.0
        for word in range(words - REACH + 1):
            on_left += gain[word]
            far = jumps.far_left[word + REACH] * on_left
            onward[word + REACH] += far
            far_left += mass[word + REACH] * far
        for state in range(words - REACH - 1, 0, -1):
            on_right += gain[state + REACH]
            far = jumps.far_right[state] * on_right
            onward[state] += far
            far_right += mass[state] * far
        stay = NULL_SHARE * null[position] * scale
        for state in range(words + 1):
            ahead[state] = jumps.leave[state] * onward[state] + stay * ahead[state]
        ahead[0] += from_start
    counts[_INNER, 0] += far_left
    counts[_INNER, BINS - 1] += far_right


@step
def _count_near_and_first(words: int, steps: int, work: _Trellis, counts: Array) -> None:
    """A jump's count is the sum over steps and states of mass * weight * gain."""
    for word in range(words):
        counts[_FIRST, _jump_bin(0, word)] += work.first_flow[word] * work.jumps.first[word]
    mass = work.mass[REACH : _row(steps, words)]
    for own in range(1, BINS - 1):
        gain, total = work.gain[own:], 0.0
        for cell in range(len(mass)):
            total += mass[cell] * gain[cell]
        counts[_INNER, own] += work.jumps.near[own] * total
