"""A trained model, as the Python API shows it."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from numbers import Real
from types import MappingProxyType
from typing import Any, Unpack

from tree2str.analysis.aligner import Aligner
from tree2str.analysis.editing import edit
from tree2str.analysis.examples import Example, Key, LinkedPairs, reorder_examples
from tree2str.analysis.explainer import Explainer
from tree2str.analysis.explanation import Explanation
from tree2str.analysis.inspection import Inspected, Inspection
from tree2str.analysis.tables import table_names
from tree2str.api.teaching import update
from tree2str.corpus.bitext import TargetSource, TextSource, name_of, read_bitext, read_pairs
from tree2str.corpus.dev import read_dev
from tree2str.corpus.intake import Intake
from tree2str.corpus.passages import Reading
from tree2str.decoding.admission import TreeCheck
from tree2str.decoding.decoder import Decoder
from tree2str.decoding.documents import fill
from tree2str.decoding.engine import Engine
from tree2str.decoding.glossaries import Glossaries
from tree2str.decoding.options import SearchOptions, given_options
from tree2str.decoding.passages import as_running_text
from tree2str.decoding.reranking import BUILT_IN, Feature
from tree2str.decoding.searchers import search_features
from tree2str.decoding.translation import Translation
from tree2str.display.table import Table
from tree2str.formats.kinds import open_document
from tree2str.formats.lines import FilePath, clean, tokens
from tree2str.formats.links import Links
from tree2str.formats.output import write_file
from tree2str.formats.overwriting import check_outputs
from tree2str.formats.sentence import Sentence, parsed
from tree2str.formats.trees import TreeLike, TreeSource
from tree2str.lexicon.terms import Terms
from tree2str.lm.arpa import write_arpa
from tree2str.lm.ngrams import LanguageModel
from tree2str.preorder.methods import Preordering
from tree2str.runtime.cluster import open_workers
from tree2str.runtime.errors import InputError, ModelError, require_range
from tree2str.runtime.jit import importing_numba
from tree2str.runtime.workers import ordered_map, worker_count
from tree2str.store.manifest import write_model
from tree2str.store.stored import StoredModel
from tree2str.syntax.tree import TEXT
from tree2str.systems import registry
from tree2str.systems.listing import Query
from tree2str.systems.opening import open_model
from tree2str.text.compounds import word_numbers
from tree2str.training.tuning import adapted_to, tune_weights
from tree2str.tuning.tuner import TuningSettings


class Model:
    """A trained system. Several threads may translate with one model.

    `stored`, `intake` and `linked_pairs` are for the rest of the package, not the documented API.
    """

    def __init__(self, stored: StoredModel, intake: Intake | None = None) -> None:
        """`intake` spares loading the parser again after training."""
        manifest = stored.manifest
        self.stored, self._system = stored, registry.find(manifest.system)
        intake = intake or Intake(
            parsing=manifest.parser,
            language=manifest.tokenizer,
            unparsed=TEXT in self._system.reads,
            source_language=manifest.source_tokenizer,
        )
        self.intake = intake.knowing(stored)
        self.name = ""  # what a comparison calls it; `load` gives it its folder's
        self._check = TreeCheck(stored)
        self._glossaries = Glossaries(self.intake)
        self._functions: dict[str, Feature] = {}
        self.weights = manifest.weights

    def __repr__(self) -> str:
        return f"<tree2str {self.system} model of {self.stored.manifest.training.pairs} pairs>"

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is whole, and prepares itself again when it is first used."""
        return Model, (self.stored,), {"_functions": dict(self._functions)}

    @property
    def system(self) -> str:
        return self._system.name

    @property
    def summary(self) -> dict[str, Any]:
        """A copy of its system, settings and weights, and of how training and tuning went."""
        return self.stored.manifest.entries()

    @property
    def tables(self) -> Mapping[str, str]:
        """The names that `table` takes, and what each table holds."""
        return table_names(self._system, self.stored)

    @property
    def weights(self) -> Mapping[str, float]:
        """Each feature's weight. Assign a whole mapping to change them."""
        return MappingProxyType(self.stored.manifest.weights)

    @weights.setter
    def weights(self, weights: Mapping[str, float]) -> None:
        names = [*search_features(self._system, self.stored), *self.stored.manifest.reranking]
        self.stored = self.stored.with_manifest(weights=_checked(weights, names))

    def decoder(
        self,
        *,
        jobs: int | None = None,
        cluster: str | None = None,
        **options: Unpack[SearchOptions],
    ) -> Decoder:
        """The model with today's weights, prepared to translate many times with these options."""
        worker_count(jobs)
        given = given_options(self._system, options)
        if "glossary" in given:
            given["glossary"] = self._glossaries.read(given["glossary"])
        return Decoder(
            engine=self._engine,
            stored=self.stored,
            intake=self.intake,
            check=self._check,
            options=given,
            open_workers=partial(open_workers, jobs, cluster),
        )

    def translate(self, sentence: TreeLike, **options: Unpack[SearchOptions]) -> Translation:
        """The best translation of one tree, or of plain text if the model takes that."""
        return self.decoder(jobs=1, **options).translate(sentence)

    def nbest(
        self, sentence: TreeLike, count: int, **options: Unpack[SearchOptions]
    ) -> list[Translation]:
        """Up to `count` different translations, best first."""
        return self.decoder(jobs=1, **options).nbest(sentence, count)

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
        decoder = self.decoder(jobs=jobs, cluster=cluster, **options)
        lists = decoder.decode(source, nbest=nbest)

        def then_close() -> Iterator[list[Translation]]:
            with decoder:
                yield from lists

        return then_close()

    def tokenize(self, text: str) -> list[str]:
        """A line of the target language as the model's words, each in its true case."""
        if not isinstance(text, str):
            raise InputError(f"tokenize takes one line of text, not {type(text).__name__}")
        return list(self.intake.tokenizer.tokenize(text))

    def translate_document(
        self,
        source: FilePath,
        output: FilePath,
        *,
        jobs: int | None = None,
        cluster: str | None = None,
        **options: Unpack[SearchOptions],
    ) -> list[Translation]:
        """Copy a PO or XLIFF file, with its empty targets filled in and marked for review.

        Returns their translations. One that has a `problem` is left empty in the file.
        """
        if not self.intake.takes_running_text:
            raise InputError(
                f"{source} can be filled in only by a model of running text: train with --parser "
                f"or --tokenize-source. `tree2str prepare {source} -o FOLDER` writes its pairs"
            )
        check_outputs([output], inputs=[source])
        document = open_document(source)
        with self.decoder(jobs=jobs, cluster=cluster, **options) as decoder:
            content, translations = fill(document, decoder, self.intake)
        write_file(output, content)
        return translations

    def detokenize(self, translation: Translation | Sequence[str]) -> str:
        """A translation, or a list of words such as `tokenize` gives, as running text."""
        if isinstance(translation, Translation):
            return as_running_text(translation, self.intake)
        words = tokens(translation) if isinstance(translation, str) else list(translation)
        if not all(isinstance(word, str) for word in words):
            raise InputError("detokenize takes one translation, or a list of words")
        return self.intake.tokenizer.detokenize(words)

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
        aligner = Aligner(self.stored, method, symmetrize)
        pending, targets = read_pairs(source, target, self.intake, strict=False)
        sentences = list(map(self._check, parsed(pending)))
        found = aligner.align_all(sentences, targets, name_of(target, "the target"), jobs)
        for (links, problem), parts in zip(found, targets, strict=True):
            numbers = word_numbers(parts)  # A link to a compound's part is one to the whole.
            yield sorted({(i, numbers[j]) for i, j in links}), problem

    def explain(
        self, sentence: TreeLike, target: str | Sequence[str], **options: Unpack[SearchOptions]
    ) -> Explanation:
        """Whether the model can translate the sentence so, and why it does or does not."""
        (explanation,) = self.explain_all([sentence], [target], jobs=1, **options)
        if explanation.problem:
            raise InputError(explanation.problem)
        return explanation

    def explain_all(
        self,
        source: TreeSource,
        target: TextSource,
        *,
        jobs: int | None = None,
        **options: Unpack[SearchOptions],
    ) -> Iterator[Explanation]:
        """`explain` for each pair. A bad pair's has no verdict, and its `problem` says why."""
        decoder, markup = self.decoder(jobs=jobs, **options), bool(options.get("markup"))
        pending, targets = read_pairs(
            source, target, self.intake, markup=markup, reading=Reading.PASSAGE
        )
        pairs = zip(map(decoder.admit, parsed(pending)), targets, strict=True)
        explain = Explainer(self.stored, decoder, self.intake.tokenizer.caser).explain
        return ordered_map(lambda pair: explain(*pair), pairs, worker_count(jobs))

    def add_feature(self, function: Feature, weight: float | None = None, name: str = "") -> None:
        """Rerank with function(translation) too. `tune` finds its weight, which starts at 0.

        A saved model keeps the name and weight but never the code, so add it again after `load`.
        """
        name = name or getattr(function, "__name__", "")
        taken = (*search_features(self._system, self.stored), *BUILT_IN)
        if not name.isidentifier() or name in taken:
            raise InputError(f"a feature needs a name of its own, as a function's, not {name!r}")
        weights = dict(self.weights)
        weights[name] = weights.get(name, 0.0) if weight is None else weight
        self.stored = self.stored.with_manifest(
            weights=_checked(weights, list(weights)),
            reranking=list(dict.fromkeys([*self.stored.manifest.reranking, name])),
        )
        self._functions[name] = function
        self.__dict__.pop("_engine", None)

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
        dev = read_dev(source, references, skip_bad, self.intake, bool(options.get("markup")))
        start = self._derived(adapted_to(dev, self.stored))
        with start.decoder(jobs=jobs, cluster=cluster, **options) as decoder:
            self.stored, score = tune_weights(start.stored, decoder, dev, settings, cautious=True)
        self.__dict__.pop("_engine", None)  # It holds the tables of the last tuning.
        return score

    def table(
        self,
        name: str,
        query: str | None = None,
        *,
        by: str | None = None,
        top: int | None = None,
        min_count: float = 0,
        outcomes: int | None = None,
        against: "Model | Iterable[Model] | None" = None,
        examples: tuple[TreeSource, TextSource] | None = None,
        sentences: bool = True,
        jobs: int | None = None,
    ) -> Table:
        """The rows of `order`, `reorder`, `insert`, `translate` or `rules`, most frequent first.

        `by` divides the rows of `order`. `outcomes` is the most rows to give of each distribution.
        `against` sets other models' figures beside this one's. `examples` is a bitext, from which
        each row of `order` or `reorder` quotes some pairs. Without `sentences`, rules that were
        seen once or spell out a training sentence are left out.
        """
        for option, value in (("top", top), ("outcomes", outcomes)):
            if value is not None:
                require_range(option, value, 1, sys.maxsize)
        inspection = Inspection(
            name=name,
            query=Query(tokens(clean(query or "")), sentences),
            by=by,
            top=top,
            min_count=min_count,
            outcomes=outcomes,
        )
        others = [against] if isinstance(against, Model | str) else list(against or ())
        if others and examples:
            raise InputError("examples are of one model's rows; leave out --against")
        if others:
            return inspection.across(_by_name([self, *others]))
        pairs = partial(self.linked_pairs, *examples, jobs) if examples else None
        return inspection.of(Inspected(self._system, self.stored), pairs)

    def examples(
        self, source: TreeSource, target: TextSource, *, jobs: int | None = None
    ) -> dict[Key, list[Example]]:
        """For rows of the reorder table, a few pairs of a bitext that show them."""
        return reorder_examples(self._system, partial(self.linked_pairs, source, target, jobs))

    def linked_pairs(self, source: TreeSource, target: TextSource, jobs: int | None) -> LinkedPairs:
        bitext = read_bitext(source, target, skip_bad=True, intake=self.intake)
        self._check(Sentence(bitext.trees[0], name_of(source, "the examples")))
        return LinkedPairs(self.stored, bitext, jobs)

    def edit(self, table: str, path: FilePath) -> "Model":
        """A new model, with the probabilities of an exported table that has been changed."""
        return self._derived(edit(self._system, self.stored, table, path))

    def update(
        self,
        source: TreeSource | None = None,
        target: TargetSource | None = None,
        *,
        dictionary: Terms | None = None,
        glossary: Terms | None = None,
        skip_bad: bool = False,
        jobs: int | None = None,
    ) -> "Model":
        """A new model that has learned these corrections, and holds these terms too."""
        stored = update(
            self.stored,
            self.intake,
            source,
            target,
            dictionary=dictionary,
            glossary=glossary,
            skip_bad=skip_bad,
            jobs=jobs,
        )
        return self._derived(stored)

    def arpa(self) -> Iterator[str]:
        """The lines of the language model's ARPA file."""
        return write_arpa(self.stored.table("lm", LanguageModel), self.stored.vocabularies.target)

    def preorder_rules(self) -> list[str]:
        """The lines of its pre-orderer's rule file."""
        preordering = self.stored.table("preordering", Preordering | None)
        if not preordering or preordering.bracketing:
            raise InputError(
                "this model has no pre-ordering rules; "
                "`train --preorder` learns them from trees, chunks or tags"
            )
        return preordering.rules.split("\n")

    def save(self, folder: FilePath) -> None:
        """Write the model. The folder must be new, empty, or a model, which is then replaced."""
        write_model(folder, self.stored.manifest, self.stored.arrays)

    def _derived(self, stored: StoredModel) -> "Model":
        """A new model of these tables, with this one's parser and added features."""
        model = Model(stored, self.intake)
        model._functions = dict(self._functions)
        return model

    @cached_property
    def _engine(self) -> Engine:
        with importing_numba():  # Most of the time goes to the arrays' checksums.
            return Engine(self._system, self.stored, self._functions)


def _by_name(models: Sequence[Model]) -> dict[str, Inspected]:
    """Models to compare. One with no name of its own is numbered."""
    if not all(isinstance(model, Model) for model in models):
        raise InputError("`against` takes a model or several, as `tree2str.load` gives them")
    names = [model.name for model in models]
    return {
        name if name and names.count(name) == 1 else f"{name or 'model'} {number}": Inspected(
            registry.find(model.system), model.stored
        )
        for number, (name, model) in enumerate(zip(names, models, strict=True), 1)
    }


def _checked(weights: Mapping[str, float], names: Sequence[str]) -> dict[str, float]:
    if not isinstance(weights, Mapping) or set(weights) != set(names):
        raise InputError(f"the weights must name exactly these features: {', '.join(names)}")
    for name, value in weights.items():
        if not isinstance(value, Real) or not abs(value) < 1e12:
            raise InputError(f"the weight of {name} must be a finite number, not {value!r}")
    return {name: float(weights[name]) for name in names}


def load(folder: FilePath) -> Model:
    """Open a model folder. No code in it is ever run."""
    stored = open_model(folder)
    try:
        model = Model(stored)
    except InputError as error:
        raise ModelError(f"the manifest in {folder} is damaged: {error}") from None
    model.name = os.path.normpath(folder)
    return model
