"""The order profile as SVG: a dot and an interval for each row."""

from collections.abc import Iterator
from itertools import cycle, groupby

from tree2str.display.drawing import Drawing
from tree2str.display.markup import escape, width
from tree2str.display.table import Row, Table

#: One for each model, in turn. They are far apart in lightness as well as in hue.
_COLOURS = ("#0b5cad", "#d95f02", "#1b9e77", "#1f2933", "#cc4fa0", "#b08900", "#56a8e0", "#7a3e12")
_INK, _FAINT, _GRID = "#1f2933", "#616e7c", "#d9e0e7"
#: In pixels: the axis, a row, the space between two groups of rows, a letter, and the margin.
_AXIS, _ROW, _GAP, _LETTER, _MARGIN = 400, 16, 8, 8.2, 14
_TOP = 50


def draw_profile(table: Table) -> Drawing:
    """Each row also names its model, so that the plot can be printed without colour."""
    groups = [
        (name, list(rows)) for name, rows in groupby(table, lambda row: _name(row, table.given))
    ]
    colours = dict(zip(table.models or ("",), cycle(_COLOURS), strict=False))
    left = 2 * _MARGIN + _LETTER * max((width(name) for name, _ in groups), default=0)
    shapes, y = [], _TOP
    for name, rows in groups:
        shapes.append(_line(_MARGIN, y, left + _AXIS, y, _GRID))
        y += _GAP // 2
        shapes.append(_text(_MARGIN, y + _ROW * len(rows) / 2 + 4, name, size=13))
        for row in rows:
            shapes += _estimate(row, left, y + _ROW / 2, colours[row.get("model", "")])
            y += _ROW
        y += _GAP // 2
    other = "sister" if "sister" in table.given else "head"
    legend = "Lines are intervals. A hollow dot rests on little. n counts the evidence."
    shapes = [*_axis(left, y, other), *shapes, _text(_MARGIN, y + 22, legend, _FAINT)]
    remarks = max((width(_remark(row)) for row in table), default=0)
    across, down = left + _AXIS + 2 * _MARGIN + 7 * remarks + 20, y + 34
    size = f'width="{across:.0f}" height="{down}" viewBox="0 0 {across:.0f} {down}"'
    return Drawing(
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" '
        f'style="background:#fff">{"".join(shapes)}</svg>'
    )


def _name(row: Row, given: tuple[str, ...]) -> str:
    """As a query would have it."""
    bare = ("head", "dependent", "sister", "word")
    return " ".join(row[n] if n in bare else f"{n.replace('_', '-')}={row[n]}" for n in given)


def _remark(row: Row) -> str:
    return f"{row.get('model', '')} n={row['count']}".lstrip()


def _axis(left: float, bottom: float, other: str) -> Iterator[str]:
    yield _text(left, 20, f"after its {other}", size=12)
    yield _text(left + _AXIS, 20, f"before its {other}", size=12, anchor="end")
    for share in (0, 0.25, 0.5, 0.75, 1):
        x = left + share * _AXIS
        yield _line(x, _TOP - 4, x, bottom, _FAINT if share == 0.5 else _GRID)
        yield _text(x, _TOP - 9, f"{share:g}", _FAINT, anchor="middle")


def _estimate(row: Row, left: float, y: float, colour: str) -> Iterator[str]:
    low, first, high = (left + _AXIS * row[name] for name in ("low", "first", "high"))
    fill = "#fff" if row["thin"] else colour
    yield _line(low, y, high, y, colour, thickness=2)
    yield f'<circle cx="{first:.1f}" cy="{y}" r="4" fill="{fill}" stroke="{colour}"/>'
    yield _text(left + _AXIS + _MARGIN, y + 4, _remark(row), colour)


def _text(
    x: float, y: float, text: str, colour: str = _INK, size: int = 11, anchor: str = "start"
) -> str:
    style = f'fill="{colour}" font-size="{size}" text-anchor="{anchor}"'
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(text)}</text>'


def _line(x1: float, y1: float, x2: float, y2: float, colour: str, thickness: int = 1) -> str:
    style = f'stroke="{colour}" stroke-width="{thickness}"'
    return f'<path d="M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}" {style}/>'
