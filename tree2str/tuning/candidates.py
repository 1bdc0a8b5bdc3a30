"""A sentence's n-best list, as tuning sees it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from tree2str.corpus.vocabulary import Vocabulary
from tree2str.runtime.arrays import Array, Ragged


class Texts(NamedTuple):
    """Some sentences over a small vocabulary of their own."""

    words: Ragged
    spellings: Sequence[str]

    @classmethod
    def of(cls, sentences: Sequence[Sequence[str]]) -> "Texts":
        vocabulary = Vocabulary.of(sentences)
        return cls(vocabulary.encode(sentences), vocabulary.words)

    @classmethod
    def renumbered(cls, words: Ragged, spell: Callable[[int], str]) -> "Texts":
        used, local = np.unique(words.values, return_inverse=True)
        return cls(words._replace(values=local.astype(np.int32)), list(map(spell, used.tolist())))


class Candidates(NamedTuple):
    texts: Texts  # best first
    features: Array  # [candidate, feature]
