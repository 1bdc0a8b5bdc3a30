"""The rule table: source sides, their translations, and how contexts change the odds."""

import json
from typing import NamedTuple

import numpy as np

from tree2str.runtime.arrays import Array, Ragged, Records, record

MAX_SOURCE = 7
MAX_TARGET = 12
CONTEXT_COUNT = 5
#: The digest of a context that a system does not have.
NO_CONTEXT = -1

#: One occurrence of a rule in the corpus.
INSTANCE = record(
    source_key=np.int64,
    target_key=np.int64,
    contexts=(np.int32, CONTEXT_COUNT),  # a digest of each; the first is of the labels
    weight=np.float32,
    lexical=np.float32,  # log p(target words | source words)
    inverse_lexical=np.float32,
    source=(np.int32, MAX_SOURCE),
    labels=(np.int32, MAX_SOURCE + 1),  # for people to read; their meaning is the system's
    target=(np.int32, MAX_TARGET),  # a template
    places=(np.int8, MAX_SOURCE),  # where each source symbol's translation is, or -1
    source_length=np.int8,
    target_length=np.int8,
    inserted=np.int8,  # target words without a link
    deleted=np.int8,  # source words without a link
    hidden=(np.int8, 2),  # how many words of its source and target sentence it does not show
    orientations=(np.int8, 2),  # a phrase's, to the previous and the next, from 1; or else 0
)

RULE = record(
    count=np.float32,
    forward=np.float32,  # p(target | source)
    backward=np.float32,  # log p(source | target)
    lexical=np.float32,
    inverse_lexical=np.float32,
    first_symbol=np.int32,  # in RuleTable.symbols
    labels=np.int32,  # a row of RuleTable.labels: those that it had most often
    places=(np.int8, MAX_SOURCE),
    length=np.int8,
    inserted=np.int8,
    deleted=np.int8,
    whole=np.bool_,  # some instance shows all the words of a sentence
)
#: In the context with this key, a source side's rule of this rank has share / SHARE_UNIT of the
#: probability outright. What the shares leave is divided as without the context.
PREFERENCE = record(key=np.int32, rank=np.uint16, share=np.uint16)
SHARE_UNIT = 1 << 16


class RuleTable(NamedTuple):
    keys: Array  # the digest of each source side, rising
    first_rule: Array  # [source side + 1] its rules follow, commonest first
    first_preference: Array  # [source side + 1] its preferences follow, by key
    rules: Records  # RULE
    symbols: Array  # the rules' templates
    preferences: Records  # PREFERENCE
    sources: Ragged  # [source side] its symbols
    labels: Array  # values of INSTANCE.labels
    orientations: Array  # [rule, to previous | to next, orientation] counts; empty but for phrases

    def template(self, rule: int) -> list[int]:
        first = int(self.rules[rule]["first_symbol"])
        return self.symbols[first : first + int(self.rules[rule]["length"])].tolist()

    def source(self, rule: int) -> list[int]:
        return self.sources.row(int(np.searchsorted(self.first_rule, rule, "right")) - 1).tolist()


def variable(number: int) -> str:
    return f"[{number}]"


def shown(word: str) -> str:
    """A word as it stands in a rule: quoted if it could be taken for a variable or a bracket."""
    return json.dumps(word, ensure_ascii=False) if set(word) & set('[]()" ') else word
