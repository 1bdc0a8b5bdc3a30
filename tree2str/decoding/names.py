"""Common words that are part of a name, as in Mr. Brown, and are searched as unknown words."""

import re
from collections.abc import Sequence
from functools import cached_property

from tree2str.corpus.intake import habits_of
from tree2str.corpus.vocabulary import UNKNOWN, fold
from tree2str.lexicon.names import is_name
from tree2str.store.stored import StoredModel
from tree2str.syntax.tree import UNTAGGED, Tree
from tree2str.text.casing import (
    CAPITALISED,
    LONGEST_SHORT_WORD,
    Style,
    first_word,
    shapes,
    style_of,
)
from tree2str.text.habits import COMMON_SHARE, Habits
from tree2str.text.languages import NONE

#: A short abbreviation, or one that needs no stop to show it, since it has no vowel.
_TITLE = re.compile(r"[^\W\d_]{2,4}\.|[B-DF-HJ-NP-TV-Z][b-df-hj-np-tv-xz]{1,2}")
#: After a title, a word's translations mislead if this share of its uses were in lower case.
MISLEADING_SHARE = 0.3


class NameFinder:
    def __init__(self, stored: StoredModel) -> None:
        self._stored = stored

    @cached_property
    def _habits(self) -> Habits:
        return habits_of(self._stored)

    def find(self, tree: Tree) -> frozenset[int]:
        """Their positions. Only a model of running text has any.

        A word counts after a title. If the corpus leaves such names as they are, it also counts
        beside another capitalised word.
        """
        if self._stored.manifest.tokenizer in (None, NONE):
            return frozenset()
        found = shapes(tree.words)
        start = first_word(found)
        if CAPITALISED not in found[start + 1 :] or style_of(found) is not Style.SENTENCE:
            return frozenset()
        named = {
            at
            for at, (word, tag) in enumerate(zip(tree.words, tree.tags(), strict=True))
            if found[at] == CAPITALISED
            and is_name(word, tag, first=at == start)
            and (tag != UNTAGGED or len(word) > LONGEST_SHORT_WORD)
        }
        names = set()
        for at in sorted(named):
            if _follows_title(tree.words, at) or at - 1 in names:
                least = MISLEADING_SHARE
            elif self._habits.keeps_names and not named.isdisjoint((at - 1, at + 1)):
                least = COMMON_SHARE
            else:
                continue
            number = self._stored.vocabularies.source.find(fold(tree.words[at]))
            if number != UNKNOWN and self._habits.lower_shares[number] >= least:
                names.add(at)
        return frozenset(at for at in names if not _TITLE.fullmatch(tree.words[at]))


def _follows_title(words: Sequence[str], at: int) -> bool:
    before = [word for word in words[max(at - 2, 0) : at] if word != "."]
    return bool(before) and before[-1].istitle() and bool(_TITLE.fullmatch(before[-1]))
