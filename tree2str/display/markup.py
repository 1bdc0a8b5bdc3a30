"""Users' text inside HTML and SVG."""

import html
import re
import unicodedata

_FORBIDDEN = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]")


def escape(text: object) -> str:
    """Text that stays text. Characters that XML forbids become U+FFFD."""
    return html.escape(_FORBIDDEN.sub("\ufffd", str(text)))


def width(text: str) -> int:
    """How many cells a terminal gives the text."""
    visible = (c for c in text if unicodedata.category(c) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in visible)
