"""A model, prepared to translate with one set of options."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from itertools import chain, islice
from threading import Lock
from typing import Any

import numpy as np

from tree2str.corpus.intake import Intake
from tree2str.corpus.passages import Reading
from tree2str.decoding.admission import Admission, TreeCheck
from tree2str.decoding.confidence import DEFAULT_COEFFICIENTS
from tree2str.decoding.engine import Engine
from tree2str.decoding.options import Request, search_settings, weights_of
from tree2str.decoding.passages import (
    concatenated,
    joined_candidates,
    joined_lists,
    without_stray_slots,
)
from tree2str.decoding.proxies import Proxy
from tree2str.decoding.translation import Translation
from tree2str.decoding.writing import finished
from tree2str.formats.counting import about_how_many
from tree2str.formats.lines import is_path
from tree2str.formats.sentence import Sentence, parsed
from tree2str.formats.trees import TreeLike, TreeSource, is_live
from tree2str.runtime.batching import batches, live_batches
from tree2str.runtime.errors import InputError
from tree2str.runtime.progress import tracked
from tree2str.runtime.workers import Workers
from tree2str.store.stored import StoredModel
from tree2str.syntax.tree import CONSTITUENCY

#: Sentences go to a cluster this many words at a time.
REMOTE_WORDS = 400

#: One of Engine's methods that gives a result for each sentence of a batch.
_Method = Callable[[Engine, Sequence[Sentence], Request], Sequence[Any]]
_Batching = Callable[..., Iterator[list[Sentence]]]


class Decoder:
    """It holds the weights, the glossary, the constraints and the workers. `Model.decoder` makes
    one, and several threads may share it. With a cluster, close it, or use it in `with`."""

    def __init__(
        self,
        *,
        engine: Engine,
        stored: StoredModel,
        intake: Intake,
        check: TreeCheck,
        options: Mapping[str, Any],
        open_workers: Callable[[], AbstractContextManager[Workers]],
    ) -> None:
        """`options` are from `given_options`, with any glossary already read."""
        self.engine, self._intake = engine, intake
        reranking = engine.reranker.features
        self.request = Request(
            search=search_settings(engine.system, stored, engine.searcher.features, options),
            glossary=options.get("glossary"),
            reranking=weights_of(stored, reranking) if reranking else None,
            mbr="mbr" in options,
            confidence=stored.manifest.confidence or DEFAULT_COEFFICIENTS,
        )
        self._admit = Admission(check, stored.heads, options)
        self._proxy = Proxy(stored)
        self._markup = "markup" in options
        self._only_brackets = stored.manifest.reads == [CONSTITUENCY]
        self._open_workers, self._held, self._lock = open_workers, ExitStack(), Lock()
        self._workers: Workers | None = None

    def __enter__(self) -> "Decoder":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the workers. They are found again if they are needed again."""
        with self._lock:
            self._workers = None
            self._held.close()

    def translate(self, sentence: TreeLike) -> Translation:
        """The best translation of one tree, or of plain text if the model takes that."""
        return self.nbest(sentence, 1)[0]

    def nbest(self, sentence: TreeLike, count: int) -> list[Translation]:
        """Up to `count` different translations, best first. They are found on this thread."""
        request = self.request.listing(count)
        (admitted,) = self._read([sentence])
        if admitted.problem:
            raise InputError(admitted.message)
        ((_, lists),) = _run((Engine.translations, [admitted], request), self.engine)
        return self._finished(admitted, lists, request)

    def decode(self, source: TreeSource, *, nbest: int = 1) -> Iterator[list[Translation]]:
        """An n-best list for each sentence, in order, as the sentences arrive.

        A bad sentence gives one empty translation, whose `problem` says what is wrong.
        """
        request = self.request.listing(nbest)

        def lists() -> Iterator[list[Translation]]:
            batching = _batching(source, self.workers)
            sentences = self._read(source)
            if request.glossary:
                sentences = request.glossary.watching(sentences, self.engine.terminology.bases)
            found = self._map(Engine.translations, sentences, request, batching)
            for sentence, own in found:
                yield self._finished(sentence, own, request)

        return lists()

    def admit(self, sentence: Sentence) -> Sentence:
        """The sentence, checked and with the zones that the options ask for."""
        if not sentence.passage:
            return self._admit(sentence)
        parts = tuple(map(self._admit, sentence.passage.parts))
        return sentence._replace(passage=sentence.passage._replace(parts=parts))

    def run(
        self, method: _Method, sentences: Iterable[Sentence], request: Request
    ) -> Iterator[Any]:
        """For tuning: one of the engine's methods on the workers, for admitted sentences.

        A line of several sentences gives one result, as its reference is one line.
        """
        results = self._map(method, sentences, request, batches)
        total = partial(about_how_many, sentences)
        for line, found in tracked(results, "Translating dev", "sentences", total):
            if not line.passage:
                yield found[0]
            elif method is Engine.translations:
                yield [concatenated(line, [best for best, *_ in found], self.engine.features)]
            elif method is Engine.rescored:
                assert request.reranking is not None
                count = max(len(own.features) for own in found)
                yield joined_candidates(found, np.append(1.0, request.reranking), count)
            else:
                yield joined_candidates(found, request.search.weights, request.nbest)

    @property
    def workers(self) -> Workers:
        with self._lock:
            if self._workers is None:
                self._workers = self._held.enter_context(self._open_workers())
            return self._workers

    def _read(self, source: TreeSource) -> Iterator[Sentence]:
        pending = self._intake.sentences(
            source, eager=self._only_brackets, markup=self._markup, reading=Reading.PASSAGE
        )
        admitted = map(self.admit, parsed(pending))
        return map(self._proxy, map(self.engine.memory.undivided, admitted))

    def _finished(
        self, line: Sentence, lists: list[list[Translation]], request: Request
    ) -> list[Translation]:
        """A line's n-best list, from the engine's for each of its sentences."""
        done = []
        for sentence, entries in zip(_parts(line), lists, strict=True):
            entries = self.engine.with_steps(sentence, request, entries)
            if self._intake.takes_running_text:
                entries = without_stray_slots(entries, sentence)
            done.append(finished(entries, self._intake))
        if not line.passage:
            return done[0]
        return joined_lists(line, done, request.nbest, self.engine.features)

    def _map(
        self, method: _Method, sentences: Iterable[Sentence], request: Request, batching: _Batching
    ) -> Iterator[tuple[Sentence, list[Any]]]:
        workers = self.workers
        budget = REMOTE_WORDS if workers.remote else self.engine.batch_words(request)
        tasks = ((method, batch, request) for batch in batching(sentences, _size, budget))
        return chain.from_iterable(workers.for_mixed().map(_run, tasks, self.engine))


def _batching(source: TreeSource, workers: Workers) -> _Batching:
    """If reading the source may stall, no sentence waits for the next."""
    if workers.remote or not is_live(source):
        return batches
    if is_path(source) or workers.jobs > 1:
        return live_batches
    # With one job the caller's own iterator is read on the caller's thread, and never early.
    return partial(batches, ready=lambda: False)


def _run(
    task: tuple[_Method, list[Sentence], Request], engine: Engine
) -> list[tuple[Sentence, list[Any]]]:
    """Each line, with a result for each of its sentences."""
    method, lines, request = task
    sentences = chain.from_iterable(map(_parts, lines))
    groups = batches(sentences, _size, engine.batch_words(request))
    found = (result for group in groups for result in method(engine, group, request))
    return [(line, list(islice(found, len(_parts(line))))) for line in lines]


def _parts(line: Sentence) -> Sequence[Sentence]:
    return line.passage.parts if line.passage else (line,)


def _size(sentence: Sentence) -> int:
    return len(sentence.tree.words) or 1
