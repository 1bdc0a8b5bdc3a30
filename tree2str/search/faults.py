"""A step from forest to forest that keeps only the derivations with the fewest faults.

A fault is something that no weight should be able to buy, such as a number that the source does
not have. Faulty rules go wherever there is a way round them. Where there is none the least faulty
stay, so every sentence keeps a translation.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from tree2str.runtime.arrays import Array, Ragged, Records
from tree2str.runtime.jit import kernel, step
from tree2str.search.hypergraph import BUNDLE, Forest, Hypergraph, OwnWords

#: Counts the faults of each rule of a forest: [rule] whole numbers, none negative.
Judge: TypeAlias = Callable[[Forest], Array]

#: The faults of a node that nothing builds.
UNBUILT = 1 << 40


def least_faulty(forest: Forest, judge: Judge) -> Forest:
    """For a forest that is searched bottom-up. Nodes and rules keep their numbers."""
    faults = judge(forest)
    if not faults.any():
        return forest
    least, kept = fewest_faults(forest.graph, faults)
    goals = forest.graph.goals
    if forest.with_fallbacks and least[goals].any():
        in_faulty_sentence = np.repeat(least[goals] > 0, np.diff(goals, prepend=-1))
        fuller = forest.with_fallbacks(in_faulty_sentence & (least > 0))
        forest = fuller._replace(models=forest.models)
        least, kept = fewest_faults(forest.graph, judge(forest))
    return forest._replace(graph=with_rules(forest.graph, kept)[0])


def fewest_faults(graph: Hypergraph, faults: Array) -> tuple[Array, Array]:
    """[node] the fewest faults of any derivation, and [rule] whether one of those starts by it."""
    least, kept = np.empty(len(graph.node_starts) - 1, np.int64), np.zeros(len(faults), bool)
    _fewest_faults(graph, faults.astype(np.int64, copy=False), least, kept)
    return least, kept


def reading(own: OwnWords, marked: Array | list[bool]) -> Array:
    """[rule] whether one of its own source words is a marked token of the batch."""
    found = np.zeros(len(own.groups), bool)
    if np.any(marked):
        _reading(own, np.asarray(marked, bool), found)
    return found


def writing(templates: Ragged, marked: Array) -> Array:
    """[rule] whether it writes a marked word. Words beyond the mask take its last value."""
    found = np.zeros(templates.size, bool)
    _writing(templates, marked, found)
    return found


def with_rules(graph: Hypergraph, kept: Array) -> tuple[Hypergraph, Array]:
    """The forest with only the kept rules, and the old bundle that each new one comes from.

    Each run of a bundle's kept rules becomes a bundle, so that no rule is moved or renumbered.
    """
    room = len(graph.bundles) + len(kept) - np.count_nonzero(kept)
    bundles, parents = np.empty(room, BUNDLE), np.empty(room, np.int64)
    count = _split_bundles(graph.bundles, kept, bundles, parents)
    bundles, parents = bundles[:count], parents[:count]
    thinned = graph._replace(
        node_starts=np.searchsorted(parents, graph.node_starts),
        bundles=bundles,
        edge_features=graph.edge_features[parents],
    )
    return thinned, parents


@kernel
def _fewest_faults(graph: Hypergraph, faults: Array, least: Array, kept: Array) -> None:
    """The inside pass of the (min, +) semiring:

    least[node] = min over its edges of faults[rule] + the sum of least[tail]

    A rule is kept if its edge reaches that minimum.
    """
    for node in range(len(least)):
        least[node] = UNBUILT
        for bundle in range(graph.node_starts[node], graph.node_starts[node + 1]):
            below, first = _in_tails(graph, bundle, least), graph.bundles[bundle].first_rule
            for rule in range(first, first + graph.bundles[bundle].size):
                least[node] = min(least[node], below + faults[rule])
        for bundle in range(graph.node_starts[node], graph.node_starts[node + 1]):
            below, first = _in_tails(graph, bundle, least), graph.bundles[bundle].first_rule
            for rule in range(first, first + graph.bundles[bundle].size):
                kept[rule] = below + faults[rule] == least[node]


@kernel
def _split_bundles(old: Records, kept: Array, new: Records, parents: Array) -> int:
    """Write a new bundle for each run of an old one's kept rules. Returns how many there are."""
    count = 0
    for bundle in range(len(old)):
        first = old[bundle].first_rule
        for rule in range(first, first + old[bundle].size):
            if not kept[rule]:
                continue
            if rule == first or not kept[rule - 1]:
                new[count], parents[count] = old[bundle], bundle
                new[count].first_rule, new[count].size = rule, 0
                count += 1
            new[count - 1].size += 1
    return count


@kernel
def _reading(own: OwnWords, marked: Array, found: Array) -> None:
    """found[rule] becomes true if marked[token] for any of its own tokens."""
    for rule in range(len(found)):
        for rank in range(own.tokens.shape[1]):
            token = own.tokens[own.groups[rule], rank]
            if token < 0:
                break
            found[rule] |= marked[token]


@kernel
def _writing(templates: Ragged, marked: Array, found: Array) -> None:
    """found[rule] becomes true if marked[word] for any word of its template."""
    for rule in range(len(found)):
        for place in range(templates.starts[rule], templates.starts[rule + 1]):
            word = templates.values[place]
            if word >= 0 and marked[min(word, len(marked) - 1)]:
                found[rule] = True
                break


@step
def _in_tails(graph: Hypergraph, bundle: int, least: Array) -> int:
    """The fewest faults that a bundle's tails have between them."""
    first, total = graph.bundles[bundle].first_tail, 0
    for tail in range(first, first + graph.bundles[bundle].arity):
        total += least[graph.tails[tail]]
    return total
