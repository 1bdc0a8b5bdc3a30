"""Rules over stretches of tags (Crego and Mariño 2006) or of chunks (Zhang, Zens and Ney 2007).

A stretch's rule is the order that puts the most pairs of its words right, on average. Rules that
gain most come first, and so win where two overlap.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from tree2str.order.arrangements import best_orders
from tree2str.preorder.units import Units
from tree2str.runtime.arrays import Array, offsets, pair_keys
from tree2str.runtime.hashing import number_keys
from tree2str.syntax.patterns import escape

MAX_LENGTH = 7
LEAST_COUNT = 4
#: Each stretch is taken to have been seen this often more, and to have kept its order so much.
PRIOR_WEIGHT = 3.0
PRIOR_SWAP = -0.5
#: A rule must put this many pairs right, on average.
LEAST_GAIN = 0.1


def learn_stretch_rules(
    name: str, sentences: Sequence[Units], places: Sequence[Array]
) -> Iterator[str]:
    """A rule file's lines. places[sentence][word] is where its translation stands, or NaN."""
    ids: dict[str, int] = {}
    labels = np.array(
        [ids.setdefault(item.label, len(ids)) for own in sentences for item, _ in own]
    )
    spelt, starts = list(map(escape, ids)), offsets([len(own) for own in sentences])
    sizes = np.array([len(words) for own in sentences for _, words in own])
    where, owners = np.concatenate(places), np.repeat(np.arange(len(sizes)), sizes)
    linked = np.bincount(owners, ~np.isnan(where))
    means = np.bincount(owners, np.nan_to_num(where)) / np.maximum(linked, 1)
    room = np.repeat(starts[1:], np.diff(starts)) - np.arange(len(labels))
    firsts, groups, rules = np.arange(len(labels)), labels, []
    for length in range(2, MAX_LENGTH + 1):
        fits = (room[firsts] >= length) & (np.bincount(groups)[groups] >= LEAST_COUNT)
        firsts = firsts[fits]
        groups = number_keys(pair_keys(groups[fits], labels[firsts + length - 1]))[1]
        counts = np.bincount(groups)
        common = np.flatnonzero(counts >= LEAST_COUNT)
        gains = np.zeros((len(common), length, length))
        for one, other in combinations(range(length), 2):
            a, b = firsts + one, firsts + other
            swaps = np.sign(means[a] - means[b]) * np.sqrt(linked[a] * linked[b])
            total = np.bincount(groups, swaps)[common] + PRIOR_WEIGHT * PRIOR_SWAP
            gains[:, other, one] = total / (counts[common] + PRIOR_WEIGHT)
        examples = np.zeros(len(counts), int)
        examples[groups] = firsts
        for group, own in zip(common, gains, strict=True):
            order = best_orders(own)[0][1] if own.max() > 0 else [0]
            # An order that leaves an end in place is a shorter stretch's.
            if order[0] == 0 or order[-1] == length - 1:
                continue
            moved = [own[a, b] for a, b in combinations(order, 2) if a > b]
            if sum(moved) > LEAST_GAIN:
                stretch = " ".join(spelt[n] for n in labels[examples[group] :][:length])
                result = " ".join(str(unit + 1) for unit in order)
                probability = min(max((1 + np.mean(moved)) / 2, 0.51), 0.95)
                rule = f"{name} : {stretch} -> {result} @{probability:.2f}"
                rules.append((-sum(moved), f"{rule}  # seen {counts[group]} times"))
    yield "# Learned pre-ordering rules. Where two would overlap, the earlier wins."
    yield from (line for _, line in sorted(rules))
