"""How often a dependent comes first, estimated from links that may be wrong.

A case whose links have reliability r shows its true order with probability r, and otherwise either
order at random. If the true share is p, it is seen first with probability r p + (1 - r) / 2.
Merely counting the cases would pull every share toward a half.
"""

from typing import NamedTuple

import numpy as np

from tree2str.order.cases import Evidence
from tree2str.runtime.arrays import Array

#: The posterior is computed at this many even steps of the angle arcsin(sqrt(p)). Over that
#: angle, Jeffreys' prior is flat and a sample's error is the same at every p.
STEPS = 500
#: Reliabilities are rounded to this many parts.
LEVELS = 32
#: The posterior probability that lies beyond each end of the interval.
TAIL = 0.025
#: The cases that are evidence are no random sample: they have the commoner words, translated more
#: literally. Each end of the interval moves out by this angle, times the share of the other cases.
UNSEEN_ANGLE = 0.25
#: A figure rests on little with fewer cases than this, less coverage, or a wider interval.
LEAST_COUNT, LEAST_COVERAGE, WIDEST = 20, 0.1, 0.7
_GROUPS_AT_ONCE = 4096


class Shares(NamedTuple):
    """For each group of cases. A group with no evidence has NaN for its first three."""

    first: Array  # the posterior median
    low: Array
    high: Array
    counts: Array  # of the cases that are evidence
    totals: Array  # of all its cases

    @property
    def coverage(self) -> Array:
        return self.counts / np.maximum(self.totals, 1)

    @property
    def thin(self) -> Array:
        few = (self.counts < LEAST_COUNT) | (self.coverage < LEAST_COVERAGE)
        return few | (self.high - self.low > WIDEST)


def estimate_shares(groups: Array, size: int, evidence: Evidence) -> Shares:
    """groups[case] is below `size`."""
    seen = evidence.reliability > 0
    counts, totals = np.bincount(groups[seen], minlength=size), np.bincount(groups, minlength=size)
    known, rows = np.unique(groups[seen], return_inverse=True)
    tallies = np.zeros((len(known), 2, LEVELS + 1))  # [group, after | first, reliability]
    levels = np.round(LEVELS * evidence.reliability[seen]).astype(int)
    np.add.at(tallies, (rows, evidence.first[seen].astype(int), levels), 1)

    angles = np.full((3, size), np.nan)
    for start in range(0, len(known), _GROUPS_AT_ONCE):
        batch = slice(start, start + _GROUPS_AT_ONCE)
        angles[:, known[batch]] = _median_and_ends(tallies[batch])
    margins = UNSEEN_ANGLE * (1 - counts / np.maximum(totals, 1))
    angles[1] -= margins
    angles[2] += margins
    first, low, high = np.sin(angles.clip(0, np.pi / 2)) ** 2
    # As in Jeffreys' interval, an order that was never seen may be one that never occurs.
    low[known[tallies[:, 1].sum(axis=1) == 0]] = 0
    high[known[tallies[:, 0].sum(axis=1) == 0]] = 1
    return Shares(first, low, high, counts, totals)


def _median_and_ends(tallies: Array) -> Array:
    """The reliabilities are estimates too, so the ends also allow that every link is right."""
    median, low, high = _quantiles(tallies, np.arange(LEVELS + 1) / LEVELS)
    _, counted_low, counted_high = _quantiles(tallies.sum(axis=2, keepdims=True), np.ones(1))
    return np.array([median, np.minimum(low, counted_low), np.maximum(high, counted_high)])


def _quantiles(tallies: Array, reliabilities: Array) -> Array:
    """[median | low | high, group] angles of the posterior."""
    step = np.pi / 2 / STEPS
    shares = np.sin((np.arange(STEPS) + 0.5) * step) ** 2
    seen_first = 0.5 + np.outer(reliabilities, shares - 0.5)
    likelihood = tallies[:, 1] @ np.log(seen_first) + tallies[:, 0] @ np.log1p(-seen_first)
    mass = np.exp(likelihood - likelihood.max(axis=1, keepdims=True))
    mass /= mass.sum(axis=1, keepdims=True)
    below, groups, found = np.cumsum(mass, axis=1), np.arange(len(mass)), []
    for quantile in (0.5, TAIL, 1 - TAIL):
        steps = (below < quantile).sum(axis=1)
        excess = (below[groups, steps] - quantile) / mass[groups, steps]
        found.append((steps + 1 - excess) * step)
    return np.array(found)
