"""A finished translation as running text, word by word."""

from typing import NamedTuple

from tree2str.corpus.intake import Intake
from tree2str.decoding.translation import Translation
from tree2str.text.tokenizers import NONE, Tokenizer

_PLAIN = Tokenizer("und")


class Written(NamedTuple):
    space: str  # what stands before the word; nothing before the first
    word: str  # empty if running text leaves the word out


def written(translation: Translation, intake: Intake) -> list[Written]:
    """One entry for each of the translation's words."""
    tokenizer = _PLAIN if intake.tokenizer.language == NONE else intake.tokenizer
    rest, entries = tokenizer.join(translation.words), []
    for word in translation.words:
        entries.append(Written(" " if rest.startswith(" ") else "", word))
        rest = rest.lstrip(" ")[len(word) :]
    return entries


def running_text(entries: list[Written]) -> str:
    return "".join(space + word for space, word in entries)
