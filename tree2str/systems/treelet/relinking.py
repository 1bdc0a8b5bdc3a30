"""Changes to the aligners' links that treelets need."""

import numpy as np

from tree2str.align.aligned import Aligned
from tree2str.runtime.arrays import Array, Ragged, best_in_groups, offsets, pair_keys, split_keys

#: Two words are linked if they were left over together this often, and have this Dice coefficient.
LEAST_TOGETHER = 3
LEAST_DICE = 0.5


def link_fronted(aligned: Aligned, fronted: Array) -> Aligned:
    """With a link for each of these source tokens that has none, if some target word goes with it.

    The channel model cannot take a word out of its clause, and the HMM seldom jumps so far. They
    leave both "what" and its translation unlinked, pair after pair, and so the two are found.

    dice = 2 * times left over together / (times the word is left over + times the target word is)
    """
    linked_sources, linked_targets = aligned.link_tokens()
    sources = np.setdiff1d(fronted, linked_sources)
    free = np.ones(len(aligned.target.values), bool)
    free[linked_targets] = False
    pairs = aligned.source.starts.searchsorted(sources, "right") - 1
    tokens = Ragged(aligned.target.starts, np.arange(len(free))).take(pairs)
    owners, targets = tokens.owners[free[tokens.values]], tokens.values[free[tokens.values]]
    if not len(targets):
        return aligned

    words = aligned.source.values[sources]
    both = pair_keys(words[owners], aligned.target.values[targets])
    keys, which, together = np.unique(both, return_inverse=True, return_counts=True)
    word, target_word = split_keys(keys)
    apart = np.bincount(words)[word] + np.bincount(aligned.target.values[free])[target_word]
    dice = np.where(together >= LEAST_TOGETHER, 2 * together / apart, 0)[which]
    best = best_in_groups(owners, dice, 1)
    best = best[dice[best] >= LEAST_DICE]

    own = pairs[owners[best]]
    added = np.column_stack(
        [
            sources[owners[best]] - aligned.source.starts[own],
            targets[best] - aligned.target.starts[own],
        ]
    )
    links = np.concatenate([aligned.links.values, added.astype(aligned.links.values.dtype)])
    link_pairs = np.append(aligned.links.owners, own)
    order = np.lexsort((links[:, 1], links[:, 0], link_pairs))
    starts = offsets(np.bincount(link_pairs, minlength=aligned.links.size))
    return aligned._replace(links=Ragged(starts, links[order]))


def with_leaves_whole(aligned: Aligned, heads: Array) -> Aligned:
    """Where a leaf's links enclose another word's, keep only the run that has its commonest link.

    A leaf split in two has no treelet of its own, and teaches the order model a place where
    neither part stands. The other part is left to attach to its neighbour, as a particle does.
    """
    sources, targets = aligned.link_tokens()
    if not len(sources):
        return aligned
    # Links are sorted by source and then target, so a run is a stretch of them.
    rank = np.unique(targets, return_inverse=True)[1]  # among the linked target tokens
    runs = np.append(0, np.cumsum((np.diff(sources) > 0) | (np.diff(rank) > 1)))
    best = best_in_groups(sources, aligned.link_counts(), 1)
    return aligned.keeping(np.isin(runs, runs[best]) | np.isin(sources, heads))
