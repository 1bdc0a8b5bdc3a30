"""Tables as aligned text, TSV and JSON."""

import csv
import io
import json
from collections.abc import Iterator, Sequence
from typing import Any

from tree2str.display.markup import width
from tree2str.display.table import Row, Table, as_text, shown_value
from tree2str.formats.sheets import defuse

#: For people, in place of the keys that programs read.
_HEADINGS = {
    "children": "original order",
    "reordered": "reordering",
    "relation": "dependent",
    "label": "node",
    "side": "insertion",
    "typical": "typical words",
    "word": "inserted word",
    "target": "translation",
}


def render(table: Table, form: str) -> Iterator[str]:
    """The table's lines."""
    if form == "json":
        return _json(table)
    return _tsv(table) if form == "tsv" else _readable(table)


def _json(table: Table) -> Iterator[str]:
    yield "["
    for number, row in enumerate(table, 1):
        comma = "," if number < len(table) else ""
        yield f" {json.dumps(row, ensure_ascii=False)}{comma}"
    yield "]"


def _tsv(table: Table) -> Iterator[str]:
    def cell(value: Any) -> str:
        if isinstance(value, float):
            return f"{value:.8g}"
        return defuse(as_text(value))

    buffer = io.StringIO()
    buffer.write("\ufeff")  # Without a byte-order mark, Excel reads UTF-8 as a code page.
    writer = csv.writer(buffer, dialect="excel-tab")
    for values in (table.columns, *(row.values() for row in table)):
        writer.writerow(map(cell, values))
        yield buffer.getvalue().removesuffix("\r\n")
        buffer.seek(0)
        buffer.truncate()


def _readable(table: Table) -> Iterator[str]:
    """Laid out like Yamada and Knight's tables: what is given is named once, above its outcomes."""
    shown = [column for column in table.columns if column != "order"]
    if "difference" in table.columns:
        yield from columns([shown, *([shown_value(row[n]) for n in shown] for row in table)], 5)
    elif table.name == "insert":
        places = [row for row in table if row["word"] is None]
        words = [row for row in table if row["word"] is not None]
        if places or not words:
            yield from _grouped(places, table.given, ("side", "typical"))
        if places and words:
            yield ""
        if words:
            yield from _grouped(words, (), ("word",))
    else:
        outcome = [name for name in shown if name not in (*table.given, "probability", "count")]
        rows = table.rows
        if "target" in outcome:
            rows = [row | {"target": row["target"] or "(nothing)"} for row in rows]
        yield from _grouped(rows, table.given, outcome)


def _grouped(rows: Sequence[Row], given: Sequence[str], outcome: Sequence[str]) -> Iterator[str]:
    lines = [[*(_HEADINGS.get(name, name) for name in (*given, *outcome)), "probability", "count"]]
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
