"""What bears on a word's ending, as hashed features: its source word's surroundings, its stem."""

import zlib
from collections.abc import Sequence

import numpy as np

from tree2str.order.pairs import MAX_SISTER_GAP, Arcs
from tree2str.runtime.arrays import Array, Ragged, offsets, pick
from tree2str.runtime.jit import kernel

#: The neighbours whose words are features, by their distance.
WINDOW = (-3, -2, -1, 1, 2)
#: Words further than this from the sentence's end are all as far.
NEAR_END = 4
#: The stretches of a source word that are features. They stand in for its tag where it has none.
SOURCE_LETTERS = (slice(-1, None), slice(-2, None), slice(-3, None))
#: Those of a stem, from all of it to none. Its last letters decide an ending's sounds.
STEM_LETTERS = (slice(None), *SOURCE_LETTERS, slice(-2, -1), slice(-3, -2), slice(0))

_MULTIPLIER = 0x2545F4914F6CDD1D
_ABSENT = -2
#: The templates of stems are numbered from here, and those of the source from 0.
_FIRST_OF_STEMS = 100


def stem_features(stems: Sequence[str]) -> Ragged:
    """[stem] its features."""
    columns = enumerate(letter_digests(stems, STEM_LETTERS).T, _FIRST_OF_STEMS)
    features = np.stack([_hashed(number, [column]) for number, column in columns], axis=1)
    return Ragged(len(STEM_LETTERS) * np.arange(len(stems) + 1), features.ravel())


def letter_digests(words: Sequence[str], stretches: Sequence[slice] = SOURCE_LETTERS) -> Array:
    """[word, stretch] a digest of those letters."""
    texts = (word[stretch] for word in words for stretch in stretches)
    digests = [zlib.crc32(text.encode(errors="replace")) for text in texts]
    return np.array(digests, np.int64).reshape(len(words), len(stretches))


def source_features(arcs: Arcs, letters: Array) -> Ragged:
    """[token] its features. `letters` are the `letter_digests` of the folded tokens."""
    tokens = np.arange(len(arcs.words))
    templates = [(tokens, attributes) for attributes in _own_attributes(arcs, letters)]
    templates += _family_attributes(arcs)
    owners = np.concatenate([whose for whose, _ in templates])
    features = np.concatenate([_hashed(number, own) for number, (_, own) in enumerate(templates)])
    return Ragged(offsets(np.bincount(owners)), features[np.argsort(owners, kind="stable")])


def _own_attributes(arcs: Arcs, letters: Array) -> list[list[Array]]:
    """[template, attribute, token] for the features that each token has once."""
    words, tags, relations, heads = arcs.words, arcs.fine_tags, arcs.relations, arcs.heads
    tokens, grandparents = np.arange(len(words)), pick(heads, heads, -1)
    sentences = Ragged(arcs.starts, words).owners
    first, end = arcs.starts[sentences], arcs.starts[sentences + 1]

    def of(values: Array, others: Array) -> Array:
        return pick(values, others, _ABSENT)

    def beside(gap: int) -> Array:
        return np.where((tokens + gap >= first) & (tokens + gap < end), tokens + gap, -1)

    return [
        [words],
        [tags],
        [tags, relations],
        *([column] for column in letters.T),
        [words[first]],
        [words[end - 1], relations],
        [np.minimum(end - tokens, NEAR_END)],
        *([of(words, beside(gap))] for gap in WINDOW),
        [of(tags, beside(-1)), tags],
        [of(tags, beside(1)), tags],
        [of(words, heads), relations],
        [of(tags, heads), of(relations, heads), relations],
        [of(words, grandparents), of(words, heads)],
        [of(tags, grandparents), of(words, heads)],
    ]


def _family_attributes(arcs: Arcs) -> list[tuple[Array, list[Array]]]:
    """A token has features for each dependent, near sister and dependent's dependent.

    Each template comes as the tokens that have it, and then its attributes for them.
    """
    words, tags, relations, heads = arcs.words, arcs.fine_tags, arcs.relations, arcs.heads
    below = np.flatnonzero(heads >= 0)
    below = below[np.argsort(heads[below], kind="stable")]
    above = heads[below]
    gaps = range(1, MAX_SISTER_GAP + 1)
    near = [(gap, np.flatnonzero(above[gap:] == above[:-gap])) for gap in gaps]
    earlier = np.concatenate([below[found] for _, found in near])
    later = np.concatenate([below[found + gap] for gap, found in near])
    whose, sisters = np.append(earlier, later), np.append(later, earlier)
    lowest = below[heads[above] >= 0]
    return [
        (above, [relations[below], words[below]]),
        (above, [relations[below], tags[below], tags[above]]),
        (above, [relations[below], words[below], relations[above]]),
        (whose, [relations[whose], relations[sisters], words[sisters]]),
        (heads[heads[lowest]], [relations[lowest], relations[heads[lowest]], tags[lowest]]),
    ]


def _hashed(template: int, attributes: Sequence[Array]) -> Array:
    digests = np.empty(len(attributes[0]), np.int64)
    _hash_columns(template, np.array(attributes, np.int64), digests)
    return digests


@kernel
def _hash_columns(template: int, attributes: Array, digests: Array) -> None:
    """digests[n] becomes a digest of the template's number and attributes[:, n]."""
    for column in range(len(digests)):
        digests[column] = template + 1
        for value in attributes[:, column]:
            digests[column] = (digests[column] * _MULTIPLIER + value - _ABSENT) * _MULTIPLIER
            digests[column] ^= digests[column] >> 29
