"""Running text that is given to a model of tokenised text, divided by the model's own words."""

import logging
import re
from collections.abc import Callable, Container, Iterator, Sequence
from functools import cached_property

from tree2str.text.tokenizers import untokenized

log = logging.getLogger(__name__)

#: A line that has one of these as a token has been tokenised.
_FREE_STOPS = frozenset(".,।،")
_OPENING = "\"“„‘'«(¿¡"
_CLOSING = ".,;:!?…।॥،؟۔\"”“’'»)"
_LONGEST_WORD = 100
_MARK = re.compile(r"\.{2,}|.")
_APOSTROPHE = re.compile("['’]")
#: The Penn Treebank's quotation marks, for those that open and those that close.
_PENN_OPENING = {'"': "``", "“": "``"}
_PENN_CLOSING = {'"': "''", "”": "''"}


class Ungluer:
    """Parts punctuation and clitics from the words that a model does not know with them."""

    def __init__(self, words: Callable[[], Container[str]]) -> None:
        """`words` gives the model's source words, in lower case."""
        self._load = words
        self._warned = False

    @cached_property
    def _known(self) -> Container[str]:
        return self._load()

    def split(self, parts: Sequence[str]) -> list[str]:
        """The words of a line, given as its blank-separated parts. Tokenised lines stay whole."""
        if not _FREE_STOPS.isdisjoint(parts):
            return list(parts)
        words = [word for part in parts for word in self._divide(part)]
        if not self._warned and not any(map(self._knows, words)) and untokenized([words]):
            self._warned = True
            log.warning(
                "%r looks untokenised, and the model knows none of its words. Divide the text as "
                "the training text was divided, or train with --tokenize-source",
                " ".join(parts)[:30],
            )
        return words

    def _knows(self, word: str) -> bool:
        return word.lower() in self._known

    def _divide(self, part: str) -> list[str]:
        if self._knows(part) or not any(map(str.isalnum, part)):
            return [part]
        start, end = len(part) - len(part.lstrip(_OPENING)), len(part.rstrip(_CLOSING))
        opening, word, closing = part[:start], part[start:end], part[end:]
        if closing.startswith(".") and self._knows(f"{word}.") and len(closing) > 1:
            word, closing = f"{word}.", closing[1:]  # an abbreviation, as in "U.S.,"
        if closing.startswith(")") and "(" in word:
            word, closing = f"{word})", closing[1:]  # as in "f(x)"
        return [
            *(self._spelt(mark, _PENN_OPENING) for mark in opening),
            *self._without_clitic(word),
            *(self._spelt(mark, _PENN_CLOSING) for mark in _MARK.findall(closing)),
        ]

    def _spelt(self, mark: str, others: dict[str, str]) -> str:
        other = others.get(mark, mark)
        return other if self._knows(other) and not self._knows(mark) else mark

    def _without_clitic(self, word: str) -> list[str]:
        """`do n't`, `doctor 's` or `l' homme`, whichever cut gives pieces that the model knows."""
        if self._knows(word) or len(word) > _LONGEST_WORD:
            return [word]
        cuts = list(_cuts(word))
        for left, right in cuts:
            if self._knows(left) and self._knows(right):
                return [left, right]
        for left, right in cuts:
            clitic = left if _APOSTROPHE.search(left) else right
            if self._knows(clitic):
                return [left, right]
        return [word]


def _cuts(word: str) -> Iterator[tuple[str, str]]:
    """Around each apostrophe, which is tried as it is written and then as ASCII."""
    for spelling in dict.fromkeys([word, word.replace("’", "'")]):
        for found in _APOSTROPHE.finditer(spelling):
            for cut in (found.start() - 1, found.start(), found.end()):
                if 0 < cut < len(spelling):
                    yield spelling[:cut], spelling[cut:]
