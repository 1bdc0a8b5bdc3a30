"""A sentence's precedents: the training pairs whose sources are most like it.

Rules are short, so a search can join the halves of two different idioms, or begin politely and end
plainly. Whole translations of similar sentences show which runs of words belong together. This
follows the translation pieces of Zhang, Utiyama, Sumita, Neubig and Nakamura (2018).
"""

from typing import NamedTuple

import numpy as np

from tree2str.lm.guides import Aims, balanced_guide
from tree2str.lm.ngrams import LanguageModel
from tree2str.runtime.arrays import Array, Ragged, Records, offsets, record
from tree2str.runtime.jit import kernel, step
from tree2str.search.heap import pop, push

#: A longer source is no precedent, and has none.
LONGEST = 50
#: The shortest sources are kept, up to so many words in all.
MOST_WORDS = 2_000_000
#: A sentence has up to so many precedents.
NEAREST = 50
#: They are sought through its rarest words, until those have this many uses.
MOST_VISITS = 20_000
#: A word's weight in a comparison is this, plus the log of its rarity.
WORD_WEIGHT = 3.0
#: A precedent counts by this power of its similarity.
SHARPNESS = 4
#: It shares with a made-up one that has this similarity and no words, so unlike ones count little.
FLOOR = 0.5
#: What a word gains by ending a run of one, two and three words that all the precedents have.
GAINS = (0.0, 8.0, 8.0)
#: A run is ignored if the precedents that have it count for less than this share.
LEAST_SHARE = 0.02
#: Each word pays this share of what a word of the precedents gains on average.
CHARGE = 0.45
#: A precedent of this similarity is close. So many pairs are tried, to see how many have one.
CLOSE, TRIED = 0.6, 1000

#: For one sentence. The heap gives its highest score first, and must give the least overlap.
_CANDIDATE = record(overlap=np.float32, score=np.float32, last_word=np.int32)


class Precedents(NamedTuple):
    sources: Ragged  # [pair] word ids
    targets: Ragged  # [pair]

    @classmethod
    def of(cls, sources: Ragged, targets: Ragged) -> "Precedents":
        """The pairs of a corpus that are worth keeping, in its order."""
        by_length = np.argsort(sources.lengths, kind="stable")
        lengths = sources.lengths[by_length]
        kept = np.sort(by_length[(lengths <= LONGEST) & (lengths.cumsum() <= MOST_WORDS)])
        return cls(sources.take(kept), targets.take(kept))


class Similar(NamedTuple):
    pairs: Ragged  # [sentence] its precedents
    similarities: Array  # [value of pairs] from 0 to 1


class _Index(NamedTuple):
    sources: Ragged  # [pair]
    uses: Ragged  # [word] the pair of each of its uses
    weights: Array  # [word] and last, that of any word which no pair has
    totals: Array  # [pair] the weight of its source


class _Room(NamedTuple):
    candidates: Records  # [pair]
    touched: Array  # the pairs that share a word with the sentence
    heap: Array
    row: Array  # of the table of common subsequences


class PrecedentFinder:
    def __init__(self, precedents: Precedents, source_words: int) -> None:
        sources, self._targets = precedents
        counts = np.bincount(sources.values, minlength=source_words + 1)
        weights = WORD_WEIGHT + np.log((sources.size + 1) / np.clip(counts, 1, sources.size + 1))
        uses = Ragged(offsets(counts), np.empty(len(sources.values), np.int32))
        self._index = _Index(sources, uses, weights, np.zeros(sources.size))
        _fill_index(self._index, uses.starts.copy())

    def similar(self, sentences: Ragged) -> Similar:
        """For rows of word ids, with -1 for an unknown word.

        similarity = 2 * the weight of the heaviest common subsequence / the weight of both sources
        """
        index = self._index
        words = np.where(sentences.values < 0, len(index.weights) - 1, sentences.values)
        by_rarity = np.lexsort((words, -index.weights[words], sentences.owners))
        room = _Room(
            candidates=np.zeros(index.sources.size, _CANDIDATE),
            touched=np.empty(MOST_VISITS, np.int32),
            heap=np.empty(NEAREST + 1, np.int32),
            row=np.empty(LONGEST + 1),
        )
        most = NEAREST * sentences.size
        pairs = Ragged(np.zeros(sentences.size + 1, np.int64), np.empty(most, np.int64))
        found = Similar(pairs, np.empty(most))
        _find_similar(index, Ragged(sentences.starts, words), words[by_rarity], room, found)
        count = pairs.starts[-1]
        return Similar(Ragged(pairs.starts, pairs.values[:count]), found.similarities[:count])

    def share_with_close_one(self) -> float:
        """The share of its own pairs that have a close precedent among the others."""
        sources = self._index.sources
        tried = np.linspace(0, sources.size - 1, min(sources.size, TRIED)).astype(int)
        pairs, similarities = self.similar(sources.take(tried))
        close = (similarities >= CLOSE) & (pairs.values != tried[pairs.owners])
        return len(np.unique(pairs.owners[close])) / len(tried)

    def guide(self, sentences: Ragged) -> LanguageModel:
        """It rewards the runs of words that each sentence's precedents have."""
        pairs, similarities = self.similar(sentences)
        weights, owners = similarities**SHARPNESS, pairs.owners
        totals = FLOOR**SHARPNESS + np.bincount(owners, weights, pairs.size)
        aims = Aims(self._targets.take(pairs.values), weights / totals[owners], owners, pairs.size)
        return balanced_guide(aims, GAINS, LEAST_SHARE, CHARGE)


@kernel
def _fill_index(index: _Index, filled: Array) -> None:
    """Write the uses and the totals. filled[word] is where its next use goes."""
    sources = index.sources
    for pair in range(len(index.totals)):
        for word in sources.values[sources.starts[pair] : sources.starts[pair + 1]]:
            index.uses.values[filled[word]] = pair
            index.totals[pair] += index.weights[word]
            filled[word] += 1


@kernel
def _find_similar(
    index: _Index, sentences: Ragged, by_rarity: Array, room: _Room, found: Similar
) -> None:
    """Take the pairs that share the most weight with each sentence, and then heed their order."""
    count, sources = 0, index.sources
    for sentence in range(len(sentences.starts) - 1):
        first, end = sentences.starts[sentence], sentences.starts[sentence + 1]
        words, total, queued = sentences.values[first:end], 0.0, 0
        for word in words:
            total += index.weights[word]
        touched = _add_overlaps(index, by_rarity[first:end], room) if len(words) <= LONGEST else 0
        for pair in room.touched[:touched]:
            candidate = room.candidates[pair]
            candidate.score = -candidate.overlap / (total + index.totals[pair])
            candidate.overlap = 0
            if queued < NEAREST or candidate.score < room.candidates[room.heap[0]].score:
                queued = push(room.heap, queued, room.candidates, pair)
            if queued > NEAREST:
                queued = pop(room.heap, queued, room.candidates)
        for pair in room.heap[:queued]:
            other = sources.values[sources.starts[pair] : sources.starts[pair + 1]]
            common = _common_weight(words, other, index.weights, room.row)
            found.pairs.values[count] = pair
            found.similarities[count] = 2 * common / (total + index.totals[pair])
            count += 1
        found.pairs.starts[sentence + 1] = count


@step
def _add_overlaps(index: _Index, words: Array, room: _Room) -> int:
    """Add each word's weight once to the pairs that have it, and return how many are touched."""
    touched, visits = 0, 0
    for word in words:
        first = index.uses.starts[word]
        end = min(index.uses.starts[word + 1], first + MOST_VISITS)
        visits += end - first
        if visits > MOST_VISITS:
            break
        for pair in index.uses.values[first:end]:
            candidate = room.candidates[pair]
            if candidate.overlap == 0:
                room.touched[touched], candidate.last_word = pair, -1
                touched += 1
            if candidate.last_word != word:
                candidate.overlap += index.weights[word]
                candidate.last_word = word
    return touched


@step
def _common_weight(one: Array, other: Array, weights: Array, row: Array) -> float:
    """The weight of the heaviest common subsequence. With i words of `other` and j of `one`:

    best[i, j] = max(best[i - 1, j], best[i, j - 1], best[i - 1, j - 1] + the weight of a match)
    """
    for place in range(len(one) + 1):
        row[place] = 0.0
    for word in other:
        diagonal = 0.0
        for place in range(len(one)):
            matched = diagonal + weights[word] if one[place] == word else 0.0
            diagonal = row[place + 1]
            row[place + 1] = max(diagonal, row[place], matched)
    return row[len(one)]
