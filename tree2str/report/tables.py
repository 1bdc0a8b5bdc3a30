"""Tables as aligned text, TSV and JSON."""

import csv
import io
import json
from collections.abc import Iterator, Sequence
from typing import Any

from tree2str.display.markup import width
from tree2str.display.table import Row, Table, as_text, shown_value
from tree2str.formats.sheets import defuse


def render(table: Table, form: str) -> Iterator[str]:
    """The table's lines."""
    if form == "json":
        return _json(table)
    return _tsv(table) if form == "tsv" else _readable(table)


def _json(table: Table) -> Iterator[str]:
    yield "["
    for number, row in enumerate(table, 1):
        yield f" {json.dumps(row, ensure_ascii=False)}{',' * (number < len(table))}"
    yield "]"


def _tsv(table: Table) -> Iterator[str]:
    def cell(value: Any) -> str:
        if isinstance(value, float):
            return f"{value:.8g}"
        return defuse(as_text(value))

    buffer = io.StringIO()
    writer = csv.writer(buffer, dialect="excel-tab")
    for values in (table.columns, *(row.values() for row in table)):
        writer.writerow(map(cell, values))
        yield buffer.getvalue().removesuffix("\r\n")
        buffer.seek(0)
        buffer.truncate()


def _readable(table: Table) -> Iterator[str]:
    """Laid out like Yamada and Knight's tables: what is given is named once, above its outcomes."""
    if "difference" in table.columns:
        names = [column for column in table.columns if column != "order"]
        yield from columns([names, *([shown_value(row[n]) for n in names] for row in table)], 5)
    elif "children" in table.columns:
        yield from _grouped(table.rows, {"children": "original order"}, {"reordered": "reordering"})
    elif "orientation" in table.columns:
        given = {"source": "source", "target": "translation", "neighbour": "neighbour"}
        yield from _grouped(table.rows, given, {"orientation": "orientation"})
    elif table.name == "reorder":
        yield from _grouped(
            table.rows, {"head": "head", "relation": "dependent"}, {"place": "place"}
        )
    elif table.name == "insert":
        places = [row for row in table if row["word"] is None]
        words = [row for row in table if row["word"] is not None]
        if places or not words:
            given = {"parent": "parent", "label": "node"}
            yield from _grouped(places, given, {"side": "insertion", "typical": "typical words"})
        if words:
            yield from [""] * bool(places)
            yield from _grouped(words, {}, {"word": "inserted word"})
    else:
        rows = [row | {"target": row["target"] or "(nothing)"} for row in table]
        yield from _grouped(rows, {"source": "source"}, {"target": "translation"})


def _grouped(rows: Sequence[Row], given: dict[str, str], outcome: dict[str, str]) -> Iterator[str]:
    lines = [[*given.values(), *outcome.values(), "probability", "count"]]
    previous = None
    for row in rows:
        condition = [as_text(row[key]) for key in given]
        named = condition if condition != previous else [""] * len(given)
        numbers = [f"{row['probability']:.3f}", f"{row['count']:.1f}"]
        lines.append([*named, *(as_text(row[key]) for key in outcome), *numbers])
        previous = condition
    return columns(lines, numeric=2)


def columns(lines: Sequence[Sequence[str]], numeric: int = 0) -> Iterator[str]:
    """Cells padded into columns, the last `numeric` of them flush right."""
    widths = [max(map(width, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = []
        for index, (cell, room) in enumerate(zip(line, widths, strict=True)):
            padding = " " * (room - width(cell))
            cells.append(padding + cell if index >= len(line) - numeric else cell + padding)
        yield "  ".join(cells).rstrip(" ")
