"""Putting a line's tags back among the words of its translation, by the words' links."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from tree2str.formats.links import Links
from tree2str.formats.sentence import Role, Tag
from tree2str.text.spacing import Written

Span = tuple[int, int]


class Bounds(NamedTuple):
    """Where each sentence starts, and then where the last ends, in words."""

    source: Sequence[int]
    target: Sequence[int]


class Placed(NamedTuple):
    tag: Tag
    position: int  # how many target words come before it
    pinned: bool  # whether it stands alone between sentences, and keeps the spaces that it had


@dataclass
class _Element:
    """A pair of tags, or one that stands alone."""

    first: Tag
    last: Tag
    rank: int
    children: list["_Element"] = field(default_factory=list)
    span: Span = (0, 0)  # in the target

    @property
    def is_pair(self) -> bool:
        return self.first.role is Role.OPENS


class _Wish(NamedTuple):
    """Where an element should go in the target."""

    allowed: Span  # its own sentences
    words: list[int]  # the translations of what it held, rising
    points: list[int]  # places between words that it must reach, rising
    borrowed: bool = False  # whether the words are those of a companion

    @property
    def turn(self) -> tuple[bool, bool, int, int]:
        """Those choose first that have the fewest other words among their own."""
        others = self.words[-1] + 1 - self.words[0] - len(self.words) if self.words else 0
        return not self.words, self.borrowed, others, len(self.words)


def place_tags(
    tags: Sequence[Tag], links: Links, bounds: Bounds, companions: Mapping[int, int]
) -> list[Placed]:
    """The tags in their new order. Pairs nest as they did, and none leaves its sentences.

    A pair goes around all the words that are linked to those that it held. If the words of two
    sisters are mingled, the more compact pair chooses first, and the other takes the free stretch
    that has most of its words. A pair that held no linked word goes by the links of its words'
    `companions`, which were translated together with them.
    """
    placer, top = _Placer(links, bounds, companions), _elements(tags)
    families = [(top, (0, bounds.target[-1]))]
    for sisters, within in families:
        placer.place(sisters, within)
        families += [(element.children, element.span) for element in sisters if element.children]
    placed, edges = [], set(bounds.source)
    stack = [(element, False) for element in reversed(top)]
    while stack:
        element, closing = stack.pop()
        if closing:
            placed.append(Placed(element.last, element.span[1], pinned=False))
            continue
        pinned = not element.is_pair and element.first.position in edges
        placed.append(Placed(element.first, element.span[0], pinned))
        if element.is_pair:
            stack.append((element, True))
            stack += [(child, False) for child in reversed(element.children)]
    return placed


def _elements(tags: Sequence[Tag]) -> list[_Element]:
    top: list[_Element] = []
    opened: list[_Element] = []
    for rank, tag in enumerate(tags):
        if tag.role is Role.CLOSES:
            opened.pop().last = tag
            continue
        element = _Element(tag, tag, rank)
        (opened[-1].children if opened else top).append(element)
        if element.is_pair:
            opened.append(element)
    return top


class _Placer:
    def __init__(self, links: Links, bounds: Bounds, companions: Mapping[int, int]) -> None:
        self._bounds, self._companions = bounds, companions
        self._targets: list[list[int]] = [[] for _ in range(bounds.source[-1])]
        for source, target in links:
            self._targets[source].append(target)

    def place(self, sisters: list[_Element], within: Span) -> None:
        """Give each its span, and sort them by it."""
        wishes = [(self._wish(element), element) for element in sisters]
        wishes.sort(key=lambda pair: pair[0].turn)
        taken = [(within[0], within[0]), (within[1], within[1])]
        for wish, element in wishes:
            element.span = _best_span(wish, taken)
            insort(taken, element.span)
        # A tag whose partner is in another nest, or on another line, overtakes no other such tag.
        reached = within[0]
        for element in sisters:
            if not element.is_pair:
                reached = max(reached, element.span[0])
                element.span = (reached, reached)
        sisters.sort(key=lambda element: (element.span, element.rank))

    def _wish(self, element: _Element) -> _Wish:
        source, target = self._bounds
        start, end = element.first.position, element.last.position
        first, last = bisect_right(source, start) - 1, bisect_left(source, end)
        allowed = target[min(first, last)], target[last]
        if start == source[first] and end == source[last]:  # whole sentences, or none
            return _Wish(allowed, list(range(*allowed)), list(allowed))
        points = list(target[first + 1 : last])
        if start == source[first] and (points or _has_break(element, start)):
            points.insert(0, allowed[0])
        if end == source[last] and (points or _has_break(element, end)):
            points.append(allowed[1])
        words = self._linked(range(start, end))
        if words or points:
            return _Wish(allowed, words, points)
        if words := self._linked(self._companions.get(at, at) for at in range(start, end)):
            return _Wish(allowed, words, [], borrowed=True)
        return _Wish(allowed, [], [self._anchor(element, source[first], source[last], allowed)])

    def _linked(self, positions: Iterable[int]) -> list[int]:
        return sorted({at for position in positions for at in self._targets[position]})

    def _anchor(self, element: _Element, first: int, end: int, allowed: Span) -> int:
        """Before the translation of the next word, or after that of the word that it touched."""
        if element.first.before or not element.last.after:
            later = (self._targets[at] for at in range(element.last.position, end))
            return min(next(filter(None, later), [allowed[1]]))
        earlier = (self._targets[at] for at in reversed(range(first, element.first.position)))
        return max(next(filter(None, earlier), [allowed[0] - 1])) + 1


def _has_break(element: _Element, position: int) -> bool:
    below = [element]
    for inner in below:
        if inner.first.role is Role.BREAK and inner.first.position == position:
            return True
        below += (c for c in inner.children if position in (c.first.position, c.last.position))
    return False


def _best_span(wish: _Wish, taken: list[Span]) -> Span:
    """Within one of the stretches between the spans that are taken, which are sorted."""
    first = max(bisect_left(taken, (wish.allowed[0], 0)) - 1, 0)
    last = bisect_left(taken, (wish.allowed[1] + 1, 0))
    first = min(first, len(taken) - 2)
    stretches = [
        (taken[at][1], taken[at + 1][0]) for at in range(first, min(max(last, 1), len(taken) - 1))
    ]

    def held(stretch: Span) -> list[int]:
        return wish.words[bisect_left(wish.words, stretch[0]) : bisect_left(wish.words, stretch[1])]

    def merit(stretch: Span) -> tuple[int, int, int]:
        missed = sum(abs(point - _clamped(point, stretch)) for point in wish.points)
        near = wish.words[0] if wish.words else wish.points[0]
        return -missed, len(held(stretch)), -abs(near - _clamped(near, stretch))

    best = max(stretches, key=merit)
    edges = [_clamped(point, best) for point in wish.points]
    if words := held(best):
        edges += [words[0], words[-1] + 1]
    edges = edges or [_clamped(wish.words[0], best)]
    return min(edges), max(edges)


def _clamped(point: int, span: Span) -> int:
    return min(max(point, span[0]), span[1])


def with_tags(entries: Sequence[Written], placed: Iterable[Placed]) -> list[Written]:
    """The words with their tags among them. A pair touches the words that it holds."""
    runs = {at: list(run) for at, run in groupby(placed, key=lambda own: own.position)}
    written: list[Written] = []
    for at, entry in enumerate([*entries, Written("", "")]):
        run = runs.get(at, [])
        spaces = _spaces(run, entry.space)
        if at == 0:
            spaces[0] = ""
        if at == len(entries):
            spaces[-1] = ""
        written += map(Written, spaces, [*(own.tag.text for own in run), entry.word])
    return written[:-1]


def _spaces(run: Sequence[Placed], space: str) -> list[str]:
    """What stands before each of the tags between two words, and then before the second word."""
    spaces = [""] * (len(run) + 1)
    for rank, own in enumerate(run):
        if own.pinned or own.tag.role is Role.SPACE:
            spaces[rank : rank + 2] = own.tag.before or spaces[rank], own.tag.after
    if not any(spaces) and not any(own.tag.role in (Role.SPACE, Role.BREAK) for own in run):
        leaning = 0  # how many of the tags belong to the first word
        while leaning < len(run) and _leans_left(run[leaning].tag):
            leaning += 1
        spaces[leaning] = space
    return spaces


def _leans_left(tag: Tag) -> bool:
    return tag.role is Role.CLOSES or (
        tag.role is Role.ALONE and bool(tag.after) > bool(tag.before)
    )
