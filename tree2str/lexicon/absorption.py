"""Source words that a neighbour's translation takes in.

"Soccer" is linked to the German `Fußball`. "Ball" then has no link, and yet nothing is lost.
"""

from typing import NamedTuple

import numpy as np

from tree2str.align.aligned import Aligned
from tree2str.runtime.arrays import Array, find_sorted

#: A larger corpus is thinned evenly to about so many target words.
MOST_WORDS = 1_000_000
#: Beside that translation of its neighbour, a word must have had no link in this share of its uses.
LEAST_SHARE = 0.5
#: It is taken to have been seen there so many more times, with a link.
PRIOR = 1.5


class Absorption(NamedTuple):
    keys: Array  # from `_beside_links`, rising

    @classmethod
    def learn(cls, aligned: Aligned) -> "Absorption":
        sample = aligned.thinned(MOST_WORDS)
        (sources, targets), words = sample.link_tokens(), sample.source
        tokens, keys = _beside_links(
            words.values, words.owners, sources, sample.target.values[targets]
        )
        linked = np.zeros(len(words.values), bool)
        linked[sources] = True
        keys, numbers = np.unique(keys, return_inverse=True)
        unlinked, uses = np.bincount(numbers, ~linked[tokens]), np.bincount(numbers)
        return cls(keys[unlinked >= LEAST_SHARE * (uses + PRIOR)])

    def absorbed(self, words: Array, link_positions: Array, link_words: Array) -> Array:
        """The positions of such words in one sentence of ids, whose translation has these links."""
        tokens, keys = _beside_links(words, np.zeros(len(words)), link_positions, link_words)
        return tokens[find_sorted(self.keys, keys) >= 0]


def _beside_links(
    words: Array, sentences: Array, link_tokens: Array, link_words: Array
) -> tuple[Array, Array]:
    """Each token beside a linked one, and a key for both words and the link's target word."""
    tokens = np.append(link_tokens - 1, link_tokens + 1)
    neighbours, translations = np.tile(link_tokens, 2), np.tile(link_words, 2)
    inside = np.pad(sentences, 1, constant_values=-1)[tokens + 1] == sentences[neighbours]
    tokens, ids = tokens[inside], words.astype(np.int64)
    return tokens, ids[tokens] << 42 ^ ids[neighbours[inside]] << 21 ^ translations[inside]
