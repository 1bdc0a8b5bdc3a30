"""The notation that clause rules and pre-ordering rules share: PARENT : CHILD ... -> RESULT."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import NamedTuple

from tree2str.runtime.errors import InputError
from tree2str.syntax.tree import Tree

_TOKEN = re.compile(r"(?:\\.|[^ \t\\])+|\\")
_NAMES = r"(?:\\.|[^\\/()=^!])+?"
_TEST = re.compile(rf"(?:(\w+)=)?(!)?(\^)?({_NAMES})??(?:/({_NAMES}))?(?:\(({_NAMES})\))?(\.\.\.)?")
_NAME = re.compile(r"(?:\\.|[^\\|])+")
_SPECIAL = re.compile(r"[\\/()=^!|*#> \t\[]|^_$|(?<=\.\.)\.")


class Item(NamedTuple):
    """A node, as rules see it."""

    label: str
    tag: str  # of its head word
    fine_tag: str
    word: str  # in lower case
    head: bool  # whether it is its parent's head


class Names(NamedTuple):
    """Whole names and prefixes. With neither, anything will do."""

    whole: frozenset[str]
    prefixes: tuple[str, ...]

    def admit(self, name: str) -> bool:
        whole, prefixes = self
        return not (whole or prefixes) or name in whole or name.startswith(prefixes)

    @property
    def is_anything(self) -> bool:
        return not self.whole and not self.prefixes

    @property
    def only(self) -> str | None:
        return next(iter(self.whole)) if len(self.whole) == 1 and not self.prefixes else None


class Test(NamedTuple):
    """name=!^LABEL/TAG(word)... with every part optional."""

    name: str
    negated: bool
    head: bool
    labels: Names
    tags: Names
    words: Names
    run: bool  # it stands for any number of neighbours

    def passes(self, item: Item) -> bool:
        return self.negated != (
            self.labels.admit(item.label)
            and (item.head or not self.head)
            and (self.tags.admit(item.fine_tag) or self.tags.admit(item.tag))
            and self.words.admit(item.word)
        )

    @property
    def is_bare(self) -> bool:
        """Whether it asks nothing of a node."""
        asked = self.labels, self.tags, self.words
        return not self.head and all(names.is_anything for names in asked)


class Pattern(NamedTuple):
    parent: Test
    children: tuple[Test, ...]

    def match(self, parent: Item, children: Sequence[Item]) -> list[range] | None:
        """The children that each test takes. A bare `...` takes few, and any other run many."""
        if not self.parent.passes(parent):
            return None
        # feasible[test] holds the children from which that test and the later ones can finish.
        feasible = [{len(children)}]
        for test in reversed(self.children):
            starts = set(feasible[0]) if test.run else set()
            following = starts if test.run else feasible[0]
            for child in reversed(range(len(children))):
                if child + 1 in following and test.passes(children[child]):
                    starts.add(child)
            if not starts:
                return None
            feasible.insert(0, starts)
        if 0 not in feasible[0]:
            return None
        taken, start = [], 0
        for test, allowed in zip(self.children, feasible[1:], strict=True):
            end = start + 1
            if test.run:
                limit = start
                while limit < len(children) and test.passes(children[limit]):
                    limit += 1
                ends = allowed.intersection(range(start, limit + 1))
                end = min(ends) if test.is_bare else max(ends)
            taken.append(range(start, end))
            start = end
        return taken


def items_of(tree: Tree) -> list[Item]:
    """An Item for each node of a tree whose heads are marked."""
    tags, fine_tags = tree.tags(), tree.finest_tags()
    heads = {node.children[node.head] for node in tree.nodes if node.children}
    return [
        Item(node.label, tags[word], fine_tags[word], tree.words[word].lower(), index in heads)
        for index, (node, word) in enumerate(zip(tree.nodes, tree.head_words(), strict=True))
    ]


def escape(name: str) -> str:
    """A label, tag or word as a rule must write it."""
    return _SPECIAL.sub(r"\\\g<0>", name)


def rule_lines(text: str) -> Iterator[tuple[int, list[str]]]:
    """The number and tokens of each line that has more than a comment."""
    for number, line in enumerate(text.split("\n"), 1):
        parts = _TOKEN.findall(line)
        parts = parts[: next((n for n, part in enumerate(parts) if part[0] == "#"), None)]
        if parts:
            yield number, parts


def require_rules(text: str, name: str) -> str:
    """A user's file, unless it would do nothing."""
    if not any(rule_lines(text)):
        if "\r" in text:
            raise InputError(f"{name} has no rules; its lines end in a lone CR, so save it with LF")
        raise InputError(f"{name} has no rules")
    return text


@contextmanager
def at_line(name: str, number: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}:{number}: {error}") from None


def parse_rule(parts: list[str]) -> tuple[Pattern, list[str]]:
    """A line's pattern, and the tokens of its result."""
    if parts[1:2] != [":"] or parts.count("->") != 1 or not 2 < parts.index("->") < len(parts) - 1:
        raise InputError("expected PARENT : CHILD ... -> RESULT, with spaces around : and ->")
    arrow = parts.index("->")
    pattern = Pattern(_test(parts[0]), tuple(map(_test, parts[2:arrow])))
    if pattern.parent.run:
        raise InputError("the parent is one node; write _ for any")
    return pattern, parts[arrow + 1 :]


@lru_cache(maxsize=1 << 16)
def _test(token: str) -> Test:
    if not (found := _TEST.fullmatch(token)) or found.lastindex in (None, 1, 2):
        raise InputError(
            f"cannot read {token!r}; a test is written name=!^LABEL/TAG(word), or any part of that"
        )
    name, negated, head, labels, tags, words, run = found.groups("")
    return Test(
        name=name,
        negated=bool(negated),
        head=bool(head),
        labels=_names(labels),
        tags=_names(tags),
        words=_names(words.lower()),
        run=bool(run),
    )


def _names(text: str) -> Names:
    whole, prefixes = set(), []
    for name in _NAME.findall(text) if text != "_" else ():
        letters = re.findall(r"\\.|.", name)
        plain = "".join(letter[-1] for letter in letters)
        if letters[-1] == "*":
            prefixes.append(plain[:-1])
        else:
            whole.add(plain)
    return Names(frozenset(whole), tuple(prefixes))
