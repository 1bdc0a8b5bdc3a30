"""A finished translation as it is written: its capitals, and its running text word by word."""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from tree2str.corpus.intake import Intake
from tree2str.corpus.vocabulary import fold
from tree2str.decoding.translation import Translation
from tree2str.text.casing import (
    CAPITALISED,
    CAPITALS,
    LOWER,
    MIXED,
    SHORT,
    Style,
    first_word,
    inner_positions,
    is_code,
    shape,
    shapes,
    style_of,
)
from tree2str.text.enclosures import has_enclosures, mended
from tree2str.text.habits import FULL_STOPS
from tree2str.text.spacing import Written, running_text
from tree2str.text.tokenizers import Tokenizer
from tree2str.text.words import key_of

__all__ = ["Written", "finished", "running_text", "written"]

_COMMAS = frozenset(",،、，")


def finished(entries: list[Translation], intake: Intake) -> list[Translation]:
    """An n-best list with what training took from its targets put back, and none twice."""
    if not intake.learned_spelling or entries[0].remembered:
        return entries
    different: dict[tuple[str, ...], Translation] = {}
    for entry in entries:
        words = tuple(map(intake.tokenizer.respelt, _cased(entry, intake)))
        different.setdefault(words, replace(entry, words=words))
    return list(different.values())


def written(translation: Translation, intake: Intake) -> list[Written]:
    """One entry for each of the translation's words."""
    words = list(translation.words)
    if translation.remembered and intake.divides:
        return _verbatim(translation.remembered, intake)
    if intake.divides and not intake.learned_spelling:  # An earlier release trained it.
        words = list(map(intake.tokenizer.respelt, _cased(translation, intake)))
    elif not intake.divides and _starts_with_capital(translation.source.words, intake):
        words = intake.tokenizer.caser.with_capitals(words)
    is_label = intake.divides and _is_label(translation.source.words, intake)
    if is_label and len(words) > 1 and words[-1] in FULL_STOPS:
        words[-1] = ""
    if intake.divides and not _stray_commas(translation.source.words):
        for at in _stray_commas(words):
            words[at] = ""
    if intake.learned_spelling and has_enclosures([*translation.source.words, *words]):
        return _with_marks_paired(translation, words, intake.tokenizer)
    return intake.tokenizer.spaced(words)


def _stray_commas(words: Sequence[str]) -> list[int]:
    """Reordering can bring the comma that closes a phrase up against another, or against a stop."""
    return [
        at
        for at, (word, after) in enumerate(pairwise(words))
        if word in _COMMAS and (after in _COMMAS or after in FULL_STOPS or after in ("?", "!"))
    ]


def _with_marks_paired(
    translation: Translation, words: Sequence[str], tokenizer: Tokenizer
) -> list[Written]:
    """A mark that is put in shares the entry of the word beside it.

    Nothing changes if a mark comes from a term, or stands for an entity such as `&quot;`.
    """
    if any(step.kind == "glossary" and has_enclosures(step.output) for step in translation.steps):
        return tokenizer.spaced(words)
    quotes = tokenizer.orthography.quotes
    words, added = mended(translation.source.words, words, translation.links, quotes)
    entries: list[Written] = []
    waiting: list[Written] = []  # opening marks, for the next word
    for at, entry in enumerate(tokenizer.spaced(words)):
        if added.get(at) or (at in added and waiting):
            waiting.append(entry)
        elif at in added:
            last = max(rank for rank, own in enumerate(entries) if own.word)
            entries[last] = _as_one([entries[last], entry])
        elif entry.word:
            entries.append(_as_one([*waiting, entry]))
            waiting = []
        else:
            entries.append(entry)
    return entries


def _as_one(entries: Sequence[Written]) -> Written:
    return Written(entries[0].space, entries[0].word + running_text(entries[1:]))


def _verbatim(text: str, intake: Intake) -> list[Written]:
    entries = []
    for token in intake.tokenizer.tokenize(text):
        word = token.written.lstrip()
        entries.append(Written(token.written.removesuffix(word), word))
    return entries


def _is_label(source: Sequence[str], intake: Intake) -> bool:
    """Whether it ends without the stop that the corpus's sources have."""
    if not source or not intake.habits.stops:
        return False
    ending = "".join(source[-3:]).rstrip("\"'’”“»)]")[-1:]
    is_mark = not ending or ending == "|" or unicodedata.category(ending)[0] == "P"
    return not is_mark or ending == "%"


def _starts_with_capital(source: Sequence[str], intake: Intake) -> bool:
    if not intake.tokenizer.caser.rules.capitalises:
        return False
    found = shapes(source)
    starts_lower = found[first_word(found) :][:1] in (LOWER, SHORT)
    return not (starts_lower and intake.habits.capitalises)


def _cased(translation: Translation, intake: Intake) -> list[str]:
    """The words with the capitals of their source, and of the sentence's start."""
    source, caser = translation.source.words, intake.tokenizer.caser
    words, style = list(translation.words), style_of(shapes(source))
    stressed = [at for at, word in enumerate(source) if _is_stressed(word, intake)]
    if style is Style.CAPITALS and (stressed or not intake.learned_spelling):
        return [word if _keeps_case(word) else caser.upper(word) for word in words]
    if style is Style.HEADING and intake.habits.headings:
        words = _as_heading(translation, intake)
    if stressed:
        for position, at in translation.links:
            if position in stressed and not _keeps_case(words[at]):
                words[at] = caser.upper(words[at])
    for at in _unmarked_names(translation, intake):
        words[at] = caser.capitalised(words[at])
    return caser.with_capitals(words, first=_starts_with_capital(source, intake))


def _is_stressed(word: str, intake: Intake) -> bool:
    """Whether it is in capitals, though training mostly saw it without."""
    if shape(word) != CAPITALS:
        return False
    number = intake.source_ids.get(fold(word))
    return number is not None and not intake.habits.acronyms[number]


def _keeps_case(word: str) -> bool:
    return shape(word) == MIXED or is_code(word)


def _as_heading(translation: Translation, intake: Intake) -> list[str]:
    """Short words stay in lower case if some of the source's do. A clitic always does."""
    caser, words = intake.tokenizer.caser, list(translation.words)
    raised = (LOWER,) if SHORT in shapes(translation.source.words) else (LOWER, SHORT)
    for at, (space, word) in enumerate(intake.tokenizer.spaced(words)):
        leans = not space and key_of(word).startswith("'")
        if shape(word) in raised and not leans and not is_code(word):
            words[at] = caser.capitalised(word)
    return words


def _unmarked_names(translation: Translation, intake: Intake) -> list[int]:
    """The words whose case training could only guess, and that here translate a name."""
    guessed = intake.tokenizer.caser.guessed
    if guessed.isdisjoint(translation.words):
        return []
    found = shapes(translation.source.words)
    names = {position for position in inner_positions(found) if found[position] == CAPITALISED}
    links = translation.links if names else []
    return [at for position, at in links if position in names and translation.words[at] in guessed]
