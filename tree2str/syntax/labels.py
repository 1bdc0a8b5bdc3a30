"""What a treebank's label says once its function tags, indices and features are gone."""

import re
import sys
from functools import lru_cache

#: The German tag for brackets and quotation marks, in a spelling that a bracketed tree can hold.
GERMAN_BRACKET = "$*LRB*"

#: Categories whose hyphen starts no function tag: TüBa-D/Z's, and the Floresta treebank's.
_HYPHENATED = "[RP]-SIMPX|EN-ADD|v-(?:fin|inf|pcp|ger)|pron-(?:pers|det|indp)|conj-[sc]"
_CATEGORY = re.compile(rf"(?:{_HYPHENATED})(?![^-=:])|-[^-]+-|.[^-=]*|", re.DOTALL)
#: SPMRL writes a word's lemma and morphology after its tag, as in NC##lem=chat|g=m##.
_FEATURES = re.compile(r"(?<=.)##.*##")


@lru_cache(maxsize=4096)
def category(label: str) -> str:
    """NP for NP-SBJ-1, NP=2 or NP##g=m##."""
    if label.startswith(("$-LRB-", "$(", "$[")):
        return GERMAN_BRACKET
    return sys.intern(_CATEGORY.findall(_FEATURES.sub("", label))[0])
