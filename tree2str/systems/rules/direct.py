"""The direct model: maximum entropy over a source side's rules, as in Ittycheriah and Roukos' DTM2.

    p(rule | side, sentence) = p(rule | side) * exp(score) / Z

A rule's score is the sum of its events' scores. An event says what the rule does at one source
word: it links a target word to it, puts an unlinked word after or before its translation, or drops
it. An event's score is the sum of a weight for each of that word's cues. Since no weight belongs to
a rule, a rare rule is judged by all the common ones that write the same words.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tree2str.corpus.vocabulary import Vocabulary, fold
from tree2str.order.pairs import Arcs
from tree2str.runtime.arrays import Array, Ragged, Records, record
from tree2str.runtime.hashing import EMPTY, slot_of
from tree2str.runtime.jit import step
from tree2str.systems.rules.cues import VIEW_COUNT, WORD, affix_digests, cues_of, ending, stem
from tree2str.systems.rules.table import MAX_SOURCE, MAX_TARGET, SYMBOL_SHIFT, RuleTable

#: A stored weight is so many of these.
WEIGHT_UNIT = 1 / 64

#: The roles of an event.
LINKED, AFTER, BEFORE, DROPPED = range(4)
EVENT = record(token=np.int32, role=np.int32, word=np.int32, score=np.float32, gradient=np.float32)
#: The most events of one rule.
MOST_EVENTS = 2 * MAX_TARGET + MAX_SOURCE
#: Overlapping matches share most events, so each is scored once and kept in a table of this size.
#: It is emptied between two matches if it is half full, and no match has enough to fill the rest.
_SLOTS = 1 << 14
#: How far apart the weights of one cue's roles lie.
_ROLE_STRIDE = 0x3779B1


class DirectModel(NamedTuple):
    """The weights are hashed: features that share a place share a weight."""

    weights: Array  # a power of two of them; none in a model that was trained without any
    affixes: Array  # [target word, stem | ending] from `number_affixes`

    @classmethod
    def none(cls) -> "DirectModel":
        return cls(np.zeros(0, np.int8), np.zeros((0, 2), np.int32))

    def scorer(self, arcs: Arcs, words: Sequence[str]) -> "Scorer":
        """For some sentences, and their words as written, end to end."""
        return Scorer.of(self, cues_of(arcs, affix_digests(list(map(fold, words)))))


def number_affixes(target: Vocabulary) -> Array:
    """Common affixes get low numbers, as common words have, so a cue's weights lie together."""
    columns = [list(map(affix, target.words)) for affix in (stem, ending)]
    return np.column_stack([Vocabulary(column).encode([column]).values for column in columns])


class Scorer(NamedTuple):
    """The model, some sentences' cues, and the events that have been scored in them."""

    model: DirectModel
    cues: Ragged  # from `cues_of`
    keys: Array  # [slot] an open-addressing table of the events
    events: Records  # [slot] EVENT
    used: Array  # the slots in use
    size: Array  # one number: how many those are

    @classmethod
    def of(cls, model: DirectModel, cues: Ragged) -> "Scorer":
        return cls(
            model=model,
            cues=cues,
            keys=np.full(_SLOTS, EMPTY),
            events=np.empty(_SLOTS, EVENT),
            used=np.empty(_SLOTS, int),
            size=np.zeros(1, int),
        )


@step
def is_crowded(scorer: Scorer) -> bool:
    """Whether its events must be forgotten before the next match."""
    return scorer.size[0] > _SLOTS // 2


@step
def forget_events(scorer: Scorer) -> None:
    for index in range(scorer.size[0]):
        scorer.keys[scorer.used[index]] = EMPTY
    scorer.size[0] = 0


@step
def find_events(table: RuleTable, rule: int, anchors: Array, scorer: Scorer, slots: Array) -> int:
    """Write the slots of a rule's events, scored, and return how many there are.

    A word with several links belongs to the first. An unlinked word stands after the nearest linked
    word or variable on its left, and before the nearest on its right.
    """
    first = table.rules[rule].first_symbol
    end = first + table.shapes[table.rules[rule].shape].length
    count, linked, previous, waiting = 0, 0, -1, first
    for place in range(first, end):
        word, anchor = int(table.symbols[place]) - SYMBOL_SHIFT, _anchor_of(table, place, anchors)
        if anchor >= 0:
            for earlier in range(waiting, place):
                unlinked = int(table.symbols[earlier]) - SYMBOL_SHIFT
                slots[count] = _event_slot(scorer, anchor, BEFORE, unlinked)
                count += 1
            previous, waiting = anchor, place + 1
        if word >= 0 and previous >= 0:
            slots[count] = _event_slot(scorer, previous, LINKED if anchor >= 0 else AFTER, word)
            count += 1
        linked |= int(table.links[place])
    for rank in range(MAX_SOURCE):
        if anchors[rank] >= 0 and not linked >> rank & 1:
            slots[count] = _event_slot(scorer, anchors[rank], DROPPED, -1)
            count += 1
    return count


@step
def _anchor_of(table: RuleTable, place: int, anchors: Array) -> int:
    """The source token of one of the table's symbols, or -1 for an unlinked word."""
    symbol = int(table.symbols[place]) - SYMBOL_SHIFT
    if symbol < 0:
        return anchors[MAX_SOURCE - 1 - symbol]
    if table.links[place] == 0:
        return -1
    rank = 0
    while not table.links[place] >> rank & 1:
        rank += 1
    return anchors[rank]


@step
def _event_slot(scorer: Scorer, token: int, role: int, word: int) -> int:
    """Where an event is kept. A new one is scored, in the units of the model's weights."""
    key = token << 34 | (word + 1) << 2 | role
    slot = slot_of(scorer.keys, key)
    if scorer.keys[slot] == EMPTY:
        scorer.keys[slot], scorer.used[scorer.size[0]] = key, slot
        scorer.size[0] += 1
        event, weights, cues = scorer.events[slot], scorer.model.weights, scorer.cues
        score = np.float32(0)
        event.token, event.role, event.word = token, role, word
        for view in range(view_count(scorer.model, event)):
            row, shift = VIEW_COUNT * token + view, weight_shift(scorer.model, event, view)
            for cue in cues.values[cues.starts[row] : cues.starts[row + 1]]:
                score += weights[np.uint32((cue + shift) & (len(weights) - 1))]
        event.score, event.gradient = score, 0.0
    return slot


@step
def view_count(model: DirectModel, event: Records) -> int:
    """Only a linked word has affixes, and not if it was added to the model after training."""
    return VIEW_COUNT if event.role == LINKED and event.word < len(model.affixes) else 1


@step
def weight_shift(model: DirectModel, event: Records, view: int) -> int:
    """A feature's weight is at its cue's digest plus this, modulo the number of weights."""
    if view == WORD:
        return _ROLE_STRIDE * event.role + event.word
    return model.affixes[event.word, view - 1]
