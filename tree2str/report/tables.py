"""Tables as aligned text, TSV, JSON, LaTeX and SVG."""

import csv
import json
from collections.abc import Iterator, Sequence
from itertools import groupby
from types import SimpleNamespace
from typing import Any

from tree2str.display.plot import draw_profile
from tree2str.display.table import Row, Table, as_text, told_apart
from tree2str.formats.sheets import defuse
from tree2str.report.cells import blocks_of, marked_pair, notes_of
from tree2str.report.latex import latex_lines
from tree2str.runtime.errors import InputError

#: A terminal or tabulate would obey a control character, so it is shown by its picture.
_PICTURES = {code: 0x2400 + code for code in range(0x20)}


def render(table: Table, form: str) -> Iterator[str]:
    """The table's lines."""
    forms = {"table": _readable, "tsv": _tsv, "json": _json, "latex": latex_lines, "svg": _svg}
    return forms[form](table)


def require_format(name: str, form: str, examples: bool) -> None:
    """Refuse a format that cannot show what is asked of a table."""
    if form == "svg" and name != "order":
        raise InputError(f"only the order table can be plotted; {name} has no svg format")
    if examples and form in ("latex", "svg"):
        raise InputError(f"{form} has no room for examples; use table, tsv or json")


def _svg(table: Table) -> Iterator[str]:
    yield draw_profile(table).svg


def _json(table: Table) -> Iterator[str]:
    yield "["
    encode, last = json.JSONEncoder(ensure_ascii=False).encode, len(table)
    for number, row in enumerate(table, 1):
        comma = "," if number < last else ""
        yield f" {encode(row)}{comma}"
    yield "]"


def _tsv(table: Table) -> Iterator[str]:
    def cell(value: Any) -> str:
        if isinstance(value, str):
            return defuse(value)
        if isinstance(value, float):
            return f"{value:.8g}"
        if isinstance(value, list):
            value = "; ".join(" = ".join(marked_pair(example)) for example in value)
        return defuse(as_text(value))

    lines: list[str] = []
    writer = csv.writer(SimpleNamespace(write=lines.append), dialect="excel-tab")
    writer.writerow(map(cell, table.columns))
    # Without a byte-order mark, Excel reads UTF-8 as a code page.
    yield "\ufeff" + lines.pop().removesuffix("\r\n")
    for row in table:
        writer.writerow(map(cell, row.values()))
        yield lines.pop().removesuffix("\r\n")


def _readable(table: Table) -> Iterator[str]:
    paragraphs = [columns(*block) for block in blocks_of(table)]
    paragraphs.append(notes_of(table))
    if "examples" in table.columns:
        paragraphs += (_example_lines(table, row) for row in table if row["examples"])
    for number, lines in enumerate(filter(None, paragraphs)):
        yield from ["", *lines] if number else lines


def _example_lines(table: Table, row: Row) -> list[str]:
    named = told_apart(row)
    title = " ".join(as_text(named[name]) for name in table.given)
    if table.name != "order":
        title += " -> " + as_text(named.get("reordered") or named["place"])

    def heading(example: dict[str, Any]) -> str:
        if table.name != "order":
            return f"{title}:"
        first = example["target_parts"].index(1) < example["target_parts"].index(0)
        return f"{title}, {'before' if first else 'after'}:"

    lines = []
    for text, examples in groupby(row["examples"], heading):
        lines.append(text)
        for source, target in map(marked_pair, examples):
            lines += [f"  {source}", f"    {target}"]
    return lines


def columns(lines: Sequence[Sequence[str]], numeric: int = 0) -> list[str]:
    """Cells padded into columns, the last `numeric` of them flush right."""
    from tabulate import tabulate

    if not lines:
        return []
    cells = [[cell.translate(_PICTURES) for cell in line] for line in lines]
    sides = ["left"] * (len(lines[0]) - numeric) + ["right"] * numeric
    laid = tabulate(
        cells, (), "plain", colalign=sides, disable_numparse=True, preserve_whitespace=True
    )
    return laid.split("\n")
