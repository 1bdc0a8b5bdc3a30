"""The part of each table that a page holds, in the form that page.js reads."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice, product
from typing import Any, NamedTuple

from tree2str.analysis.examples import LinkedPairs
from tree2str.analysis.inspection import WITH_EXAMPLES, Inspected, Inspection
from tree2str.api.model import Model
from tree2str.corpus.vocabulary import fold
from tree2str.display.table import Row, Table, as_text, told_apart
from tree2str.formats.lines import clean, tokens
from tree2str.report.cells import AUTOMATIC_LINKS, MAIN_TRANSLATIONS, marks_note
from tree2str.report.labels import label_meanings
from tree2str.systems import registry
from tree2str.systems.listing import Query

#: A report has a table's most frequent rows, down to an expected count of LEAST_COUNT.
MAX_ROWS = 20_000
LEAST_COUNT = 0.5
#: A served page starts with this many, and each search of the whole table adds as many at most.
SERVED_ROWS = 3000
#: A search in plain words, such as "verb object", tries this many choices of labels at most.
MOST_READINGS = 40


class Excerpt(NamedTuple):
    table: Table
    cut: bool  # whether the model has further rows

    def data(self) -> dict[str, Any]:
        table = self.table
        columns = [name for name in table.columns if name not in ("order", "thin", "examples")]
        data: dict[str, Any] = {
            "columns": columns,
            "rows": [[_cell(row[name]) for name in columns] for row in map(told_apart, table)],
            "cut": self.cut,
            "notes": " ".join(self._notes()),
        }
        if "examples" in table.columns:
            data["examples"] = [[list(own.values()) for own in row["examples"]] for row in table]
        if any(thin := list(map(table.is_thin, table))):
            data["thin"] = list(map(int, thin))
        if table.name == "translate":
            data["minor"] = [int(rank >= MAIN_TRANSLATIONS) for rank in _ranks(table, "source")]
        return data

    def _notes(self) -> Iterator[str]:
        if self.table.name == "order":
            yield "First is how often the dependent comes first, and low to high is its interval."
            yield "Count is the cases that are evidence, and coverage their share."
            yield from self.table.notes
        else:
            yield "Counts are expected counts in the training data."
        yield from marks_note(self.table)
        if "examples" in self.table.columns:
            yield AUTOMATIC_LINKS


def report_excerpts(
    model: Model, pairs: Callable[[], LinkedPairs] | None, words: Iterable[str]
) -> dict[str, Excerpt]:
    """They quote no training sentence but `pairs`.

    The translate table has these words, and every word that another table or an example shows.
    """
    inspected, found = Inspected(registry.find(model.system), model.stored), {}
    for name in model.tables:
        inspection = Inspection(
            name=name, query=Query([], sentences=False), top=MAX_ROWS, min_count=LEAST_COUNT
        )
        table = inspection.of(inspected, pairs if name in WITH_EXAMPLES else None)
        found[name] = _excerpt(model, table)
    if "translate" in found and found["translate"].cut:
        others = (excerpt.table for name, excerpt in found.items() if name != "translate")
        shown = {*words, *(word for table in others for word in _words_of(table))}
        table = _with_words(found["translate"].table, shown, inspected)
        found["translate"] = _excerpt(model, table)
    return found


def searched_excerpt(model: Model, name: str, query: str) -> Excerpt:
    """The most frequent rows of a whole table that match. A word may also describe a label."""
    meanings = label_meanings(model.stored.vocabularies.labels.words)

    def readings(term: str) -> list[str]:
        labels = (
            label
            for label, meaning in meanings.items()
            if term.lower() in (label.lower(), *meaning.replace(",", " ").split())
        )
        return list(dict.fromkeys([term, *labels]))

    terms = tokens(clean(query))
    if name == "order":  # Its queries pool rows. The page searches these itself.
        return Excerpt(model.table(name), cut=False)
    choices = [[term] for term in terms] if name == "translate" else map(readings, terms)
    tables = [
        model.table(name, " ".join(reading), top=SERVED_ROWS + 1)
        for reading in islice(product(*choices), MOST_READINGS)
    ]
    rows = _distinct(row for table in tables for row in table)
    if sum(map(bool, tables)) > 1:
        rows.sort(key=lambda row: -row["count"])
    return Excerpt(replace(tables[0], rows=rows[:SERVED_ROWS]), cut=len(rows) > SERVED_ROWS)


def profile_excerpt(model: Model, query: str, by: str | None) -> Excerpt:
    """The answer to a question of `inspect MODEL order`."""
    table = model.table("order", query, by=by, top=SERVED_ROWS + 1)
    return Excerpt(replace(table, rows=table.rows[:SERVED_ROWS]), cut=len(table) > SERVED_ROWS)


def _excerpt(model: Model, table: Table) -> Excerpt:
    return Excerpt(table, cut=len(model.table(table.name, top=len(table) + 1)) > len(table))


def _cell(value: Any) -> Any:
    return round(value, 4) if isinstance(value, int | float) else as_text(value)


def _ranks(rows: Iterable[Row], column: str) -> Iterator[int]:
    """For each row, how many before it have the same cell in this column."""
    seen: Counter[str] = Counter()
    for row in rows:
        yield seen[row[column]]
        seen[row[column]] += 1


def _words_of(table: Table) -> Iterator[str]:
    for row in table:
        for name in ("source", "target", "word", "typical"):
            yield from tokens(as_text(row.get(name)))
        for example in row.get("examples", ()):
            yield from (*example["source"], *example["target"])


def _with_words(table: Table, words: set[str], inspected: Inspected) -> Table:
    """The translate table with the main rows of each of these words, of whichever side."""
    wanted = {"source": set(map(fold, words)), "target": words | set(map(str.lower, words))}
    matching = Inspection(name=table.name, query=Query(sorted(wanted["target"]))).of(inspected)
    rows = sorted(matching, key=lambda row: -row["count"])
    added = [
        row
        for side, own in wanted.items()
        for row, rank in zip(rows, _ranks(rows, side), strict=True)
        if row[side] in own
        and (rank == 0 or (rank < MAIN_TRANSLATIONS and row["count"] >= LEAST_COUNT))
    ]
    by_source: dict[str, list[Row]] = {}
    for row in _distinct([*table, *added]):
        by_source.setdefault(row["source"], []).append(row)
    ordered = (sorted(own, key=lambda row: -row["count"]) for own in by_source.values())
    return replace(table, rows=[row for own in ordered for row in own])


def _distinct(rows: Iterable[Row]) -> list[Row]:
    return list({tuple(row.values()): row for row in rows}.values())
