"""Moses' markup for zones, walls and forced translations, and clauses written likewise."""

import html
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tree2str.formats.lines import clean, tokens
from tree2str.formats.sentence import Term
from tree2str.runtime.errors import InputError
from tree2str.syntax.zones import Clause, Wall, Zones

_NAMES = "zone|finite|non-finite"
_ALWAYS_TAGS = ("wall", *_NAMES.split("|"))
_TAG = re.compile(
    r"""<(?P<closing>/)?(?P<name>[A-Za-z][\w.:-]*)"""
    r"""(?P<attributes>(?: [\w:-]+ ?= ?(?:"[^"]*"|'[^']*'))*) ?(?P<empty>/)?>"""
)
_ATTRIBUTE = re.compile(r"""([\w:-]+) ?= ?("[^"]*"|'[^']*')""")
#: The attributes that force words, best first. `entity` holds what a placeholder stands for, and
#: `english` is the old name of `translation`.
_FORCING = ("entity", "translation", "english")
_UNREAD = re.compile(r"<[A-Za-z][^<>]* translation ?=")
#: A word that holds a tag writes its `<` as `&lt;`, and the `&` of that as `&amp;`.
_ESCAPABLE = re.compile(rf"(<|&(?:amp;)*lt;)(?=/?(?:{_NAMES}|wall)(?![\w.:-]))")


class Markup(NamedTuple):
    words: list[str]
    zones: Zones
    clauses: tuple[Clause, ...]
    terms: tuple[Term, ...]


@dataclass
class _Element:
    """A tag that is open."""

    name: str
    start: int  # its first word
    attributes: dict[str, str] = field(default_factory=dict)
    walls: list[int] = field(default_factory=list)  # those that stand in it, if it is a zone


def parse_markup(parts: Sequence[str]) -> Markup:
    """Read a line, given as its blank-separated parts.

    A tag of another name is a word, unless it gives a translation or closes one that does.
    """
    line, read = " ".join(parts), 0
    words: list[str] = []
    stack = [_Element("", 0)]
    closed: list[tuple[_Element, int]] = []  # each with the end of its words
    for tag in _TAG.finditer(line):
        name = tag["name"]
        attributes = {key: text[1:-1] for key, text in _ATTRIBUTE.findall(tag["attributes"])}
        closes = tag["closing"] and any(element.name == name for element in stack)
        if name not in _ALWAYS_TAGS and not closes and attributes.keys().isdisjoint(_FORCING):
            continue
        words += _words(line[read : tag.start()])
        read = tag.end()
        if name == "wall":
            if not tag["closing"]:
                zones = [element for element in stack if element.name in ("", "zone")]
                zones[-1].walls.append(len(words))
        elif tag["empty"]:
            closed.append((_Element(name, len(words), attributes), len(words)))
        elif not tag["closing"]:
            stack.append(_Element(name, len(words), attributes))
        elif name == stack[-1].name:
            closed.append((stack.pop(), len(words)))
        else:
            raise InputError(f"</{name}> closes no <{name}>; tags must nest")
    if len(stack) > 1:
        raise InputError(f"<{stack[-1].name}> is never closed")
    words += _words(line[read:])
    return _interpret(words, [*closed, (stack[0], len(words))])


def _words(text: str) -> list[str]:
    if _UNREAD.search(text):
        raise InputError('a forced translation is written <np translation="words"> source </np>')
    return [_ESCAPABLE.sub(_unescape, word) for word in text.split(" ") if word]


def _interpret(words: list[str], closed: list[tuple[_Element, int]]) -> Markup:
    spans, walls, clauses, terms = [], [], [], []
    for element, end in closed:
        walls += [Wall(element.start, position, end) for position in element.walls]
        start, end = _span(element, end, len(words))
        if start == end:
            continue
        if element.name == "zone":
            spans.append((start, end))
        elif element.name in ("finite", "non-finite"):
            clauses.append(Clause(start, end, element.name == "finite"))
        elif translation := _translation(element.attributes):
            terms.append(Term(start, end, translation))
    outermost: list[Term] = []
    for term in sorted(terms, key=lambda term: (term.start, -term.end)):
        if not outermost or outermost[-1].end <= term.start:
            outermost.append(term)
    zones = Zones(tuple(dict.fromkeys(spans)), tuple(dict.fromkeys(walls)))
    return Markup(words, zones.moved(int), tuple(dict.fromkeys(clauses)), tuple(outermost))


def _span(element: _Element, end: int, length: int) -> tuple[int, int]:
    """The words that a tag encloses, or that it names as span="first-last", counted from 0."""
    if (written := element.attributes.get("span")) is None:
        return element.start, end
    if found := re.fullmatch(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", written):
        first, last = int(found[1]), int(found[2] or found[1])
        if first <= last < length:
            return first, last + 1
    raise InputError(f'span="{written}" must name first-last among {length} words, from 0')


def _translation(attributes: dict[str, str]) -> tuple[str, ...]:
    """Of several, divided by ||, the one with the highest `prob`, or else the first."""
    written = next((attributes[name] for name in _FORCING if attributes.get(name)), "")
    choices = written.split("||")
    best = 0
    if len(choices) > 1 and "prob" in attributes:
        try:
            weights = [float(weight) for weight in attributes["prob"].split("||")]
        except ValueError:
            weights = []
        if len(weights) != len(choices):
            raise InputError(f"prob needs a number for each of the {len(choices)} translations")
        best = weights.index(max(weights))
    return tuple(tokens(clean(html.unescape(choices[best]))))


def format_markup(words: Iterable[str], zones: Zones, terms: Sequence[Term] = ()) -> str:
    """What `parse_markup` reads back as the same words, zones and terms."""
    # At one boundary, tags close from the innermost, then come walls, then tags open.
    closing, wall, opening, word = range(4)
    escaped = [_ESCAPABLE.sub(_escape, text) for text in words]
    events = [(position, word, 0, text) for position, text in enumerate(escaped)]
    events += [(start, opening, -end, "<zone>") for start, end in zones.spans]
    events += [(end, closing, -start, "</zone>") for start, end in zones.spans]
    events += [(own.position, wall, 0, "<wall/>") for own in zones.walls]
    for start, end, translation in terms:
        # With a span, the tag need not nest with the zones.
        forced = html.escape(" ".join(translation)).replace("|", "&#124;")
        events.append((start, wall, 1, f'<x translation="{forced}" span="{start}-{end - 1}"/>'))
    return " ".join(text for *_, text in sorted(events))


def _escape(found: re.Match[str]) -> str:
    return "&lt;" if found[0] == "<" else "&amp;" + found[0][1:]


def _unescape(found: re.Match[str]) -> str:
    return "<" if found[0] in ("<", "&lt;") else "&" + found[0].removeprefix("&amp;")
