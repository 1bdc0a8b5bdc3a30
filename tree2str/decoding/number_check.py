"""The check that a rule neither loses a number nor invents one."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from tree2str.corpus.vocabulary import SentenceWords, Vocabulary
from tree2str.formats.sentence import Sentence
from tree2str.lexicon.numbers import holding_digits
from tree2str.lexicon.numerals import Numerals
from tree2str.runtime.arrays import Array
from tree2str.search.hypergraph import Forest

#: How many faults each changed number counts for.
GRAVITY = 100


class NumberCheck:
    def __init__(self, numerals: Numerals, target: Vocabulary) -> None:
        self._target, self._changes = target, lru_cache(1 << 14)(numerals.changes)
        # The first place is for slots, and the last for the words that a sentence brings.
        self._suspect = np.concatenate([[False], holding_digits(target.words), [True]])

    def faults(
        self, sentences: Sequence[Sentence], words: Sequence[SentenceWords], forest: Forest
    ) -> Array:
        templates, (groups, own) = forest.graph.rules.templates, forest.own_words
        tokens = [word for sentence in sentences for word in sentence.tree.words]
        places = [(n, at) for n, s in enumerate(sentences) for at in range(len(s.tree.words))]
        numeric = np.append(holding_digits(tokens), False)
        suspects = numeric[own].max(axis=1)[groups]
        symbols = np.flatnonzero(self._suspect.take(templates.values + 1, mode="clip"))
        suspects[templates.starts.searchsorted(symbols, "right") - 1] = True

        faults, rules = np.zeros(len(groups), np.int64), np.flatnonzero(suspects)
        rows = zip(rules, own[groups[rules]].tolist(), templates.take(rules).rows(), strict=True)
        for rule, source, template in rows:
            spell = self._target.__getitem__
            if source[0] >= 0:
                sentence, position = places[source[0]]
                if position in words[sentence].forced:
                    continue
                spell = words[sentence].spell
            faults[rule] = GRAVITY * self._changes(
                tuple(tokens[token] for token in source if token >= 0),
                tuple(spell(symbol) for symbol in template if symbol >= 0),
            )
        return faults
