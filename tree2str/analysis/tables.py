"""A model's tables as rows, most frequent first."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

from tree2str.analysis import profile
from tree2str.display.table import Items, Table
from tree2str.store.stored import StoredModel
from tree2str.systems.common import order_cases
from tree2str.systems.listing import Listing, Query, Rows
from tree2str.systems.system import System


def table_names(system: type[System], stored: StoredModel) -> dict[str, str]:
    """The tables that a model has, and what each holds."""
    names = {"order": profile.ABOUT} if order_cases(stored) else {}
    for name, listing in system.tables.items():
        names[name] = f"{listing.about} {listing.note}".rstrip()
    return names


def list_table(
    name: str,
    listing: Listing,
    stored: StoredModel,
    query: Query,
    top: int | None = None,
    min_count: float = 0,
    outcomes: int | None = None,
) -> Table:
    """`outcomes` is the most rows to give of any one distribution."""
    rows = (row for row in listing.rows(stored, query) if row[-1] >= min_count)
    kept = islice(_first_of_each(rows, len(listing.given), outcomes), top)
    columns = (*listing.given, *listing.outcome, "probability", "count")
    named = [dict(zip(columns, row, strict=True)) for row in kept]
    for column in columns:
        for row in named:
            if isinstance(row[column], tuple):
                row[column] = Items(row[column])
    notes = (listing.note,) if listing.note else ()
    thin = listing.thin(stored) if listing.thin else frozenset()
    return Table(name, columns, named, listing.given, notes, thin=thin)


def _first_of_each(rows: Rows, given: int, most: int | None) -> Iterator[tuple[Any, ...]]:
    if most is None:
        yield from rows
        return
    seen: Counter[tuple[Any, ...]] = Counter()
    for row in rows:
        seen[row[:given]] += 1
        if seen[row[:given]] <= most:
            yield row
