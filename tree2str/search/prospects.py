"""How much of the beam each node of a forest is worth, judged before the search.

A node needs few hypotheses if it has few parts to combine, or if every derivation through it is
far worse than the best. Both are estimated with each rule's words scored out of context.
"""

from typing import NamedTuple

import numpy as np

from tree2str.runtime.arrays import Array
from tree2str.runtime.jit import kernel, step
from tree2str.search.hypergraph import Hypergraph
from tree2str.search.ranking import Scoring, rank_rules

#: A node of this width, or as wide as its sentence, may have so many times the beam.
FULL_WIDTH, FULL_SHARE = 14, 2.0


class Prospects(NamedTuple):
    inside: Array  # [node] the estimate of its best derivation; minus infinity if it has none
    outside: Array  # [node] the most that the rest of a derivation adds, less the goal's inside
    widths: Array  # [node] the most edges without tails in any of its derivations

    @classmethod
    def of(cls, forest: Hypergraph, scoring: Scoring) -> "Prospects":
        """This also ranks the forest's rules, in `scoring`."""
        nodes = len(forest.node_starts) - 1
        found = cls(np.full(nodes, -np.inf), np.full(nodes, -np.inf), np.ones(nodes, np.int64))
        _inside_outside(forest, scoring, found)
        return found

    def shares(self, goals: Array, unit: float) -> Array:
        """[node] FULL_SHARE * min(width / FULL_WIDTH, 1) / (1 + loss / unit)

        The loss is how far the best derivation through the node falls below the best of all.
        `unit` is the n-gram models' weight, since the estimates are only as wrong as theirs are.
        """
        sentences = goals.searchsorted(np.arange(len(self.widths)))
        full = np.minimum(self.widths[goals], FULL_WIDTH)[sentences]
        losses = np.maximum(-(self.inside + self.outside), 0)
        return FULL_SHARE * np.minimum(self.widths / full, 1) / (1 + losses / unit)


@kernel
def _inside_outside(forest: Hypergraph, scoring: Scoring, found: Prospects) -> None:
    """Both passes of the (max, +) semiring, where an edge is worth its rule's estimate:

    inside[node] = max over its edges of the estimate + the sum of inside[tail]
    outside[tail] = max over the edges that use it of outside[head] + that sum - inside[tail]
    """
    inside, outside, widths = found
    sentence = 0
    for node in range(len(inside)):
        if node > forest.goals[sentence]:
            sentence += 1
        for bundle in range(forest.node_starts[node], forest.node_starts[node + 1]):
            rank_rules(forest, sentence, bundle, scoring)
            best = _best_of(forest, bundle, scoring, inside)
            if best > -np.inf:
                first, width = forest.bundles[bundle].first_tail, 0
                for tail in range(first, first + forest.bundles[bundle].arity):
                    width += widths[forest.tails[tail]]
                inside[node], widths[node] = max(inside[node], best), max(widths[node], width)
    for goal in forest.goals:
        if inside[goal] > -np.inf:
            outside[goal] = -inside[goal]
    for node in range(len(inside) - 1, -1, -1):
        for bundle in range(forest.node_starts[node], forest.node_starts[node + 1]):
            through = outside[node] + _best_of(forest, bundle, scoring, inside)
            if through > -np.inf:
                first = forest.bundles[bundle].first_tail
                for tail in forest.tails[first : first + forest.bundles[bundle].arity]:
                    outside[tail] = max(outside[tail], through - inside[tail])


@step
def _best_of(forest: Hypergraph, bundle: int, scoring: Scoring, inside: Array) -> float:
    """The estimate of a ranked bundle's best derivation."""
    own = forest.bundles[bundle]
    if own.size == 0:
        return -np.inf
    total = scoring.estimates[scoring.ranked[own.first_rule]]
    for tail in range(own.first_tail, own.first_tail + own.arity):
        total += inside[forest.tails[tail]]
    return total
