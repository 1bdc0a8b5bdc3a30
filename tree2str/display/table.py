"""Rows of something that a model has learned."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from tree2str.display.markup import escape

Row: TypeAlias = dict[str, Any]

NOTEBOOK_ROWS = 50
SUBSCRIPTS = "₁₂₃₄₅₆₇₈₉"


class Items(tuple[Any, ...]):
    """A cell that holds several labels or words.

    As a tuple it can be a key for pandas. It also equals the list that the same row has in JSON.
    """

    def __eq__(self, other: object) -> bool:
        return super().__eq__(tuple(other) if isinstance(other, list) else other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = tuple.__hash__


@dataclass(frozen=True)
class Table(Sequence[Row]):
    """A list of dicts with the same keys, such as `pandas.DataFrame(table.rows)` takes."""

    name: str
    columns: tuple[str, ...]
    rows: list[Row]
    given: tuple[str, ...] = ()  # the columns that name a distribution
    notes: tuple[str, ...] = ()  # what a reader of the figures should know
    models: tuple[str, ...] = ()  # the names of the models, if it compares some
    thin: frozenset[tuple[Any, ...]] = frozenset()  # the `given` of those that rest on little

    def is_thin(self, row: Row) -> bool:
        """Whether a row's figure rests on little. A row of the order profile says so itself."""
        return row.get("thin") or tuple(row[name] for name in self.given) in self.thin

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __getitem__(self, index: Any) -> Any:
        return self.rows[index]

    def _repr_html_(self) -> str:
        shown = [column for column in self.columns if column != "examples"]
        rows = [[shown_value(row[column]) for column in shown] for row in self.rows[:NOTEBOOK_ROWS]]
        caption = " ".join([f"{self.name}: {len(rows)} of {len(self)} rows", *self.notes])
        return html_table(shown, rows, caption)


def figure_key(rank: int, name: str) -> str:
    """A compared model's column: `count`, then `other_count`, `other2_count` and so on."""
    if rank == 0:
        return name
    return f"other_{name}" if rank == 1 else f"other{rank}_{name}"


def told_apart(row: Row) -> Row:
    """A row of the reorder table with equal labels numbered, as in NNP₁ NNP₂. Others stay."""
    if "children" not in row:
        return row
    labels, names = list(row["children"]), []
    for rank, label in enumerate(labels):
        number = labels[:rank].count(label)
        names.append(label + SUBSCRIPTS[number] if labels.count(label) > 1 else label)
    return row | {"children": Items(names), "reordered": Items(names[n] for n in row["order"])}


def as_text(value: Any) -> str:
    if isinstance(value, tuple):
        return " ".join(map(str, value))
    return "" if value is None else str(value)


def shown_value(value: Any) -> str:
    if not isinstance(value, float):
        return as_text(value)
    return f"{value:.3f}" if abs(value) <= 1 else f"{value:.1f}"


def html_table(header: Sequence[str], rows: Sequence[Sequence[str]], caption: str = "") -> str:
    def line(cells: Sequence[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    title = caption and f"<caption>{escape(caption)}</caption>"
    body = "".join(line(row, "td") for row in rows)
    return f"<table>{title}<thead>{line(header, 'th')}</thead><tbody>{body}</tbody></table>"
