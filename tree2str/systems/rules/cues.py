"""What the direct model sees of a source word: itself, its neighbours and its place in the tree."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple
from zlib import crc32

import numpy as np

from tree2str.corpus.vocabulary import Vocabulary
from tree2str.order.pairs import Arcs
from tree2str.runtime.arrays import Array, Ragged, offsets, pair_keys
from tree2str.runtime.hashing import scramble
from tree2str.runtime.jit import kernel, step
from tree2str.systems.rules.table import shown

#: A cue is paired with one of these views of a target word.
VIEW_COUNT = 3
WORD, STEM, ENDING = range(VIEW_COUNT)
STEM_LETTERS, ENDING_LETTERS = 4, 2

#: A word sees this many of its dependents, and of its head's.
FAMILY_SIZE = 5
RELATIVES = (
    *("self", "previous", "next", "second_previous", "second_next", "head", "grandhead", "last"),
    *["dependent"] * FAMILY_SIZE,
    *["sister"] * FAMILY_SIZE,
)
#: In place of a token: a member that a family lacks, and what lies beyond the sentence or its root.
NO_MEMBER, BEYOND = -1, -2
ATTRIBUTES = ("word", "stem", "ending", "tag", "relation")
#: For each view, the kinds of cue. A stored model's weights depend on these texts.
TEMPLATES = {
    WORD: (
        "self.word",
        "self.tag",
        "self.relation",
        "self.ending",
        "self.word self.tag",
        "self.word self.relation",
        "previous.word",
        "next.word",
        "previous.tag",
        "next.tag",
        "second_previous.word",
        "second_next.word",
        "head.word",
        "head.tag self.relation",
        "head.relation self.relation",
        "head.word self.relation",
        "grandhead.word",
        "last.word",
        "dependent.word",
        "dependent.relation dependent.tag",
        "sister.word",
        "sister.relation sister.tag",
    ),
    STEM: ("self.stem", "previous.word", "next.word", "head.stem", "dependent.stem"),
    ENDING: (
        "self.tag",
        "self.tag self.relation",
        "self.tag previous.word",
        "self.tag next.word",
        "self.tag head.word",
        "self.tag head.tag",
        "self.tag dependent.word",
        "self.tag sister.word",
        "self.tag dependent.relation dependent.tag",
    ),
}
_MOST_PARTS = 3


class Column(NamedTuple):
    """A template, or for one that names a family, its use for one member."""

    view: int
    template: str
    relatives: list[int]  # [part of the template] an index into RELATIVES
    attributes: list[int]  # likewise into ATTRIBUTES


def _columns() -> Iterator[Column]:
    for view, templates in TEMPLATES.items():
        for template in templates:
            whose, what = zip(*(part.split(".") for part in template.split()), strict=True)
            for member in range(max(map(RELATIVES.count, whose))):
                relatives = [RELATIVES.index(who) + member % RELATIVES.count(who) for who in whose]
                yield Column(view, template, relatives, list(map(ATTRIBUTES.index, what)))


COLUMNS = list(_columns())
_SEEDS = np.array([crc32(f"{c.view} {c.template}".encode()) for c in COLUMNS], np.int64)
_FIRST_OF_VIEW = np.searchsorted([column.view for column in COLUMNS], range(VIEW_COUNT))
#: [part, column], where a short template repeats its parts
_WHOSE = np.array([np.resize(column.relatives, _MOST_PARTS) for column in COLUMNS]).T
_WHAT = np.array([np.resize(column.attributes, _MOST_PARTS) for column in COLUMNS]).T


def stem(word: str) -> str:
    return word[:STEM_LETTERS]


def ending(word: str) -> str:
    return word[-ENDING_LETTERS:]


def affix_digests(words: Sequence[str]) -> Array:
    """[word, stem | ending] a 31-bit digest, which unknown words have too."""
    pieces = (piece for word in words for piece in (stem(word), ending(word)))
    digests = [crc32(piece.encode(errors="replace")) >> 1 for piece in pieces]
    return np.array(digests, np.int32).reshape(-1, 2)


def cues_of(arcs: Arcs, affixes: Array) -> Ragged:
    """[VIEW_COUNT * token + view] the digests of its cues. `affixes` are the tokens' own."""
    digests, present = cue_columns(arcs, affixes)
    sizes = np.add.reduceat(present, _FIRST_OF_VIEW, axis=1, dtype=np.int32)
    return Ragged(offsets(sizes.ravel()), digests[present])


def cue_columns(arcs: Arcs, affixes: Array) -> tuple[Array, Array]:
    """[token, column] a 31-bit digest of each cue, and whether the token has that cue.

    It lacks one that names an unknown word or label, or a member that its family does not have.
    """
    attributes = np.empty((len(arcs.words) + 2, len(ATTRIBUTES)), np.int64)
    attributes[:BEYOND] = np.column_stack([arcs.words, affixes, arcs.fine_tags, arcs.relations])
    attributes[BEYOND], attributes[NO_MEMBER] = 1 << 31, -1
    relatives = relatives_of(arcs)
    shape = len(relatives), len(COLUMNS)
    digests, present = np.empty(shape, np.int32), np.empty(shape, bool)
    _digest_cues(attributes, relatives, _SEEDS, _WHOSE, _WHAT, digests, present)
    return digests, present


@kernel
def _digest_cues(
    attributes: Array,
    relatives: Array,
    seeds: Array,
    whose: Array,
    what: Array,
    digests: Array,
    present: Array,
) -> None:
    """Fill `digests` and `present`. whose[part, column] is a relative, and `what` an attribute."""
    for token in range(len(relatives)):
        for column in range(len(seeds)):
            total, known = 0, True
            for part in range(_MOST_PARTS):
                value = attributes[relatives[token, whose[part, column]], what[part, column]]
                total = _times_golden(total) + value if part else seeds[column] + value
                known &= value >= 0
            digests[token, column] = scramble(total) >> 33 & 0x7FFFFFFF
            present[token, column] = known


@step
def _times_golden(number: int) -> int:
    """The product with 2^64 over the golden ratio, wrapped around."""
    return int(np.int64(np.uint64(np.int64(number)) * np.uint64(0x9E3779B97F4A7C15)))


def cue_texts(arcs: Arcs, words: Sequence[str], labels: Vocabulary) -> list[list[str]]:
    """[token, column] each cue as people read it, such as `head.word=house`."""
    tags, relations = (
        [labels[n] if n >= 0 else "" for n in own.tolist()]
        for own in (arcs.fine_tags, arcs.relations)
    )
    values = words, list(map(stem, words)), list(map(ending, words)), tags, relations

    def part(token: int, relative: int, attribute: int) -> str:
        value = shown(values[attribute][token]) if token >= 0 else "(none)"
        return f"{RELATIVES[relative]}.{ATTRIBUTES[attribute]}={value}"

    def text(own: list[int], column: Column) -> str:
        parts = zip(column.relatives, column.attributes, strict=True)
        return " ".join(part(own[relative], relative, attribute) for relative, attribute in parts)

    return [[text(own, column) for column in COLUMNS] for own in relatives_of(arcs).tolist()]


def relatives_of(arcs: Arcs) -> Array:
    """[token, relative] that relative's token, or NO_MEMBER or BEYOND."""
    tokens, lengths = np.arange(len(arcs.words)), np.diff(arcs.starts)
    first, last = np.repeat(arcs.starts[:-1], lengths), np.repeat(arcs.starts[1:] - 1, lengths)
    near = tokens[:, None] + np.array([0, -1, 1, -2, 2])
    near[(near < first[:, None]) | (near > last[:, None])] = BEYOND
    heads = np.where(arcs.heads >= 0, arcs.heads, BEYOND)
    grandheads = np.where(arcs.heads >= 0, heads[arcs.heads], BEYOND)

    dependents = _families(arcs)
    sisters = dependents[arcs.heads]
    sisters[sisters == tokens[:, None]] = NO_MEMBER
    return np.column_stack([near, heads, grandheads, last, dependents[:-1], sisters])


def _families(arcs: Arcs) -> Array:
    """[token, member] its dependents, and a last row of none, for the head that a root lacks.

    The nearest of each relation come first, so that a row of adverbs does not hide the subject.
    """
    members = np.flatnonzero(arcs.heads >= 0)
    members = members[np.argsort(abs(members - arcs.heads[members]), kind="stable")]
    heads = arcs.heads[members]
    repeats = _ranks(pair_keys(heads, arcs.relations[members]))
    order = np.argsort(repeats, kind="stable")
    members, heads = members[order], heads[order]
    ranks = _ranks(heads)
    kept = ranks < FAMILY_SIZE
    families = np.full((len(arcs.heads) + 1, FAMILY_SIZE), NO_MEMBER)
    families[heads[kept], ranks[kept]] = members[kept]
    return families


def _ranks(keys: Array) -> Array:
    """How many equal keys precede each."""
    order = np.argsort(keys, kind="stable")
    ranks = np.empty(len(keys), int)
    ranks[order] = np.arange(len(keys)) - keys[order].searchsorted(keys[order])
    return ranks
