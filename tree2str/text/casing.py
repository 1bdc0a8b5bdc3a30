"""Capitals that belong to a word, and those that belong only to its place in a line."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from enum import Enum
from functools import cached_property, lru_cache
from typing import NamedTuple

from tree2str.text.codes import SLOTS
from tree2str.text.typography import quote_roles

#: A word's shape is one letter, so that a sentence's shapes are a string.
LOWER, SHORT, CAPITALISED, CAPITALS, INITIAL, MIXED, CASELESS, MARK, BREAK = "lsCAIm0,."
#: A heading may leave words in lower case that are no longer than this.
LONGEST_SHORT_WORD = 3
#: Fewer capitalised words than this may be just a name.
LEAST_IN_HEADING = 4
#: After one of these, a capital may start a sentence.
_BREAKS = frozenset(".!?:…\"“„«»‘'`-–—([¿¡•*")
_GAP = re.compile(f"(?<=[^{MARK}{BREAK}])[{MARK}{BREAK}]+(?=[^{MARK}{BREAK}])")
_ROLES: dict[bool | None, str] = {True: "«", False: "»"}
#: Marks start a sentence if a common word has a capital after them in this share of cases.
LEAST_STARTING_SHARE = 0.7
#: These are taken to do so until a corpus shows otherwise.
_USUAL_STARTERS = (".", "!", "?")
_CODE = re.compile(r"[@#_/\\=<>{}%$]|\w\w\.[^\W\d]{2}")


class Style(Enum):
    SENTENCE = "Most words are in lower case"
    HEADING = "Most Words Are Capitalised"
    CAPITALS = "ALL IS IN CAPITALS"


@lru_cache(1 << 15)
def shape(word: str) -> str:
    letters = [letter for letter in word if letter.isupper() or letter.islower()]
    if not letters:
        if any(letter.isalnum() or letter in SLOTS for letter in word):
            return CASELESS
        return BREAK if word[:1] in _BREAKS else MARK
    if word.islower():
        return LOWER if len(letters) > LONGEST_SHORT_WORD else SHORT
    if word.isupper():
        return CAPITALS if len(letters) > 1 else INITIAL
    parts = word.split("-")
    if letters[0].isupper() and not any(map(str.isupper, "".join(part[1:] for part in parts))):
        return CAPITALISED
    return MIXED


def is_code(word: str) -> bool:
    """Whether a change of case would break it, as it would an address."""
    return bool(_CODE.search(word))


def shapes(words: Iterable[str]) -> str:
    return "".join(map(shape, words))


def style_of(shapes: str) -> Style:
    if LOWER in shapes:
        return Style.SENTENCE
    capitalised, short = shapes.count(CAPITALISED), shapes.count(SHORT)
    if not capitalised and not short and shapes.count(CAPITALS) > 1:
        return Style.CAPITALS
    if capitalised >= LEAST_IN_HEADING and capitalised > short:
        return Style.HEADING
    return Style.SENTENCE


def first_word(shapes: str) -> int:
    """The position of the first word that is not a mark, or else the end."""
    return len(shapes) - len(shapes.lstrip(MARK + BREAK))


def inner_positions(shapes: str) -> list[int]:
    """Those of the words whose capital, if they have one, is not due to their place."""
    if style_of(shapes) is not Style.SENTENCE:
        return []
    return [at for at in range(first_word(shapes) + 1, len(shapes)) if shapes[at - 1] != BREAK]


def _marks_before(words: Sequence[str]) -> Iterator[tuple[int, str]]:
    """For each word that marks part from an earlier word: its position, and those marks.

    A quotation mark is given as « or », by its role. A 0 leads the marks that follow a number.
    """
    found = shapes(words)
    gaps = list(_GAP.finditer(found))
    roles = quote_roles(words) if gaps else {}
    for gap in gaps:
        marks = (_ROLES.get(roles.get(at)) or words[at] for at in range(*gap.span()))
        yield gap.end(), ("0" if words[gap.start() - 1].isdigit() else "") + "".join(marks)


class CaseRules(NamedTuple):
    capitalises: bool = False  # whether most lines start with a capital
    dotted: bool = False  # whether i is the lower case of İ, and ı of I
    forms: list[str] = []  # each word as it is mostly written inside a sentence
    guessed: list[str] = []  # the words that only ever began a line, and are taken for lower case
    starters: list[str] = []  # the marks after which a sentence starts, from `_marks_before`


class Caser:
    def __init__(self, rules: CaseRules) -> None:
        self.rules = rules

    @cached_property
    def _forms(self) -> dict[str, str]:
        return {self.lower(form): form for form in (*self.rules.forms, *self.rules.guessed)}

    @cached_property
    def guessed(self) -> frozenset[str]:
        return frozenset(self.rules.guessed)

    def lower(self, word: str) -> str:
        return (word.replace("I", "ı") if self.rules.dotted else word).replace("İ", "i").lower()

    def upper(self, word: str) -> str:
        return (word.replace("i", "İ") if self.rules.dotted else word).upper()

    def capitalised(self, word: str) -> str:
        """A word with capitals of its own, such as iPhone, stays as it is."""
        at = next((at for at, letter in enumerate(word) if letter.isalnum()), 0)
        if not word.split("-")[0].islower():
            return word
        capital = "İ" if self.rules.dotted and word[at] == "i" else word[at].title()
        return word[:at] + capital + word[at + 1 :]

    def true_case(self, words: Sequence[str]) -> list[str]:
        """The words without the capitals that are due to a sentence's start, or its style."""
        found, cased = shapes(words), list(words)
        if style_of(found) is Style.CAPITALS:
            return [self._forms.get(self.lower(word), word) for word in words]
        if CAPITALISED not in found and INITIAL not in found:
            return cased
        for at in (first_word(found), *self._later_starts(words)):
            if found[at : at + 1] in (CAPITALISED, INITIAL):
                form = self._forms.get(self.lower(words[at]), words[at])
                if self.capitalised(form) == words[at]:
                    cased[at] = form
        return cased

    def with_capitals(self, words: Sequence[str], *, first: bool = True) -> list[str]:
        """With a capital where each sentence starts, but not on an address or a piece of code."""
        cased, starts = list(words), self._later_starts(words)
        if first:
            starts.append(first_word(shapes(words)))
        for at in starts:
            if at < len(cased) and not is_code(cased[at]):
                cased[at] = self.capitalised(cased[at])
        return cased

    def _later_starts(self, words: Sequence[str]) -> list[int]:
        return [at for at, marks in _marks_before(words) if marks in self.rules.starters]


def learn_case(lines: Sequence[Sequence[str]], sources: Iterable[str]) -> CaseRules:
    """From divided lines, and the text of their sources, which shows a word to be a name."""
    inner: Counter[str] = Counter()
    first: Counter[str] = Counter()
    names = set()
    for words, source in zip(lines, sources, strict=True):
        found = shapes(words)
        inner.update(words[at] for at in inner_positions(found))
        if (at := first_word(found)) < len(words):
            first[words[at]] += 1
            if found[at] == CAPITALISED and len(words[at]) > 2 and words[at] in source:
                names.add(words[at])
    starts = Counter(shapes(word for word in first.elements() if word[0].isalpha()))
    letters = Counter("".join([*inner, *first]))
    caser = Caser(CaseRules(dotted=20 * (letters["ı"] + letters["İ"]) > letters["i"]))

    forms: dict[str, str] = {}
    for word, _ in inner.most_common():
        if shape(word) not in (CASELESS, MARK, BREAK):
            forms.setdefault(caser.lower(word), word)
    for word in filter(str.islower, first):
        forms.setdefault(word, word)
    # A word that was never inside a sentence is taken to be like most rare words.
    rare = Counter(shape(word) for word, count in inner.items() if count == 1)
    unseen = [word for word in first if shape(word) in (CAPITALISED, INITIAL) and word not in names]
    if rare[CAPITALISED] > rare[LOWER] + rare[SHORT]:
        unseen = []
    capitalises = 2 * (starts[LOWER] + starts[SHORT] + starts[CASELESS]) < starts.total()
    common = {caser.capitalised(form) for form in forms.values() if form.islower()}
    return caser.rules._replace(
        capitalises=capitalises,
        starters=_starters(lines, common) if capitalises else [],
        forms=list(forms.values()),
        guessed=sorted(set(map(caser.lower, unseen)) - set(forms)),
    )


def _starters(lines: Iterable[Sequence[str]], common: Container[str]) -> list[str]:
    """`common` has the capitalised form of each word whose true case is lower."""
    capitals, uses = Counter(_USUAL_STARTERS * 2), Counter(_USUAL_STARTERS * 2)
    for words in lines:
        for at, marks in _marks_before(words):
            capitals[marks] += words[at] in common
            uses[marks] += words[at] in common or words[at].islower()
    return sorted(m for m, n in capitals.items() if n >= max(2, LEAST_STARTING_SHARE * uses[m]))


def case_of_vocabulary(vocabulary: Sequence[str]) -> CaseRules:
    """For a corpus that came divided, and whose words kept the capitals of their places."""
    found, letters = shapes(vocabulary), Counter("".join(vocabulary))
    return CaseRules(
        capitalises=50 * found.count(CAPITALISED) > len(found),
        dotted=20 * (letters["ı"] + letters["İ"]) > letters["i"],
    )
