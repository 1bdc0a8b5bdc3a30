"""Noticing text that has not been divided into words."""

import re
import unicodedata
from collections.abc import Sequence

from tree2str.runtime.errors import InputError
from tree2str.text.languages import NONE
from tree2str.text.unspaced import HAN, KANA, SOUTHEAST_ASIAN

_UNSPACED = re.compile(f"[{HAN}{KANA}{SOUTHEAST_ASIAN}]")
_CLOSERS = "\"'’”»」』)]"


def _is_stop(letter: str) -> bool:
    """A bar is often typed for the danda."""
    return bool(letter) and (letter == "|" or unicodedata.category(letter) == "Po")


def untokenized(sentences: Sequence[Sequence[str]]) -> str:
    """The evidence that most sentences have not been divided into words, or else nothing."""
    sample = [words for words in sentences[:: max(1, len(sentences) // 2000)] if words]
    runs = [w for words in sample for w in words if len(w) > 7 and _UNSPACED.search(w)]
    if sum(map(len, runs)) > sum(len(word) for words in sample for word in words) / 2:
        return f"no spaces between words, as in {runs[0][:20]!r}"
    stopped = [words[-1] for words in sample if any(map(_is_stop, words[-1][-3:]))]
    glued = [w for w in stopped if _is_stop(w.rstrip(_CLOSERS)[-1:]) and any(map(str.isalpha, w))]
    if len(glued) > max(len(stopped) / 2, len(sample) / 5):
        return f"punctuation glued to words, as in {glued[0][-20:]!r}"
    return ""


def require_tokenized(
    sentences: Sequence[Sequence[str]], name: str, option: str = "--tokenize"
) -> None:
    if evidence := untokenized(sentences):
        raise InputError(
            f"{name} looks untokenised: it has {evidence}. Pass {option} with its language code "
            f"(hi, ja, ...), or {option} {NONE} to use it as it is"
        )
