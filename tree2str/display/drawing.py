"""Trees, alignments and curves as SVG."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from tree2str.display.markup import escape, width
from tree2str.formats.lines import FilePath, plain_name
from tree2str.formats.output import write_file
from tree2str.runtime.errors import InputError

COLOURS = {
    "node": "#1f2933",
    "source": "#1d5fa8",
    "target": "#17694a",
    "inserted": "#b8430b",
    "dropped": "#7b8794",
    "note": "#616e7c",
}
_LINE = "#9aa5b1"
_LEVEL, _MARGIN, _LETTER = 52, 12, 8.6


@dataclass(frozen=True)
class Drawing:
    svg: str

    def save(self, path: FilePath) -> None:
        """Write it as SVG. A name that promises another format is refused."""
        if (ending := plain_name(path).suffix).lower() not in (".svg", ""):
            raise InputError(
                f"a drawing is saved as SVG, so {path} must end in .svg, not {ending}. "
                "Inkscape or rsvg-convert turns SVG into PDF or PNG"
            )
        write_file(path, self.svg.encode())

    def _repr_svg_(self) -> str:
        return self.svg


@dataclass(eq=False)
class Box:
    """A node of a drawn tree."""

    text: str
    role: str = "node"  # one of COLOURS
    notes: list[str] = field(default_factory=list)
    children: list["Box"] = field(default_factory=list)


def draw_tree(root: Box) -> Drawing:
    """Nodes hang by depth, and all the words lie on the bottom line."""
    boxes, depths = [root], {root: 0}  # Parents come before their children.
    for box in boxes:
        boxes += box.children
        depths |= dict.fromkeys(box.children, depths[box] + 1)
    room = _widths(boxes)
    centres = _centres(boxes, room)
    shapes, bottom = [], max(depths.values())

    def height(box: Box) -> float:
        return 22 + _LEVEL * (depths[box] if box.role == "node" else bottom)

    for box in reversed(boxes):
        x, y = centres[box], height(box)
        shapes.append(_text(x, y, box.text, box.role))
        if box.notes:
            shapes.append(_text(x, y + 13, " ".join(box.notes), "note", size=10))
        for child in box.children:
            colour = COLOURS[child.role] if child.role == "inserted" else _LINE
            start, end = y + (17 if box.notes else 6), height(child) - 15
            bend = y + _LEVEL - 15  # A word hangs straight down from there, clear of other nodes.
            shapes.append(_line(x, start, centres[child], bend, colour))
            if end > bend:
                shapes.append(_line(centres[child], bend, centres[child], end, colour))
    return _drawing(room[root] + 2 * _MARGIN, _LEVEL * bottom + 44, shapes)


def _widths(boxes: Sequence[Box]) -> dict[Box, float]:
    """The room that each subtree needs: its own label's, or its children's if that is more."""
    room: dict[Box, float] = {}
    for box in reversed(boxes):
        own = max(_LETTER * width(box.text), 5.8 * width(" ".join(box.notes))) + 12
        room[box] = max(own, sum(room[child] for child in box.children))
    return room


def _centres(boxes: Sequence[Box], room: dict[Box, float]) -> dict[Box, float]:
    """Each box lies halfway between the middle of its room and the middle of its children."""
    lefts = {boxes[0]: float(_MARGIN)}
    for box in boxes:
        left = lefts[box] + (room[box] - sum(room[child] for child in box.children)) / 2
        for child in box.children:
            lefts[child], left = left, left + room[child]
    centres: dict[Box, float] = {}
    for box in reversed(boxes):
        x = lefts[box] + room[box] / 2
        if len(box.children) > 1:
            x = (x + (centres[box.children[0]] + centres[box.children[-1]]) / 2) / 2
        elif box.children:
            x = centres[box.children[0]]
        centres[box] = x
    return centres


def draw_alignment(
    source: Sequence[str], target: Sequence[str], links: Iterable[tuple[int, int]]
) -> Drawing:
    links, shapes, centres, widest = list(links), [], [], 0.0
    rows = ((source, 22, "source", "dropped"), (target, 102, "target", "inserted"))
    for side, (words, y, linked_role, lone_role) in enumerate(rows):
        left, own, linked = float(_MARGIN), [], {link[side] for link in links}
        for position, word in enumerate(words):
            room = _LETTER * width(word) + 14
            own.append(left + room / 2)
            shapes.append(_text(own[-1], y, word, linked_role if position in linked else lone_role))
            left += room
        centres.append(own)
        widest = max(widest, left)
    shapes += [_line(centres[0][i], 29, centres[1][j], 86, _LINE) for i, j in links]
    return _drawing(widest + _MARGIN, 114, shapes)


def draw_curve(values: Sequence[float], first: int) -> Drawing:
    """Labelled points, numbered from `first`."""
    low, spread = min(values), (max(values) - min(values)) or 1
    points = [(36 + 58 * n, 112 - 84 * (value - low) / spread) for n, value in enumerate(values)]
    shapes = [_line(*a, *b, COLOURS["source"]) for a, b in zip(points, points[1:], strict=False)]
    for number, ((x, y), value) in enumerate(zip(points, values, strict=True), first):
        shapes.append(f'<circle cx="{x}" cy="{y:.0f}" r="3" fill="{COLOURS["source"]}"/>')
        shapes += [
            _text(x + 6, y - 9, f"{value:.1f}", "node", 12),
            _text(x, 138, str(number), "note", 11),
        ]
    return _drawing(points[-1][0] + 40, 146, shapes)


def _text(x: float, y: float, text: str, role: str, size: int = 14) -> str:
    style = f'fill="{COLOURS[role]}" font-size="{size}"'
    if role == "dropped":
        style += ' text-decoration="line-through"'
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(text)}</text>'


def _line(x1: float, y1: float, x2: float, y2: float, colour: str) -> str:
    return f'<path d="M{x1:.0f} {y1:.0f}L{x2:.0f} {y2:.0f}" stroke="{colour}"/>'


def _drawing(across: float, down: float, shapes: list[str]) -> Drawing:
    size = f'width="{across:.0f}" height="{down:.0f}" viewBox="0 0 {across:.0f} {down:.0f}"'
    return Drawing(
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" '
        f'text-anchor="middle" style="background:#fff">{"".join(shapes)}</svg>'
    )
