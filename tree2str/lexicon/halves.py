"""Translations that are only half of one, since they say something else without a mark.

English "few" is often Japanese `ほとんど` with a negated verb. Without the negation that word means
"nearly all". Yet "few" is no trigger, because its other translations need no mark.
"""

from typing import NamedTuple

import numpy as np

from tree2str.align.aligned import Aligned
from tree2str.lexicon.pieces import Incidence
from tree2str.runtime.arrays import Array, Ragged, split_keys

#: The two words must have brought the mark so many times, linked and with no other cause.
LEAST_USES = 2
#: This share of the sentences that have both words, and no other cause, must show the mark.
LEAST_SHARE = 0.75
#: They are taken to include so many more, which show it as often as the target word's others do.
PRIOR = 2


class Evidence(NamedTuple):
    """One mark in a corpus."""

    called_for: Array  # [sentence] whether it has a trigger
    shown: Array  # [sentence] whether it has a form
    causes: Array  # [sentence] how many it has, triggers included
    is_cause: Array  # [source word]
    is_form: Array  # [target word] whether it shows the mark by itself


class Halves(NamedTuple):
    sources: Array  # [half] a source word
    targets: Array  # [half] its translation
    marks: Array  # [half] the number of the mark that must come with it

    @classmethod
    def learn(cls, aligned: Aligned, marks: dict[int, Evidence]) -> "Halves | None":
        """`marks` are by number."""
        sources, targets = (Incidence.of(side, side.values.max() + 1) for side in aligned[:2])
        rows = []
        for number, mark in marks.items():
            for source, target in _candidates(aligned, mark):
                having = sources.sentences.row(source), targets.sentences.row(target)
                if _share(*having, mark, is_cause=mark.is_cause[source]) >= LEAST_SHARE:
                    rows.append((source, target, number))
        return cls(*np.array(rows, np.int64).T.copy()) if rows else None

    def only(self, kept: Array) -> "Halves":
        return Halves._make(column[kept] for column in self)

    def of_source(self, words: Array) -> "Halves":
        """Those of one sentence's words."""
        return self.only((self.sources[:, None] == words).any(axis=1))

    def written(self, targets: Ragged) -> tuple[Array, Array]:
        """For each time that a row of target words has one: the row, and which half it is."""
        places, halves = (targets.values[:, None] == self.targets).nonzero()
        return targets.owners[places], halves


def _candidates(aligned: Aligned, mark: Evidence) -> list[tuple[int, int]]:
    unexplained = aligned.take(np.flatnonzero(mark.shown & ~mark.called_for))
    keys, counts = np.unique(unexplained.link_keys(), return_counts=True)
    sources, targets = split_keys(keys[counts >= LEAST_USES])
    apart = ~mark.is_form[targets]
    return list(zip(sources[apart].tolist(), targets[apart].tolist(), strict=True))


def _share(with_source: Array, with_target: Array, mark: Evidence, *, is_cause: bool) -> float:
    """From the sentences that have each word, the chance that the two bring the mark.

    A sentence with another cause says nothing: "far from satisfactory" owes its mark to "far".
    """
    is_own = np.isin(with_target, with_source, kind="table")
    alone = with_target[is_own & (mark.causes[with_target] <= is_cause)]
    own, others = mark.shown[alone], mark.shown[with_target[~is_own]]
    if own.sum() < LEAST_USES:
        return 0.0
    usual = others.sum() / (len(others) + PRIOR)
    return float((own.sum() + PRIOR * usual) / (len(own) + PRIOR))
