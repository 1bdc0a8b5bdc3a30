"""The best derivations of a chart with distinct strings, found lazily (Huang and Chiang 2005).

Each node keeps a linked list of its derivations, best first, one for each string. A string is
known by a polynomial hash, which a template computes from those of its tails.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tree2str.runtime.arrays import Array, Ragged, Records, record
from tree2str.runtime.hashing import EMPTY, extend, scramble, slot_of, table_size
from tree2str.runtime.jit import kernel, step
from tree2str.search.heap import beats
from tree2str.search.hypergraph import Hypergraph

_PENDING, _LAST = -1, -2  # values of `next`
_BASE = 0x2545F4914F6CDD1D

_DERIVATION = record(
    score=np.float64,
    digest=np.int64,
    power=np.int64,  # _BASE ** length
    node=np.int32,
    edge=np.int32,
    first_part=np.int32,  # where its tails' derivations are listed in `parts`
    dimension=np.int32,  # only this tail and later ones are advanced, so none is met twice
    next=np.int32,
    left=np.int32,  # its children in the node's skew heap, while it waits there
    right=np.int32,
)
#: A node's heap of candidates, its last listed derivation (or -1 before it has been asked for a
#: second), and the candidate that was popped last, whose neighbours are not yet in the heap.
_NODE = record(heap=np.int32, last=np.int32, popped=np.int32)
#: How many of each there are so far.
_USED = record(derivations=np.int64, parts=np.int64)


class KBest(NamedTuple):
    """One sentence's list, best first."""

    words: Ragged  # [entry] target word ids
    features: Array  # [entry, feature] the rules' features, then the edges'
    scores: Array
    edges: Ragged  # [entry] chart edges, each before those of its tails, in target order

    def take(self, entries: Array) -> "KBest":
        words, edges = self.words.take(entries), self.edges.take(entries)
        return KBest(words, self.features[entries], self.scores[entries], edges)


class _Lists(NamedTuple):
    edge_scores: Array  # [edge] its own features, weighted
    nodes: Records  # _NODE
    derivations: Records  # node n's best is derivation n
    parts: Array  # each derivation's tails' derivations
    used: Records  # one _USED
    strings: Array  # hash table of the (node, string) pairs listed
    stack: Array


def k_best(chart: Hypergraph, weights: Array, count: int) -> list[KBest]:
    """For each goal, up to `count` derivations, best first."""
    nodes, arity = len(chart.node_starts) - 1, int(chart.bundles["arity"].max())
    entries, firsts = count * len(chart.goals), np.zeros(len(chart.goals) + 1, np.int64)
    room, length = 256 * count if count > 1 else 0, 256 * entries
    deepest = nodes + len(chart.tails) + len(chart.rules.templates.values) + 1
    while True:
        lists = _Lists(
            edge_scores=np.empty(len(chart.bundles)),
            nodes=np.empty(nodes, _NODE),
            derivations=np.empty(nodes + room, _DERIVATION),
            parts=np.empty(len(chart.tails) + room * arity, np.int32),
            used=np.zeros(1, _USED),
            strings=np.empty(table_size(room), np.int64),
            stack=np.empty(deepest, np.int32),
        )
        words, edges = (
            Ragged(np.zeros(entries + 1, np.int64), np.empty(length, np.int32)) for _ in range(2)
        )
        best = KBest(words, np.zeros((entries, len(weights))), np.empty(entries), edges)
        if _k_best(chart, weights, count, lists, best, firsts):
            break
        room, length = 4 * room, 4 * length
    return [
        KBest(words.between(a, b), best.features[a:b], best.scores[a:b], edges.between(a, b))
        for a, b in pairwise(firsts.tolist())
    ]


@kernel
def _k_best(
    chart: Hypergraph, weights: Array, count: int, lists: _Lists, best: KBest, firsts: Array
) -> bool:
    """Fill `best` with each goal's entries, from firsts[goal]. False if an array is too small."""
    _viterbi(chart, weights, lists)
    parts, entry = lists.used[0].parts, 0
    for sentence in range(len(chart.goals)):
        # Goals share no node, so each can use the room that the last one had.
        lists.used[0].derivations, lists.used[0].parts = len(lists.nodes), parts
        for place in range(len(lists.strings)):
            lists.strings[place] = EMPTY
        goal = current = chart.goals[sentence]
        for rank in range(count):
            if rank > 0:
                if not _advance(chart, goal, lists):
                    return False
                current = lists.derivations[current].next
                if current == _LAST:
                    break
            if not _read_off(chart, current, entry, lists, best):
                return False
            entry += 1
        firsts[sentence + 1] = entry
    return True


@step
def _viterbi(chart: Hypergraph, weights: Array, lists: _Lists) -> None:
    """Score each edge, and make each node's best derivation, from the leaves up."""
    features = chart.rules.features
    for node in range(len(lists.nodes)):
        best, chosen = -np.inf, chart.node_starts[node]
        for edge in range(chart.node_starts[node], chart.node_starts[node + 1]):
            bundle, score = chart.bundles[edge], 0.0
            for feature in range(features.shape[1]):
                score += weights[feature] * features[bundle.first_rule, feature]
            for column in range(chart.edge_features.shape[1]):
                score += weights[features.shape[1] + column] * chart.edge_features[edge, column]
            lists.edge_scores[edge] = score
            for tail in range(bundle.arity):
                score += lists.derivations[chart.tails[bundle.first_tail + tail]].score
            if score > best:
                best, chosen = score, edge
        _digest(chart, _derive(chart, node, chosen, -1, 0, lists), lists)
        lists.nodes[node].last = -1


@step
def _derive(chart: Hypergraph, node: int, edge: int, like: int, moved: int, lists: _Lists) -> int:
    """A new derivation: the edge's best, or else `like` with tail `moved` advanced by one."""
    index, bundle = lists.used[0].derivations, chart.bundles[edge]
    new = lists.derivations[index]
    new.node, new.edge, new.dimension, new.first_part = node, edge, moved, lists.used[0].parts
    new.next, new.left, new.right, new.score = _PENDING, -1, -1, lists.edge_scores[edge]
    for tail in range(bundle.arity):
        part = chart.tails[bundle.first_tail + tail]
        if like >= 0:
            part = lists.parts[lists.derivations[like].first_part + tail]
            if tail == moved:
                part = lists.derivations[part].next
        lists.parts[new.first_part + tail] = part
        new.score += lists.derivations[part].score
    lists.used[0].derivations += 1
    lists.used[0].parts += bundle.arity
    return index


@step
def _digest(chart: Hypergraph, index: int, lists: _Lists) -> None:
    """Hash a derivation's string: hash(a b) = hash(a) * _BASE ** len(b) + hash(b)."""
    derivation, templates = lists.derivations[index], chart.rules.templates
    rule = chart.bundles[derivation.edge].first_rule
    digest, power = 0, 1
    for place in range(templates.starts[rule], templates.starts[rule + 1]):
        symbol = templates.values[place]
        if symbol >= 0:
            digest, power = digest * _BASE + scramble(symbol + 1), power * _BASE
        else:
            part = lists.derivations[lists.parts[derivation.first_part - 1 - symbol]]
            digest, power = digest * part.power + part.digest, power * part.power
    derivation.digest, derivation.power = digest, power


@step
def _is_new(index: int, lists: _Lists) -> bool:
    """Note a derivation's string, and return whether its node had not yet listed it."""
    key = extend(scramble(lists.derivations[index].digest), lists.derivations[index].node)
    place = slot_of(lists.strings, key)
    new = lists.strings[place] == EMPTY
    lists.strings[place] = key
    return new


@step
def _merge(derivations: Records, one: int, other: int) -> int:
    """Join two skew heaps, either of which may be -1."""
    root = above = -1
    while one >= 0 and other >= 0:
        if beats(derivations, other, one):
            one, other = other, one
        if above < 0:
            root = one
        else:
            derivations[above].left = one
        above, one = one, derivations[one].right
        derivations[above].right = derivations[above].left
    if above < 0:
        return max(one, other)
    derivations[above].left = max(one, other)
    return root


@step
def _advance(chart: Hypergraph, goal: int, lists: _Lists) -> bool:
    """Settle `next` for the goal's last derivation. False if there is no room."""
    derivations, depth = lists.derivations, 1
    lists.stack[0] = goal
    while depth > 0:
        index = lists.stack[depth - 1]
        node = lists.nodes[index]
        first, last = chart.node_starts[index], chart.node_starts[index + 1]
        if node.last < 0:
            # Its best takes a place among the strings, so it is charged one derivation too.
            if lists.used[0].derivations + last - first > len(derivations):
                return False
            node.heap, node.last, node.popped = -1, index, index
            _is_new(index, lists)
            for edge in range(first, last):
                candidate = _derive(chart, index, edge, -1, 0, lists)
                if edge != derivations[index].edge:
                    node.heap = _merge(derivations, node.heap, candidate)
        popped = derivations[node.popped]
        arity = chart.bundles[popped.edge].arity
        waiting = depth
        for tail in range(popped.dimension, arity):
            part = derivations[lists.parts[popped.first_part + tail]]
            if part.next == _PENDING and depth == waiting:
                lists.stack[depth] = part.node
                depth += 1
        if depth > waiting:
            continue
        if lists.used[0].derivations + arity > len(derivations):
            return False
        for tail in range(popped.dimension, arity):
            if derivations[lists.parts[popped.first_part + tail]].next != _LAST:
                candidate = _derive(chart, index, popped.edge, node.popped, tail, lists)
                node.heap = _merge(derivations, node.heap, candidate)
        if node.heap < 0:
            derivations[node.last].next = _LAST
            depth -= 1
            continue
        node.popped = node.heap
        node.heap = _merge(derivations, derivations[node.heap].left, derivations[node.heap].right)
        _digest(chart, node.popped, lists)
        if _is_new(node.popped, lists):
            derivations[node.last].next = node.popped
            node.last = node.popped
            depth -= 1
    return True


@step
def _read_off(chart: Hypergraph, index: int, entry: int, lists: _Lists, best: KBest) -> bool:
    """Write a derivation's words, edges and features. False if there is no room."""
    templates, features = chart.rules.templates, chart.rules.features
    words, edges = best.words.starts[entry], best.edges.starts[entry]
    best.scores[entry] = lists.derivations[index].score
    lists.stack[0], depth = -1 - index, 1  # words, and derivations as negative numbers
    while depth > 0:
        if max(words, edges) == len(best.words.values):
            return False
        depth -= 1
        if lists.stack[depth] >= 0:
            best.words.values[words] = lists.stack[depth]
            words += 1
            continue
        derivation = lists.derivations[-1 - lists.stack[depth]]
        rule = chart.bundles[derivation.edge].first_rule
        best.edges.values[edges] = derivation.edge
        edges += 1
        for feature in range(features.shape[1]):
            best.features[entry, feature] += features[rule, feature]
        for column in range(chart.edge_features.shape[1]):
            value = chart.edge_features[derivation.edge, column]
            best.features[entry, features.shape[1] + column] += value
        for place in range(templates.starts[rule + 1] - 1, templates.starts[rule] - 1, -1):
            symbol = templates.values[place]
            if symbol < 0:
                symbol = -1 - lists.parts[derivation.first_part - 1 - symbol]
            lists.stack[depth] = symbol
            depth += 1
    best.words.starts[entry + 1], best.edges.starts[entry + 1] = words, edges
    return True
