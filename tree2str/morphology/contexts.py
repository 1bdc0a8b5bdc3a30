"""What bears on a word's ending, as hashed features: its source word's surroundings, its stem."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tree2str.order.pairs import MAX_SISTER_GAP, Arcs, dependents_of
from tree2str.runtime.arrays import Array, Ragged
from tree2str.runtime.jit import kernel, step

#: Words further than this from the sentence's end are all as far.
NEAR_END = 4
#: The stretches of a source word that are features. They stand in for its tag where it has none.
SOURCE_LETTERS = (slice(-1, None), slice(-2, None), slice(-3, None))
#: Those of a stem, from all of it to none. Its last letters decide an ending's sounds.
STEM_LETTERS = (slice(None), *SOURCE_LETTERS, slice(-2, -1), slice(-3, -2), slice(0))

#: The neighbours that features see, by their distance.
WINDOW = (-3, -2, -1, 1, 2)
RELATIVES = (
    *(f"{gap:+}" for gap in WINDOW),
    *("self", "first", "last", "head", "grandhead", "member", "members_head"),
)
_SELF, _FIRST, _LAST, _HEAD, _GRANDHEAD, _MEMBER, _MEMBERS_HEAD = range(len(WINDOW), len(RELATIVES))
ATTRIBUTES = ("word", "tag", "relation", "from_end", "last_letter", "last_two", "last_three")
#: A token has a template's feature once, or once for each member of one of these families.
ONCE, DEPENDENTS, NEAR_SISTERS, DEPENDENTS_DEPENDENTS = range(4)
#: A stored model's vectors depend on the order of these.
TEMPLATES = {
    ONCE: (
        "self.word",
        "self.tag",
        "self.tag self.relation",
        *("self.last_letter", "self.last_two", "self.last_three"),
        "first.word",
        "last.word self.relation",
        "self.from_end",
        *(f"{gap:+}.word" for gap in WINDOW),
        "-1.tag self.tag",
        "+1.tag self.tag",
        "head.word self.relation",
        "head.tag head.relation self.relation",
        "grandhead.word head.word",
        "grandhead.tag head.word",
    ),
    DEPENDENTS: (
        "member.relation member.word",
        "member.relation member.tag self.tag",
        "member.relation member.word self.relation",
    ),
    NEAR_SISTERS: ("self.relation member.relation member.word",),
    DEPENDENTS_DEPENDENTS: ("member.relation members_head.relation member.tag",),
}

_MULTIPLIER = 0x2545F4914F6CDD1D
_ABSENT = -2
#: The templates of stems are numbered from here, and those of the source from 0.
_FIRST_OF_STEMS = 100


class _Templates(NamedTuple):
    families: Array  # [template]
    relatives: Ragged  # [template] for each of its parts, an index into RELATIVES
    attributes: Array  # [value of relatives] and one into ATTRIBUTES

    @classmethod
    def of(cls, texts: dict[int, tuple[str, ...]]) -> "_Templates":
        rows = [text.split() for own in texts.values() for text in own]
        parts = [[part.split(".") for part in row] for row in rows]
        return cls(
            families=np.array([family for family, own in texts.items() for _ in own]),
            relatives=Ragged.of([RELATIVES.index(who) for who, _ in row] for row in parts),
            attributes=np.array([ATTRIBUTES.index(what) for row in parts for _, what in row]),
        )


class _Sentences(NamedTuple):
    starts: Array  # [sentence]
    heads: Array  # [token]
    dependents: Ragged  # [token]
    attributes: Array  # [token, attribute] and a last row for token -1, the relative that is absent


_TEMPLATES = _Templates.of(TEMPLATES)


def stem_features(stems: Sequence[str]) -> Ragged:
    """[stem] its features."""
    features = letter_digests(stems, STEM_LETTERS)
    _hash_stretches(features)
    return Ragged(len(STEM_LETTERS) * np.arange(len(stems) + 1), features.ravel())


def letter_digests(words: Sequence[str], stretches: Sequence[slice] = SOURCE_LETTERS) -> Array:
    """[word, stretch] a digest of those letters."""
    texts = (word[stretch] for word in words for stretch in stretches)
    digests = [zlib.crc32(text.encode(errors="replace")) for text in texts]
    return np.array(digests, np.int64).reshape(len(words), len(stretches))


def source_features(arcs: Arcs, letters: Array) -> Ragged:
    """[token] its features. `letters` are the `letter_digests` of the folded tokens."""
    count = len(arcs.words)
    ends = arcs.starts[1:].repeat(np.diff(arcs.starts))
    from_end = np.minimum(ends - np.arange(count), NEAR_END)
    attributes = np.full((count + 1, len(ATTRIBUTES)), _ABSENT)
    attributes.T[:, :-1] = arcs.words, arcs.fine_tags, arcs.relations, from_end, *letters.T
    sentences = _Sentences(arcs.starts, arcs.heads, dependents_of(arcs), attributes)
    most = count * (len(_TEMPLATES.families) + 2 * MAX_SISTER_GAP)
    found = Ragged(np.zeros(count + 1, np.int64), np.empty(most, np.int64))
    relatives, members = np.empty(len(RELATIVES), int), np.empty(count, int)
    _source_features(sentences, _TEMPLATES, relatives, members, found)
    return Ragged(found.starts, found.values[: found.starts[-1]])


@kernel
def _source_features(
    sentences: _Sentences, templates: _Templates, relatives: Array, members: Array, found: Ragged
) -> None:
    """A feature is a digest of its template's number and its parts' values."""
    count, (starts, whose) = 0, templates.relatives
    for sentence in range(len(sentences.starts) - 1):
        for token in range(sentences.starts[sentence], sentences.starts[sentence + 1]):
            _find_relatives(sentences, sentence, token, relatives)
            for template in range(len(templates.families)):
                size = _find_members(sentences, token, templates.families[template], members)
                for member in members[:size]:
                    relatives[_MEMBER], relatives[_MEMBERS_HEAD] = member, sentences.heads[member]
                    digest = template + 1
                    for part in range(starts[template], starts[template + 1]):
                        values = sentences.attributes[relatives[whose[part]]]
                        digest = _extend(digest, values[templates.attributes[part]])
                    found.values[count] = digest
                    count += 1
            found.starts[token + 1] = count


@step
def _find_relatives(sentences: _Sentences, sentence: int, token: int, relatives: Array) -> None:
    """Fill in all but those that depend on the member."""
    first, last = sentences.starts[sentence], sentences.starts[sentence + 1] - 1
    for place in range(len(WINDOW)):
        relatives[place] = token + WINDOW[place] if first <= token + WINDOW[place] <= last else -1
    relatives[_SELF], relatives[_FIRST], relatives[_LAST] = token, first, last
    head = sentences.heads[token]
    relatives[_HEAD], relatives[_GRANDHEAD] = head, sentences.heads[head] if head >= 0 else -1


@step
def _find_members(sentences: _Sentences, token: int, family: int, members: Array) -> int:
    """Write the members of one of a token's families, and return how many there are."""
    (starts, dependents), head = sentences.dependents, sentences.heads[token]
    if family == ONCE:
        members[0] = token
        return 1
    if family == NEAR_SISTERS:
        if head < 0:
            return 0
        return _near_sisters(dependents[starts[head] : starts[head + 1]], token, members)
    count = 0
    for dependent in dependents[starts[token] : starts[token + 1]]:
        if family == DEPENDENTS:
            members[count], count = dependent, count + 1
        else:
            for lower in dependents[starts[dependent] : starts[dependent + 1]]:
                members[count], count = lower, count + 1
    return count


@step
def _near_sisters(sisters: Array, token: int, members: Array) -> int:
    """Write those after the token and then those before it, nearest first. Returns how many."""
    own = count = 0
    while sisters[own] != token:
        own += 1
    for direction in (1, -1):
        for gap in range(1, MAX_SISTER_GAP + 1):
            if 0 <= own + direction * gap < len(sisters):
                members[count], count = sisters[own + direction * gap], count + 1
    return count


@kernel
def _hash_stretches(digests: Array) -> None:
    """Turn digests[stem, stretch] of letters into features."""
    for stem in range(len(digests)):
        for stretch in range(digests.shape[1]):
            digests[stem, stretch] = _extend(_FIRST_OF_STEMS + stretch + 1, digests[stem, stretch])


@step
def _extend(digest: int, value: int) -> int:
    """The digest of some values, from that of all but the last."""
    mixed = _mixed(digest, value)
    return mixed ^ mixed >> 29


@step
def _mixed(digest: int, value: int) -> int:
    """A step of its own, since under a debugger a number wraps around only when it is returned."""
    return (digest * _MULTIPLIER + value - _ABSENT) * _MULTIPLIER
