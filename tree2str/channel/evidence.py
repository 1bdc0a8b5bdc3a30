"""What the links show of each node's order.

A child whose words are all dropped has no place in the target. Inside-outside still gives it one,
which only repeats what r said already, and it drops any link that fits no order of the tree. So the
table that is stored is counted from links. A node's translated children stand in a partial order,
and `ReorderTable.estimate` learns r from those.
"""

import numpy as np

from tree2str.align.grid import Grid
from tree2str.channel.orders import MAX_WIDTH, PARTIAL_ORDERS
from tree2str.channel.tables import TranslateTable
from tree2str.runtime.arrays import Array, Ragged, Records, blocks, halves_of
from tree2str.runtime.jit import kernel

#: A link counts from this posterior, and weighs as this power of it, so that a sure link decides.
LEAST_POSTERIOR = 0.15
SHARPNESS = 3
#: In a small corpus a doubtful link is mostly a guess from position, so more is asked of it.
#: The sizes are in links, and between them the least posterior falls evenly with their logarithm.
SMALL_CORPUS, LARGE_CORPUS, LEAST_IF_SMALL = 20_000, 200_000, 0.5
#: The stems of its words must have so many links, since a link made once may come from position.
LEAST_LINKS = 1.8
#: Its words must fit the tree in this share of their links, but for a few. Two that seldom do are
#: a near miss.
LEAST_FITTING, EXCUSED = 0.45, 2
#: The source word must bring the other with it in this share of their links. "is" is often linked
#: to a topic particle that most sentences have anyway.
LEAST_BROUGHT = 0.55
#: The links of a word that is dropped this often, as an article may be, are stray.
MOST_DROPPED = 0.99

_UNTRANSLATED = -1.0


def _code(partial: tuple[int, ...]) -> int:
    return sum((child + 1) * (MAX_WIDTH + 1) ** rank for rank, child in enumerate(partial))


#: _NUMBERS[width, _code(partial order)] is its place in PARTIAL_ORDERS. One child shows no order.
_NUMBERS = np.zeros((MAX_WIDTH + 1, (MAX_WIDTH + 1) ** MAX_WIDTH), np.int64)
for _width, _partials in enumerate(PARTIAL_ORDERS):
    _NUMBERS[_width, list(map(_code, _partials))] = range(len(_partials))


def least_posteriors(
    t: TranslateTable, *, links: Array, stem_links: Array, brought: Array
) -> Array:
    """[row of t] the posterior from which its two words' link is evidence of order, if any is.

    t has the counts of the links that fit the tree. links[row] counts all of them, and
    stem_links[row] all those of the two words' stems. `brought` is from `words_brought`.
    """
    translated, sources = t.delete_probabilities < MOST_DROPPED, halves_of(t.keys)[0]
    is_evidence = stem_links > LEAST_LINKS
    for rows in blocks(len(links)):
        fitting = t.counts[rows] + EXCUSED > LEAST_FITTING * links[rows]
        associated = brought[rows] + EXCUSED > LEAST_BROUGHT * links[rows]
        is_evidence[rows] &= translated[sources[rows]] & fitting & associated
    sizes = np.log([SMALL_CORPUS, LARGE_CORPUS])
    least = np.interp(np.log1p(links.sum()), sizes, [LEAST_IF_SMALL, LEAST_POSTERIOR])
    return np.where(is_evidence, links.dtype.type(least), np.inf)


def shown_orders(grid: Grid, trees: Ragged, posteriors: Array) -> Array:
    """[node of two children or more] which of PARTIAL_ORDERS its translated children stand in.

    A child's place is the mean target position of its words' links, by their weights. Of children
    in the same place, only the first counts. A part of a wide node has the place of its head.
    """
    cells = np.flatnonzero(posteriors > LEAST_POSTERIOR)
    pairs = np.searchsorted(grid.cell_starts, cells, "right") - 1
    sources, positions = np.divmod(cells - grid.cell_starts[pairs], grid.target.lengths[pairs])
    tokens, weights = grid.source.starts[pairs] + sources, posteriors[cells] ** SHARPNESS
    size, nodes = len(grid.source.values), trees.values
    of_words = np.column_stack(
        [np.bincount(tokens, own, size) for own in (weights, weights * positions)]
    )
    leaves = nodes["width"] == 0
    sums = np.zeros((len(nodes), 2))
    sums[leaves] = of_words[(grid.source.starts[trees.owners] + nodes["position"])[leaves]]
    codes = np.zeros(len(nodes), np.int64)
    _order_children(nodes, trees.starts[trees.owners], sums, np.empty(MAX_WIDTH), codes)
    return _NUMBERS[nodes["width"], codes][nodes["width"] > 1]


@kernel
def _order_children(
    nodes: Records, first_nodes: Array, sums: Array, places: Array, codes: Array
) -> None:
    """codes[node] = `_code` of its partial order. first_nodes[node] is where its sentence starts.

    sums[node] is the weight of its links, and their weighted sum of positions. The leaves' are
    given. `places` is work space.
    """
    for index in range(len(nodes)):
        node = nodes[index]
        for child in range(node.width):
            below = first_nodes[index] + node.children[child]
            if node.stands_for < 0 or node.stands_for == node.children[child]:
                sums[index, 0] += sums[below, 0]
                sums[index, 1] += sums[below, 1]
            places[child] = sums[below, 1] / sums[below, 0] if sums[below, 0] else _UNTRANSLATED
            for earlier in range(child):
                if abs(places[earlier] - places[child]) < 1e-6:
                    places[child] = _UNTRANSLATED
        for child in range(node.width):
            if places[child] != _UNTRANSLATED:
                digit = child + 1
                for other in range(node.width):
                    if _UNTRANSLATED < places[other] < places[child]:
                        digit *= MAX_WIDTH + 1
                codes[index] += digit
