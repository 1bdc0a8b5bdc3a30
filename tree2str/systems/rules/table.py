"""The rule table: source sides, their translations, and how contexts change the odds."""

import json
from typing import NamedTuple

import numpy as np

from tree2str.runtime.arrays import Array, Ragged, Records, offsets, record, unique_rows
from tree2str.runtime.jit import step

MAX_SOURCE = 7
MAX_TARGET = 12
#: What can change the odds of a source side's rules: its labels, what is above it, the word on
#: either side, and what is below it. Each system says what those mean for its own rules. With a
#: direct model, only the labels are counted.
CONTEXT_COUNT = 5
LABELS, PARENT, LEFT, RIGHT, BELOW = range(CONTEXT_COUNT)
#: The digest of a context that a system does not have.
NO_CONTEXT = -1

#: A match's anchors are the source words that its symbols stand for: MAX_SOURCE places for its own
#: words, and then the head word of each variable. An unused place has -1.
ANCHOR_COUNT = MAX_SOURCE + 2

#: One occurrence of a rule in the corpus.
INSTANCE = record(
    source_key=np.int64,
    target_key=np.int64,
    contexts=(np.int32, CONTEXT_COUNT),  # a digest of each
    sentence=np.int32,  # in its shard, and in the corpus once it is sorted into a range
    anchors=(np.int16, ANCHOR_COUNT),  # as positions in that
    weight=np.float32,
    lexical=np.float32,  # log p(target words | source words)
    inverse_lexical=np.float32,
    source=(np.int32, MAX_SOURCE),
    labels=(np.int32, MAX_SOURCE + 1),  # for people to read; their meaning is the system's
    target=(np.int32, MAX_TARGET),  # a template
    links=(np.uint8, MAX_TARGET),  # as in RuleTable.links
    places=(np.int8, MAX_SOURCE),  # where each source symbol's translation is, or -1
    source_length=np.int8,
    target_length=np.int8,
    inserted=np.int8,  # target words without a link
    deleted=np.int8,  # source words without a link
    source_hidden=np.int8,  # how many words of its sentence it does not show, punctuation aside
    target_hidden=np.int8,
    orientations=(np.int8, 2),  # a phrase's, to the previous and the next, from 1; or else 0
)

#: A rule's log probabilities are minus so many COST_UNITs.
RULE = record(
    first_symbol=np.int32,  # in RuleTable.symbols
    shape=np.int32,  # in RuleTable.shapes
    forward=np.uint16,  # p(target | source)
    backward=np.uint16,  # p(source | target)
    lexical=np.uint16,
    inverse_lexical=np.uint16,
)
COST_UNIT = 1 / 512
#: What many rules have in common.
SHAPE = record(
    places=(np.int8, MAX_SOURCE),
    length=np.int8,
    inserted=np.int8,
    deleted=np.int8,
    seen=np.int8,  # once, twice, or 3 for more often
)
#: Added to a template's symbols, so that with up to 65,000 words each takes two bytes.
SYMBOL_SHIFT = MAX_SOURCE
NOTE = record(
    count=np.float32,
    forward=np.float32,  # p(target | source)
    labels=np.int32,  # a row of Rulebook.labels: those that it had most often
    whole=np.bool_,  # some instance shows all the words of a sentence
)
#: In the context with this key, a source side's rule of this rank has share / SHARE_UNIT of the
#: probability outright. What the shares leave is divided as without the context.
PREFERENCE = record(key=np.int32, rank=np.uint16, share=np.uint16)
SHARE_UNIT = 1 << 16


class RuleTable(NamedTuple):
    """What the search reads."""

    keys: Array  # the digest of each source side, rising
    first_rule: Array  # [source side + 1] its rules follow, commonest first
    first_preference: Array  # [source side + 1] its preferences follow, by key
    rules: Records  # RULE
    shapes: Records  # SHAPE
    symbols: Array  # the rules' templates, plus SYMBOL_SHIFT
    links: Array  # [symbol] bit k is set if it is linked to its rule's k-th source word
    preferences: Records  # PREFERENCE
    orientations: Array  # [rule, to previous | to next, orientation] counts; empty but for phrases
    doubtful: Array  # [rule] whether it invents or loses a word, and so is never tried


class Rulebook(NamedTuple):
    """A table, and what only people read."""

    table: RuleTable
    notes: Records  # [rule] NOTE
    sources: Ragged  # [source side] its symbols: words, or a negative number for a variable
    labels: Array  # values of INSTANCE.labels


@step
def rank_places(instance: Records) -> None:
    """Keep only the order of an instance's places, so that more rules have one shape."""
    places, ranks = instance.places, 0  # four bits each, since a step has no array of its own
    for one in range(instance.source_length):
        for other in range(instance.source_length):
            if 0 <= places[other] < places[one]:
                ranks += 1 << 4 * one
    for one in range(MAX_SOURCE):
        placed = one < instance.source_length and places[one] >= 0
        places[one] = ranks >> 4 * one & 15 if placed else -1


def as_cost(logs: Array) -> Array:
    """Log probabilities as whole numbers of COST_UNITs."""
    return np.round(logs / -COST_UNIT).clip(0, 65535).astype(np.uint16)


def as_symbols(templates: Array) -> Array:
    """Templates as RuleTable.symbols has them, in the narrowest type that fits."""
    fits = templates.max(initial=0) + SYMBOL_SHIFT < 1 << 16
    return (templates + SYMBOL_SHIFT).astype(np.uint16 if fits else np.uint32)


def unique_shapes(shapes: Records) -> tuple[Records, Array]:
    """`unique_rows`, for SHAPE records."""
    rows, numbers = unique_rows(shapes.view(np.int8).reshape(-1, SHAPE.itemsize))
    return rows.view(SHAPE).ravel(), numbers


def as_rules(details: Records, counts: Array, lengths: Array) -> tuple[Records, Records]:
    """Rules, but for `forward` and `backward`, and their shapes.

    `details` has the fields that INSTANCE shares with those records.
    """
    rules, shapes = np.zeros(len(details), RULE), np.zeros(len(details), SHAPE)
    for name in ("places", "inserted", "deleted"):
        shapes[name] = details[name]
    shapes["length"], shapes["seen"] = lengths, 1 + np.digitize(counts, [1.5, 2.5])
    shapes, rules["shape"] = unique_shapes(shapes)
    rules["first_symbol"] = offsets(lengths)[:-1]
    for name in ("lexical", "inverse_lexical"):
        rules[name] = as_cost(details[name])
    return rules, shapes


def variable(number: int) -> str:
    return f"[{number}]"


def shown(word: str) -> str:
    """A word as it stands in a rule: quoted if it could be taken for a variable or a bracket."""
    return json.dumps(word, ensure_ascii=False) if set(word) & set('[]()" ') else word
