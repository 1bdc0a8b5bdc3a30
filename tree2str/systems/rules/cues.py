"""What the direct model sees of a source word: itself, its neighbours and its place in the tree."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple
from zlib import crc32

import numpy as np

from tree2str.corpus.vocabulary import Vocabulary
from tree2str.order.pairs import Arcs, dependents_of
from tree2str.runtime.arrays import Array, Ragged, offsets
from tree2str.runtime.hashing import scramble, times_golden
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
_NEIGHBOURS = (0, -1, 1, -2, 2)  # how far the first of those stand from the word
_HEAD, _GRANDHEAD, _LAST, _DEPENDENT, _SISTER = map(
    RELATIVES.index, ("head", "grandhead", "last", "dependent", "sister")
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
                total = times_golden(total) + value if part else seeds[column] + value
                known &= value >= 0
            digests[token, column] = scramble(total) >> 33 & 0x7FFFFFFF
            present[token, column] = known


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
    relatives = np.full((len(arcs.words), len(RELATIVES)), NO_MEMBER)
    repeats = np.empty(len(arcs.words), np.int64)
    _find_relatives(arcs, dependents_of(arcs, nearest_first=True), repeats, relatives)
    return relatives


@kernel
def _find_relatives(arcs: Arcs, dependents: Ragged, repeats: Array, relatives: Array) -> None:
    """Fill in `relatives_of`. A word's sisters are its head's chosen dependents but for itself."""
    for token in range(len(relatives)):
        own = dependents.values[dependents.starts[token] : dependents.starts[token + 1]]
        _choose_family(own, arcs.relations, repeats, relatives[token, _DEPENDENT:_SISTER])
    for sentence in range(len(arcs.starts) - 1):
        first, last = arcs.starts[sentence], arcs.starts[sentence + 1] - 1
        for token in range(first, last + 1):
            row, head = relatives[token], arcs.heads[token]
            for column in range(len(_NEIGHBOURS)):
                neighbour = token + _NEIGHBOURS[column]
                row[column] = neighbour if first <= neighbour <= last else BEYOND
            row[_HEAD], row[_GRANDHEAD], row[_LAST] = BEYOND, BEYOND, last
            if head < 0:
                continue
            row[_HEAD] = head
            if arcs.heads[head] >= 0:
                row[_GRANDHEAD] = arcs.heads[head]
            for member in range(FAMILY_SIZE):
                if relatives[head, _DEPENDENT + member] != token:
                    row[_SISTER + member] = relatives[head, _DEPENDENT + member]


@step
def _choose_family(dependents: Array, relations: Array, repeats: Array, family: Array) -> None:
    """Put as many of a word's dependents in `family` as fit. They are given nearest first.

    The nearest of each relation come first, so that a row of adverbs does not hide the subject.
    repeats[n] becomes how many nearer dependents have the n-th one's relation.
    """
    for place in range(len(dependents)):
        repeats[place] = 0
        for nearer in dependents[:place]:
            repeats[place] += relations[nearer] == relations[dependents[place]]
    count = 0
    for turn in range(len(family)):
        for place in range(len(dependents)):
            if repeats[place] == turn and count < len(family):
                family[count] = dependents[place]
                count += 1
