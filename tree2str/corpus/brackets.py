"""Bracketed trees, one to a line or spread over many."""

import logging
import re
from collections.abc import Iterable, Iterator

from tree2str.corpus.sentence import Sentence
from tree2str.runtime.errors import InputError
from tree2str.syntax.building import from_brackets
from tree2str.syntax.tree import Tree

log = logging.getLogger(__name__)

PLAIN_TEXT = (
    "this is plain text where a parse tree is expected. Parse it first (`tree2str parse`), "
    "or check that source and target are not swapped"
)
_TOKEN = re.compile(r"[()]|[^ \t\n()]+")
_FAILURE = re.compile(r"\(\s*(ROOT|TOP|S1)?\s*(\(\s*\))?\s*\)")
_OPENING = re.compile(r"\([ \t]*([^ \t()]*[ \t]*([()]|$)|[^ \t()]+[ \t]+[^ \t()]+[ \t]*\)$)")


def looks_bracketed(line: str) -> bool:
    """Whether a line starts like a tree, and not like a sentence in parentheses."""
    return bool(_OPENING.match(line.strip(" \t")))


def parse_brackets(text: str, place: str) -> Sentence:
    """The sentence that one tree's text gives."""
    text = text.strip(" \t\n")
    if _FAILURE.fullmatch(text):
        log.warning("%s: the parser failed here; taken as an empty sentence", place)
        return Sentence(Tree(), place)
    try:
        return Sentence(from_brackets(_TOKEN.findall(text)), place, text=text)
    except InputError as error:
        plain = not text.startswith("(") and not text.endswith("))")
        return Sentence(Tree(), place, PLAIN_TEXT if plain else str(error))


def read_brackets(batches: Iterable[list[str]], name: str) -> Iterator[Sentence]:
    """Sentences from batches of lines. A finished tree never waits for the next batch.

    A tree opens in the first column and indented lines continue it. Blank lines separate trees
    if any tree so far spans lines, and are empty sentences otherwise.
    """
    held: list[str] = []
    number = first = depth = 0
    spread = False

    def release() -> Iterator[Sentence]:
        if held:
            yield parse_brackets("\n".join(held), f"{name}:{first}")
            held.clear()

    for batch in batches:
        spread = spread or _spans_lines(held + batch)
        for line in batch:
            number += 1
            if not line.strip(" \t"):
                if not spread:
                    yield from release()
                    yield Sentence(Tree(), f"{name}:{number}")
                continue
            if not (spread and held and _continues(line) and (depth > 0 or held[0][0] == "(")):
                yield from release()
                first, depth = number, 0
            held.append(line)
            depth += _depth(line)
        if depth <= 0:
            yield from release()
    yield from release()


def _depth(line: str) -> int:
    return line.count("(") - line.count(")")


def _continues(line: str) -> bool:
    return line.startswith((" ", "\t", ")")) and bool(line.strip(" \t"))


def _spans_lines(lines: list[str]) -> bool:
    """Whether some run of lines opens a tree on its first and closes it on a later one."""
    depth = 0
    for line in lines:
        if depth > 0 and _continues(line):
            depth += _depth(line)
            if depth <= 0:
                return True
        elif line.strip(" \t"):
            depth = _depth(line)
    return False
