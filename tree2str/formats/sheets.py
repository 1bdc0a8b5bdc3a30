"""Tables as spreadsheets save them: CSV, TSV or .xlsx, perhaps with a title on top."""

import csv
import logging
import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from tree2str.formats.lines import FilePath, display_name, plain_name, read_lines
from tree2str.formats.pairs import UNNAMED, Pair, Pairs, obvious_columns
from tree2str.formats.xlsx import read_workbook
from tree2str.runtime.errors import InputError

log = logging.getLogger(__name__)

WORKBOOKS = (".xlsx", ".xlsm")
DELIMITERS = "\t,;|"
#: The header is looked for among this many rows.
HEADER_ROWS = 30

#: What a spreadsheet would run as a formula, and what only looks like our escape for that.
_FORMULA = re.compile(r"'*[=+\-@\r]")
#: A cell that a spreadsheet has quoted because of the quotation marks in it.
_DOUBLED = re.compile(r'"[^"]*(""[^"]*)+"')
#: What Excel, LibreOffice and Google Sheets leave of a sentence that they took for a formula.
_ERROR = re.compile(
    r"#(NAME\?|NOM\?|NOME\?|NAAM\?|¿NOMBRE\?|ИМЯ\?|N/A|DIV/0!|[A-Z]{3,6}!)|Err:\d{3}"
)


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


class _Row(NamedTuple):
    place: str
    cells: list[str]


class Sheet:
    """A file's cells, to be taken by the names or the numbers of their columns."""

    def __init__(self, path: FilePath) -> None:
        self.name = display_name(path)
        self.delimiter = ""  # of a text file, once its rows have been taken
        self._lines: list[str] = []
        self._tabs: dict[str, list[_Row]] = {}  # a workbook's sheets, by title
        if plain_name(path).suffix.lower() in WORKBOOKS:
            for title, rows in read_workbook(path).items():
                self._tabs[title] = [
                    _Row(f"{self.name}:{title}:{n}", cells) for n, cells in enumerate(rows, 1)
                ]
        else:
            lines = list(read_lines(path, lone_cr=True))
            if len(lines) == 1:  # Excel's "CSV (Macintosh)" ends its lines in a lone CR.
                lines = lines[0].split("\r")
            self._lines = [line.replace("\r", " ") + "\n" for line in lines]

    def header(self, choose: Callable[[list[str]], list[str]], first: bool = False) -> list[str]:
        """The columns that `choose` finds in a row near the top, or nothing.

        With `first`, only the first row that has two cells is tried.
        """
        tops = [[row.cells for row in rows[:HEADER_ROWS]] for rows in self._tabs.values()]
        tops += [[_cells(line, d) for line in self._lines[:HEADER_ROWS]] for d in self._fitting(2)]
        for top in tops:
            rows = [cells for cells in top if sum(bool(cell.strip()) for cell in cells) > 1]
            for cells in rows[:1] if first else rows:
                if columns := choose(cells):
                    return columns
        return []

    def is_two_columns(self) -> bool:
        """Whether tabs or a workbook's cells put two texts, and no more, in nearly every row."""
        rows = [row.cells for rows in list(self._tabs.values())[:1] for row in rows]
        rows += [line.split("\t") for line in self._lines]
        filled = Counter(tuple(n for n, cell in enumerate(row) if cell.strip()) for row in rows)
        numbered = sum(row[0].strip().isdigit() for row in rows if row) > len(rows) / 2
        return filled[0, 1] > 0.9 * (len(rows) - filled[()]) and not numbered

    def rows(self, columns: Sequence[str]) -> list[SheetRow]:
        """The rows under the header that names the columns. Without one, give numbers from 1."""
        wanted = [_key(str(column)) for column in columns]
        if all(re.fullmatch("[1-9][0-9]?", column) for column in wanted):
            return self._by_number([int(column) - 1 for column in wanted])
        found = self._named_in_workbook(wanted) if self._tabs else self._named_in_text(wanted)
        if found is None:
            raise InputError(
                f"{self.name} has no row that names the columns {', '.join(wanted)}. "
                f"It starts {self.start!r}"
            )
        return found

    @property
    def start(self) -> str:
        """The first row, to quote in a message."""
        lines = self._lines or (", ".join(r.cells) for rows in self._tabs.values() for r in rows)
        return next((line.strip()[:100] for line in lines if line.strip(", \t\n")), "")

    def _named_in_text(self, wanted: list[str]) -> list[SheetRow] | None:
        for delimiter in DELIMITERS:
            for number, line in enumerate(self._lines[:HEADER_ROWS], 1):
                header = _Row(f"{self.name}:{number}", _cells(line, delimiter))
                if _names_all(header, wanted):
                    self.delimiter = delimiter
                    return _under(header, _rows(self._lines, number, delimiter, self.name), wanted)
        return None

    def _named_in_workbook(self, wanted: list[str]) -> list[SheetRow] | None:
        """The rows of every sheet that has the header."""
        found = {}
        for title, rows in self._tabs.items():
            for number, header in enumerate(rows[:HEADER_ROWS], 1):
                if _names_all(header, wanted):
                    found[title] = _under(header, rows[number:], wanted)
                    break
        if not found:
            return None
        self._warn_of_other_sheets(list(found))
        # A cell to the right of the header is a remark: a workbook's columns cannot slip.
        return [row._replace(overfull=False) for rows in found.values() for row in rows]

    def _by_number(self, indexes: list[int]) -> list[SheetRow]:
        if self._tabs:
            title, rows = next(iter(self._tabs.items()))
            self._warn_of_other_sheets([title])
            return [row._replace(overfull=False) for row in _pick(rows, indexes, 0)]
        if not any(map(str.strip, self._lines)):
            return []
        fitting = self._fitting(max(1, *indexes) + 1)
        if len(fitting) > 1:  # With no header to show the delimiter, it must fit every row.
            fitting = [d for d in fitting if len(set(self._widths(d))) == 1]
        if len(fitting) != 1:
            raise InputError(
                f"cannot tell {max(indexes) + 1} columns apart in {self.name}; "
                "put tabs between them"
            )
        self.delimiter = fitting[0]
        return _pick(_rows(self._lines, 0, self.delimiter, self.name), indexes, 0)

    def _fitting(self, width: int) -> list[str]:
        """The delimiters that give most rows this many cells. Tabs win outright."""
        fitting = []
        for delimiter in DELIMITERS:
            widths = self._widths(delimiter)
            if widths and widths[len(widths) // 2] >= width:
                fitting.append(delimiter)
        return ["\t"] if "\t" in fitting else fitting

    def _widths(self, delimiter: str) -> list[int]:
        """The sorted numbers of cells in the first rows, leaving out what may be comments."""
        written = [line for line in self._lines[:1000] if line.strip()]
        sample = [line for line in written if not line.startswith("#")] or written
        return sorted(len(_cells(line, delimiter)) for line in sample[:200])

    def _warn_of_other_sheets(self, read: list[str]) -> None:
        if others := [title for title in self._tabs if title not in read]:
            log.warning("%s: these sheets were not read: %s", self.name, ", ".join(others))


def read_sheet(path: FilePath, columns: Sequence[str]) -> list[SheetRow]:
    """The rows under the header that names the columns. Without a header, give numbers from 1."""
    return Sheet(path).rows(columns)


def is_error(cell: str) -> bool:
    """Whether a cell holds a spreadsheet's error, such as #NAME?, in place of its text."""
    return bool(_ERROR.fullmatch(cell))


def read_sheet_pairs(path: FilePath, columns: Sequence[str] | None) -> Pairs:
    sheet = Sheet(path)
    columns = columns or sheet.header(obvious_columns, first=True)
    if not columns and not sheet.is_two_columns():
        raise InputError(
            f"name two columns of {sheet.name} with --columns SOURCE,TARGET, by their headers or "
            f"numbers, or give a file for each side. It starts {sheet.start!r}"
        )
    pairs = []
    for _, (source, target), overfull in sheet.rows(columns or ("1", "2")):
        if overfull:
            pairs.append(Pair(source, target, "too many cells"))
        elif is_error(source) or is_error(target):
            pairs.append(Pair(source, target, "a spreadsheet's error, such as #NAME?"))
        else:
            pairs.append(Pair(source, target))
    return Pairs(columns or UNNAMED, pairs)


def _key(cell: str) -> str:
    return cell.strip().casefold()


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True))


def _names_all(header: _Row, wanted: list[str]) -> bool:
    return len(header.cells) > 1 and set(wanted) <= set(map(_key, header.cells))


def _under(header: _Row, rows: list[_Row], wanted: list[str]) -> list[SheetRow]:
    """The wanted cells of the rows, without any repeats of the header."""
    keys = list(map(_key, header.cells))
    if twice := [column for column in wanted if keys.count(column) > 1]:
        raise InputError(f"{header.place}: two columns are named {twice[0]!r}")
    rows = [row for row in rows if list(map(_key, row.cells)) != keys]
    return _pick(rows, [keys.index(column) for column in wanted], len(keys))


def _rows(lines: list[str], skipped: int, delimiter: str, name: str) -> list[_Row]:
    reader = csv.reader(lines[skipped:], delimiter=delimiter, skipinitialspace=True, strict=True)
    rows, number = [], skipped + 1
    plain = _plain_rows(lines, skipped, name) if delimiter == "\t" else []
    try:
        for cells in reader:
            rows.append(_Row(f"{name}:{number}", cells))
            number = skipped + reader.line_num + 1
    except csv.Error as error:
        if not plain:
            raise InputError(
                f"{name}:{number}: the quotes of this row are broken ({error})"
            ) from None
        return plain
    # Quotes that swallow whole rows were a quotation running over several sentences.
    if plain and any("\t" in cell and "\n" in cell for row in rows for cell in row.cells):
        return plain
    return rows


def _plain_rows(lines: list[str], skipped: int, name: str) -> list[_Row]:
    """The rows if the file can be TSV with quotation marks as plain text, as programs write it."""
    rows = [
        _Row(f"{name}:{number}", line[:-1].split("\t"))
        for number, line in enumerate(lines[skipped:], skipped + 1)
    ]
    regular = len({len(cells) for _, cells in rows if any(map(str.strip, cells))}) == 1
    quoted = any(_DOUBLED.fullmatch(cell) for row in rows for cell in row.cells)
    return rows if regular and not quoted else []


def _pick(rows: list[_Row], indexes: list[int], header_width: int) -> list[SheetRow]:
    """The cells at the indexes, of each row that is not blank. No header has the width 0."""
    rows = [row for row in rows if any(map(str.strip, row.cells))]
    widths = Counter(len(row.cells) for row in rows)
    usual = max(header_width, max(widths, key=widths.__getitem__, default=0))
    return [
        SheetRow(
            place,
            cells=[cells[index].strip(" \t\n") if index < len(cells) else "" for index in indexes],
            overfull=len(cells) > usual or any(map(str.strip, cells[header_width or usual :])),
        )
        for place, cells in rows
    ]
