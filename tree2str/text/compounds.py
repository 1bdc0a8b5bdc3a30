"""Compounds that are written as one word, such as German Holzbank, and learned as their parts.

A model that has `Holz‿` for "wooden" can make compounds that its corpus lacks. The tie marks a
modifier, which is written together with the word after it, its head.
"""

from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

TIE = "‿"
#: The fewest letters in either part.
SHORTEST_PART = 3


class CompoundRules(NamedTuple):
    modifiers: list[str] = []  # without their tie
    whole: list[str] = []  # the corpus's words that start with one, but are not to be divided


class Splitter:
    def __init__(self, rules: CompoundRules, words: Iterable[str]) -> None:
        """`words` are those that may be heads."""
        self._modifiers, self._whole = set(rules.modifiers), set(rules.whole)
        self._heads = set(words) if rules.modifiers else set()

    def split(self, words: Sequence[str]) -> list[str]:
        """A line in true case, with each compound as its parts."""
        if not self._modifiers:
            return list(words)
        return [part for word in words for part in self.parts(word)]

    def parts(self, word: str) -> list[str]:
        """The longest modifier is taken that leaves a known word."""
        if word not in self._whole:
            for modifier, head in cuts(word):
                if modifier in self._modifiers and head in self._heads:
                    return [modifier + TIE, head]
        return [word]


def cuts(word: str) -> list[tuple[str, str]]:
    """Each way to divide a word, longest modifier first. A head has the whole word's case."""
    if not word.isalpha() or not (word.islower() or word.istitle()):
        return []
    places = range(len(word) - SHORTEST_PART, SHORTEST_PART - 1, -1)
    found = [(word[:at], word[at:].title() if word.istitle() else word[at:]) for at in places]
    return [(modifier, head) for modifier, head in found if modifier + as_head(head) == word]


def is_modifier(word: str) -> bool:
    return word.endswith(TIE) and word[-2:-1].isalpha()


def as_head(word: str) -> str:
    """As it is written after a modifier."""
    return word.lower() if word.istitle() else word


def without_loose_ties(words: Sequence[str], apart: Container[str]) -> list[str]:
    """A modifier stands alone unless a word of its own case follows, which is not kept `apart`."""
    tied = list(words)
    for at, (word, after) in enumerate(zip(words, [*words[1:], ""], strict=False)):
        if is_modifier(word):
            head = after.removesuffix(TIE)
            same_case = (head.istitle(), head.islower()) == (word.istitle(), word.islower())
            if not head.isalpha() or not same_case or after in apart:
                tied[at] = word.removesuffix(TIE)
    return tied


def word_numbers(parts: Sequence[str]) -> list[int]:
    """[part] the position of its word, once the compounds are closed up."""
    numbers, word = [], 0
    for part in parts:
        numbers.append(word)
        if not is_modifier(part):
            word += 1
    return numbers
