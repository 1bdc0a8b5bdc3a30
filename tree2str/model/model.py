"""The Python API: `train`, `load`, and the model that they give."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from itertools import compress
from types import MappingProxyType
from typing import Any

import numpy as np

from tree2str.corpus.bitext import (
    LinkSource,
    TextSource,
    name_of,
    read_bitext,
    read_pairs,
    read_text,
)
from tree2str.corpus.lines import FilePath, display_name, read_lines
from tree2str.corpus.links import Links
from tree2str.corpus.sentence import Sentence
from tree2str.corpus.trees import TreeLike, TreeSource, as_tree, read_sentences
from tree2str.corpus.vocabulary import Vocabulary
from tree2str.lm.arpa import read_arpa, write_arpa
from tree2str.model.aligner import Aligner
from tree2str.model.checks import TreeCheck, read_dev, require_kind
from tree2str.model.folder import read_folder, write_folder
from tree2str.model.inspection import inspect
from tree2str.model.parts import Parts
from tree2str.model.settings import DEFAULT_BEAMS, MAX_BEAM, MAX_NBEST, Settings
from tree2str.model.table import Table
from tree2str.model.training import learn
from tree2str.model.translator import Translation, Translator
from tree2str.model.weights import DEFAULT_WEIGHTS
from tree2str.runtime.arrays import Array
from tree2str.runtime.errors import InputError, ModelError, require_range
from tree2str.runtime.workers import ordered_map, worker_count
from tree2str.syntax.heads import HeadRules, default_head_rules
from tree2str.syntax.tree import MAX_WORDS
from tree2str.tuning.candidates import Candidates
from tree2str.tuning.tuner import TuningSettings, tune

log = logging.getLogger(__name__)


class Model:
    """A trained system. Several threads may translate with one model."""

    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._check = TreeCheck(parts)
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
        names = DEFAULT_WEIGHTS[self.system]
        if not isinstance(weights, Mapping) or set(weights) != set(names):
            raise InputError(f"the weights must name exactly these features: {', '.join(names)}")
        for name, value in weights.items():
            if not isinstance(value, int | float) or not abs(value) < 1e12:
                raise InputError(f"the weight of {name} must be a finite number, not {value!r}")
        self._weights = {name: float(weights[name]) for name in names}

    def translate(
        self, tree: TreeLike, *, beam: int | None = None, mbr: bool = False
    ) -> Translation:
        """The best translation of one parsed sentence."""
        return self.nbest(tree, 1, beam=beam, mbr=mbr)[0]

    def nbest(
        self, tree: TreeLike, count: int, *, beam: int | None = None, mbr: bool = False
    ) -> list[Translation]:
        """Up to `count` different translations, best first."""
        (found,) = self.decode([as_tree(tree)], nbest=count, beam=beam, mbr=mbr, jobs=1)
        return found

    def decode(
        self,
        source: TreeSource,
        *,
        nbest: int = 1,
        beam: int | None = None,
        mbr: bool = False,
        jobs: int | None = None,
    ) -> Iterator[list[Translation]]:
        """An n-best list for each sentence, in order, as the sentences arrive.

        A bad sentence gives one empty translation, whose `problem` says what is wrong.
        """
        require_range("nbest", nbest, 1, MAX_NBEST)
        width, translator, weights = self._beam(beam), self._translator, self._vector()

        def translate(sentence: Sentence) -> list[Translation]:
            found = translator.translate(sentence.tree, weights, width, nbest, mbr)
            return [replace(found[0], problem=sentence.message)] if sentence.problem else found

        return ordered_map(translate, map(self._check, read_sentences(source)), worker_count(jobs))

    def align(
        self,
        tree: TreeLike,
        target: str | Sequence[str],
        *,
        method: str = "combined",
        symmetrize: str = "posterior",
    ) -> Links:
        """The (source position, target position) links of one pair."""
        pairs = [as_tree(tree)], [target]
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
        sentences, targets = read_pairs(source, target)
        trees = [self._check(sentence).tree for sentence in sentences]
        usable = [
            bool(t) and 0 < len(words) <= MAX_WORDS for t, words in zip(trees, targets, strict=True)
        ]
        found = aligner.align(list(compress(trees, usable)), list(compress(targets, usable)), jobs)
        for index, sentence in enumerate(sentences):
            problem = sentence.problem and sentence.message
            if len(targets[index]) > MAX_WORDS:
                place = f"{name_of(target, 'the target')}:{index + 1}"
                problem = f"{place}: the sentence is over the limit of {MAX_WORDS} words"
            yield next(found) if usable[index] else [], problem

    def tune(
        self,
        source: TreeSource,
        *references: TextSource,
        metric: str = TuningSettings.metric,
        optimizer: str = TuningSettings.optimizer,
        rounds: int = TuningSettings.rounds,
        nbest: int = TuningSettings.nbest,
        beam: int | None = None,
        seed: int = 0,
        skip_bad: bool = False,
        jobs: int | None = None,
    ) -> float:
        """Fit the weights to a dev set, and return its score. Call `save` to keep them."""
        settings = TuningSettings(metric, optimizer, rounds, nbest, seed)
        width, translator = self._beam(beam), self._translator
        sentences, wanted = read_dev(source, references, skip_bad)
        trees = [self._check(sentence).tree for sentence in sentences]

        def decode(weights: Array, count: int) -> Iterator[Candidates]:
            return ordered_map(
                lambda t: translator.candidates(t, weights, width, count), trees, jobs
            )

        tuned = tune(decode, wanted, self._vector(), settings)
        self.weights = dict(zip(translator.features, tuned.weights.tolist(), strict=True))
        self._parts.manifest["tuning"] = asdict(settings) | {"scores": tuned.scores}
        return max(tuned.scores)

    def table(
        self, name: str, query: str | None = None, *, top: int | None = None, min_count: float = 0
    ) -> Table:
        """The rows of `reorder`, `insert`, `translate` or `rules`, most frequent first."""
        return inspect(self._parts, name, query, top, min_count)

    def arpa(self) -> Iterator[str]:
        """The lines of the language model's ARPA file."""
        return write_arpa(self._parts.language_model("lm"), self._parts.vocabularies.target)

    def save(self, folder: FilePath) -> None:
        """Write the model. The folder must be new, empty, or a model, which is then replaced."""
        write_folder(folder, self.summary, self._parts.arrays)

    @cached_property
    def _translator(self) -> Translator:
        return Translator(self._parts)

    def _vector(self) -> Array:
        weights = self._weights
        return np.array([weights[name] for name in self._translator.features])

    def _beam(self, beam: int | None) -> int:
        width = DEFAULT_BEAMS[self.system] if beam is None else beam
        require_range("beam", width, 1, MAX_BEAM)
        return width


def load(folder: FilePath) -> Model:
    """Open a model folder. No code in it is ever run."""
    manifest, arrays = read_folder(folder)
    try:
        return Model(Parts(manifest, arrays))
    except InputError as error:
        raise ModelError(f"the manifest in {folder} is damaged: {error}") from None


def train(
    source: TreeSource,
    target: TextSource,
    *,
    system: str | None = None,
    dev: tuple[TreeSource, TextSource] | None = None,
    transforms: str = Settings.transforms,
    alignment: LinkSource | None = None,
    iterations: int = Settings.iterations,
    lm: FilePath | None = None,
    lm_text: TextSource | None = None,
    lm_order: int = Settings.lm_order,
    head_rules: FilePath | None = None,
    seed: int = 0,
    skip_bad: bool = False,
    jobs: int | None = None,
) -> Model:
    """Learn from parsed sentences and their translations, each a file or a list.

    All input is checked before the long work starts. With `dev`, the weights are tuned at the end.
    """
    settings = Settings(system, transforms, iterations, lm_order, seed)
    workers = worker_count(jobs)
    if lm is not None and lm_text is not None:
        raise InputError("give either a finished language model or text to train one on, not both")
    heads = default_head_rules()
    if head_rules is not None:
        heads = HeadRules("\n".join(read_lines(head_rules)), display_name(head_rules))
    bitext = read_bitext(source, target, alignment, skip_bad)
    log.info("Read %d pairs%s", len(bitext.trees), _aside(bitext.set_aside))
    if dev is not None:
        dev_sentences, dev_references = read_dev(dev[0], dev[1:], skip_bad)
        require_kind(dev_sentences[0], bitext.trees[0].kind)
    extra = [words for words in read_text(lm_text) if words] if lm_text is not None else []
    given = read_arpa(lm, Vocabulary.of(bitext.targets)) if lm is not None else None
    model = Model(learn(bitext, settings, heads, extra, given, workers))
    log.info("Trained a %s model%s", model.system, _aside(model.summary["training"]["set_aside"]))
    del bitext
    if dev is not None:
        model.tune(dev_sentences, [only for (only,) in dev_references], seed=seed, jobs=workers)
    return model


def _aside(counts: Mapping[str, int]) -> str:
    reasons = ", ".join(f"{count} {reason}" for reason, count in counts.items())
    return reasons and f"; set aside: {reasons}"
