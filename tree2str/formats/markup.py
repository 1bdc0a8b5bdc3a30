"""Zones and walls as Moses writes them, and clauses likewise."""

import re
from collections.abc import Iterable, Sequence

from tree2str.runtime.errors import InputError
from tree2str.syntax.zones import Clause, Wall, Zones

_NAMES = "zone|finite|non-finite"
_TAG = re.compile(rf"(</?(?:{_NAMES})>|<wall ?/>)")
#: A word that holds a tag writes its `<` as `&lt;`, and the `&` of that as `&amp;`.
_ESCAPABLE = re.compile(rf"(<|&(?:amp;)*lt;)(?=/?(?:{_NAMES})>|wall)")


def parse_markup(parts: Sequence[str]) -> tuple[list[str], Zones, tuple[Clause, ...]]:
    """The words, zones and clauses of a line, given as its blank-separated parts."""
    words: list[str] = []
    spans, walls, clauses = [], [], []
    # Each open tag: its name, its first word, and the walls that stand in it.
    stack: list[tuple[str, int, list[int]]] = [("", 0, [])]
    for rank, piece in enumerate(_TAG.split(" ".join(parts))):
        if rank % 2 == 0:
            words += [_ESCAPABLE.sub(_unescape, word) for word in piece.split(" ") if word]
        elif piece.startswith("<wall"):
            scopes = [own for name, _, own in stack if name in ("", "zone")]
            scopes[-1].append(len(words))
        elif piece[1] != "/":
            stack.append((piece[1:-1], len(words), []))
        elif piece[2:-1] != stack[-1][0]:
            raise InputError(f"{piece} closes no <{piece[2:-1]}>; tags must nest")
        elif (opened := stack.pop())[0] == "zone":
            spans.append((opened[1], len(words)))
            walls += [Wall(opened[1], position, len(words)) for position in opened[2]]
        elif opened[1] < len(words):
            clauses.append(Clause(opened[1], len(words), opened[0] == "finite"))
    if len(stack) > 1:
        raise InputError(f"<{stack[-1][0]}> is never closed")
    walls += [Wall(0, position, len(words)) for position in stack[0][2]]
    zones = Zones(tuple(dict.fromkeys(spans)), tuple(dict.fromkeys(walls)))
    return words, zones.moved(int), tuple(dict.fromkeys(clauses))


def format_markup(words: Iterable[str], zones: Zones) -> str:
    """What `parse_markup` reads back as the same words and zones."""
    escaped = [_ESCAPABLE.sub(_escape, word) for word in words]
    events = [(position, 0, 0, word) for position, word in enumerate(escaped)]
    events += [(start, -1, -end, "<zone>") for start, end in zones.spans]
    events += [(end, -3, -start, "</zone>") for start, end in zones.spans]
    events += [(wall.position, -2, 0, "<wall/>") for wall in zones.walls]
    return " ".join(text for *_, text in sorted(events))


def _escape(found: re.Match[str]) -> str:
    return "&lt;" if found[0] == "<" else "&amp;" + found[0][1:]


def _unescape(found: re.Match[str]) -> str:
    return "<" if found[0] in ("<", "&lt;") else "&" + found[0].removeprefix("&amp;")
