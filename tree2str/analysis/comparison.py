"""Two models' tables side by side."""

from collections import defaultdict

from tree2str.display.table import Row, Table, as_text
from tree2str.runtime.errors import InputError

#: These columns name neither a distribution nor its outcome.
_VALUES = ("typical", "probability", "count")


def compare(one: Table, other: Table, top: int | None, min_count: float) -> Table:
    """The outcomes of what both tables are given `min_count` times, largest difference first."""
    if one.columns != other.columns:
        raise InputError("the two models' tables are of different kinds, and cannot be compared")
    names = [column for column in one.columns if column not in _VALUES]
    groups = [_grouped(table, names) for table in (one, other)]
    rows = []
    for given, own in groups[0].items():
        theirs = groups[1].get(given, {})
        if (
            theirs
            and min(sum(row["count"] for row in g.values()) for g in (own, theirs)) >= min_count
        ):
            for outcome, named in (theirs | own).items():
                mine, rival = (
                    g.get(outcome, {"probability": 0.0, "count": 0.0}) for g in (own, theirs)
                )
                rows.append(
                    {name: named[name] for name in names}
                    | {"probability": mine["probability"], "count": mine["count"]}
                    | {"other_probability": rival["probability"], "other_count": rival["count"]}
                    | {"difference": mine["probability"] - rival["probability"]}
                )
    rows.sort(key=lambda row: -abs(row["difference"]))
    numbers = ("probability", "count", "other_probability", "other_count", "difference")
    return Table(one.name, (*names, *numbers), rows[:top])


def _grouped(table: Table, names: list[str]) -> dict[tuple[str, ...], dict[tuple[str, ...], Row]]:
    groups: dict[tuple[str, ...], dict[tuple[str, ...], Row]] = defaultdict(dict)
    for row in table:
        given = tuple(as_text(row[name]) for name in table.given)
        groups[given][tuple(as_text(row[name]) for name in names)] = row
    return groups
