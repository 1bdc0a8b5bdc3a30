"""Tables of links, written by hand as {source word: (uses, {target word: links})}."""

import numpy as np

from tree2str.corpus.vocabulary import Vocabularies, Vocabulary
from tree2str.lexicon.dictionary import UNSEEN_USES
from tree2str.lexicon.guesser import GuessTables
from tree2str.runtime.arrays import pair_keys


def tables_of(words):
    source, target = Vocabulary(words), Vocabulary.of(links for _, links in words.values())
    rows = [
        (source.find(word), target.find(text), count / (uses + UNSEEN_USES))
        for word, (uses, links) in words.items()
        for text, count in links.items()
    ]
    sources, targets, shares = zip(*rows, strict=True)
    tables = GuessTables(
        frequencies=np.array([uses for uses, _ in words.values()]),
        translations=pair_keys(sources, targets),
        shares=np.array(shares),
        endings=Vocabulary([]),
        ending_counts=np.zeros(0, int),
        ways=np.full((1, 3), 1 / 3),
        transliterator=None,
        copy_only=0,
        edits=None,
    )
    return tables, Vocabularies(source, target, Vocabulary([]))


def dictionary_of(words):
    tables, vocabularies = tables_of(words)
    return tables.dictionary(vocabularies)
