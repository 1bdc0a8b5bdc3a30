"""The check that the ends of "from 20 to 30" keep their order.

Their prepositions are translated apart from them, so ends that change places often change roles.
"""

import numpy as np

from tree2str.corpus.vocabulary import SentenceWords, fold
from tree2str.formats.sentence import Sentence
from tree2str.lexicon.numbers import numbers_in
from tree2str.runtime.arrays import Array, Ragged
from tree2str.text.number_pairs import starts_and_ends


def reversed_ends(sentence: Sentence, words: SentenceWords, entries: Ragged) -> Array:
    """[entry] how many such pairs it has only with the end before the start."""
    source, counts = list(map(fold, sentence.tree.words)), np.zeros(entries.size, int)
    if sentence.lattice or not (pairs := list(starts_and_ends(source))):
        return counts
    for entry, row in enumerate(entries.rows()):
        written = [number for word in row for number in numbers_in(words.spell(word))]
        for first, second in pairs:
            start, end = numbers_in(source[first])[0], numbers_in(source[second])[0]
            if start != end and start in written and end in written:
                counts[entry] += end not in written[written.index(start) :]
    return counts
