"""Keeping the ends of "from 20 to 30" in their roles.

A tree holds each with its preposition, and for a search without one, a zone does. A tree may be
wrong, and ends that change places then change roles, so their order is checked too.
"""

import numpy as np

from tree2str.corpus.vocabulary import SentenceWords, fold
from tree2str.formats.sentence import Sentence
from tree2str.lexicon.numbers import numbers_in
from tree2str.runtime.arrays import Array, Ragged
from tree2str.text.number_pairs import starts_and_ends


def with_ends_in_zones(sentence: Sentence) -> Sentence:
    pairs = starts_and_ends(list(map(fold, sentence.tree.words)))
    spans = [(span.start, span.stop) for pair in pairs for span in pair]
    return sentence._replace(zones=sentence.zones.adding(spans)) if spans else sentence


def reversed_ends(sentence: Sentence, words: SentenceWords, entries: Ragged) -> Array:
    """[entry] how many such pairs it has only with the end before the start."""
    source, counts = list(map(fold, sentence.tree.words)), np.zeros(entries.size, int)
    if sentence.lattice or not (pairs := list(starts_and_ends(source))):
        return counts
    for entry, row in enumerate(entries.rows()):
        written = [number for word in row for number in numbers_in(words.spell(word))]
        for first, second in pairs:
            start, end = numbers_in(source[first[-1]])[0], numbers_in(source[second[-1]])[0]
            if start != end and start in written and end in written:
                counts[entry] += end not in written[written.index(start) :]
    return counts
