"""A rule table as rows."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from tree2str.corpus.vocabulary import Vocabularies, Vocabulary, fold
from tree2str.runtime.arrays import Array, Ragged, offsets, pair_keys, ranges, split_keys
from tree2str.store.stored import StoredModel
from tree2str.systems.listing import Listing, Query, Rows
from tree2str.systems.rules.table import SYMBOL_SHIFT, Rulebook, shown, variable

#: Rules are written out this many at a time, since few of all may be wanted.
_BATCH = 2000

#: Gives a word's id as a rule shows it.
Spell = Callable[[int], str]


class Notation(NamedTuple):
    """How one system writes its rules."""

    #: A source side, from its symbols, its row of Rulebook.labels, and the names of both.
    describe: Callable[[list[int], list[int], Spell, Vocabulary], str]
    label_ids: Callable[[Array], Array]  # the labels that rows of Rulebook.labels mention

    def listing(self) -> Listing:
        return Listing(
            about=(
                "Larger pieces that are translated whole. "
                "[0] stands for a part translated by itself."
            ),
            given=("source",),
            outcome=("target",),
            rows=self._rows,
        )

    def matching(self, stored: StoredModel, query: Query) -> Array:
        """The rules that have every term, as a word of either side or a label, commonest first."""
        book: Rulebook = stored.table("rules", Rulebook)
        wanted = np.ones(len(book.notes), bool)
        if not query.sentences:
            wanted = ~book.notes["whole"] & (book.notes["count"] > 1.5)
        for term in query.terms:
            wanted &= self._having(book, stored.vocabularies, term)
        rows = np.flatnonzero(wanted)
        return rows[np.argsort(-book.notes["count"][rows], kind="stable")]

    def _having(self, book: Rulebook, vocabularies: Vocabularies, term: str) -> Array:
        table, has = book.table, np.zeros(len(book.notes), bool)
        if (word := vocabularies.source.find(fold(term))) >= 0:
            sides = np.zeros(len(table.keys), bool)
            found = np.flatnonzero(book.sources.values == word)
            sides[np.searchsorted(book.sources.starts, found, "right") - 1] = True
            has |= np.repeat(sides, np.diff(table.first_rule))
        if (word := vocabularies.target.find(term)) >= 0:
            found = np.flatnonzero(table.symbols == word + SYMBOL_SHIFT)
            has[np.searchsorted(table.rules["first_symbol"], found, "right") - 1] = True
        if (label := vocabularies.labels.find(term)) >= 0:
            has |= (self.label_ids(book.labels) == label).any(axis=1)[book.notes["labels"]]
        return has

    def written(
        self, stored: StoredModel, query: Query
    ) -> Iterator[tuple[Array, list[str], list[str]]]:
        """The matching rules, a batch at a time, with their source sides and their targets."""
        book: Rulebook = stored.table("rules", Rulebook)
        words, matching = stored.vocabularies, self.matching(stored, query)
        source = cache(lambda word: shown(words.source[word]))
        target = cache(lambda word: shown(words.target[word]) if word >= 0 else variable(-1 - word))
        for first in range(0, len(matching), _BATCH):
            rules = matching[first : first + _BATCH]
            targets = [" ".join(map(target, own)) for own in _templates(book, rules).rows()]
            yield rules, self._sources(book, rules, source, words.labels), targets

    def _sources(self, book: Rulebook, rules: Array, spell: Spell, labels: Vocabulary) -> list[str]:
        """A side that several of the rules have with the same labels is written once."""
        first_rule = book.table.first_rule
        sides = first_rule.searchsorted(rules.astype(first_rule.dtype), "right") - 1
        keys, which = np.unique(pair_keys(sides, book.notes["labels"][rules]), return_inverse=True)
        sides, rows = split_keys(keys)
        pairs = zip(book.sources.take(sides).rows(), book.labels[rows].tolist(), strict=True)
        texts = [self.describe(symbols, own, spell, labels) for symbols, own in pairs]
        return [texts[number] for number in which.tolist()]

    def _rows(self, stored: StoredModel, query: Query) -> Rows:
        notes = stored.table("rules", Rulebook).notes
        for rules, sources, targets in self.written(stored, query):
            numbers = notes["forward"][rules].tolist(), notes["count"][rules].tolist()
            yield from zip(sources, targets, *numbers, strict=True)


def _templates(book: Rulebook, rules: Array) -> Ragged:
    table = book.table
    lengths = table.shapes["length"][table.rules["shape"][rules]].astype(np.int64)
    symbols = table.symbols[ranges(table.rules["first_symbol"][rules], lengths)]
    return Ragged(offsets(lengths), symbols.astype(np.int64) - SYMBOL_SHIFT)
