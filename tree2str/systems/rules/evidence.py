"""What extraction needs to know about each token of an aligned corpus."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tree2str.align.aligned import Aligned
from tree2str.runtime.arrays import Array, Ragged, record

#: The positions that a token is linked to run from `low` to `high`, which is -1 if there are none.
TOKEN = record(
    word=np.int32,
    low=np.int16,
    high=np.int16,
    lexical=np.float32,
    place=np.float32,  # the mean of those positions
    stray=np.bool_,  # a number or other literal without a link: no rule may drop or invent it
    solid=np.bool_,  # it is not punctuation
    solids=np.int8,  # how many tokens of its sentence are not
)


class Evidence(NamedTuple):
    source: Ragged  # TOKEN
    target: Ragged

    @classmethod
    def of(
        cls, aligned: Aligned, literal: Sequence[Array], punctuation: Sequence[Array]
    ) -> "Evidence":
        """literal[side][word] says whether the word is a literal, and `punctuation` likewise."""
        sides = []
        tokens, lexical = aligned.link_tokens(), aligned.lexical_scores()
        for side, words in enumerate((aligned.source, aligned.target)):
            found = np.zeros(len(words.values), TOKEN)
            low, high = np.full(len(found), np.iinfo(np.int16).max), np.full(len(found), -1)
            positions = aligned.links.values[:, 1 - side].astype(np.int64)
            np.minimum.at(low, tokens[side], positions)
            np.maximum.at(high, tokens[side], positions)
            found["word"], found["low"], found["high"] = words.values, low, high
            found["lexical"], found["stray"] = (
                lexical[side],
                literal[side][words.values] & (high < 0),
            )
            found["solid"] = ~punctuation[side][words.values]
            found["solids"] = np.bincount(words.owners, found["solid"])[words.owners]
            sides.append(words._replace(values=found))
        sides[0].values["place"] = aligned.target_places()
        return cls(*sides)

    def take(self, pairs: Array) -> "Evidence":
        return Evidence(self.source.take(pairs), self.target.take(pairs))
