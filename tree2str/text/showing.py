"""A line as a parser is shown it: in the plain type and usual case that parsers learn from."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tree2str.text.casing import CAPITALISED, Style, shape, shapes, style_of
from tree2str.text.codes import NOUN_SLOT, NUMBER_SLOT, SLOTS
from tree2str.text.typography import PENN_CLOSING, PENN_OPENING, SPACES, plain

_DASH = re.compile(r"(?<![^ ])(?:[-‐‑‒–—―−]|---?)(?![^ ])|(?<!\d)[‒–]|[‒–](?!\d)|[—―]")
#: A dash, a hyphen after a placeholder, what `plain` may respell, or a stretch that it will not.
_UNIT = re.compile(
    rf"(?P<dash>{_DASH.pattern})|(?P<hyphen>(?<=[{SLOTS}])-(?=\w))"
    r"|``|''|(?P<tick>(?<=\w)`(?=\w))|[0-9A-Za-z]+|.",
    re.DOTALL,
)
_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)*")
_ANY_SPACE = re.compile(f"[{SPACES}]")
#: Parsers take a capital letter for a noun more surely than they do a name.
_STAND_INS = {NOUN_SLOT: " X ", NUMBER_SLOT: " 12 "}


class Shown(NamedTuple):
    line: str  # as it was written
    text: str
    starts: list[int]  # [character of the text, and its end] where in the line it came from

    @classmethod
    def of(cls, line: str) -> "Shown":
        """Of running text. Every dash becomes `--`, and a heading loses its capitals."""
        spaced = _ANY_SPACE.sub(" ", line)
        cased = _without_style(spaced)
        text: list[str] = []
        starts: list[int] = []
        for unit in _UNIT.finditer(cased):
            shown = " -- " if unit["dash"] else "'" if unit["tick"] else _plain(unit[0])
            shown = "- " if unit["hyphen"] else _STAND_INS.get(shown, shown)
            text.append(shown)
            if len(shown) == len(unit[0]):
                starts += range(*unit.span())
            elif unit["dash"] or unit["hyphen"] or unit[0] in _STAND_INS:
                starts += [unit.start()] * (len(shown) - 1) + [unit.end()]
            else:
                starts += [unit.start()] * len(shown)
        return cls(line, "".join(text), [*starts, len(line)])

    def written(self, words: Sequence[str]) -> tuple[list[str], list[bool]]:
        """The text's words as the line has them, and whether a space follows each."""
        found, spaces, end = [], [], 0
        for word in words:
            start = self.text.index(word, end)
            end = start + len(word)
            found.append(self.line[self.starts[start] : self.starts[end]].strip(" ") or word)
            spaces.append(self.text[end : end + 1] == " ")
        return found, spaces


def shown_words(words: Sequence[str]) -> list[str]:
    """For text that is already divided. Only quotes, dashes and invisible words change."""
    return [
        word if word.isascii() else "--" if _DASH.fullmatch(word) else plain(word).strip() or "-"
        for word in words
    ]


def _plain(unit: str) -> str:
    if unit in (PENN_OPENING, PENN_CLOSING):
        return '"'
    if unit in "\u00ad\u2060":
        return ""
    return unit if unit.isascii() else plain(unit)


def _without_style(line: str) -> str:
    """The line, letter for letter, as a sentence if it was a heading or all in capitals."""
    style = style_of(shapes(_WORD.findall(line)))
    if style is Style.SENTENCE:
        return line

    def lowered(word: re.Match[str]) -> str:
        if style is Style.HEADING and shape(word[0]) != CAPITALISED and len(word[0]) > 1:
            return word[0]
        return "".join(letter.lower()[0] for letter in word[0])

    first = next(at for at, letter in enumerate(line) if letter.isalpha())
    return line[: first + 1] + _WORD.sub(lowered, line)[first + 1 :]
