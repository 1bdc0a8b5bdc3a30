"""The check that a rule neither loses a number nor invents one."""

from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np

from tree2str.corpus.vocabulary import SentenceWords
from tree2str.formats.sentence import Sentence
from tree2str.lexicon.numbers import holding_digits
from tree2str.lexicon.numerals import Numerals
from tree2str.runtime.arrays import Array
from tree2str.search.faults import reading, writing
from tree2str.search.hypergraph import Forest

#: How many faults each changed number counts for.
GRAVITY = 100


class NumberCheck:
    def __init__(self, numerals: Numerals) -> None:
        self._changes = lru_cache(1 << 12)(numerals.changes)
        self._may_give_a_number = lru_cache(1 << 12)(numerals.may_give_a_number)
        # A word that a sentence brings has a number only if its source word has.
        self._numeric = np.append(numerals.numeric_targets, False)

    def faults(
        self, sentences: Sequence[Sentence], words: Sequence[SentenceWords], forest: Forest
    ) -> Array:
        templates, (groups, own) = forest.graph.rules.templates, forest.own_words
        tokens = [word for sentence in sentences for word in sentence.tree.words]
        places = [(n, at) for n, s in enumerate(sentences) for at in range(len(s.tree.words))]
        having = partial(reading, forest.own_words)
        forced = having([at in words[sentence].forced for sentence, at in places])
        writes = writing(templates, self._numeric) & ~forced
        reads = having(holding_digits(tokens)) & ~forced
        faults = GRAVITY * writes.astype(np.int64)  # Most have nothing that could explain it.
        rules = np.flatnonzero(reads | (writes & having([*map(self._may_give_a_number, tokens)])))
        rows = zip(rules, own[groups[rules]].tolist(), templates.take(rules).rows(), strict=True)
        for rule, source, template in rows:
            spell = words[places[source[0]][0]].spell
            faults[rule] = GRAVITY * self._changes(
                tuple(tokens[token] for token in source if token >= 0),
                tuple(spell(symbol) for symbol in template if symbol >= 0),
            )
        return faults
