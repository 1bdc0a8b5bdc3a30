"""The E-step of an HMM that knows near from far, but not left from right.

The usual HMM learns that the next word tends to come from the next word, and so favours links that
keep the source's order. Here a jump's weight depends on its length alone, and a sentence may start
anywhere. Reversing either sentence only mirrors the posteriors, so they favour no order.
"""

from typing import NamedTuple

import numpy as np

from tree2str.align.grid import Grid
from tree2str.align.posteriors import NULL_SHARE, cell_at
from tree2str.runtime.arrays import Array
from tree2str.runtime.jit import kernel, step

#: A jump of d words has weight NEAR * DECAY ** d + FAR / (sentence length). To stay on the same
#: word has STAY in place of the first term.
NEAR, DECAY, STAY, FAR = 0.225, 0.6, 0.07, 0.25


class _Trellis(NamedTuple):
    """Work space. A state is the last word linked to."""

    reached: Array  # [step, state] scaled forward probabilities
    scale: Array  # [step] what they were multiplied by
    leave: Array  # [state] what turns the weights of its jumps into probabilities
    ahead: Array  # [state] scaled backward probabilities
    mass: Array  # [word] what `_spread` takes
    spread: Array  # [word] and what it gives


def link_posteriors(grid: Grid, backward: bool, emit: Array, emit_null: Array) -> Array:
    """[cell] the posterior of each link.

    Forwards, emit[cell] is t(target word | source word) and emit_null[target token] is
    t(target word | no word). Backwards, the sides swap.
    """
    links = np.empty(len(emit))
    size = max(grid.source.lengths.max(initial=0), grid.target.lengths.max(initial=0)) + 1
    work = _Trellis(np.empty((size, size)), *np.empty((5, size)))
    _link_posteriors(grid, backward, emit, emit_null, work, links)
    return links


@kernel
def _link_posteriors(
    grid: Grid, backward: bool, emit: Array, emit_null: Array, work: _Trellis, links: Array
) -> None:
    """Fill `links`, pair by pair. A step makes one word, from one of the given words or none."""
    given = grid.target.starts if backward else grid.source.starts
    made = grid.source.starts if backward else grid.target.starts
    for pair in range(len(given) - 1):
        words, null = given[pair + 1] - given[pair], emit_null[made[pair] : made[pair + 1]]
        first = grid.cell_starts[pair]
        strides = (words, 1) if backward else (1, len(null))
        for state in range(words):
            work.mass[state] = 1.0
        _spread(words, work)
        for state in range(words):
            work.leave[state] = (1 - NULL_SHARE) / work.spread[state]
        _forward(emit[first:], strides, null, words, work, links[first:])
        _backward(emit[first:], strides, null, words, work, links[first:])


@step
def _spread(words: int, work: _Trellis) -> None:
    """spread[word] = Σ over others of mass[other] * weight(jump between them).

    The weights fall geometrically, so one sweep each way gives every sum.
    """
    mass, spread, total = work.mass[:words], work.spread[:words], 0.0
    for word in range(words):
        total += mass[word]
    for word in range(words):
        spread[word] = (STAY - 2 * NEAR) * mass[word] + FAR * total / words
    before = after = 0.0  # Each counts the word's own mass too, which is taken out above.
    for word in range(words):
        mirrored = np.uint64(words - 1 - word)
        before = DECAY * before + mass[word]
        after = DECAY * after + mass[mirrored]
        spread[word] += NEAR * before
        spread[mirrored] += NEAR * after


@step
def _forward(
    emit: Array, strides: tuple[int, int], null: Array, words: int, work: _Trellis, links: Array
) -> None:
    """The forward probabilities. `links` gets the part of them that links at each step.

    The first state is drawn from the jumps' stationary distribution, which makes the chain read the
    same both ways. A word that comes from no word leaves the state as it was.
    """
    total = 0.0
    for state in range(words):
        total += 1 / work.leave[state]
    for state in range(words):
        work.reached[0, state] = 1 / (work.leave[state] * total)
    for position in range(len(null)):
        for state in range(words):
            work.mass[state] = work.reached[position, state] * work.leave[state]
        _spread(words, work)
        total = stay = NULL_SHARE * null[position]
        for word in range(words):
            work.spread[word] *= emit[cell_at(strides, position, word)]
            total += work.spread[word]
        work.scale[position] = scale = 1 / total
        for word in range(words):
            linked = work.spread[word] * scale
            links[cell_at(strides, position, word)] = linked
            work.reached[position + 1, word] = linked + work.reached[position, word] * stay * scale


@step
def _backward(
    emit: Array, strides: tuple[int, int], null: Array, words: int, work: _Trellis, links: Array
) -> None:
    """Multiply `links` by the backward probabilities, which makes them posteriors."""
    for state in range(words):
        work.ahead[state] = 1.0
    for position in range(len(null) - 1, -1, -1):
        for word in range(words):
            cell = cell_at(strides, position, word)
            links[cell] *= work.ahead[word]
            work.mass[word] = emit[cell] * work.ahead[word]
        _spread(words, work)
        stay = NULL_SHARE * null[position]
        for state in range(words):
            onward = work.leave[state] * work.spread[state] + stay * work.ahead[state]
            work.ahead[state] = onward * work.scale[position]
