"""Trees, alignments and curves as SVG."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tree2str.display.markup import escape, is_right_to_left, width
from tree2str.formats.lines import FilePath, plain_name
from tree2str.formats.output import write_file
from tree2str.runtime.errors import InputError


class Look(NamedTuple):
    """How a text of some role is drawn. No two kinds of target word differ by colour alone."""

    colour: str
    meaning: str = ""  # for the key, if it is a word's role
    decoration: str = "none"
    slant: str = "normal"


LOOKS = {
    "node": Look("#1f2933"),
    "note": Look("#616e7c"),
    "source": Look("#1d5fa8", "a word to translate"),
    "target": Look("#17694a", "learned, or given by you"),
    "guessed": Look("#9b1c9e", "from its spelling or its parts", "underline", "italic"),
    "copied": Look("#9b1c9e", "from the source", "underline"),
    "inserted": Look("#b8430b", "with no source word", slant="italic"),
    "dropped": Look("#6b7785", "with no translation", "line-through"),
    "unlinked": Look("#7a5c00", "translated by a rule as a whole", "overline"),
}
_LINE = "#9aa5b1"
_LEVEL, _MARGIN, _LETTER = 52, 12, 8.6
#: An alignment's rows move apart, within these bounds, until its flattest line has this slope.
_LEAST_GAP, _MOST_GAP, _LEAST_SLOPE = 57, 240, 0.2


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

    def named(self, name: str) -> "Drawing":
        """With the name that a screen reader gives it."""
        return Drawing(
            self.svg.replace("<svg ", f'<svg role="img" aria-label="{escape(name)}" ', 1)
        )

    def _repr_svg_(self) -> str:
        return self.svg


@dataclass(eq=False)
class Box:
    """A node of a drawn tree."""

    text: str
    role: str = "node"  # one of LOOKS
    notes: list[str] = field(default_factory=list)
    children: list["Box"] = field(default_factory=list)
    key: str = ""  # what a page knows its word or step by, in every drawing of the sentence


def draw_tree(root: Box) -> Drawing:
    """Nodes hang by depth. The words lie on the bottom line, in their script's direction."""
    boxes, depths = [root], {root: 0}  # Parents come before their children.
    for box in boxes:
        boxes += box.children
        depths |= dict.fromkeys(box.children, depths[box] + 1)
    room = _widths(boxes)
    centres = _centres(boxes, room)
    across = room[root] + 2 * _MARGIN
    if is_right_to_left(box.text for box in boxes if box.role != "node"):
        centres = {box: across - x for box, x in centres.items()}
    shapes, bottom = [], max(depths.values())

    def height(box: Box) -> float:
        return 22 + _LEVEL * (depths[box] if box.role == "node" else bottom)

    for box in reversed(boxes):
        x, y = centres[box], height(box)
        shapes.append(_text(x, y, box.text, box.role, key=box.key))
        if box.notes:
            shapes.append(_text(x, y + 13, " ".join(box.notes), "note", size=10))
        for child in box.children:
            colour = LOOKS[child.role].colour if child.role == "inserted" else _LINE
            start, end = y + (17 if box.notes else 6), height(child) - 15
            bend = y + _LEVEL - 15  # A word hangs straight down from there, clear of other nodes.
            shapes.append(_line(x, start, centres[child], bend, colour))
            if end > bend:
                shapes.append(_line(centres[child], bend, centres[child], end, colour))
    return _drawing(across, _LEVEL * bottom + 44, shapes)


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
    source: Sequence[Box], target: Sequence[Box], links: Iterable[tuple[int, int]]
) -> Drawing:
    """Two rows of words, each in its script's direction. A line's key joins those of its ends."""
    rooms = [[_LETTER * width(box.text) + 14 for box in row] for row in (source, target)]
    across = max(map(sum, rooms)) + 2 * _MARGIN
    centres: dict[Box, float] = {}
    for row, own in zip((source, target), rooms, strict=True):
        left, mirrored = float(_MARGIN), is_right_to_left(box.text for box in row)
        for box, room in zip(row, own, strict=True):
            middle = left + room / 2
            centres[box] = 2 * _MARGIN + sum(own) - middle if mirrored else middle
            left += room
    ends = [(source[i], target[j]) for i, j in links]
    farthest = max((abs(centres[one] - centres[other]) for one, other in ends), default=0)
    bottom = 29 + min(max(_LEAST_SLOPE * farthest, _LEAST_GAP), _MOST_GAP)
    shapes = [
        _line(centres[one], 29, centres[other], bottom, _LINE, key=f"{one.key}-{other.key}")
        for one, other in ends
    ]
    for row, y in ((source, 22), (target, bottom + 16)):
        shapes += [_text(centres[box], y, box.text, box.role, key=box.key) for box in row]
    return _drawing(across, bottom + 28, shapes)


def draw_curve(values: Sequence[float], first: int) -> Drawing:
    """Labelled points, numbered from `first`."""
    low, spread = min(values), (max(values) - min(values)) or 1
    points = [(36 + 58 * n, 112 - 84 * (value - low) / spread) for n, value in enumerate(values)]
    colour = LOOKS["source"].colour
    shapes = [_line(*a, *b, colour) for a, b in zip(points, points[1:], strict=False)]
    for number, ((x, y), value) in enumerate(zip(points, values, strict=True), first):
        shapes.append(f'<circle cx="{x}" cy="{y:.0f}" r="3" fill="{colour}"/>')
        shapes += [
            _text(x + 6, y - 9, f"{value:.1f}", "node", 12),
            _text(x, 138, str(number), "note", 11),
        ]
    return _drawing(points[-1][0] + 40, 146, shapes)


def _text(x: float, y: float, text: str, role: str, size: int = 14, key: str = "") -> str:
    look = LOOKS[role]
    style = f'fill="{look.colour}" font-size="{size}"'
    if look.decoration != "none":
        style += f' text-decoration="{look.decoration}"'
    if look.slant != "normal":
        style += f' font-style="{look.slant}"'
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}{_keyed(key)}>{escape(text)}</text>'


def _line(x1: float, y1: float, x2: float, y2: float, colour: str, key: str = "") -> str:
    return f'<path d="M{x1:.0f} {y1:.0f}L{x2:.0f} {y2:.0f}" stroke="{colour}"{_keyed(key)}/>'


def _keyed(key: str) -> str:
    return f' data-key="{key}"' if key else ""


def _drawing(across: float, down: float, shapes: list[str]) -> Drawing:
    size = f'width="{across:.0f}" height="{down:.0f}" viewBox="0 0 {across:.0f} {down:.0f}"'
    return Drawing(
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" '
        f'text-anchor="middle" style="background:#fff">{"".join(shapes)}</svg>'
    )
