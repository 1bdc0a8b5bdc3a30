"""Bracketed trees, one to a line or spread over many."""

import logging
import re
from collections.abc import Iterable, Iterator

from tree2str.formats.sentence import Pending, Sentence, Unparsed
from tree2str.runtime.errors import InputError
from tree2str.syntax.building import from_brackets
from tree2str.syntax.tree import Tree

log = logging.getLogger(__name__)

PLAIN_TEXT = (
    "this is plain text where a parse tree is expected. Parse it first (`tree2str parse`), "
    "or check that source and target are not swapped. Only --system phrase needs no trees"
)
_TOKEN = re.compile(r"[()]|[^ \t\n()]+")
_FAILURE = re.compile(r"\(\s*(ROOT|TOP|S1)?\s*(\(\s*\))?\s*\)")
_OPENING = re.compile(r"\([ \t]*([^ \t()]*[ \t]*([()]|$)|[^ \t()]+[ \t]+[^ \t()]+[ \t]*\)$)")


def looks_bracketed(line: str) -> bool:
    """Whether a line starts like a tree, and not like a sentence in parentheses."""
    return bool(_OPENING.match(line.strip(" \t")))


def hold_brackets(text: str, place: str) -> Pending:
    """The sentence of one tree's text."""
    text = text.strip(" \t\n")
    if _FAILURE.fullmatch(text):
        log.warning("%s: the parser failed here; taken as an empty sentence", place)
        return Sentence(Tree(), place)
    return Unparsed(_parse, text, place)


def _parse(text: str, place: str) -> Sentence:
    try:
        return Sentence(from_brackets(_TOKEN.findall(text)), place, text=text)
    except InputError as error:
        if ")\r(" in text:
            return Sentence(Tree(), place, "its lines end in a lone CR; save with LF")
        plain = not text.startswith("(") and not text.endswith("))")
        return Sentence(Tree(), place, PLAIN_TEXT if plain else str(error))


def read_brackets(batches: Iterable[list[str]], name: str) -> Iterator[Pending]:
    """Sentences from batches of lines. A finished tree never waits for the next batch.

    A tree opens in the first column and indented lines continue it. Blank lines separate trees
    if any tree so far spans lines, and are empty sentences otherwise.
    """
    held: list[str] = []
    number = first = depth = 0
    spread = False

    def release() -> Iterator[Pending]:
        if held:
            yield hold_brackets("\n".join(held), f"{name}:{first}")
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
            if not (spread and held and _continues(held[0], line)):
                yield from release()
                first, depth = number, 0
            held.append(line)
            depth += _depth(line)
        if depth <= 0:
            yield from release()
    yield from release()


def _depth(line: str) -> int:
    return line.count("(") - line.count(")")


def _indent(line: str) -> int:
    return len(line.expandtabs()) - len(line.expandtabs().lstrip(" "))


def _continues(opening: str, line: str) -> bool:
    return _indent(line) > _indent(opening) or line.lstrip(" \t").startswith(")")


def _spans_lines(lines: list[str]) -> bool:
    """Whether some line leaves a tree open, and the next continues it."""
    written = [line for line in lines if line.strip(" \t")]
    pairs = zip(written, written[1:], strict=False)
    return any(
        line[0] in " \t)" and _depth(last) > 0 and _continues(last, line) for last, line in pairs
    )
