"""Reading a glossary takes longer than translating a sentence, so the last few are kept."""

import os
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from tree2str.corpus.intake import Intake
from tree2str.lexicon.glossary import Glossary
from tree2str.lexicon.terms import Terms

MOST_KEPT = 4


class Glossaries:
    """A glossary is known by its content, so one that has been changed is read again."""

    def __init__(self, intake: Intake) -> None:
        self._new = partial(Glossary, split=intake.target_term, divide=intake.source_term)
        self._kept: list[tuple[object, Glossary]] = []

    def read(self, terms: Terms) -> Glossary:
        content = _content(terms)
        if content is None:
            return self._new(terms)
        for known, glossary in self._kept:
            if known == content:
                return glossary
        glossary = self._new(terms)
        if isinstance(content, Mapping):
            content = dict(content)
        self._kept = [(content, glossary), *self._kept[: MOST_KEPT - 1]]
        return glossary


def _content(terms: Terms) -> object:
    """None for a pipe, which can be read only once, and for a file that cannot be read."""
    if isinstance(terms, Mapping):
        return terms
    if terms != "-" and os.path.isfile(terms):
        with suppress(OSError):
            return os.fspath(terms), Path(terms).read_bytes()
    return None
