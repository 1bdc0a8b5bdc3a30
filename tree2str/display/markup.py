"""Users' text inside HTML and SVG."""

import html
import re
import unicodedata
from collections.abc import Iterable

_FORBIDDEN = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]")


def escape(text: object) -> str:
    """Text that stays text. Characters that XML forbids become U+FFFD."""
    return html.escape(_FORBIDDEN.sub("\ufffd", str(text)))


def is_right_to_left(words: Iterable[str]) -> bool:
    """Whether most of their letters are of a script such as Arabic or Hebrew."""
    kinds = [unicodedata.bidirectional(letter) for word in words for letter in word]
    return kinds.count("R") + kinds.count("AL") > kinds.count("L")


def width(text: str) -> int:
    """How many cells a terminal gives the text."""
    visible = (c for c in text if unicodedata.category(c) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in visible)
