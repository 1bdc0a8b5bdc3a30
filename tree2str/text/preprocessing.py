"""Undoing what other toolkits do to text: Moses' escapes, and the division of words into pieces.

Each is judged over many lines together, since `&amp;` or `@@` may also be just a word.
"""

import logging
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

from tree2str.formats.lines import tokens
from tree2str.formats.sentence import Pending

log = logging.getLogger(__name__)

_ESCAPES = {"&amp;": "&", "&lt;": "<", "&gt;": ">", "&apos;": "'", "&quot;": '"'}
_ESCAPES |= {"&#124;": "|", "&#91;": "[", "&#93;": "]", "&bar;": "|", "&bra;": "[", "&ket;": "]"}
_ESCAPE = re.compile("|".join(_ESCAPES))
#: Text counts as divided into pieces if this share of its lines have one.
LEAST_SHARE = 0.05
#: An escape or a piece as the word of a bracketed tree or a CoNLL row.
_IN_TREE = re.compile(r"[ \t](\w*&(apos|quot);\w*|\w+@@)(?=\)|\t)")
#: That is looked for in this many trees.
TREES_SEARCHED = 100


class Preprocessing(NamedTuple):
    name: str
    shows_in: Callable[[str], bool]  # given lines joined by line feeds
    undo: Callable[[str], str]  # given one line
    joins_words: bool = True


def _is_escaped(text: str) -> bool:
    """Escaped text has none of these marks left bare, where text from the web has some."""
    return bool(_ESCAPE.search(text)) and not any(mark in text for mark in "'\"<>[]")


def _is_common(pattern: str, share: float, text: str) -> bool:
    lines = len(re.findall(f"{pattern}.*", text))
    return lines > share * (text.strip().count("\n") + 1)


_KNOWN = (
    Preprocessing(
        "BPE pieces (@@)",
        lambda text: "@@" in text and _is_common(r"[^\s@]@@[ \t]", LEAST_SHARE, text),
        partial(re.compile(r"(?<=\S)@@([ \t]+|$)").sub, ""),
    ),
    Preprocessing(
        "SentencePiece pieces (▁)",
        lambda text: "▁" in text and _is_common(r"(?m)^▁", 0.5, text),
        lambda line: re.sub(r"[ \t]", "", line).replace("▁", " ").strip(" "),
    ),
    Preprocessing(
        "Moses' split hyphens (@-@)",
        lambda text: " @-@ " in text,
        lambda line: line.replace(" @-@ ", "-"),
    ),
    Preprocessing(
        "Moses' escapes (such as &apos;)",
        _is_escaped,
        partial(_ESCAPE.sub, lambda escape: _ESCAPES[escape[0]]),
        joins_words=False,
    ),
)


def restored_batches(
    batches: Iterable[list[str]], name: str, same_words: bool = False
) -> Iterator[list[str]]:
    """Each batch of lines as it was before. What one batch shows holds for all later ones.

    With `same_words`, pieces are only named, since word links count them.
    """
    seen: set[str] = set()
    for lines in batches:
        text = "\n".join(lines)
        for known in _KNOWN:
            kept = same_words and known.joins_words
            if known.name not in seen and known.shows_in(text):
                seen.add(known.name)
                outcome = "which are taken for words" if kept else "which are undone"
                log.warning("%s has %s, %s", name, known.name, outcome)
            if known.name in seen and not kept:
                lines = list(map(known.undo, lines))
                text = "\n".join(lines)
        yield lines


def restored(lines: Sequence[str], name: str, same_words: bool = False) -> list[str]:
    """A whole text as it was before."""
    return next(restored_batches([list(lines)], name, same_words))


def restored_words(sentences: list[list[str]], name: str, same_words: bool) -> list[list[str]]:
    """`restored`, for lines that are already divided at their spaces."""
    lines = list(map(" ".join, sentences))
    return [
        words if new == old else list(map(sys.intern, tokens(new)))
        for words, old, new in zip(sentences, lines, restored(lines, name, same_words), strict=True)
    ]


def naming_preprocessing(sentences: Iterable[Pending]) -> Iterator[Pending]:
    """The sentences, with a warning if they are trees over escaped words or word pieces."""
    remaining = iter(sentences)
    for sentence in islice(remaining, TREES_SEARCHED):
        if found := _IN_TREE.search(sentence.text):
            log.warning(
                "%s: %r looks like one of Moses' escapes or a BPE piece, and is taken for a word. "
                "Undo those before parsing",
                sentence.place,
                found[1],
            )
        yield sentence
        if found:
            break
    yield from remaining
