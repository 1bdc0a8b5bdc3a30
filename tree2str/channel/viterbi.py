"""The single best derivation of a sentence pair: inside, with max in place of sum."""

from functools import reduce
from typing import NamedTuple

import numpy as np

from tree2str.align.grid import Grid
from tree2str.channel.inside_outside import LEFT, NONE, RIGHT, Events
from tree2str.channel.orders import ORDERS
from tree2str.formats.links import Links
from tree2str.runtime.arrays import Array, Ragged


class Derivation(NamedTuple):
    log_probability: float
    links: Links


def best_derivation(grid: Grid, trees: Ragged, probabilities: Events, pair: int) -> Derivation:
    """For one of the pairs that `inside_outside` takes."""
    nodes = trees.row(pair)
    with np.errstate(divide="ignore"):
        r = np.log(probabilities.reorder)
        n = np.log(Ragged(trees.starts, probabilities.insert).row(pair))
        w = np.log(Ragged(grid.target.starts, probabilities.word).row(pair))
        t = np.log(grid.matrix(probabilities.translate, pair))
        deleted = np.log(Ragged(grid.source.starts, probabilities.delete).row(pair))
    size = len(w) + 1
    word = _diagonal(w, 1)
    after: list[Array] = []

    def orders(index: int) -> list[tuple[float, list[int]]]:
        children, width, _, _, first, _ = nodes[index].tolist()
        return [
            (r[first + rank] if width > 1 else 0.0, [children[place] for place in order])
            for rank, order in enumerate(ORDERS[width])
        ]

    def insertions(index: int, inner: Array) -> Array:
        ways = {NONE: inner, LEFT: _times(word, inner), RIGHT: _times(inner, word)}
        return np.array([n[index, side] + ways[side] for side in (NONE, LEFT, RIGHT)])

    before: list[Array] = []
    for index, (_, width, position, *_) in enumerate(nodes.tolist()):
        if width == 0:
            ways = [_diagonal(t[position], 1), _diagonal(np.full(size, deleted[position]), 0)]
        else:
            ways = [p + reduce(_times, [after[c] for c in order]) for p, order in orders(index)]
        before.append(np.max(ways, axis=0))
        after.append(insertions(index, before[-1]).max(axis=0))

    links: Links = []
    best = float(after[-1][0, -1])
    stack = [(len(nodes) - 1, 0, len(w))] if np.isfinite(best) else []
    while stack:
        index, start, end = stack.pop()
        side = insertions(index, before[index])[:, start, end].argmax()
        start, end = start + int(side == LEFT), end - int(side == RIGHT)
        if nodes[index]["width"] == 0:
            links += [(int(nodes[index]["position"]), start)] * (end - start)
            continue
        scored = [
            (p + score, spans)
            for p, order in orders(index)
            for score, spans in [_split([(c, after[c]) for c in order], start, end)]
        ]
        stack += max(scored, key=lambda way: way[0])[1]
    return Derivation(best, sorted(links))


def _diagonal(values: Array, length: int) -> Array:
    """A span matrix that holds only the spans of one length."""
    matrix = np.full((len(values) + length,) * 2, -np.inf)
    matrix[np.arange(len(values)), np.arange(len(values)) + length] = values
    return matrix


def _times(left: Array, right: Array) -> Array:
    """The product of two span matrices of logs, with max in place of sum."""
    return (left[:, :, None] + right[None, :, :]).max(axis=1)


def _split(
    children: list[tuple[int, Array]], start: int, end: int
) -> tuple[float, list[tuple[int, int, int]]]:
    """The best way for children in this order to share a span: its score, and their spans."""
    reached = [children[0][1][start]]
    for _, matrix in children[1:]:
        reached.append((reached[-1][:, None] + matrix).max(axis=0))
    score, spans = reached[-1][end], []
    for rank in range(len(children) - 1, -1, -1):
        child, matrix = children[rank]
        middle = int((reached[rank - 1] + matrix[:, end]).argmax()) if rank else start
        spans.append((child, middle, end))
        end = middle
    return score, spans
