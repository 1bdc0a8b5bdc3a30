"""Many sentences through one translator, on any workers."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from tree2str.corpus.sentence import Sentence
from tree2str.model.translation import Translation
from tree2str.model.translator import Request, Translator
from tree2str.runtime.workers import Workers
from tree2str.tuning.candidates import Candidates

#: Sentences go to a cluster this many at a time, and to a thread one by one.
REMOTE_BATCH = 25


def translations(
    translator: Translator, sentences: Iterable[Sentence], request: Request, workers: Workers
) -> Iterator[list[Translation]]:
    for sentence, found in _each(Translator.find, translator, sentences, request, workers):
        entries = translator.explained(sentence.tree, request, found)
        yield [replace(entries[0], problem=sentence.message)] if sentence.problem else entries


def candidates(
    translator: Translator, sentences: Iterable[Sentence], request: Request, workers: Workers
) -> Iterator[Candidates]:
    return (
        found for _, found in _each(Translator.candidates, translator, sentences, request, workers)
    )


def _each(
    method: Callable[..., Any],
    translator: Translator,
    sentences: Iterable[Sentence],
    request: Request,
    workers: Workers,
) -> Iterator[tuple[Sentence, Any]]:
    remaining, size = iter(sentences), REMOTE_BATCH if workers.remote else 1
    items = ((method, batch, request) for batch in iter(lambda: list(islice(remaining, size)), []))
    return chain.from_iterable(workers.map(_search, items, translator))


def _search(
    item: tuple[Callable[..., Any], list[Sentence], Request], translator: Translator
) -> list[tuple[Sentence, Any]]:
    method, batch, request = item
    return [(sentence, method(translator, sentence.tree, request)) for sentence in batch]
