"""Many sentences through one translator, on any workers."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from tree2str.decoding.decoder import Translator
from tree2str.decoding.translation import Translation
from tree2str.formats.lines import is_path
from tree2str.formats.sentence import Sentence
from tree2str.formats.trees import TreeSource, is_live
from tree2str.runtime.arrays import Array
from tree2str.runtime.batching import batches, live_batches
from tree2str.runtime.workers import Workers
from tree2str.systems.searchers import Request
from tree2str.tuning.candidates import Candidates
from tree2str.tuning.metrics import References
from tree2str.tuning.tuner import Tuned, TuningSettings, tune, tune_reranker

log = logging.getLogger(__name__)

#: Sentences go to a cluster this many words at a time.
REMOTE_WORDS = 400


def translations(
    translator: Translator,
    sentences: Iterable[Sentence],
    request: Request,
    workers: Workers,
    source: TreeSource,
) -> Iterator[list[Translation]]:
    """`source` is where the sentences are read from. If it may stall, none waits for the next."""
    grouped: Callable[..., Iterator[list[Sentence]]] = batches
    if is_live(source) and not workers.remote:
        # With one job the caller's own iterator is read on the caller's thread, and never early.
        threaded = is_path(source) or workers.jobs > 1
        grouped = live_batches if threaded else partial(batches, ready=lambda: False)
    for sentence, found in _each(Translator.find, translator, sentences, request, workers, grouped):
        entries = translator.explained(sentence, request, found)
        yield [replace(entries[0], problem=sentence.message)] if sentence.problem else entries


def candidates(
    translator: Translator,
    sentences: Iterable[Sentence],
    request: Request,
    workers: Workers,
    rescored: bool = False,
) -> Iterator[Candidates]:
    method = Translator.rescored if rescored else Translator.candidates
    return (found for _, found in _each(method, translator, sentences, request, workers))


def tune_stages(
    translator: Translator,
    sentences: Sequence[Sentence],
    references: Sequence[References],
    request: Request,
    settings: TuningSettings,
    workers: Workers,
    cautious: bool,
) -> Tuned:
    """The search's weights, and then the reranker's on the lists that those give.

    If `cautious`, the lists of the weights given are reranked too, and the better outcome is kept.
    """

    def decode(weights: Array, count: int) -> Iterator[Candidates]:
        asked = request._replace(weights=weights, nbest=count)
        return candidates(translator, sentences, asked, workers)

    size = len(translator.searcher.features)
    search = tune(decode, references, request.weights[:size], settings)
    if not translator.reranker.features:
        return search
    log.info("Tuning the reranker")
    tried, given = [], request.weights[:size]
    # The weights that search best alone need not give the best lists to rerank.
    for weights in [
        search.weights,
        *[given] * (cautious and not np.array_equal(given, search.weights)),
    ]:
        asked = request._replace(weights=weights)
        lists = list(candidates(translator, sentences, asked, workers, rescored=True))
        added, scores = tune_reranker(lists, references, request.weights[size:], settings)
        tried.append(Tuned(np.append(weights, added), [*search.scores, max(scores)]))
    return max(tried, key=lambda tuned: tuned.scores[-1])


def _each(
    method: Callable[..., Any],
    translator: Translator,
    sentences: Iterable[Sentence],
    request: Request,
    workers: Workers,
    grouped: Callable[..., Iterator[list[Sentence]]] = batches,
) -> Iterator[tuple[Sentence, Any]]:
    budget = REMOTE_WORDS if workers.remote else translator.batch_words(request)
    items = ((method, batch, request) for batch in grouped(sentences, _size, budget))
    return chain.from_iterable(workers.for_mixed().map(_search, items, translator))


def _search(
    item: tuple[Callable[..., Any], list[Sentence], Request], translator: Translator
) -> list[tuple[Sentence, Any]]:
    method, sentences, request = item
    parts = batches(sentences, _size, translator.batch_words(request))
    found = (result for part in parts for result in method(translator, part, request))
    return list(zip(sentences, found, strict=True))


def _size(sentence: Sentence) -> int:
    return len(sentence.tree.words) or 1
