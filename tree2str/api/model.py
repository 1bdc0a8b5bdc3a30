"""A trained model, as the Python API shows it."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from itertools import compress
from types import MappingProxyType
from typing import Any, Unpack

import numpy as np

from tree2str.analysis.aligner import Aligner
from tree2str.analysis.comparison import compare
from tree2str.analysis.editing import edit
from tree2str.analysis.examples import Example, Key, find_examples
from tree2str.analysis.tables import inspect
from tree2str.api.checks import TreeCheck, read_dev
from tree2str.corpus.bitext import (
    TextSource,
    name_of,
    read_bitext,
    read_pairs,
)
from tree2str.decoding.batches import translations, tune_stages
from tree2str.decoding.decoder import Translator
from tree2str.decoding.options import SearchOptions, marker_of, request_of
from tree2str.decoding.reranking import BUILT_IN, Feature
from tree2str.decoding.translation import Translation
from tree2str.display.table import Table
from tree2str.formats.lines import FilePath
from tree2str.formats.links import Links
from tree2str.formats.sentence import Sentence, parsed
from tree2str.formats.trees import TreeLike, TreeSource
from tree2str.lm.arpa import write_arpa
from tree2str.runtime.cluster import open_workers
from tree2str.runtime.errors import InputError, ModelError, require_range
from tree2str.runtime.jit import importing_numba
from tree2str.runtime.workers import Workers, worker_count
from tree2str.store.folder import read_folder, write_folder
from tree2str.store.parts import Parts
from tree2str.syntax.tree import CONSTITUENCY, MAX_WORDS
from tree2str.systems.searchers import Request
from tree2str.systems.weights import DEFAULT_WEIGHTS
from tree2str.text.tokenizers import NONE, Tokenizer
from tree2str.tuning.metrics import References
from tree2str.tuning.tuner import TuningSettings

_PLAIN = Tokenizer("und")


class Model:
    """A trained system. Several threads may translate with one model."""

    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._check = TreeCheck(parts)
        self._own: dict[str, Feature] = {}
        self.weights = parts.manifest.get("weights", {})

    def __repr__(self) -> str:
        return f"<tree2str {self.system} model of {self.summary['training']['pairs']} pairs>"

    @property
    def system(self) -> str:
        return self._parts.system

    @property
    def summary(self) -> dict[str, Any]:
        """The system, its settings and weights, and how training and tuning went."""
        return self._parts.manifest | {"weights": dict(self.weights)}

    @property
    def weights(self) -> Mapping[str, float]:
        """Each feature's weight. Assign a whole mapping to change them."""
        return MappingProxyType(self._weights)

    @weights.setter
    def weights(self, weights: Mapping[str, float]) -> None:
        names = [*DEFAULT_WEIGHTS[self.system], *self._parts.manifest["reranking"]]
        self._weights = _checked(weights, names)

    def translate(self, sentence: TreeLike, **options: Unpack[SearchOptions]) -> Translation:
        """The best translation of one tree, or of plain text if the model takes that."""
        return self.nbest(sentence, 1, **options)[0]

    def nbest(
        self, sentence: TreeLike, count: int, **options: Unpack[SearchOptions]
    ) -> list[Translation]:
        """Up to `count` different translations, best first."""
        (found,) = self.decode([sentence], nbest=count, jobs=1, **options)
        if found[0].problem:
            raise InputError(found[0].problem)
        return found

    def decode(
        self,
        source: TreeSource,
        *,
        nbest: int = 1,
        jobs: int | None = None,
        cluster: str | None = None,
        **options: Unpack[SearchOptions],
    ) -> Iterator[list[Translation]]:
        """An n-best list for each sentence, in order, as the sentences arrive.

        A bad sentence gives one empty translation, whose `problem` says what is wrong.
        """
        request, translator = self._request(nbest, options), self._translator
        eager, markup = self._parts.kinds == (CONSTITUENCY,), options.get("markup", False)
        arriving = parsed(self._parts.intake.sentences(source, eager, markup))
        sentences = map(self._admission(request, options), arriving)
        worker_count(jobs)

        def run() -> Iterator[list[Translation]]:
            with open_workers(jobs, cluster) as workers:
                yield from translations(translator, sentences, request, workers, source)

        return run()

    def detokenize(self, translation: Translation) -> str:
        """A translation as running text, by the model's tokeniser or else the plain Moses rules."""
        tokenizer = self._parts.intake.tokenizer
        return (_PLAIN if tokenizer.language == NONE else tokenizer).join(translation.words)

    def align(
        self,
        tree: TreeLike,
        target: str | Sequence[str],
        *,
        method: str = "combined",
        symmetrize: str = "posterior",
    ) -> Links:
        """The (source position, target position) links of one pair."""
        pairs = [tree], [target]
        ((links, problem),) = self.align_all(*pairs, method=method, symmetrize=symmetrize, jobs=1)
        if problem:
            raise InputError(problem)
        return links

    def align_all(
        self,
        source: TreeSource,
        target: TextSource,
        *,
        method: str = "combined",
        symmetrize: str = "posterior",
        jobs: int | None = None,
    ) -> Iterator[tuple[Links, str]]:
        """For each pair, its links and what is wrong with it, if anything is."""
        aligner = Aligner(self._parts, method, symmetrize)
        intake = self._parts.intake
        pending, targets = read_pairs(source, target, intake, strict=False)
        sentences = list(parsed(pending))
        trees = [self._check(sentence).tree for sentence in sentences]
        usable = [
            bool(t) and 0 < len(words) <= MAX_WORDS for t, words in zip(trees, targets, strict=True)
        ]
        found = aligner.align(list(compress(trees, usable)), list(compress(targets, usable)), jobs)
        for index, sentence in enumerate(sentences):
            problem = sentence.problem and sentence.message
            if sentence.lattice:
                raise InputError(f"{sentence.place}: a lattice cannot be aligned")
            if len(targets[index]) > MAX_WORDS:
                place = f"{name_of(target, 'the target')}:{index + 1}"
                problem = f"{place}: the sentence is over the limit of {MAX_WORDS} words"
            yield next(found) if usable[index] else [], problem

    def add_feature(self, function: Feature, weight: float | None = None, name: str = "") -> None:
        """Rerank with function(translation) too. `tune` finds its weight, which starts at 0.

        A saved model keeps the name and weight but never the code, so add it again after `load`.
        """
        name, known = name or getattr(function, "__name__", ""), self._parts.manifest["reranking"]
        if not name.isidentifier() or name in (*DEFAULT_WEIGHTS[self.system], *BUILT_IN):
            raise InputError(f"a feature needs a name of its own, as a function's, not {name!r}")
        weights = {name: 0.0, **self._weights} | ({} if weight is None else {name: weight})
        self._weights = _checked(weights, [*dict.fromkeys([*self._weights, name])])
        self._parts.manifest["reranking"] = [*dict.fromkeys([*known, name])]
        self._own[name] = function
        self.__dict__.pop("_translator", None)

    def tune(
        self,
        source: TreeSource,
        *references: TextSource,
        metric: str = TuningSettings.metric,
        optimizer: str = TuningSettings.optimizer,
        rounds: int = TuningSettings.rounds,
        nbest: int = TuningSettings.nbest,
        seed: int = 0,
        skip_bad: bool = False,
        jobs: int | None = None,
        cluster: str | None = None,
        **options: Unpack[SearchOptions],
    ) -> float:
        """Fit the weights to a dev set, and return its score. Call `save` to keep them."""
        settings = TuningSettings(metric, optimizer, rounds, nbest, seed)
        self._request(nbest, options)
        markup = options.get("markup", False)
        dev = read_dev(source, references, skip_bad, self._parts.intake, markup)
        with open_workers(jobs, cluster) as workers:
            return self.fit_weights(*dev, settings, options, workers, cautious=True)

    def fit_weights(
        self,
        sentences: list[Sentence],
        references: Sequence[References],
        settings: TuningSettings,
        options: SearchOptions,
        workers: Workers,
        cautious: bool = False,
    ) -> float:
        """`tune`, for a dev set that has been read."""
        request, translator = self._request(settings.nbest, options), self._translator
        sentences = list(map(self._admission(request, options), sentences))
        tuned = tune_stages(translator, sentences, references, request, settings, workers, cautious)
        self.weights = dict(zip(translator.features, tuned.weights.tolist(), strict=True))
        self._parts.manifest["tuning"] = asdict(settings) | {"scores": tuned.scores}
        return tuned.scores[-1] if translator.reranker.features else max(tuned.scores)

    def table(
        self,
        name: str,
        query: str | None = None,
        *,
        top: int | None = None,
        min_count: float = 0,
        against: "Model | None" = None,
        sentences: bool = True,
    ) -> Table:
        """The rows of `reorder`, `insert`, `translate` or `rules`, most frequent first.

        `against` adds another model's figures and sorts by the difference. Without `sentences`,
        rules that were seen once or spell out a training sentence are left out.
        """
        if top is not None:
            require_range("top", top, 1, sys.maxsize)
        if against is None:
            return inspect(self._parts, name, query, top, min_count, sentences)
        if name == "rules":
            raise InputError("rules cannot be compared; choose reorder, insert or translate")
        return compare(self.table(name, query), against.table(name, query), top, min_count)

    def examples(
        self, source: TreeSource, target: TextSource, *, jobs: int | None = None
    ) -> dict[Key, list[Example]]:
        """For rows of the reorder table, a few pairs of a bitext that show them."""
        bitext = read_bitext(source, target, skip_bad=True, intake=self._parts.intake)
        self._check(Sentence(bitext.trees[0], name_of(source, "the examples")))
        return find_examples(self._parts, bitext, jobs)

    def edit(self, table: str, path: FilePath) -> "Model":
        """A new model, with the probabilities of an exported table that has been changed."""
        edited = Model(edit(Parts(self.summary, self._parts.arrays), table, path))
        edited._own = dict(self._own)
        return edited

    def arpa(self) -> Iterator[str]:
        """The lines of the language model's ARPA file."""
        return write_arpa(self._parts.language_model("lm"), self._parts.vocabularies.target)

    def preorder_rules(self) -> list[str]:
        """The lines of its pre-orderer's rule file."""
        if not self._parts.preordering or self._parts.preordering.bracketing:
            raise InputError(
                "this model has no pre-ordering rules; "
                "`train --preorder` learns them from trees, chunks or tags"
            )
        return self._parts.preordering.rules.split("\n")

    def save(self, folder: FilePath) -> None:
        """Write the model. The folder must be new, empty, or a model, which is then replaced."""
        write_folder(folder, self.summary, self._parts.arrays)

    @cached_property
    def _translator(self) -> Translator:
        with importing_numba():  # Most of the time goes to the arrays' checksums.
            return Translator(self._parts, dict(self._own))

    def _admission(
        self, request: Request, options: SearchOptions
    ) -> Callable[[Sentence], Sentence]:
        """What checks each sentence before it joins a batch, and marks its clauses."""
        mark = marker_of(self._parts, options)

        def admit(sentence: Sentence) -> Sentence:
            if sentence.lattice and request.glossary:
                raise InputError(f"{sentence.place}: a glossary cannot be applied to a lattice")
            return mark(self._check(sentence))

        return admit

    def _request(self, nbest: int, options: SearchOptions) -> Request:
        weights = np.array([self._weights[name] for name in self._translator.features])
        return request_of(self._parts, weights, nbest, options)


def _checked(weights: Mapping[str, float], names: Sequence[str]) -> dict[str, float]:
    if not isinstance(weights, Mapping) or set(weights) != set(names):
        raise InputError(f"the weights must name exactly these features: {', '.join(names)}")
    for name, value in weights.items():
        if not isinstance(value, int | float) or not abs(value) < 1e12:
            raise InputError(f"the weight of {name} must be a finite number, not {value!r}")
    return {name: float(weights[name]) for name in names}


def load(folder: FilePath) -> Model:
    """Open a model folder. No code in it is ever run."""
    manifest, arrays = read_folder(folder)
    try:
        return Model(Parts(manifest, arrays))
    except InputError as error:
        raise ModelError(f"the manifest in {folder} is damaged: {error}") from None
