"""The tables t and w straight from links, for a system that has no trees to run EM on."""

import numpy as np

from tree2str.align.aligned import Aligned
from tree2str.channel.orders import MAX_WIDTH
from tree2str.channel.tables import ChannelTables, InsertTable, ReorderTable, TranslateTable
from tree2str.runtime.arrays import pair_keys, split_keys


def tables_of_links(aligned: Aligned) -> ChannelTables:
    """Relative frequencies of links and of unlinked words. The tables r and n have no rows."""
    sides, tokens = (aligned.source.values, aligned.target.values), aligned.link_tokens()
    degrees = [np.bincount(t, minlength=len(s)) for s, t in zip(sides, tokens, strict=True)]
    deleted, inserted = (np.bincount(s, d == 0) for s, d in zip(sides, degrees, strict=True))
    links = pair_keys(sides[0][tokens[0]], sides[1][tokens[1]])
    keys, which = np.unique(links, return_inverse=True)
    counts = np.bincount(which, 1 / degrees[0][tokens[0]], len(keys)).astype(float)
    totals = np.bincount(sides[0]) + 0.5
    words = (inserted + 1e-3) / (inserted + 1e-3).sum()
    return ChannelTables(
        ReorderTable.estimate(np.zeros((0, MAX_WIDTH), np.int32), np.zeros(0), 1.0),
        InsertTable(
            contexts=np.zeros(0, int),
            probabilities=np.zeros((0, 3)),
            counts=np.zeros((0, 3)),
            by_label=np.full((1, 3), 1 / 3),
            word_probabilities=words,
            word_counts=inserted,
        ),
        TranslateTable(
            keys=keys,
            probabilities=counts / totals[split_keys(keys)[0]],
            counts=counts,
            delete_probabilities=(deleted + 0.01) / totals,
            delete_counts=deleted,
        ),
    )
