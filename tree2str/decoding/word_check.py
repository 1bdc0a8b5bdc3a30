"""The check that a sentence with words has a translation with words."""

from collections.abc import Sequence

import numpy as np

from tree2str.channel.tables import TranslateTable
from tree2str.corpus.vocabulary import SentenceWords, Vocabularies, fold
from tree2str.formats.sentence import Sentence
from tree2str.lexicon.literals import is_word
from tree2str.runtime.arrays import Array
from tree2str.search.faults import reading, writing
from tree2str.search.hypergraph import Forest

#: How many faults a translation without a word counts for. No other check comes near it.
GRAVITY = 10_000


class WordCheck:
    """Each sentence has an anchor, the word that is least often dropped. Its rule must write a
    word, so the check needs no state in the search, and holds for every entry of a list."""

    def __init__(self, table: TranslateTable, vocabularies: Vocabularies) -> None:
        self._source = vocabularies.source
        self._dropped = np.append(table.delete_probabilities, 0.0)  # An unknown word never is.
        # What a sentence brings for an anchor is its copy or a spelling, and so a word.
        self._is_word = np.array([*map(is_word, vocabularies.target.words), True])

    def faults(
        self, sentences: Sequence[Sentence], words: Sequence[SentenceWords], forest: Forest
    ) -> Array:
        anchored = np.zeros(sum(len(sentence.tree.words) for sentence in sentences), bool)
        first = 0
        for sentence, own_words in zip(sentences, words, strict=True):
            for position in self._anchors(sentence, own_words):
                anchored[first + position] = True
            first += len(sentence.tree.words)
        wordless = ~writing(forest.graph.rules.templates, self._is_word)
        return GRAVITY * (reading(forest.own_words, anchored) & wordless)

    def _anchors(self, sentence: Sentence, words: SentenceWords) -> list[int]:
        """One position, if the sentence has a word. In a lattice, its rivals are anchors too."""
        if any(words.forced.values()):  # A term is written whatever happens to the other words.
            return []
        tokens = sentence.tree.words
        risks = {
            position: self._dropped.item(self._source.find(fold(token)))
            for position, token in enumerate(tokens)
            if is_word(token) and position not in words.forced
        }
        if not risks:
            return []
        anchor = min(risks, key=risks.__getitem__)
        if not sentence.lattice:
            return [anchor]
        arcs = sentence.lattice.arcs
        node = next(arc.start for arc in arcs if arc.word == anchor)
        return [arc.word for arc in arcs if arc.start <= node < arc.end and arc.word in risks]
