"""Several ways to read one sentence, as paths through a graph of its words."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tree2str.runtime.errors import InputError

MAX_ARCS = 5000


class Arc(NamedTuple):
    start: int
    end: int
    word: int  # a position in the sentence
    score: float = 0.0  # a log weight


class Lattice(NamedTuple):
    """Every arc lies on a path from node 0 to the last. Arcs are sorted by their start."""

    arcs: tuple[Arc, ...]
    depths: tuple[int, ...]  # [node] the most words on a path to it; never falling

    @classmethod
    def line(cls, order: Sequence[int]) -> "Lattice":
        arcs = tuple(Arc(rank, rank + 1, word) for rank, word in enumerate(order))
        return cls(arcs, tuple(range(len(order) + 1)))

    @classmethod
    def of(cls, arcs: Iterable[Arc], last: int) -> "Lattice":
        """From arcs that each lead to a higher node. Those on no whole path are dropped."""
        ordered, depths, useful = sorted(arcs, key=lambda arc: arc.start), {0: 0}, {last}
        for arc in reversed(ordered):
            if arc.end in useful:
                useful.add(arc.start)
        kept = []
        for arc in ordered:
            if arc.start in depths and arc.end in useful:
                depths[arc.end] = max(depths.get(arc.end, 0), depths[arc.start] + 1)
                kept.append(arc)
        if last not in depths:
            raise InputError("no path leads from the lattice's first node to its last")
        number = {node: rank for rank, node in enumerate(sorted(depths, key=depths.__getitem__))}
        moved = (arc._replace(start=number[arc.start], end=number[arc.end]) for arc in kept)
        return cls(tuple(sorted(moved, key=lambda a: a.start)), tuple(sorted(depths.values())))

    @classmethod
    def of_orders(cls, orders: Sequence[tuple[float, Sequence[int]]]) -> "Lattice":
        """From scored orders of one sentence, best first, as many as the limit on arcs allows.

        Orders meet wherever they have covered the same words, so every path is a permutation.
        The weights of a node's arcs sum to one.
        """
        masses: dict[int, dict[int, float]] = defaultdict(dict)  # words so far, as bits -> next
        count = 0
        for score, order in orders:
            if count + len(order) > MAX_ARCS:
                break
            covered, mass = 0, math.exp(max(score - orders[0][0], -30))
            for word in order:
                if word not in masses[covered]:
                    count += 1
                masses[covered][word] = masses[covered].get(word, 0.0) + mass
                covered |= 1 << word
        nodes = {bits: rank for rank, bits in enumerate(sorted(masses, key=int.bit_count))}
        arcs = []
        for bits, following in masses.items():
            total = sum(following.values())
            for word, mass in following.items():
                end = nodes.get(bits | 1 << word, len(nodes))
                arcs.append(Arc(nodes[bits], end, word, math.log(mass / total)))
        return cls.of(arcs, len(nodes))
