"""Numbers and ranges that would change if they were translated word by word.

`thirty two` is not तीस दो in Hindi, `twelve` is not the first half of Turkish `on iki`, and the
`to` of `5 to 10` is not that of `to school`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from tree2str.corpus.vocabulary import UNKNOWN, fold
from tree2str.lexicon.numbers import holding_digits, numbers_in
from tree2str.store.stored import StoredModel
from tree2str.systems.common import counting_of, guess_tables, number_translations
from tree2str.text.number_pairs import RANGE_WORDS, Joint, Pair, pair_of
from tree2str.text.number_words import MULTIPLIERS, SMALL, in_digits, number_spans

#: A corpus that lacks one of these may be of a language in which `ten` is another word.
SIGNS_OF_ENGLISH = ("one", "two", "three")
#: These also stand for no number, and are left alone.
ARTICLES = ("a", "one")
#: What joins a score, or a range if the corpus shows no word for that.
DASH = "-"


class Reading(NamedTuple):
    digits: dict[range, str]  # the numbers in words that are searched in digits
    terms: dict[range, list[str]]  # numbers that are written together, with their only translation
    doubted: list[range]  # those that may be meant in another way


@dataclass
class _Number:
    span: range
    count: list[str]  # its words, with any multipliers that it shares with the next number
    multiplier: str | None = None  # a last word that is not in `count`, since it is translated

    @property
    def is_in_words(self) -> bool:
        return not numbers_in(self.count[0])


class NumberReader:
    def __init__(self, stored: StoredModel) -> None:
        source, target, _ = stored.vocabularies
        self._is_english = all(word in source.ids for word in SIGNS_OF_ENGLISH)
        edited = (source[word] for word in guess_tables(stored).edited(target))
        self._edited = {w for w in edited if w in SMALL or w in MULTIPLIERS or numbers_in(w)}
        self._translations = number_translations(stored).own
        range_word = counting_of(stored).range_word
        self._range_word = DASH if range_word == UNKNOWN else target[range_word]

    def read(self, words: Sequence[str], heads: Callable[[], Sequence[int]]) -> Reading:
        """heads()[word] is the position of its head. It is seldom needed."""
        folded, reading = list(map(fold, words)), Reading({}, {}, [])
        numbers = self._numbers(folded)
        together, ordered = [], set()
        for first, second in pairwise(numbers):
            pair = pair_of(folded, first.span, second.span)
            if pair is None or not (self._is_english or pair.joint == Joint.DASH):
                continue
            if pair.shared:
                first.count = [*folded[first.span.start : first.span.stop], *pair.shared]
                first.multiplier = None
                if second.multiplier:
                    first.count.pop()
            if _is_doubtful(pair, first, second):
                reading.doubted.append(pair.span)
            if pair.joint == Joint.FROM and _are_one_phrase(first.span, second.span, heads()):
                reading.doubted.append(pair.span)
                together.append(pair._replace(joint=Joint.RANGE))
            elif pair.joint == Joint.FROM:  # Only digits can be held to their order.
                ordered |= {n.span for n in (first, second) if n.is_in_words and not n.multiplier}
            if _is_term(pair, first, second, folded):
                together.append(pair)

        for span in _joined([pair.span for pair in together]):
            inside = [number for number in numbers if number.span.start in span]
            reading.terms[span] = self._term(words, span, inside, together)
        for number in numbers:
            is_safe = len(number.count) == 1 and self._is_safe(number.count[0])
            is_safe &= number.span not in ordered
            if not is_safe and not any(number.span.start in span for span in reading.terms):
                span = number.span[:-1] if number.multiplier else number.span
                reading.digits[span] = in_digits(number.count)
        return reading

    def _numbers(self, words: Sequence[str]) -> list[_Number]:
        """In their order, but for those whose translation the user has edited."""
        spans = list(number_spans(words)) if self._is_english else []
        taken = {position for span in spans for position in span}
        in_figures = holding_digits(words).nonzero()[0].tolist()
        spans += [range(at, at + 1) for at in in_figures if at not in taken]
        numbers = []
        for span in sorted(spans, key=lambda span: span.start):
            own = list(words[span.start : span.stop])
            if not self._edited.isdisjoint(own):
                continue
            if self._keeps_its_multiplier(own):
                numbers.append(_Number(span, own[:-1], own[-1]))
            else:
                numbers.append(_Number(span, own))
        return numbers

    def _term(
        self, words: Sequence[str], span: range, numbers: Sequence[_Number], pairs: Sequence[Pair]
    ) -> list[str]:
        """The numbers in digits and in their order, with their signs and what joins them."""
        written = {position: [words[position]] for position in span}
        for number in numbers:
            if len(number.count) > 1 or number.is_in_words:
                written[number.span.start] = [in_digits(number.count)]
            written |= {position: [] for position in number.span[1:]}
            if number.multiplier:
                written[number.span[-1]] = [self._translations[number.multiplier]]
        for pair in pairs:
            for position in pair.span:
                if position in span and fold(words[position]) in RANGE_WORDS:
                    written[position] = [self._range_word if pair.joint == Joint.RANGE else DASH]
        return [word for position in span for word in written[position]]

    def _is_safe(self, word: str) -> bool:
        return word in ARTICLES or word in self._translations or bool(numbers_in(word))

    def _keeps_its_multiplier(self, number: Sequence[str]) -> bool:
        """As `25 million` does, if the target has a word for a million."""
        *count, last = number
        if not count or last not in MULTIPLIERS or last not in self._translations:
            return False
        multiplies_all = all(MULTIPLIERS.get(word, 0) < MULTIPLIERS[last] for word in count)
        return multiplies_all and not numbers_in(self._translations[last])


def _are_one_phrase(first: range, second: range, heads: Sequence[int]) -> bool:
    """A parser may read "from 20 to 30 dollars" so. Its `to` could then go with either number."""
    return any(heads[word] in second for word in first)


def _is_doubtful(pair: Pair, first: _Number, second: _Number) -> bool:
    if pair.joint == Joint.NOTHING:
        return first.is_in_words and second.is_in_words
    return pair.joint == Joint.DOUBTFUL


def _is_term(pair: Pair, first: _Number, second: _Number, words: Sequence[str]) -> bool:
    """In "two five - year - olds", the second number goes with the words after it."""
    if pair.joint == Joint.NOTHING:
        is_modifier = DASH in words[pair.span.stop : pair.span.stop + 1]
        return first.is_in_words and second.is_in_words and not is_modifier
    if pair.joint == Joint.DOUBTFUL:
        return not first.is_in_words and not second.is_in_words
    return pair.joint in (Joint.DASH, Joint.RANGE)


def _joined(spans: Sequence[range]) -> list[range]:
    """The spans, which are in order, with those that overlap made one."""
    joined: list[range] = []
    for span in spans:
        if joined and span.start < joined[-1].stop:
            joined[-1] = range(joined[-1].start, span.stop)
        else:
            joined.append(span)
    return joined
