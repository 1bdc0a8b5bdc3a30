"""A table as people read it: headings, rounded figures and notes. Text and LaTeX share this."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from tree2str.display.table import Row, Table, as_text, figure_key, told_apart
from tree2str.order.shares import LEAST_COUNT, LEAST_COVERAGE

#: A table for people shows this many translations of each word, unless a word is asked for.
MAIN_TRANSLATIONS = 3
AUTOMATIC_LINKS = "Examples rest on automatic word links, and some of those are wrong."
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
#: Around the words of each part of an example.
_BRACKETS = ("{}", "[]", "<>", "«»")


class Block(NamedTuple):
    lines: list[list[str]]  # the headings, and then the rows
    numeric: int  # how many of the last columns are figures


def blocks_of(table: Table) -> Iterator[Block]:
    if table.name == "order":
        yield _profiles(table) if table.models else _profile(table)
        return
    rows = [told_apart(row) | {"thin": table.is_thin(row)} for row in table]
    if "target" in table.columns:
        rows = [row | {"target": row["target"] or "(nothing)"} for row in rows]
    names = [
        name for name in table.columns[: table.columns.index("probability")] if name != "order"
    ]
    if table.models:
        yield _compared(rows, names, table.models)
    elif table.name == "insert":
        yield from _insertions(rows, table.given)
    else:
        yield _grouped(rows, table.given, [name for name in names if name not in table.given])


def _grouped(rows: Sequence[Row], given: Sequence[str], outcome: Sequence[str]) -> Block:
    """Laid out like Yamada and Knight's tables: what is given is named once, above its outcomes."""
    lines = [[*(_HEADINGS.get(name, name) for name in (*given, *outcome)), "probability", "count"]]
    previous = None
    for row in rows:
        condition = [as_text(row[key]) for key in given]
        named = condition if condition != previous else [""] * len(given)
        numbers = [_marked(row, f"{row['probability']:.3f}"), f"{row['count']:.1f}"]
        lines.append([*named, *(as_text(row[key]) for key in outcome), *numbers])
        previous = condition
    return Block(lines, numeric=2)


def _insertions(rows: Sequence[Row], given: Sequence[str]) -> Iterator[Block]:
    places = [row for row in rows if row["word"] is None]
    words = [row for row in rows if row["parent"] is None]
    both = [row for row in rows if None not in (row["word"], row["parent"])]
    if places or not rows:
        yield _grouped(places, given, ("side", "typical"))
    if words:
        yield _grouped(words, (), ("word",))
    if both:
        yield _grouped(both, ("word",), (*given, "side"))


def _compared(rows: Sequence[Row], names: Sequence[str], models: Sequence[str]) -> Block:
    headings = [cell for model in models for cell in (model, "count")]
    lines = [[*(_HEADINGS.get(name, name) for name in names), *headings, "difference"]]
    for row in rows:
        line = [as_text(row[name]) for name in names]
        for rank in range(len(models)):
            probability, count = (row[figure_key(rank, name)] for name in ("probability", "count"))
            line += [f"{probability:.3f}", f"{count:.1f}"]
        lines.append([*line, f"{row['difference']:.3f}"])
    return Block(lines, numeric=len(headings) + 1)


def _profile(table: Table) -> Block:
    lines = [[*_profile_headings(table), "first", "interval", "count", "coverage"]]
    for row in table:
        coverage = f"{row['coverage']:.0%}" if row["coverage"] >= 0.01 else "<1%"
        figures = [_share(row), _interval(row), str(row["count"]), coverage]
        lines.append([*(row[name] for name in table.given), *figures])
    return Block(lines, numeric=4)


def _profiles(table: Table) -> Block:
    cells: dict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
    for row in table:
        named = tuple(row[name] for name in table.given)
        cells[named][row["model"]] = f"{_share(row)} ({_interval(row)})"
    lines = [[*_profile_headings(table), *table.models]]
    lines += [[*named, *(own.get(m, "") for m in table.models)] for named, own in cells.items()]
    return Block(lines, numeric=len(table.models))


def _profile_headings(table: Table) -> list[str]:
    return [name.replace("head_", "head's ") for name in table.given]


def _marked(row: Row, figure: str) -> str:
    return f"? {figure}" if row["thin"] else figure


def _share(row: Row) -> str:
    return _marked(row, f"{row['first']:.2f}")


def _interval(row: Row) -> str:
    return f"{row['low']:.2f}-{row['high']:.2f}"


def notes_of(table: Table) -> list[str]:
    """What goes under a table for people."""
    if not table:
        return []
    notes = []
    if table.name == "order":
        other = "sister" if "sister" in table.given else "head"
        notes.append(f"The figure is how often the dependent comes before its {other}.")
        if "examples" in table.columns:
            notes.append(f"Examples mark a word of the [dependent] and of its {{{other}}}.")
    notes += marks_note(table)
    if "examples" in table.columns:
        found = any(row["examples"] for row in table)
        notes.append(AUTOMATIC_LINKS if found else "The bitext has no clear example.")
    return [*notes, *table.notes]


def marks_note(table: Table) -> list[str]:
    if not any(map(table.is_thin, table)):
        return []
    return [
        f"? marks a figure that rests on little: under {LEAST_COUNT} cases, under "
        f"{LEAST_COVERAGE:.0%} of all cases, or a very wide interval."
    ]


def marked_pair(example: dict[str, Any]) -> tuple[str, str]:
    """An example's two sentences, with each part in brackets of its own."""

    def marked(side: str) -> Iterator[str]:
        words = zip(example[f"{side}_parts"], example[side], strict=True)
        for part, run in groupby(words, key=lambda word: word[0]):
            text = " ".join(word for _, word in run)
            yield text if part < 0 else text.join(_BRACKETS[part])

    return " ".join(marked("source")), " ".join(marked("target"))
