"""Stray links: an aligner's guesses at a rare word, which should teach no translation.

What is left over on the two sides of a free translation tends to be linked, as "nobody" is to
"empty" where "with nobody in it" became "empty". A common word outvotes such a link, but a rare
word would be translated by it. A right link is usually made again, or all the aligners agree on it.
"""

import numpy as np

from tree2str.align.aligned import Aligned
from tree2str.corpus.vocabulary import Vocabularies
from tree2str.runtime.arrays import Array, pair_keys, split_keys
from tree2str.runtime.hashing import number_keys

#: A source word with fewer uses is rare: a single link may give it a translation.
LEAST_USES = 20
#: A link that nothing bears out needs this mean posterior. Below it, most such links are wrong.
LEAST_VOTE = 0.55
#: If more of the links seem stray, the corpus is too small to tell, and they are its best guesses.
MOST_STRAYS = 0.1


def stray_pairs(aligned: Aligned, votes: Array, vocabularies: Vocabularies) -> Array:
    """The keys of each rare word and the word that it has a weak link to, if no other link joins
    their stems. votes[link] is its mean posterior."""
    source, target, _ = vocabularies
    keys = aligned.link_keys()
    sources, targets = split_keys(keys)
    _, stem_pairs = number_keys(pair_keys(source.stems()[sources], target.stems()[targets]))
    once = np.bincount(stem_pairs)[stem_pairs] == 1
    rare = np.bincount(aligned.source.values)[sources] < LEAST_USES
    lettered = source.lettered()[sources] & target.lettered()[targets]
    strays = np.sort(keys[once & rare & lettered & (votes < LEAST_VOTE)])
    return strays if len(strays) <= MOST_STRAYS * len(keys) else strays[:0]
