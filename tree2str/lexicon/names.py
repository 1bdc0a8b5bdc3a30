"""Which tokens are names, and whether two words are spelt alike."""

from difflib import SequenceMatcher

from tree2str.corpus.vocabulary import fold
from tree2str.syntax.tree import UNTAGGED

#: As Universal Dependencies and the Penn, German, Chinese and French treebanks tag them.
_PROPER_NOUNS = frozenset({"PROPN", "NNP", "NNPS", "NE", "NR", "NPP"})
#: Some languages give these a capital too.
_COMMON_NOUNS = frozenset({"NOUN", "NN", "NNS"})
#: Up to this many capitals, or this many other letters, are seldom read as they are written.
MAX_INITIALS, MAX_SHORT_FORM = 4, 2


def is_name(word: str, tag: str, *, first: bool) -> bool:
    """By its tag, or by a capital that it does not owe to being the sentence's first word."""
    return tag in _PROPER_NOUNS or (word[:1].isupper() and not first and tag not in _COMMON_NOUNS)


def may_be_name(word: str, tag: str, *, first: bool) -> bool:
    """With no tag to say otherwise, any word with a capital may be one."""
    return is_name(word, tag, first=first and tag != UNTAGGED)


def is_abbreviation(word: str) -> bool:
    return len(word) <= (MAX_INITIALS if word.isupper() else MAX_SHORT_FORM)


def likeness(one: str, other: str) -> float:
    """The share of their letters that two words have in common, in order."""
    return SequenceMatcher(None, fold(one), fold(other), autojunk=False).ratio()
