"""A model that answers many callers at once, and learns from them as it runs."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from threading import Lock, Semaphore
from typing import NamedTuple

from tree2str.analysis.explanation import Explanation
from tree2str.api.model import Model
from tree2str.corpus.passages import Reading
from tree2str.decoding.decoder import Decoder
from tree2str.decoding.translation import Translation
from tree2str.formats.corrections import append_correction, start_corrections
from tree2str.formats.lines import FilePath, clean, tokens
from tree2str.formats.sentence import Pending, parsed
from tree2str.formats.sources import is_text
from tree2str.runtime.errors import InputError, Tree2StrError
from tree2str.runtime.gathering import Gatherer
from tree2str.runtime.twins import CAN_FORK, NoAnswer, Twin
from tree2str.syntax.building import flat_tree, from_heads
from tree2str.syntax.tree import CONSTITUENCY, DEPENDENCY, Tree
from tree2str.systems.common import guess_tables

#: A call with more characters is long, and keeps out of the batches that short ones share.
SHORT = 600
#: A tree takes about this many times the characters of its sentence.
TREE_GROWTH = 6
#: The most short calls in a batch.
BATCH_CALLS = 16
#: The long calls that run at once, and that may be running or waiting.
LONG_RUNNING, LONG_ADMITTED = 2, 32
#: A long text lets go of the parser after this many sentences.
PARSED_AT_ONCE = 16
#: As many as a cache of words holds.
WORDS_MET = 1 << 12
_LINE_WORDS = 12


class Busy(Tree2StrError):
    """Too many long calls are waiting. The same call may succeed later."""


class _Call(NamedTuple):
    texts: Sequence[str]
    nbest: int


class Service:
    """Short calls are decoded together. Long ones take turns beside them, and delay them little."""

    def __init__(self, model: Model, corrections: FilePath | None = None) -> None:
        """It starts by learning the file's corrections, and adds each new one to it."""
        self.corrections, self._teaching = corrections, Lock()
        if corrections is not None and start_corrections(corrections):
            model = model.update(corrections, jobs=1)
        self._gather = Gatherer([self._answer], most=BATCH_CALLS)
        self._twins: list[Twin] = []
        self._running, self._admitted = Semaphore(LONG_RUNNING), Semaphore(LONG_ADMITTED)
        self.model, self._decoder = model, _warmed(model)
        self._prepared: tuple[Model, Decoder] | None = None

    def meet_common_words(self) -> None:
        """Fill the caches of words, so that the first calls are as quick as later ones."""
        if self.model.intake.takes_running_text and self._is_light:
            words = _commonest(self.model, WORDS_MET)[::-1]  # The last to be met stay the longest.
            lines = [words[at : at + _LINE_WORDS] for at in range(0, len(words), _LINE_WORDS)]
            self._answer([_Call([f"{' '.join(line)}."], 1) for line in lines])

    def spread(self, jobs: int, prepare: Callable[[], None]) -> None:
        """Let up to so many processes in all decode short calls. Each new one calls `prepare`.

        Threads would gain nothing, since Python's lock is held for most of a small batch.
        Call it before any other thread uses the service.
        """
        if CAN_FORK and self._is_light:
            self._twins = [Twin(self, prepare) for _ in range(jobs - 1)]
            others = [partial(self._answer_by, twin) for twin in self._twins]
            self._gather = Gatherer([self._answer, *others], most=BATCH_CALLS)

    def translate(self, texts: Sequence[str], count: int = 1) -> list[list[str]]:
        """Up to `count` different translations of each text, best first, as running text."""
        call, size = _Call(list(map(_cleaned, texts)), count), sum(map(len, texts)) + len(texts)
        if size <= SHORT * (TREE_GROWTH if self.model.intake.needs_trees else 1):
            return self._gather(call)
        with self.long_turn():
            return self._answer([call])[0]

    def nbest(self, source: str, count: int) -> list[Translation]:
        """For a text or a tree, on the caller's thread."""
        return self._decoder.nbest(self._one_line(source), count)

    def explain(self, source: str, target: str) -> Explanation:
        source = self._one_line(source)
        (line,) = parsed(self.model.intake.sentences([source], reading=Reading.PASSAGE))
        if line.passage and len(line.passage.parts) > 1:
            raise InputError("a translation is explained one sentence at a time; give just one")
        return self.model.explain(source, _joined(target))

    def correct(self, source: str, target: str) -> None:
        """When this returns, the pair is on the disk, and every later translation uses it."""
        source, target = self._one_line(source), _joined(target)
        with self._teaching, ThreadPoolExecutor(len(self._twins) or 1) as pool:
            lessons = [
                pool.submit(own.call, Service._prepare, source, target) for own in self._twins
            ]
            self._prepare(source, target)
            if self.corrections is not None:
                append_correction(self.corrections, source, target)
            self._adopt()
            for twin, lesson in zip(self._twins, lessons, strict=True):
                try:
                    lesson.result()
                    twin.call(Service._adopt)
                except NoAnswer:
                    twin.give_up("a process could not learn a correction")

    @contextmanager
    def long_turn(self) -> Iterator[None]:
        """Wait for a turn at slow work, or raise Busy at once."""
        if not self._admitted.acquire(blocking=False):
            raise Busy(f"{LONG_ADMITTED} long requests are under way already. Try again shortly")
        try:
            with self._running:
                yield
        finally:
            self._admitted.release()

    @property
    def _is_light(self) -> bool:
        """Whether it runs no GPU, PyTorch or user's feature: none is quick, or safe to fork."""
        return self.model.intake.takes_one_core and not self._decoder.engine.reranker.features

    def _prepare(self, source: str, target: str) -> None:
        """Learn a correction, but do not use it yet: it may still fail to reach the disk."""
        model = self.model.update([source], [target], jobs=1)
        self._prepared = model, _warmed(model)

    def _adopt(self) -> None:
        assert self._prepared is not None
        self.model, self._decoder = self._prepared

    def _answer_by(self, twin: Twin, calls: Sequence[_Call]) -> list[list[list[str]]]:
        """If it fails there, it is tried here, where an error can be raised with its cause."""
        with suppress(NoAnswer):
            return twin.call(Service._answer, calls, wait=False)
        return self._answer(calls)

    def _answer(self, calls: Sequence[_Call]) -> list[list[list[str]]]:
        answers: list[list[list[str]]] = [[] for _ in calls]
        for count in {call.nbest for call in calls}:
            numbers = [number for number, call in enumerate(calls) if call.nbest == count]
            texts = [text for number in numbers for text in calls[number].texts]
            found = self._translations(texts, count)
            for number in numbers:
                answers[number] = list(islice(found, len(calls[number].texts)))
        return answers

    def _translations(self, texts: list[str], count: int) -> Iterator[list[str]]:
        lines = self._read(texts)
        lists = self._decoder.decode([line for own in lines for line in own], nbest=count)
        for own in lines:
            spelt = [self._spelt(entries) for entries in islice(lists, len(own))]
            yield spelt[0] if len(spelt) == 1 else ["\n".join(best for best, *_ in spelt)]

    def _read(self, texts: list[str]) -> list[list[Pending]]:
        """Each text's lines. Running text and a tree are one line, whatever breaks they hold."""
        intake = self.model.intake
        if intake.takes_running_text:
            return [[line] for line in intake.passages(texts, "text ", PARSED_AT_ONCE)]
        return [
            list(intake.sentences(text.split("\n") if self._is_plain(text) else [text]))
            for text in texts
        ]

    def _one_line(self, source: str) -> str:
        """A tree keeps its lines."""
        return _joined(source) if self._is_plain(source) else _cleaned(source)

    def _is_plain(self, text: str) -> bool:
        return not self.model.intake.needs_trees and is_text([text])

    def _spelt(self, entries: list[Translation]) -> list[str]:
        if problem := entries[0].problem:
            raise InputError(problem)
        return list(dict.fromkeys(map(self.model.detokenize, entries)))


def _cleaned(text: str) -> str:
    """Each line as a file's would be read."""
    return "\n".join(map(clean, text.split("\n")))


def _joined(text: str) -> str:
    return " ".join(tokens(_cleaned(text).replace("\n", " ")))


def _warmed(model: Model) -> Decoder:
    """A decoder that has loaded its kernels, its tables and any parser."""
    decoder = model.decoder(jobs=1)
    words = [*_commonest(model, _LINE_WORDS), "Zyxwabel", "unzyxwabels", "1,234.5", "."]
    if model.intake.takes_running_text:
        (sentence,) = model.intake.passages([f"{' '.join(words)} <b>{' '.join(words)}</b>"])
    else:
        (sentence,) = model.intake.sentences([_any_tree(model, words)])
    for count in (1, 2):
        model.detokenize(decoder.nbest(sentence, count)[0])
    return decoder


def _commonest(model: Model, count: int) -> list[str]:
    """Source words that are all letters, commonest first."""
    source, frequencies = model.stored.vocabularies.source, guess_tables(model.stored).frequencies
    ranked = (source[number] for number in frequencies.argsort(kind="stable")[::-1])
    return list(islice(filter(str.isalpha, ranked), count))


def _any_tree(model: Model, words: list[str]) -> Tree | str:
    """Of a kind that the model reads, and with a label that it knows."""
    if not model.intake.needs_trees:
        return " ".join(words)
    labels = [model.stored.vocabularies.labels.words[-1]] * len(words)
    if DEPENDENCY in model.stored.manifest.reads:
        return from_heads(words, labels, [-1] + [0] * (len(words) - 1), labels)
    return replace(flat_tree(words, labels), kind=CONSTITUENCY)
