"""What a part gives, and how that is written."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple


class Skipped(Exception):
    """A part lacks something that it needs. The message says what."""


class Table(NamedTuple):
    title: str
    columns: Mapping[str, str]  # each heading, and a pattern of `str.format` for its cells
    rows: Sequence[Sequence[Any]]  # a cell is a value, a list of the pattern's values, or None
    svg: str = ""  # a plot of it

    def markdown(self) -> Iterator[str]:
        yield _row(list(self.columns))
        yield "|---" * len(self.columns) + "|"
        for row in self.rows:
            yield _row([_cell(*both) for both in zip(self.columns.values(), row, strict=True)])

    def record(self) -> dict[str, Any]:
        """The unrounded values, each under its heading."""
        rows = [dict(zip(self.columns, row, strict=True)) for row in self.rows]
        return {"title": self.title, "rows": rows}


def _cell(pattern: str, value: Any) -> str:
    if value is None:
        return ""
    return pattern.format(*value) if isinstance(value, list | tuple) else pattern.format(value)


def _row(cells: Sequence[str]) -> str:
    return "|" + "".join(f" {cell} |" if cell else " |" for cell in cells)
