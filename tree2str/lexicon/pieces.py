"""The pieces of a corpus's sentences: words, short runs of their letters, and pairs of words."""

from typing import NamedTuple

import numpy as np

from tree2str.corpus.vocabulary import Vocabulary, fold
from tree2str.runtime.arrays import Array, Ragged, offsets, pair_keys
from tree2str.runtime.hashing import number_keys
from tree2str.runtime.jit import kernel

#: How long a run of letters may be. The start and the end of a word count as letters.
RUNS = range(3, 7)
#: A piece that fewer sentences have is of no use.
LEAST_SENTENCES = 3
_EDGE = "\n"
_BASE = np.int64(0x2545F4914F6CDD1D)


class Incidence(NamedTuple):
    """Which sentences have which items, both ways round. No row repeats a value."""

    items: Ragged  # [sentence]
    sentences: Ragged  # [item]
    sizes: Array  # [item] how many sentences have it

    @classmethod
    def of(cls, rows: Ragged, count: int) -> "Incidence":
        """From rows of items below `count`."""
        rows = Ragged(rows.starts, rows.values.astype(np.int32))
        totals, last = np.zeros(count, np.int32), np.full(count, -1, np.int32)
        _blank_repeats(rows, last, totals)
        starts, size = offsets(totals), totals.sum()
        found = cls(
            items=Ragged(np.zeros(rows.size + 1, np.int64), np.empty(size, np.int32)),
            sentences=Ragged(starts, np.empty(size, np.int32)),
            sizes=totals,
        )
        _distribute(rows, starts[:-1].copy(), found)
        return found

    def having(self, items: list[int]) -> Array:
        """[sentence] whether it has any of the items."""
        found = np.zeros(self.items.size, bool)
        for item in items:
            found[self.sentences.row(item)] = True
        return found

    def counts(self, sentences: Array) -> Array:
        """[item] how many of these sentences have it."""
        counts = np.zeros(self.sentences.size, np.int32)
        tally(self.items, sentences, 1, counts)
        return counts


class Pieces(NamedTuple):
    """Pieces of words come first. The pieces that are pairs follow, in the order of `pairs`."""

    incidence: Incidence
    of_words: Ragged  # [word] its pieces
    pairs: Array  # pair_keys(word, next word)
    lengths: Array  # [piece] in letters; a whole word is longer than any run, and a pair is 0

    @property
    def first_pair(self) -> int:
        return len(self.lengths) - len(self.pairs)


def pieces_of(sentences: Ragged, vocabulary: Vocabulary) -> Pieces:
    """Case is ignored within words. Punctuation has no pieces, and is in no pair."""
    is_word = ~vocabulary.punctuation()
    of_words, lengths = _word_pieces(vocabulary, is_word)
    words = sentences.values
    joined = (np.diff(sentences.owners) == 0) & is_word[words[1:]] & is_word[words[:-1]]
    pairs, numbers = number_keys(pair_keys(words[:-1], words[1:])[joined])

    # Most pieces are rare, and would only slow every later step.
    common = np.bincount(numbers) >= LEAST_SENTENCES
    joined[joined] = common[numbers]
    pairs, numbers = pairs[common], (common.cumsum() - 1)[numbers[common[numbers]]]
    owners = of_words.owners
    frequencies = np.bincount(words, minlength=len(vocabulary))[owners]
    common = np.bincount(of_words.values, frequencies) >= LEAST_SENTENCES
    kept, lengths = common[of_words.values], lengths[common]
    of_words = Ragged(
        starts=offsets(np.bincount(owners[kept], minlength=len(vocabulary))),
        values=(common.cumsum(dtype=np.int32) - 1)[of_words.values[kept]],
    )

    rows = of_words.take(words)
    values = np.insert(rows.values, rows.starts[1:-1][joined], numbers + len(lengths))
    starts = (rows.starts + offsets(np.append(joined, False)))[sentences.starts]
    lengths = np.append(lengths, np.zeros(len(pairs), int))
    return Pieces(Incidence.of(Ragged(starts, values), len(lengths)), of_words, pairs, lengths)


def _word_pieces(vocabulary: Vocabulary, wanted: Array) -> tuple[Ragged, Array]:
    """[word] its pieces, and [piece] its length. A run is known by a polynomial hash."""
    folded = list(map(fold, vocabulary.words))
    text = "".join(f"{_EDGE}{word}{_EDGE}" for word in folded)
    letters = np.frombuffer(text.encode("utf-32-le"), np.uint32).astype(np.int64)
    owner = np.repeat(np.arange(len(folded)), [len(word) + 2 for word in folded])
    whole = Vocabulary(folded).encode([folded]).values
    owners, keys = [np.flatnonzero(wanted)], [whole[wanted].astype(np.int64)]
    lengths, hashes = [RUNS.stop], letters
    for length in range(2, RUNS.stop):
        hashes = hashes[:-1] * _BASE + letters[length - 1 :]
        if length in RUNS:
            first = owner[: len(hashes)]
            inside = (first == owner[length - 1 :]) & wanted[first]
            owners.append(first[inside])
            keys.append(hashes[inside])
            lengths.append(length)
    distinct, numbers = number_keys(np.concatenate(keys))
    piece_lengths = np.zeros(len(distinct), int)
    piece_lengths[numbers] = np.repeat(lengths, list(map(len, keys)))
    words = np.concatenate(owners)
    starts = offsets(np.bincount(words, minlength=len(folded)))
    return Ragged(starts, numbers[np.argsort(words, kind="stable")]), piece_lengths


@kernel
def tally(rows: Ragged, chosen: Array, amount: int, counts: Array) -> None:
    """Add the amount to counts[value], for each value of each chosen row."""
    for row in chosen:
        for place in range(rows.starts[row], rows.starts[row + 1]):
            counts[rows.values[place]] += amount


@kernel
def _blank_repeats(rows: Ragged, last: Array, totals: Array) -> None:
    """Put -1 for a value that its row already has, and count the others in `totals`."""
    for row in range(len(rows.starts) - 1):
        for place in range(rows.starts[row], rows.starts[row + 1]):
            item = rows.values[place]
            if last[item] == row:
                rows.values[place] = -1
            else:
                last[item] = row
                totals[item] += 1


@kernel
def _distribute(rows: Ragged, free: Array, found: Incidence) -> None:
    """Write each value but -1 both ways round. free[item] is where its next one goes."""
    written = 0
    for row in range(len(rows.starts) - 1):
        for place in range(rows.starts[row], rows.starts[row + 1]):
            item = rows.values[place]
            if item >= 0:
                found.items.values[written], found.sentences.values[free[item]] = item, row
                written += 1
                free[item] += 1
        found.items.starts[row + 1] = written
