"""Learning marks from the words that share a sentence pair.

Links are weakest for just the words that matter here, whose mark stands apart from their own
translation or inside another word. So a mark grows from one source word, in turns: find the target
pieces that cover the triggers' sentences, and then the triggers that explain those pieces. Links
only help to choose where to start, and which marks are most at risk.
"""

from operator import itemgetter
from typing import NamedTuple

import numpy as np

from tree2str.align.aligned import Aligned
from tree2str.corpus.vocabulary import Vocabularies
from tree2str.lexicon.mark_table import NEARLY_ALWAYS, OFTEN, PRIOR, FoundMark, mark_table
from tree2str.lexicon.marks import MAX_MARKS, Marks
from tree2str.lexicon.pieces import LEAST_SENTENCES, Incidence, Pieces, pieces_of, tally
from tree2str.runtime.arrays import Array, Ragged, offsets, pair_keys, split_keys
from tree2str.runtime.hashing import number_keys

#: A larger corpus is thinned evenly to about so many target words to find marks, and their causes.
MOST_WORDS, MOST_WORDS_FOR_CAUSES = 400_000, 5_000_000
#: Marks grow from the commonest words, and from the commonest of those whose links scatter.
COMMON_SEEDS, SCATTERED_SEEDS = 50, 300
LEAST_FOR_SEED = 15
#: What more than this share of the sentences has is no mark.
MOST_SHARE = 0.5
#: A mark is kept if its triggers' sentences NEARLY_ALWAYS show it, and this share of those that
#: show it have a trigger. If links hold it badly (`_Exposure.is_great`), OFTEN will do for both.
MOSTLY = 0.85
#: Words that start with the same so many letters are taken for forms of one word.
STEM = 3
#: A piece must be this many times as common with the triggers as it is anywhere.
LIFT = 3.0


class _Turn(NamedTuple):
    precision: float  # the share of a piece's sentences that must have a trigger
    cover: float  # the share of the triggers' sentences that the pieces must then cover
    trigger: float  # the share of a trigger's sentences that must have a piece


#: At first most of a mark's triggers are missing, so its pieces seem imprecise.
_TURNS = (_Turn(0.15, 0.6, 0.45), _Turn(0.45, 0.65, 0.55), _Turn(0.5, 0.65, 0.68))


class _Lexicon(NamedTuple):
    """How often each two words are linked."""

    targets: Ragged  # [source word]
    counts: Array  # one for each of those
    frequencies: Array  # [source word] its tokens
    stems: Array  # [target word] a number for its first letters

    @classmethod
    def of(cls, aligned: Aligned, vocabularies: Vocabularies) -> "_Lexicon":
        keys, numbers = number_keys(aligned.link_keys())
        order, size = np.argsort(keys), len(vocabularies.source)
        words, translations = split_keys(keys[order])
        return cls(
            targets=Ragged(offsets(np.bincount(words, minlength=size)), translations),
            counts=np.bincount(numbers)[order],
            frequencies=np.bincount(aligned.source.values, minlength=size),
            stems=vocabularies.target.stems(STEM),
        )

    def of_words(self, words: Array) -> "_Lexicon":
        """Only the rows of these source words."""
        counts = self.targets._replace(values=self.counts).take(words).values
        return _Lexicon(self.targets.take(words), counts, self.frequencies[words], self.stems)

    def commonest(self) -> Array:
        """[source word] how often it is linked to its commonest stem."""
        keys, numbers = number_keys(pair_keys(self.targets.owners, self.stems[self.targets.values]))
        best = np.zeros(self.targets.size)
        np.maximum.at(best, split_keys(keys)[0], np.bincount(numbers, self.counts))
        return best


class _Exposure(NamedTuple):
    """How badly links hold a mark."""

    unlinked: float  # the share of its triggers' tokens that have no link to a form
    twofold: int  # how many lesser triggers have a translation beside the mark, as `never` has

    @property
    def is_great(self) -> bool:
        """Rules learn a twofold word without its mark, so such marks are the likeliest lost.

        An ending that no twofold word shares is mostly agreement, too common to search for.
        """
        return self.twofold >= (1 if self.unlinked > 0.5 else 2)


def learn_marks(aligned: Aligned, vocabularies: Vocabularies) -> Marks:
    size, sample = len(vocabularies.source), aligned.thinned(MOST_WORDS)
    lexicon = _Lexicon.of(sample, vocabularies)
    words, pieces = Incidence.of(sample.source, size), pieces_of(sample.target, vocabularies.target)
    usable = np.array([any(map(str.isalpha, word)) for word in vocabularies.source.words], bool)
    usable &= words.sizes <= MOST_SHARE * sample.source.size

    found: list[tuple[tuple[bool, float], FoundMark]] = []
    for seed in _seeds(words.sizes, usable, lexicon):
        if not usable[seed] or not (mark := _grow(seed, words, usable, pieces)):
            continue
        forward, backward = mark.shown[mark.called_for].mean(), mark.called_for[mark.shown].mean()
        if min(forward, backward) >= OFTEN:
            exposure = _exposure(mark, lexicon.of_words(np.array(mark.triggers)), pieces)
            exposed = exposure.is_great and mark.called_for.mean() <= MOST_SHARE / 2
            if exposed or (forward >= NEARLY_ALWAYS and backward >= MOSTLY):
                found.append(((exposed, exposure.unlinked), mark._replace(exposed=exposed)))
                usable[mark.triggers] = False
    found.sort(key=itemgetter(0), reverse=True)
    marks = [mark for _, mark in found[:MAX_MARKS]]
    return mark_table(marks, sample, pieces, aligned.thinned(MOST_WORDS_FOR_CAUSES), size)


def _seeds(sentences: Array, usable: Array, lexicon: _Lexicon) -> list[int]:
    """Commonest first. sentences[word] is how many have it."""
    words = np.flatnonzero(usable & (sentences >= LEAST_FOR_SEED))
    words = words[np.argsort(-sentences[words], kind="stable")]
    others = words[COMMON_SEEDS:]
    scattered = others[2 * lexicon.of_words(others).commonest() < lexicon.frequencies[others]]
    return np.append(words[:COMMON_SEEDS], scattered[:SCATTERED_SEEDS]).tolist()


def _grow(seed: int, words: Incidence, usable: Array, pieces: Pieces) -> FoundMark | None:
    """The mark of a source word, if it has one."""
    triggers, called_for = [seed], words.having([seed])
    for turn in _TURNS:
        precision = max(turn.precision, min(LIFT * called_for.mean(), _TURNS[-1].precision))
        chosen = _covering_pieces(pieces, called_for, precision)
        shown = pieces.incidence.having(chosen)
        if shown[called_for].mean() < turn.cover:
            return None
        triggers = _explaining_words(words, usable, shown, turn.trigger)
        called_for = words.having(triggers)
        if seed not in triggers or called_for.mean() > MOST_SHARE:
            return None
    return FoundMark(triggers, chosen, called_for, shown)


def _covering_pieces(pieces: Pieces, wanted: Array, precision: float) -> list[int]:
    """Few pieces that cover the wanted sentences, chosen greedily.

    A piece gains 1 for each wanted sentence that it newly covers, and loses precision /
    (1 - precision) for each other one. Of equals, the longest is taken.
    """
    incidence, cost = pieces.incidence, precision / (1 - precision)
    least = max(LEAST_SENTENCES - 0.5, (1 - precision) ** 4 * wanted.sum() / 50)
    hits, totals = incidence.counts(np.flatnonzero(wanted)), incidence.sizes.copy()
    candidates = np.flatnonzero(hits >= int(np.ceil(least)))
    candidates = candidates[hits[candidates] >= precision * totals[candidates]]
    covered, chosen = np.zeros(len(wanted), bool), []
    while len(candidates := candidates[hits[candidates] >= least]):
        gains = (1 + cost) * hits[candidates] - cost * totals[candidates]
        best = (gains + pieces.lengths[candidates] / 1000).argmax()
        if gains[best] < least:
            break
        chosen.append(int(candidates[best]))
        _cover(incidence, chosen[-1], wanted, covered, hits=hits, totals=totals)
    return _without_companions(incidence, chosen)


def _without_companions(pieces: Incidence, chosen: list[int]) -> list[int]:
    """Drop each piece that is mostly found beside the others, as `ever` is beside `not`."""
    kept, depth = [], np.zeros(pieces.items.size, np.int32)
    tally(pieces.sentences, np.array(chosen, np.int64), 1, depth)
    for piece in reversed(chosen):
        sentences = pieces.sentences.row(piece)
        if 2 * np.count_nonzero(depth[sentences] > 1) > len(sentences):
            depth[sentences] -= 1
        else:
            kept.append(piece)
    return kept


def _explaining_words(words: Incidence, usable: Array, shown: Array, share: float) -> list[int]:
    """The source words that bring the mark to so large a share of their sentences.

    The one with most such sentences is taken first, and those no longer count for any other.
    """
    hits, totals = words.counts(np.flatnonzero(shown)), words.sizes.copy()
    candidates, explained = np.flatnonzero(usable & (hits > PRIOR)), np.zeros(len(shown), bool)
    chosen = []
    while len(good := candidates[hits[candidates] >= share * (totals[candidates] + PRIOR)]):
        chosen.append(int(good[hits[good].argmax()]))
        _cover(words, chosen[-1], shown, explained, hits=hits, totals=totals)
    return chosen


def _cover(
    incidence: Incidence, item: int, wanted: Array, covered: Array, *, hits: Array, totals: Array
) -> None:
    """Cover an item's sentences, and take them from each item's counts of those still uncovered."""
    new = incidence.sentences.row(item).astype(np.int64)
    new = new[~covered[new]]
    covered[new] = True
    tally(incidence.items, new, -1, totals)
    tally(incidence.items, new[wanted[new]], -1, hits)


def _exposure(mark: FoundMark, lexicon: _Lexicon, pieces: Pieces) -> _Exposure:
    """`lexicon` has a row for each trigger, commonest first."""
    chosen, own = np.array(mark.pieces), pieces.of_words.take(lexicon.targets.values)
    pairs = pieces.pairs[chosen[chosen >= pieces.first_pair] - pieces.first_pair]
    is_form = np.bincount(own.owners, np.isin(own.values, chosen), own.size) > 0
    is_form |= np.isin(lexicon.targets.values, split_keys(pairs))
    beside = lexicon._replace(counts=np.where(is_form, 0, lexicon.counts)).commonest()
    twofold = (beside >= LEAST_FOR_SEED) & (3 * beside >= lexicon.frequencies)
    unlinked = 1 - lexicon.counts[is_form].sum() / lexicon.frequencies.sum()
    return _Exposure(max(unlinked, 0.0), int(twofold[1:].sum()))
