"""Forced decoding: a step from a forest to the forest of its best derivation of one string.

The n-gram models give a fixed string the same score however it is derived, so the best derivation
is found exactly, from the rules' scores alone.
"""

from typing import NamedTuple

import numpy as np

from tree2str.runtime.arrays import Array
from tree2str.runtime.jit import kernel, step
from tree2str.search.faults import with_rules
from tree2str.search.hypergraph import Hypergraph


class _Forcing(NamedTuple):
    target: Array  # word ids
    rule_scores: Array  # [rule]
    derivable: Array  # [node] whether it yields any span; if not, its `inside` is never written
    inside: Array  # [node, start, end] the best score of yielding that span of the target
    prefixes: Array  # [symbols, end] for one rule and start: the best score of its first symbols
    spans: Array  # [node, start | end] in the best derivation, or -1
    kept: Array  # [rule] whether the best derivation has it


def force(forest: Hypergraph, target: Array, weights: Array) -> Hypergraph | None:
    """For a forest of one sentence. None if nothing derives the target. Rules keep their numbers.

    `weights` starts with one for each rule feature.
    """
    nodes, boundaries, rules = len(forest.node_starts) - 1, len(target) + 1, forest.rules
    forcing = _Forcing(
        target=target.astype(np.int32),
        rule_scores=rules.features @ weights[: rules.features.shape[1]],
        derivable=np.zeros(nodes, bool),
        inside=np.empty((nodes, boundaries, boundaries)),
        prefixes=np.empty((rules.templates.lengths.max() + 1, boundaries)),
        spans=np.full((nodes, 2), -1),
        kept=np.zeros(len(rules.origins), bool),
    )
    return with_rules(forest, forcing.kept)[0] if _force(forest, forcing) else None


@kernel
def _force(forest: Hypergraph, forcing: _Forcing) -> bool:
    """inside[node, i, j] = max over its rules, and over the ways for the rule's symbols to share
    target[i:j], of the rule's score plus the inside scores of its tails. Then mark the best."""
    for node in range(len(forcing.derivable)):
        for bundle in range(forest.node_starts[node], forest.node_starts[node + 1]):
            first = forest.bundles[bundle].first_rule
            for rule in range(first, first + forest.bundles[bundle].size):
                if _is_possible(forest, bundle, rule, forcing):
                    _add_spans(forest, node, bundle, rule, forcing)
    goal, length = forest.goals[0], len(forcing.target)
    if not forcing.derivable[goal] or forcing.inside[goal, 0, length] == -np.inf:
        return False
    forcing.spans[goal, 0], forcing.spans[goal, 1] = 0, length
    for node in range(goal, -1, -1):
        if forcing.spans[node, 0] >= 0:
            _choose(forest, node, forcing)
    return True


@step
def _tail(forest: Hypergraph, bundle: int, symbol: int) -> int:
    """The node whose string a slot stands for."""
    return forest.tails[forest.bundles[bundle].first_tail - 1 - symbol]


@step
def _is_possible(forest: Hypergraph, bundle: int, rule: int, forcing: _Forcing) -> bool:
    """Whether the target has each of the rule's words, and each of its tails yields some span."""
    templates = forest.rules.templates
    for symbol in templates.values[templates.starts[rule] : templates.starts[rule + 1]]:
        found = symbol < 0 and forcing.derivable[_tail(forest, bundle, symbol)]
        for word in forcing.target:
            found |= word == symbol
        if not found:
            return False
    return True


@step
def _add_spans(forest: Hypergraph, node: int, bundle: int, rule: int, forcing: _Forcing) -> None:
    """Raise the node's inside scores by what this rule can yield."""
    inside, boundaries = forcing.inside[node], len(forcing.target) + 1
    for start in range(boundaries):
        symbols = _match(forest, bundle, rule, start, forcing)
        if symbols < 0:
            continue
        if not forcing.derivable[node]:
            forcing.derivable[node] = True
            for one in range(boundaries):
                for other in range(boundaries):
                    inside[one, other] = -np.inf
        for end in range(start, boundaries):
            inside[start, end] = max(inside[start, end], forcing.prefixes[symbols, end])


@step
def _match(forest: Hypergraph, bundle: int, rule: int, start: int, forcing: _Forcing) -> int:
    """Fill `prefixes`. Returns the number of symbols, or -1 if they cannot all be placed."""
    templates, prefixes, length = forest.rules.templates, forcing.prefixes, len(forcing.target)
    symbols = templates.values[templates.starts[rule] : templates.starts[rule + 1]]
    for end in range(start, length + 1):
        prefixes[0, end] = forcing.rule_scores[rule] if end == start else -np.inf
    for rank in range(len(symbols)):
        before, after, placed = prefixes[rank], prefixes[rank + 1], False
        for end in range(start, length + 1):
            after[end] = -np.inf
        for middle in range(start, length + 1):
            if before[middle] == -np.inf:
                continue
            if symbols[rank] < 0:
                inside = forcing.inside[_tail(forest, bundle, symbols[rank]), middle]
                for end in range(middle, length + 1):
                    after[end] = max(after[end], before[middle] + inside[end])
                    placed |= inside[end] > -np.inf
            elif middle < length and forcing.target[middle] == symbols[rank]:
                after[middle + 1], placed = before[middle], True
        if not placed:
            return -1
    return len(symbols)


@step
def _choose(forest: Hypergraph, node: int, forcing: _Forcing) -> None:
    """Keep the node's best rule for its span, and give each of that rule's tails its own span."""
    start, end = forcing.spans[node, 0], forcing.spans[node, 1]
    best, best_bundle, best_rule = -np.inf, -1, -1
    for bundle in range(forest.node_starts[node], forest.node_starts[node + 1]):
        first = forest.bundles[bundle].first_rule
        for rule in range(first, first + forest.bundles[bundle].size):
            if _is_possible(forest, bundle, rule, forcing):
                symbols = _match(forest, bundle, rule, start, forcing)
                if symbols >= 0 and forcing.prefixes[symbols, end] > best:
                    best, best_bundle, best_rule = forcing.prefixes[symbols, end], bundle, rule
    forcing.kept[best_rule] = True
    templates = forest.rules.templates
    for rank in range(_match(forest, best_bundle, best_rule, start, forcing) - 1, -1, -1):
        symbol = templates.values[templates.starts[best_rule] + rank]
        if symbol >= 0:
            end -= 1
            continue
        tail, best = _tail(forest, best_bundle, symbol), -np.inf
        for middle in range(start, end + 1):
            score = forcing.prefixes[rank, middle] + forcing.inside[tail, middle, end]
            if score > best:
                best, forcing.spans[tail, 0] = score, middle
        forcing.spans[tail, 1], end = end, forcing.spans[tail, 0]
