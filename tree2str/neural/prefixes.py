"""A list of sentences as a trie, so that a beginning that several share is read only once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tree2str.runtime.arrays import Array, offsets


class Prefixes(NamedTuple):
    """A node is a prefix. The shorter come first, and those of one length are a level."""

    pieces: Array  # [node] its last
    parents: Array  # [node] counted from the start of the level before
    level_sizes: list[int]
    nodes: Array  # the prefix that ends at each piece of each row, row after row

    @classmethod
    def of(cls, rows: Sequence[Sequence[int]]) -> "Prefixes":
        """No row may be empty."""
        levels: list[dict[tuple[int, int], int]] = [{} for _ in range(max(map(len, rows)))]
        places = []
        for row in rows:
            place = 0
            for level, piece in zip(levels, row, strict=False):
                place = level.setdefault((place, piece), len(level))
                places.append(place)
        parents, pieces = np.array([key for level in levels for key in level]).T
        sizes = list(map(len, levels))
        starts = offsets(sizes)
        nodes = np.concatenate([starts[: len(row)] for row in rows]) + places
        return cls(pieces, parents, sizes, nodes)
