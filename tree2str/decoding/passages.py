"""The translations of a line's sentences, joined, with its placeholders and tags put back."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import accumulate

import numpy as np

from tree2str.corpus.intake import Intake
from tree2str.decoding.combinations import best_combinations
from tree2str.decoding.review import Rating, Review, WordWarning
from tree2str.decoding.translation import Translation
from tree2str.decoding.writing import written
from tree2str.formats.sentence import Passage, Role, Sentence
from tree2str.runtime.arrays import Array
from tree2str.search.derivation import Step
from tree2str.search.splicing import respelt, under_one_root
from tree2str.text.codes import SLOTS, is_unnumbered
from tree2str.text.spacing import Written, running_text, with_compounds_closed
from tree2str.text.tags import Bounds, Placed, place_tags, with_tags
from tree2str.tuning.candidates import Candidates, Texts

#: The kinds of warning: a `%s` has changed places with another; a pair of tags has lost its words.
REORDERED, EMPTIED = "reordered", "emptied"


@dataclass(frozen=True)
class Joined(Translation):
    """The translation of a line that has codes or several sentences.

    Its words, source, steps and links run through the line. Only its text has the tags.
    """

    parts: tuple[Translation, ...] = field(default=(), repr=False)  # with stand-ins
    tags: tuple[Placed, ...] = field(default=(), repr=False)

    @cached_property
    def text(self) -> str:
        entries = [Written(" " if at else "", word) for at, word in enumerate(self.words)]
        return running_text(with_tags(with_compounds_closed(entries), self.tags))


def as_running_text(translation: Translation, intake: Intake) -> str:
    """Each sentence is written as it would be alone."""
    if not isinstance(translation, Joined):
        return running_text(written(translation, intake))
    entries: list[Written] = []
    last = ""
    for part in translation.parts:
        for rank, (space, word) in enumerate(written(part, intake)):
            stand_in, restored = part.words[rank], translation.words[len(entries)]
            if word and restored != stand_in:  # The entry may also hold a bracket.
                word = word.replace(stand_in, restored, 1) if stand_in in word else restored
            if last and not rank:
                space = intake.tokenizer.space_between(last, word)
            entries.append(Written(space, word))
            last = word or last
    return running_text(with_tags(entries, translation.tags))


def without_stray_slots(entries: list[Translation], sentence: Sentence) -> list[Translation]:
    """A rule may hold a stand-in from training, though this sentence has no placeholder for it."""
    different: dict[tuple[str, ...], Translation] = {}
    for entry in entries:
        entry = _without_stray_slots(entry, sentence)
        different.setdefault(entry.words, entry)
    return list(different.values())


def _without_stray_slots(translation: Translation, sentence: Sentence) -> Translation:
    if not _has_slot("".join(translation.words)):
        return translation
    source = sentence.tree.words
    wanted = {at for position, at in translation.links if _has_slot(source[position])}
    words = [
        word if at in wanted else word.translate(dict.fromkeys(map(ord, SLOTS)))
        for at, word in enumerate(translation.words)
    ]
    steps = respelt(translation.steps, words)
    return replace(translation, words=tuple(filter(None, words)), _find_steps=partial(list, steps))


def _has_slot(text: str) -> bool:
    return any(slot in text for slot in SLOTS)


def joined_lists(
    line: Sentence, lists: Sequence[list[Translation]], count: int, features: Sequence[str]
) -> list[Translation]:
    """The line's n-best list from those of its sentences. Scores and features add up."""
    assert line.passage
    chosen = best_combinations([np.array([entry.score for entry in own]) for own in lists], count)
    different: dict[tuple[str, ...], Translation] = {}
    for row in chosen.tolist():
        parts = [own[entry] for own, entry in zip(lists, row, strict=True)]
        joined = _restored(concatenated(line, parts, features), line.passage)
        different.setdefault(joined.words, joined)
    return list(different.values())


def joined_candidates(lists: Sequence[Candidates], weights: Array, count: int) -> Candidates:
    """Likewise for tuning, in which references have the same stand-ins."""
    chosen = best_combinations([own.features @ weights for own in lists], count)
    sentences: list[list[str]] = [[] for _ in chosen]
    features = np.zeros((len(chosen), len(weights)))
    for ((words, spellings), values), entries in zip(lists, chosen.T, strict=True):
        features += values[entries]
        for sentence, entry in zip(sentences, entries.tolist(), strict=True):
            sentence += (spellings[word] for word in words.row(entry).tolist())
    return Candidates(Texts.of(sentences), features)


def concatenated(line: Sentence, parts: Sequence[Translation], features: Sequence[str]) -> Joined:
    """One translation of each sentence, end to end, still with the stand-ins."""
    trees = [part.source for part in parts]
    return Joined(
        words=tuple(word for part in parts for word in part.words),
        score=sum((part.score for part in parts), 0.0),
        features={name: sum((part.features[name] for part in parts), 0.0) for name in features},
        source=line.tree,
        rank=max((part.rank for part in parts), default=0),
        reranked_by=parts[0].reranked_by if parts else (),
        _find_steps=lambda: under_one_root([part.steps for part in parts], trees),
        _find_review=partial(_review, parts),
        parts=tuple(parts),
    )


def _review(parts: Sequence[Translation]) -> Review:
    lengths = [len(part.source.words) for part in parts]
    warnings = [
        warning if warning.position is None else warning._replace(position=start + warning.position)
        for part, start in zip(parts, accumulate(lengths, initial=0), strict=False)
        for warning in part.warnings
    ]
    return Review(tuple(warnings), partial(_rating, parts))


def _rating(parts: Sequence[Translation]) -> Rating:
    """Each sentence counts by the length of its source. With none, nothing can have gone wrong."""
    if not parts:
        return Rating(confidence=1.0)
    lengths = [len(part.source.words) for part in parts]

    def mean(values: Sequence[float]) -> float:
        return float(np.average(values, weights=lengths))

    clues = [part.review.clues or {} for part in parts]
    return Rating(
        confidence=mean([part.confidence for part in parts]),
        clues={name: mean([own.get(name, 0.0) for own in clues]) for name in clues[0]},
    )


def _restored(joined: Joined, passage: Passage) -> Joined:
    if not passage.tags and not passage.placeholders:
        return joined
    links, words, source = joined.links, list(joined.words), list(joined.source.words)
    places = {position: at for position, at in links if position in passage.placeholders}
    for position, text in passage.placeholders.items():
        words[places[position]] = source[position] = text
    bounds = Bounds(
        source=list(accumulate((len(part.source.words) for part in joined.parts), initial=0)),
        target=list(accumulate((len(part.words) for part in joined.parts), initial=0)),
    )
    tags = place_tags(passage.tags, links, bounds, _companions(joined.steps))
    added = (*_reordered(passage.placeholders, places), *_emptied(tags))

    def steps() -> list[Step]:
        return respelt(joined.steps, words)

    return replace(
        joined,
        words=tuple(words),
        source=replace(joined.source, words=tuple(source)),
        tags=tuple(tags),
        _find_steps=steps,
        _find_review=lambda: joined.review._replace(warnings=joined.warnings + added),
    )


def _companions(steps: Sequence[Step]) -> dict[int, int]:
    """For each source word, the nearest that its rule links: `castle` for `sand`, in Sandburg."""
    companions = {}
    for step in steps:
        if linked := {position for position, _ in step.links}:
            for position in step.own_positions:
                companions[position] = min((abs(at - position), at) for at in linked)[1]
    return companions


def _reordered(placeholders: Mapping[int, str], places: Mapping[int, int]) -> Iterator[WordWarning]:
    """A program would fill these in the source's order."""
    positions = [position for position, text in placeholders.items() if is_unnumbered(text)]
    for position, now in zip(positions, sorted(positions, key=places.__getitem__), strict=True):
        if position != now:
            yield WordWarning(REORDERED, placeholders[position], position)


def _emptied(tags: Sequence[Placed]) -> Iterator[WordWarning]:
    opened: list[Placed] = []
    for placed in tags:
        if placed.tag.role is Role.OPENS:
            opened.append(placed)
        elif placed.tag.role is Role.CLOSES:
            first = opened.pop()
            if first.position == placed.position and first.tag.position < placed.tag.position:
                yield WordWarning(EMPTIED, first.tag.text, first.tag.position)
