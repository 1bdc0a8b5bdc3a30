"""Several models' tables side by side."""

from collections import defaultdict
from collections.abc import Mapping
from typing import TypeAlias

from tree2str.analysis.profile import FIGURES
from tree2str.display.table import Row, Table, as_text, figure_key
from tree2str.runtime.errors import InputError

Key: TypeAlias = tuple[str, ...]

#: These columns name neither a distribution nor its outcome.
_VALUES = ("typical", "probability", "count")
_UNSEEN = {"probability": 0.0, "count": 0.0}


def compare(tables: Mapping[str, Table], top: int | None, min_count: float) -> Table:
    """The outcomes of what every model was given `min_count` times, largest difference first.

    The difference is from the first model to whichever other is furthest from it.
    """
    one, *others = tables.values()
    if any(other.columns != one.columns for other in others):
        raise InputError("the models' tables are of different kinds, and cannot be compared")
    names = [column for column in one.columns if column not in _VALUES]
    grouped = [_distributions(table, names) for table in tables.values()]
    figures = [(rank, name) for rank in range(len(tables)) for name in _UNSEEN]
    rows = []
    for given in grouped[0]:
        found = [own.get(given, {}) for own in grouped]
        counts = [sum(row["count"] for row in own.values()) for own in found]
        if not all(found) or min(counts) < min_count:
            continue
        for outcome, named in {key: row for own in found for key, row in own.items()}.items():
            each = [own.get(outcome, _UNSEEN) for own in found]
            differences = (each[0]["probability"] - row["probability"] for row in each[1:])
            rows.append(
                {name: named[name] for name in names}
                | {figure_key(rank, name): each[rank][name] for rank, name in figures}
                | {"difference": max(differences, key=abs)}
            )
    rows.sort(key=lambda row: -abs(row["difference"]))
    columns = (*names, *(figure_key(rank, name) for rank, name in figures), "difference")
    return Table(one.name, columns, rows[:top], models=tuple(tables))


def _distributions(table: Table, names: list[str]) -> dict[Key, dict[Key, Row]]:
    groups: dict[Key, dict[Key, Row]] = defaultdict(dict)
    for row in table:
        given = tuple(as_text(row[name]) for name in table.given)
        groups[given][tuple(as_text(row[name]) for name in names)] = row
    return groups


def compare_profiles(tables: Mapping[str, Table], top: int | None) -> Table:
    """For each head and dependent, a row for each model that has it. `top` counts the former.

    Those that every model has come first, by the least evidence that any has.
    """
    given = tuple(dict.fromkeys(name for table in tables.values() for name in table.given))
    groups: dict[Key, list[Row]] = defaultdict(list)
    for model, table in tables.items():
        for row in table:
            named = {name: row.get(name, "") for name in given}
            groups[tuple(named.values())].append(named | {"model": model} | row)
    ranked = sorted(groups.values(), key=lambda own: (-len(own), -min(r["count"] for r in own)))
    return Table(
        "order",
        (*given, "model", *FIGURES),
        [row for rows in ranked[:top] for row in rows],
        given,
        notes=tuple(f"{model}: {note}" for model, own in tables.items() for note in own.notes),
        models=tuple(tables),
    )
