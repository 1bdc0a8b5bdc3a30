"""A model's tables as rows, most frequent first."""

from itertools import islice
from typing import Any

from tree2str.display.table import Items, Table
from tree2str.formats.lines import clean, tokens
from tree2str.runtime.errors import InputError
from tree2str.store.stored import StoredModel
from tree2str.systems.listing import Query
from tree2str.systems.system import System


def list_table(
    system: type[System],
    stored: StoredModel,
    name: str,
    query: str | None,
    top: int | None,
    min_count: float,
    sentences: bool,
) -> Table:
    if name not in system.tables:
        raise InputError(
            f"a {system.name} model has no table {name!r}; choose from {', '.join(system.tables)}"
        )
    listing = system.tables[name]
    rows = listing.rows(stored, Query(tokens(clean(query or "")), sentences))
    columns = (*listing.given, *listing.outcome, "probability", "count")
    kept = islice((row for row in rows if row[-1] >= min_count), top)
    named = [dict(zip(columns, map(_cell, row), strict=True)) for row in kept]
    return Table(name, columns, named, listing.given)


def _cell(value: Any) -> Any:
    return Items(value) if isinstance(value, tuple) else value
