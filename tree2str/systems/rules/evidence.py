"""What extraction needs to know about each token of an aligned corpus."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tree2str.align.aligned import Aligned
from tree2str.runtime.arrays import Array, Ragged, Records, record
from tree2str.runtime.jit import step

#: The positions that a token is linked to run from `low` to `high`, which is -1 if there are none.
TOKEN = record(
    word=np.int32,
    low=np.int16,
    high=np.int16,
    lexical=np.float32,
    place=np.float32,  # the mean of those positions
    stray=np.bool_,  # no rule may hold it: it is a literal without a link, or has a stray link
    is_word=np.bool_,  # it is not punctuation
    sentence_words=np.int8,  # how many tokens of its sentence are not
)


class Evidence(NamedTuple):
    """Some sentence pairs."""

    source: Ragged  # TOKEN
    target: Ragged
    links: Ragged  # as in Aligned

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
            found["lexical"] = lexical[side]
            found["stray"] = literal[side][words.values] & (high < 0)
            found["is_word"] = ~punctuation[side][words.values]
            found["sentence_words"] = np.bincount(words.owners, found["is_word"])[words.owners]
            sides.append(words._replace(values=found))
        source, target = sides
        source.values["place"] = aligned.target_places()
        return cls(source, target, aligned.links)

    def take(self, pairs: Array) -> "Evidence":
        return Evidence(self.source.take(pairs), self.target.take(pairs), self.links.take(pairs))


class Pair(NamedTuple):
    """The evidence of one sentence pair."""

    source: Records  # TOKEN
    target: Records
    links: Array  # [link, source | target] positions


@step
def pair_of(evidence: Evidence, number: int) -> Pair:
    """One row of each part of the evidence."""
    source, target, links = evidence.source, evidence.target, evidence.links
    return Pair(
        source.values[source.starts[number] : source.starts[number + 1]],
        target.values[target.starts[number] : target.starts[number + 1]],
        links.values[links.starts[number] : links.starts[number + 1]],
    )


@step
def is_linked(pair: Pair, source: int, target: int) -> bool:
    """Whether the words at these two positions are linked."""
    token = pair.target[target]
    if not token.low < source < token.high:  # Nearly always, this spares the search.
        return source == token.low or source == token.high
    for link in range(len(pair.links)):
        if pair.links[link, 0] == source and pair.links[link, 1] == target:
            return True
    return False
