"""Tables as spreadsheets save them: CSV or TSV, with quoted cells and perhaps a title on top."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from tree2str.corpus.lines import FilePath, display_name, read_lines
from tree2str.runtime.errors import InputError

DELIMITERS = "\t,;|"
#: The header is looked for among this many rows.
HEADER_ROWS = 30

#: What a spreadsheet would run as a formula, and what only looks like our escape for that.
_FORMULA = re.compile(r"'*[=+\-@\r]")


def defuse(text: str) -> str:
    """Text that a spreadsheet will show and not run."""
    return f"'{text}" if _FORMULA.match(text) else text


def restore(cell: str) -> str:
    """The text that `defuse` was given."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


class SheetRow(NamedTuple):
    place: str  # file:line
    cells: list[str]  # of the wanted columns
    overfull: bool  # it has more cells than the header, so its columns may have slipped


def read_sheet(path: FilePath, columns: Sequence[str]) -> list[SheetRow]:
    """The rows under the header that names the columns. Without a header, give numbers from 1."""
    name = display_name(path)
    lines = [line.replace("\r", " ") + "\n" for line in read_lines(path)]
    wanted = [_key(column) for column in columns]
    for delimiter in DELIMITERS:
        for number, line in enumerate(lines[:HEADER_ROWS], 1):
            header = list(map(_key, _cells(line, delimiter)))
            if len(header) > 1 and set(wanted) <= set(header):
                if twice := [column for column in wanted if header.count(column) > 1]:
                    raise InputError(f"{name}:{number}: two columns are named {twice[0]!r}")
                rows = _rows(lines, number, delimiter, name)
                rows = [row for row in rows if list(map(_key, row[1])) != header]
                return _pick(rows, [header.index(column) for column in wanted], len(header))
    written = [line for line in lines[:HEADER_ROWS] if line.strip()]
    for delimiter in DELIMITERS if all(re.fullmatch("[1-9][0-9]?", c) for c in wanted) else "":
        widths = [len(_cells(line, delimiter)) for line in written]
        if widths and sorted(widths)[len(widths) // 2] >= max(2, *map(int, wanted)):
            rows = _rows(lines, 0, delimiter, name)
            width = Counter(len(cells) for _, cells in rows).most_common(1)[0][0]
            return _pick(rows, [int(column) - 1 for column in wanted], width)
    start = written[0].strip()[:100] if written else ""
    raise InputError(
        f"{name} has no row that names the columns {', '.join(columns)}. It starts {start!r}"
    )


def _key(cell: str) -> str:
    return cell.strip().casefold()


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True))


def _rows(lines: list[str], skipped: int, delimiter: str, name: str) -> list[tuple[str, list[str]]]:
    reader = csv.reader(lines[skipped:], delimiter=delimiter, skipinitialspace=True, strict=True)
    rows, number = [], skipped + 1
    try:
        for cells in reader:
            rows.append((f"{name}:{number}", cells))
            number = skipped + reader.line_num + 1
    except csv.Error as error:
        if delimiter != "\t":
            raise InputError(
                f"{name}:{number}: the quotes of this row are broken ({error})"
            ) from None
        # Programs write TSV with quotation marks as plain text.
        numbered = enumerate(lines[skipped:], skipped + 1)
        return [(f"{name}:{number}", line[:-1].split("\t")) for number, line in numbered]
    return rows


def _pick(rows: list[tuple[str, list[str]]], indexes: list[int], width: int) -> list[SheetRow]:
    return [
        SheetRow(
            place,
            [cells[index].strip(" \t\n") if index < len(cells) else "" for index in indexes],
            any(cell.strip() for cell in cells[width:]),
        )
        for place, cells in rows
        if any(cell.strip() for cell in cells)
    ]
