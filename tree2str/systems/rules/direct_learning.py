"""Fitting the direct model to the rules that the corpus used.

A rule that was extracted from a sentence would seem likely there just for that reason, and most
rules are seen once. So each sentence is judged by the counts of all the others: its own instances
are taken out, and a rule that has no others is no candidate.
"""

import logging
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tree2str.corpus.vocabulary import Vocabularies
from tree2str.order.pairs import Arcs
from tree2str.runtime.arrays import Array, Ragged, Records, offsets
from tree2str.runtime.hashing import extend, scramble, table_size
from tree2str.runtime.jit import kernel, step
from tree2str.runtime.workers import Lazy
from tree2str.systems.rules.choice import GENERAL_TRIED
from tree2str.systems.rules.counting import DISCOUNT
from tree2str.systems.rules.cues import VIEW_COUNT, affix_digests, cues_of
from tree2str.systems.rules.direct import (
    MOST_EVENTS,
    WEIGHT_UNIT,
    DirectModel,
    Scorer,
    find_events,
    forget_events,
    is_crowded,
    number_affixes,
    view_count,
    weight_shift,
)
from tree2str.systems.rules.examples import LEAST_COUNT, Pace
from tree2str.systems.rules.table import ANCHOR_COUNT, Rulebook, RuleTable

log = logging.getLogger(__name__)

#: Most events are unlikely words that did not occur. To spare their time, a smaller gradient than
#: this is rounded at random, to this or to none. Rounding it always down would bias the weights.
LEAST_GRADIENT = 0.15
#: There are at least so many weights for each source word of the corpus, up to a limit.
WEIGHTS_PER_WORD = 4
MOST_WEIGHTS = 1 << 24


class Counts(NamedTuple):
    """The rules to choose among."""

    table: RuleTable
    counts: Array  # [rule] in the whole corpus, or 0 if it is doubtful

    @classmethod
    def of(cls, book: Rulebook) -> "Counts":
        return cls(book.table, np.where(book.table.doubtful, 0, book.notes["count"]))


class _Work(NamedTuple):
    rate: float
    sure_rival: float
    squares: Array  # [weight] the sum of its squared gradients
    anchors: Array  # of the current match
    priors: Array  # [rank] the current side's counts without this sentence, discounted
    rivals: Array  # [rank] whether it is a candidate even where it was not seen
    epoch: Array  # one number, from 0
    seen: Array  # [rank] its weight at the current match
    odds: Array  # [rank]
    slots: Array  # [rank, event]
    sizes: Array  # [rank] how many events it has

    @classmethod
    def empty(cls, weights: int, pace: Pace) -> "_Work":
        return cls(
            rate=pace.rate,
            sure_rival=pace.sure_rival,
            squares=np.zeros(weights, np.float32),
            anchors=np.empty(ANCHOR_COUNT, int),
            priors=np.empty(GENERAL_TRIED),
            rivals=np.empty(GENERAL_TRIED, bool),
            epoch=np.zeros(1, int),
            seen=np.empty(GENERAL_TRIED),
            odds=np.empty(GENERAL_TRIED),
            slots=np.empty((GENERAL_TRIED, MOST_EVENTS), int),
            sizes=np.empty(GENERAL_TRIED, int),
        )


def learn_direct(
    book: Rulebook,
    examples: Ragged,
    arcs: Sequence[Lazy[Arcs]],
    vocabularies: Vocabularies,
    *,
    words: int,
    pace: Pace,
    seed: int,
) -> DirectModel:
    """By AdaGrad, a sentence at a time, from a corpus of so many source words.

    examples[sentence] has its EXAMPLE records, and arcs[shard] has a run of the sentences.
    """
    log.info("Learning to choose among them")
    rules, firsts = Counts.of(book), offsets([len(own.load().starts) - 1 for own in arcs])
    size = min(table_size(WEIGHTS_PER_WORD * words + 100_000), MOST_WEIGHTS)
    model = DirectModel(np.zeros(size, np.float32), number_affixes(vocabularies.target))
    affixes = affix_digests(vocabularies.source.words)
    random = np.random.default_rng(seed)
    work = _Work.empty(size, pace)
    for epoch in range(pace.epochs):
        work.epoch[0] = epoch
        for shard in random.permutation(len(arcs)).tolist():
            own, sentences = examples.between(*firsts[shard : shard + 2]), arcs[shard].load()
            own = _seen_in(epoch, own)
            scorer = Scorer.of(model, cues_of(sentences, affixes[sentences.words]))
            _epoch(rules, own, sentences.starts, random.permutation(own.size), scorer, work)
    stored = np.round(model.weights / WEIGHT_UNIT).clip(-127, 127).astype(np.int8)
    return model._replace(weights=stored)


def _seen_in(epoch: int, examples: Ragged) -> Ragged:
    seen = examples.values["epochs"] & 1 << epoch > 0
    return Ragged(offsets(seen)[examples.starts], examples.values.compress(seen))


@kernel
def _epoch(
    rules: Counts, examples: Ragged, first_tokens: Array, order: Array, scorer: Scorer, work: _Work
) -> None:
    """One step for each sentence in `order`, or more for one with very many events."""
    for sentence in order:
        own = examples.values[examples.starts[sentence] : examples.starts[sentence + 1]]
        first = 0
        while first < len(own):
            if first == 0 or own[first].side != own[first - 1].side:
                _leave_out(rules, own[first:], work)
                _sample_rivals(own[first], work)
            end = _read_match(own, first, first_tokens[sentence], work)
            _add_gradients(rules.table, own[first].side, scorer, work)
            if end == len(own) or is_crowded(scorer):
                _step(scorer, work.squares, work.rate)
                forget_events(scorer)
            first = end


@step
def _leave_out(rules: Counts, examples: Records, work: _Work) -> None:
    """Fill `priors` for the first example's side. All that the sentence has of it come first."""
    side = examples[0].side
    first, end = rules.table.first_rule[side], rules.table.first_rule[side + 1]
    for rank in range(GENERAL_TRIED):
        work.priors[rank] = rules.counts[first + rank] if first + rank < end else 0.0
    for index in range(len(examples)):
        if examples[index].side != side:
            break
        work.priors[examples[index].rank] -= examples[index].weight
    for rank in range(GENERAL_TRIED):
        count = work.priors[rank]
        work.priors[rank] = count - DISCOUNT * min(count, 1.0) if count > LEAST_COUNT else 0.0


@step
def _sample_rivals(example: Records, work: _Work) -> None:
    """Fill `rivals`. A rule is one with the probability q = its share of the priors / sure_rival.

    Its prior is divided by q, so each drawn rule keeps its odds of being the one that was seen.
    """
    total = 0.0
    for rank in range(GENERAL_TRIED):
        total += work.priors[rank]
    least = work.sure_rival * total
    key = extend(extend(work.epoch[0], example.side), example.sentence)
    for rank in range(GENERAL_TRIED):
        prior = work.priors[rank]
        work.rivals[rank] = (extend(key, rank) & 0xFFFF) / 0x10000 * least < prior
        if 0 < prior < least:
            work.priors[rank] = least


@step
def _read_match(examples: Records, first: int, first_token: int, work: _Work) -> int:
    """Fill `anchors` and `seen` from the examples of one match. Returns where those end."""
    match = examples[first]
    for place in range(ANCHOR_COUNT):
        position = match.anchors[place]
        work.anchors[place] = first_token + position if position >= 0 else -1
    for rank in range(GENERAL_TRIED):
        work.seen[rank] = 0.0
    for index in range(first, len(examples)):
        example = examples[index]
        same = example.side == match.side
        for place in range(ANCHOR_COUNT):
            same &= example.anchors[place] == match.anchors[place]
        if not same:
            return index
        if work.priors[example.rank] > 0:
            work.seen[example.rank] += example.weight
    return len(examples)


@step
def _add_gradients(table: RuleTable, side: int, scorer: Scorer, work: _Work) -> None:
    """Add the gradient of sum(seen * log p) at one match to its events.

    Each event of a rule gets seen[rule] - sum(seen) * p(rule), where p is as prior * exp(score).
    """
    seen, candidates = 0.0, 0
    for rank in range(GENERAL_TRIED):
        seen += work.seen[rank]
        candidates += work.rivals[rank] or work.seen[rank] > 0
    if seen == 0 or candidates < 2:
        return
    normaliser = 0.0
    for rank in range(GENERAL_TRIED):
        work.sizes[rank], work.odds[rank] = 0, 0.0
        if work.rivals[rank] or work.seen[rank] > 0:
            rule, slots, score = table.first_rule[side] + rank, work.slots[rank], 0.0
            work.sizes[rank] = find_events(table, rule, work.anchors, scorer, slots)
            for slot in slots[: work.sizes[rank]]:
                score += scorer.events[slot].score
            work.odds[rank] = work.priors[rank] * math.exp(score)
            normaliser += work.odds[rank]
    for rank in range(GENERAL_TRIED):
        gradient = work.seen[rank] - seen * work.odds[rank] / normaliser
        for slot in work.slots[rank, : work.sizes[rank]]:
            scorer.events[slot].gradient += gradient


@step
def _step(scorer: Scorer, squares: Array, rate: float) -> None:
    """For each feature of an event with gradient g: G += g^2, and w += rate * g / sqrt(G + 1)."""
    model, cues = scorer.model, scorer.cues
    for slot in scorer.used[: scorer.size[0]]:
        event = scorer.events[slot]
        gradient = event.gradient
        if abs(gradient) < LEAST_GRADIENT:
            draw = (scramble(scorer.keys[slot] + int(gradient * 2.0**30)) & 0xFFFF) / 0x10000
            if draw >= abs(gradient) / LEAST_GRADIENT:
                continue
            gradient = math.copysign(LEAST_GRADIENT, gradient)
        square, stride = np.float32(gradient * gradient), np.float32(rate * gradient)
        for view in range(view_count(model, event)):
            row, shift = VIEW_COUNT * event.token + view, weight_shift(model, event, view)
            for cue in cues.values[cues.starts[row] : cues.starts[row + 1]]:
                at = np.uint32((cue + shift) & (len(squares) - 1))
                squares[at] += square
                model.weights[at] += stride / np.sqrt(squares[at] + np.float32(1))
