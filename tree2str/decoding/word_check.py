"""The check that a sentence with words has a translation with words."""

from collections.abc import Sequence

import numpy as np

from tree2str.channel.tables import TranslateTable
from tree2str.corpus.vocabulary import SentenceWords, Vocabularies, fold
from tree2str.formats.sentence import Sentence
from tree2str.lexicon.literals import is_word
from tree2str.runtime.arrays import Array
from tree2str.search.hypergraph import Forest

#: How many faults a translation without a word counts for. No other check comes near it.
GRAVITY = 10_000


class WordCheck:
    """Each sentence has an anchor, the word that is least often dropped. Its rule must write a
    word, so the check needs no state in the search, and holds for every entry of a list."""

    def __init__(self, table: TranslateTable, vocabularies: Vocabularies) -> None:
        self._source = vocabularies.source
        self._dropped = np.append(table.delete_probabilities, 0.0)  # An unknown word never is.

    def faults(
        self, sentences: Sequence[Sentence], words: Sequence[SentenceWords], forest: Forest
    ) -> Array:
        templates, (groups, own) = forest.graph.rules.templates, forest.own_words
        # [token] its sentence if it is an anchor, or else -1. The last is for own's padding.
        anchored = np.full(sum(len(sentence.tree.words) for sentence in sentences) + 1, -1)
        first = 0
        for number, (sentence, own_words) in enumerate(zip(sentences, words, strict=True)):
            for position in self._anchors(sentence, own_words):
                anchored[first + position] = number
            first += len(sentence.tree.words)
        owners = anchored[own].max(axis=1)[groups]

        faults, rules = np.zeros(len(groups), np.int64), np.flatnonzero(owners >= 0)
        rows = zip(rules, owners[rules].tolist(), templates.take(rules).rows(), strict=True)
        for rule, number, template in rows:
            for symbol in template:
                if symbol >= 0 and is_word(words[number].spell(symbol)):
                    break
            else:
                faults[rule] = GRAVITY
        return faults

    def _anchors(self, sentence: Sentence, words: SentenceWords) -> list[int]:
        """One position, if the sentence has a word. In a lattice, its rivals are anchors too."""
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
