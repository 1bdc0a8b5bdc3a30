"""Tables as spreadsheets save them: CSV or TSV, with quoted cells and perhaps a title on top."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from tree2str.formats.lines import FilePath, display_name, read_lines
from tree2str.runtime.errors import InputError

DELIMITERS = "\t,;|"
#: The header is looked for among this many rows.
HEADER_ROWS = 30

#: What a spreadsheet would run as a formula, and what only looks like our escape for that.
_FORMULA = re.compile(r"'*[=+\-@\r]")
#: A cell that a spreadsheet has quoted because of the quotation marks in it.
_DOUBLED = re.compile(r'"[^"]*(""[^"]*)+"')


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
    lines = list(read_lines(path))
    if len(lines) == 1:  # Excel's "CSV (Macintosh)" ends its lines in a lone CR.
        lines = lines[0].split("\r")
    lines = [line.replace("\r", " ") + "\n" for line in lines]
    wanted = [_key(str(column)) for column in columns]
    if all(re.fullmatch("[1-9][0-9]?", column) for column in wanted):
        return _by_number(lines, [int(column) - 1 for column in wanted], name)
    for delimiter in DELIMITERS:
        for number, line in enumerate(lines[:HEADER_ROWS], 1):
            header = list(map(_key, _cells(line, delimiter)))
            if len(header) > 1 and set(wanted) <= set(header):
                if twice := [column for column in wanted if header.count(column) > 1]:
                    raise InputError(f"{name}:{number}: two columns are named {twice[0]!r}")
                rows = _rows(lines, number, delimiter, name)
                rows = [row for row in rows if list(map(_key, row[1])) != header]
                return _pick(rows, [header.index(column) for column in wanted], len(header))
    start = next((line.strip()[:100] for line in lines if line.strip()), "")
    raise InputError(
        f"{name} has no row that names the columns {', '.join(wanted)}. It starts {start!r}"
    )


def _by_number(lines: list[str], indexes: list[int], name: str) -> list[SheetRow]:
    """With no header to show the delimiter, tabs win. Another must be the only one that fits."""
    written = [line for line in lines if line.strip()][:200]
    if not written:
        return []
    widths = {d: sorted(len(_cells(line, d)) for line in written) for d in DELIMITERS}
    fitting = [d for d in DELIMITERS if widths[d][len(written) // 2] > max(1, *indexes)]
    if len(fitting) > 1:
        fitting = ["\t"] if "\t" in fitting else [d for d in fitting if len(set(widths[d])) == 1]
    if len(fitting) != 1:
        raise InputError(
            f"cannot tell {max(indexes) + 1} columns apart in {name}; put tabs between them"
        )
    return _pick(_rows(lines, 0, fitting[0], name), indexes, 0)


def _key(cell: str) -> str:
    return cell.strip().casefold()


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True))


def _rows(lines: list[str], skipped: int, delimiter: str, name: str) -> list[tuple[str, list[str]]]:
    reader = csv.reader(lines[skipped:], delimiter=delimiter, skipinitialspace=True, strict=True)
    rows, number = [], skipped + 1
    plain = _plain_rows(lines, skipped, name) if delimiter == "\t" else []
    try:
        for cells in reader:
            rows.append((f"{name}:{number}", cells))
            number = skipped + reader.line_num + 1
    except csv.Error as error:
        if not plain:
            raise InputError(
                f"{name}:{number}: the quotes of this row are broken ({error})"
            ) from None
        return plain
    # Quotes that swallow whole rows were a quotation running over several sentences.
    return (
        plain
        if plain and any("\t" in c and "\n" in c for _, cells in rows for c in cells)
        else rows
    )


def _plain_rows(lines: list[str], skipped: int, name: str) -> list[tuple[str, list[str]]]:
    """The rows if the file can be TSV with quotation marks as plain text, as programs write it."""
    rows = [
        (f"{name}:{n}", line[:-1].split("\t"))
        for n, line in enumerate(lines[skipped:], skipped + 1)
    ]
    regular = len({len(cells) for _, cells in rows if any(map(str.strip, cells))}) == 1
    quoted = any(_DOUBLED.fullmatch(cell) for _, cells in rows for cell in cells)
    return rows if regular and not quoted else []


def _pick(rows: list[tuple[str, list[str]]], indexes: list[int], width: int) -> list[SheetRow]:
    rows = [row for row in rows if any(map(str.strip, row[1]))]
    usual = max([width, *(size for size, _ in Counter(len(c) for _, c in rows).most_common(1))])
    return [
        SheetRow(
            place,
            [cells[index].strip(" \t\n") if index < len(cells) else "" for index in indexes],
            len(cells) > usual or any(map(str.strip, cells[width or usual :])),
        )
        for place, cells in rows
    ]
