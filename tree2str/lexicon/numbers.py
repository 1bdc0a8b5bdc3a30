"""The numbers that a token holds, however they are written in digits."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from tree2str.runtime.arrays import Array

_DIGIT = re.compile(r"\d")
#: Full-width and Arabic separators, and those that only ever divide thousands.
_SEPARATORS = str.maketrans("，．٫٬'’\u00a0\u202f", ",..,____")
_RUN = re.compile(r"[0-9]+(?:[.,_][0-9]+)*")
#: 1,234,567 or 12,34,567, with any one separator, and perhaps decimals after another.
_GROUPED = re.compile(
    r"(?P<whole>[1-9][0-9]{0,2}(?P<mark>[.,_])(?:[0-9]{2,3}(?P=mark))*[0-9]{3})"
    r"(?:(?!(?P=mark))[.,](?P<decimals>[0-9]+))?"
)
_DECIMAL = re.compile(r"[0-9]+[.,][0-9]+")


@lru_cache(1 << 12)
def numbers_in(word: str) -> tuple[str, ...]:
    """In their order, in ASCII digits, with a decimal point and no mark between thousands.

    `20-year-old` and `२०` give ("20",), `1.000,5` gives ("1000.5",), and a date or a version
    gives each of its parts. A mark before exactly three digits is taken to divide thousands.
    """
    if not _DIGIT.search(word):
        return ()
    plain = _DIGIT.sub(lambda digit: str(unicodedata.decimal(digit[0])), word)
    runs = _RUN.findall(plain.translate(_SEPARATORS))
    return tuple(number for run in runs for number in _read(run))


def holding_digits(words: Sequence[str]) -> Array:
    """Whether each word has a number in it."""
    return np.fromiter(map(bool, map(_DIGIT.search, words)), bool, len(words))


def _read(run: str) -> list[str]:
    """The numbers in some ASCII digits with separators between them."""
    if grouped := _GROUPED.fullmatch(run):
        whole = grouped["whole"].replace(grouped["mark"], "")
        return [f"{whole}.{grouped['decimals']}" if grouped["decimals"] else whole]
    if _DECIMAL.fullmatch(run):
        return [run.replace(",", ".")]
    return re.split("[.,_]", run)
