"""Two numbers that belong together, as in `5 to 10`, `3 - 1` and `two or three hundred`."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

from tree2str.text.number_words import DIGITS, MULTIPLIERS, value_of
from tree2str.text.typography import ends_in_currency_sign

#: Between two numbers, these make a range.
RANGE_WORDS = ("to", "through", "till", "until")
DASHES = ("-", "–", "−")
#: So many words may stand between a `from` and its number, as in "from page 5".
_FROM_REACH = 1
#: Its `to` may be so many words after that number, as in "from 82 million tons to 109".
_TO_REACH = 3
_HEDGES = ("about", "around", "almost", "nearly", "over", "under", "only", "just", "some")
#: A range that starts above one seldom ends at more than so many times its start.
_WIDEST_RANGE = 20


class Joint(Enum):
    DASH = auto()
    RANGE = auto()  # "5 to 10"
    DOUBTFUL = auto()  # a vote of "52 to 48", the time "ten to five", or "rose 20 to 1,500"
    FROM = auto()  # "from 5 to 10"
    ENDS = auto()  # "between 5 and 10" and "5 or 10", which mean the same in either order
    NOTHING = auto()  # "seven thirty"


class Pair(NamedTuple):
    joint: Joint
    span: range  # with the signs that both numbers have, as in "$ 5 to $ 10"
    shared: Sequence[str] = ()  # the second's multipliers that are meant for the first too


def pair_of(words: Sequence[str], first: range, second: range) -> Pair | None:
    """How the numbers at two spans of lower-case words belong together, if they do."""
    between = list(words[first.stop : second.start])
    start, stop = first.start, second.stop
    if between[:1] == ["%"] and "%" in words[stop : stop + 1]:
        between, stop = between[1:], stop + 1
    if between and start and between[-1] == words[start - 1] and ends_in_currency_sign(between[-1]):
        between, start = between[:-1], start - 1
    span = range(start, stop)
    if not between:
        return Pair(Joint.NOTHING, span)
    if len(between) > 1:
        return None

    (word,), before = between, words[max(start - _FROM_REACH - 1, 0) : start]
    low, high = words[first.start : first.stop], words[second.start : second.stop]
    shared = _shared_multipliers(low, high)
    if word in DASHES:
        return Pair(Joint.DASH, span, shared)
    if word == "or" or (word == "and" and "between" in before):
        return Pair(Joint.ENDS, span, shared)
    if word not in RANGE_WORDS:
        return None
    if "from" in before:
        return Pair(Joint.FROM, span, shared)
    is_range = _may_be_a_range([*low, *shared], high)
    return Pair(Joint.RANGE if is_range else Joint.DOUBTFUL, span, shared)


def starts_and_ends(words: Sequence[str]) -> Iterator[tuple[range, range]]:
    """In lower-case words, each "from 82" with its "to 109". Both end with a number in digits."""
    if "from" not in words:
        return
    in_digits = [at for at, word in enumerate(words) if any(map(str.isdecimal, word))]
    for first, second in pairwise(in_digits):
        start = _opening(words, first, ("from",), repeated=words[second - 1])
        end = _opening(words, second, RANGE_WORDS, repeated=words[first - 1])
        if start is not None and end is not None and 0 < end - first <= _TO_REACH:
            yield range(start, first + 1), range(end, second + 1)


def _opening(
    words: Sequence[str], number: int, prepositions: Sequence[str], repeated: str
) -> int | None:
    """Where a number's preposition stands. The "to" of "to buy 3 books" is none."""
    if number >= 1 and words[number - 1] in prepositions:
        return number - 1
    if number >= 2 and words[number - 2] in prepositions:
        between = words[number - 1]
        if between == repeated or between in _HEDGES or ends_in_currency_sign(between):
            return number - 2
    return None


def _may_be_a_range(low: Sequence[str], high: Sequence[str]) -> bool:
    if not _has_value(low) or not _has_value(high):
        return True
    start, end = value_of(low), value_of(high)
    return start < end and (start <= 1 or end <= _WIDEST_RANGE * start)


def _shared_multipliers(low: Sequence[str], high: Sequence[str]) -> Sequence[str]:
    """The most that leave the first number the lower: "fifty to two hundred thousand" has one."""
    if not _has_value(low) or any(word in MULTIPLIERS for word in low if word != "hundred"):
        return ()
    for cut in range(1, len(high)):
        count, multipliers = high[:cut], high[cut:]
        if all(word in MULTIPLIERS for word in multipliers) and value_of(low) < value_of(count):
            return multipliers
    return ()


def _has_value(number: Sequence[str]) -> bool:
    """Unlike `9:30` or `1990s`."""
    return all(DIGITS.fullmatch(word) or not any(map(str.isdigit, word)) for word in number)
