"""A rule table as rows."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tree2str.corpus.vocabulary import Vocabularies, fold
from tree2str.runtime.arrays import Array
from tree2str.store.stored import StoredModel
from tree2str.systems.listing import Listing, Query, Rows
from tree2str.systems.rules.table import SYMBOL_SHIFT, Rulebook


class Notation(NamedTuple):
    """How one system writes its rules."""

    describe: Callable[[Rulebook, int, Vocabularies], tuple[str, str]]  # a rule's two sides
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

    def _rows(self, stored: StoredModel, query: Query) -> Rows:
        book: Rulebook = stored.table("rules", Rulebook)
        for rule in self.matching(stored, query).tolist():
            numbers = float(book.notes[rule]["forward"]), float(book.notes[rule]["count"])
            yield *self.describe(book, rule, stored.vocabularies), *numbers
