"""How often each kind of dependent comes before its head: the order model at a glance."""

from typing import NamedTuple

import numpy as np

from tree2str.order.pairs import Arcs
from tree2str.runtime.arrays import Array, pair_keys


class Placements(NamedTuple):
    keys: Array  # pair_keys(the head's tag, the dependent's relation)
    counts: Array  # [key, before | after] in the targets


def count_placements(arcs: Arcs, places: Array) -> Placements:
    """places[word] is where its translation stands, or NaN."""
    words = np.flatnonzero(arcs.heads >= 0)
    words = words[np.abs(places[words] - places[arcs.heads[words]]) > 0]
    heads = arcs.heads[words]
    keys, rows = np.unique(pair_keys(arcs.tags[heads], arcs.relations[words]), return_inverse=True)
    counts = np.zeros((len(keys), 2), np.int64)
    np.add.at(counts, (rows, (places[words] > places[heads]).astype(int)), 1)
    return Placements(keys, counts)
