"""The order profile: for each head and dependent, how often the dependent comes first."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tree2str.analysis.questions import Column, Question, columns_of, read_question
from tree2str.display.table import Row, Table
from tree2str.order.cases import Cases, Evidence, sister_pairs
from tree2str.order.shares import estimate_shares
from tree2str.runtime.arrays import Array, unique_rows
from tree2str.runtime.errors import InputError
from tree2str.store.stored import StoredModel
from tree2str.systems.common import order_cases
from tree2str.systems.listing import falling

ABOUT = (
    "How often each kind of dependent comes before its head in the target language. The labels "
    "and words are the source's."
)
#: The head of a row that pools over heads.
ANY = "*"
FIGURES = ("first", "low", "high", "count", "coverage", "cases", "thin")
_NAMES = ("head", "dependent", "sister", "word", "tag", "length", "head-word", "head-relation")


class Selection(NamedTuple):
    """The cases that a question takes, and the row of each."""

    ones: Array  # the dependent's case
    sisters: Array | None  # the sister's, if the question is about two sisters
    evidence: Evidence
    rows: Array
    names: list[Row]  # [row] the cells that name it


def select(cases: Cases, columns: dict[str, Column], question: Question) -> Selection:
    taken = np.ones(len(cases.lengths), bool)
    for condition in question.conditions:
        taken &= condition.mask(columns)
    if question.sister:
        ones, sisters = sister_pairs(cases, taken, question.sister.mask(columns))
        evidence = Evidence.of(cases.phrase.take(ones), cases.phrase.take(sisters))
    else:
        ones, sisters = np.flatnonzero(taken), None
        evidence = Evidence.of(cases.phrase.take(ones), cases.head.take(ones))

    keys = np.zeros((len(ones), len(question.divided) + 1), int)  # The last makes one row of none.
    for rank, name in enumerate(question.divided):
        keys[:, rank] = columns[name].ids[ones]
    distinct, rows = unique_rows(keys)
    names = []
    for key in distinct.tolist():
        own = {name: columns[name].names[n] for name, n in zip(question.divided, key, strict=False)}
        cells = {"head": ANY} | question.named | own
        names.append({_key(name): cells[name] for name in _named_by(question)})
    return Selection(ones, sisters, evidence, rows, names)


def _named_by(question: Question) -> list[str]:
    return [name for name in _NAMES if name in ("head", *question.named, *question.divided)]


def _key(name: str) -> str:
    return name.replace("-", "_")


class Profile:
    """One model's answer to one query."""

    def __init__(self, stored: StoredModel, terms: Sequence[str], by: str | None) -> None:
        cases = order_cases(stored)
        if cases is None:
            raise InputError(
                "this model has no order profile: it was trained by an earlier release, or "
                "without trees. Train a tree system again on the same parsed bitext"
            )
        self._cases, self._pairs = cases, stored.manifest.training.pairs
        self._columns = columns_of(cases, stored.vocabularies.source, stored.vocabularies.labels)
        self.question = read_question(terms, by, self._columns)

    def table(self, top: int | None = None, min_count: float = 0) -> Table:
        """The rows with most evidence come first. One with none is left out."""
        selection = select(self._cases, self._columns, self.question)
        shares = estimate_shares(selection.rows, len(selection.names), selection.evidence)
        figures = (*shares[:4], shares.coverage, shares.totals, shares.thin)
        values = list(zip(*(column.tolist() for column in figures), strict=True))
        by_length = self.question.divided == ["length"]  # Its classes have an order of their own.
        ranked = range(len(values)) if by_length else falling(shares.counts)
        kept = [row for row in ranked if shares.counts[row] >= max(min_count, 1)]
        rows = [selection.names[n] | dict(zip(FIGURES, values[n], strict=True)) for n in kept[:top]]
        notes = list(self.question.notes)
        if len(selection.ones) and not shares.counts.any():
            notes.append(
                f"None of the {len(selection.ones)} cases shows an order: "
                "their words are dropped, merged, or too rare to link."
            )
        if self._cases.pairs < self._pairs:
            notes.append(f"The counts are of {self._cases.pairs} of the {self._pairs} pairs.")
        given = tuple(map(_key, _named_by(self.question)))
        return Table("order", (*given, *FIGURES), rows, given, tuple(notes))
