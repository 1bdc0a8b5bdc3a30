"""The stages of training: encode the corpus, link its words, and let the system learn from that."""

import hashlib
import logging
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

from tree2str.align.aligned import Aligned
from tree2str.align.bound import bound_words
from tree2str.align.hints import hints_of, with_entries_whole
from tree2str.align.models import WordModels
from tree2str.corpus.bitext import RawBitext
from tree2str.corpus.dev import DevSet, warn_of_overlap
from tree2str.corpus.intake import Intake
from tree2str.decoding.admission import require_kind
from tree2str.decoding.drafts import DRAFT, draft_weight
from tree2str.decoding.reranking import DEFAULT_WEIGHTS as RERANKING_WEIGHTS
from tree2str.decoding.reranking import NEURAL_LENGTH_WEIGHT
from tree2str.formats.sentence import Unparsed
from tree2str.lexicon.absorption import Absorption
from tree2str.lexicon.counting import Counting
from tree2str.lexicon.guesser import GuessTables
from tree2str.lexicon.learning import learn_guessing
from tree2str.lexicon.mark_learning import learn_marks
from tree2str.lexicon.marks import Marks
from tree2str.morphology.endings import learn_endings
from tree2str.morphology.person import learn_persons
from tree2str.morphology.variants import WEIGHTS as ENDING_WEIGHTS
from tree2str.neural.tasks import FORWARD
from tree2str.runtime.arrays import Array, Ragged
from tree2str.runtime.heap import release_memory
from tree2str.runtime.stash import Stash
from tree2str.runtime.workers import Workers
from tree2str.store.manifest import Manifest, TrainingRecord, current_versions
from tree2str.store.stored import StoredModel, pack_tables
from tree2str.syntax.heads import HeadRules
from tree2str.syntax.tree import PARSED, TAGGED
from tree2str.systems.inflecting import ENDINGS
from tree2str.systems.lesson import SMALL_CORPUS, Corpus, Lesson, start_stage
from tree2str.systems.person import PERSON
from tree2str.systems.person import STRENGTH as PERSON_STRENGTH
from tree2str.systems.system import System
from tree2str.training.cases import learn_cases
from tree2str.training.compaction import round_arrays, with_likely_pairs
from tree2str.training.context import Context, learn_context
from tree2str.training.language import Language, LanguageInput, learn_language
from tree2str.training.links import Alignment, learn_alignment
from tree2str.training.networks import Network, learn_neural
from tree2str.training.spelling import has_whole_words, spelling_tables
from tree2str.training.terms import GivenTerms, with_terms

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Plan:
    """All that training has been given besides the bitext, read and checked."""

    system: System
    heads: HeadRules
    intake: Intake
    language: LanguageInput
    reranking: tuple[str, ...]
    dev: DevSet | None
    seed: int
    terms: GivenTerms = GivenTerms()

    @property
    def neural(self) -> bool:
        return FORWARD.name in self.reranking

    def inputs(self, raw: RawBitext) -> Iterator[str]:
        """What the stages depend on, except the dev set: correcting that must cost no work."""
        yield from (*self.system.inputs(), self.heads.text, str(self.seed))
        yield str(bool(self.reranking))  # A model that reranks keeps more of Model 1.
        sentences = chain(raw.sentences, raw.target_sentences)
        yield from (s.text if isinstance(s, Unparsed) else repr(s) for s in sentences)
        yield from map(" ".join, raw.targets)
        yield from (line for _, line in raw.links)
        yield from self.language.inputs()
        yield from map(repr, self.terms.dictionary.items())


def learn(plan: Plan, corpus: Corpus, stash: Stash, workers: Workers) -> StoredModel:
    """A model with default weights."""
    system = plan.system
    log.info("Read %d pairs%s", corpus.target.size, set_aside_note(corpus.set_aside))
    if plan.dev:
        kinds = _kinds_read(system, corpus)
        for sentence in plan.dev.sentences:
            require_kind(sentence, kinds)
        warn_of_overlap(plan.dev.sentences, corpus.sources())
    plan.terms.require_direction(corpus.vocabularies)
    target_words = plan.language.extend(corpus.vocabularies.target)
    corpus = corpus._replace(vocabularies=corpus.vocabularies._replace(target=target_words))

    estimate = partial(learn_language, corpus.target, target_words, plan.language)
    language = workers.beside(partial(stash.parked, "language", Language, estimate))
    find_context = partial(learn_context, corpus) if system.adapts else Context
    context = start_stage("context", Context, find_context, stash, workers)
    iterations = system.iterations if system.trains_channel else 0
    dictionary, sides = plan.terms.dictionary, corpus.vocabularies[:2]
    hints = hints_of(dictionary, *sides)
    # Where rules do most of the translating, nothing reads the word models' long tails.
    has_rules, compact = bool(system.rule_name), partial(_compact, plan, corpus)
    alignment = learn_alignment(
        corpus,
        iterations,
        stash,
        workers,
        hints,
        sampled=len(corpus.source.values) > system.samples_above,
        compact=compact if has_rules else None,
    )
    models = language()  # With one job they are made here, where disk and memory are freest.
    aligned = Aligned(corpus.source, corpus.target, alignment.links)
    if corpus.links is None:
        aligned = with_entries_whole(aligned, dictionary, *sides)
    guess = partial(
        learn_guessing,
        aligned.keeping(~aligned.joins(alignment.strays)),
        corpus.arcs.tags,
        corpus.vocabularies,
        generalise=not system.copy_only,
    )
    guessing = start_stage("guessing", GuessTables, guess, stash, workers)
    find_marks = partial(learn_marks, aligned, corpus.vocabularies)
    marks = start_stage("marks", Marks, find_marks, stash, workers)
    lesson = Lesson(
        corpus=corpus,
        aligned=aligned,
        strays=alignment.strays,
        channel=alignment.tables,
        heads=plan.heads,
        stash=stash,
        workers=workers,
        word_models=alignment.word_models,
        hints=hints,
    )
    own_tables = system.learn(lesson)
    release_memory()

    tables: dict[str, Any] = {
        "head_rules": plan.heads.text,
        "vocabularies": corpus.vocabularies,
        "channel": alignment.tables,
        "inserted": alignment.inserted,
        "words": alignment.word_models if has_rules else compact(alignment.word_models),
        "bound": bound_words(aligned, target_words),
        "lm": models.words,
        "class_lm": models.classes,
        "guessing": guessing(),
        "marks": marks(),
        "absorption": Absorption.learn(aligned),
        "counting": Counting.learn(aligned, corpus.vocabularies),
    }
    tables |= spelling_tables(plan.intake, corpus) | context()._asdict() | own_tables
    if system.adapts and has_whole_words(plan.intake):
        tables[ENDINGS] = learn_endings(aligned, corpus.arcs, corpus.vocabularies, marks())
    if system.adapts and corpus.kind in PARSED:
        tables[PERSON] = learn_persons(aligned, corpus.arcs, corpus.vocabularies)
    if corpus.kind in PARSED and system.trains_channel:
        tables["cases"] = learn_cases(corpus, alignment.reliable)
    network = learn_neural(corpus, plan.dev, plan.seed, stash) if plan.neural else None
    if network:
        tables |= network.tables
    manifest = _manifest(plan, corpus, alignment, models, network)
    if tables.get(ENDINGS):
        manifest = replace(manifest, weights=ENDING_WEIGHTS | manifest.weights)
    if tables.get(PERSON):
        person = {PERSON: PERSON_STRENGTH * manifest.weights["lm"]}
        manifest = replace(manifest, weights=person | manifest.weights)
    manifest = replace(manifest, weights=manifest.weights | context().weights(manifest.weights))
    log.info("Trained a %s model%s", system.name, set_aside_note(manifest.training.set_aside))
    stored = StoredModel(manifest, _arrays(tables, plan, len(corpus.source.values)))
    return with_terms(stored, type(system), plan.terms)


def _compact(plan: Plan, corpus: Corpus, models: WordModels) -> WordModels:
    if len(corpus.source.values) <= SMALL_CORPUS:
        return models
    return with_likely_pairs(models, reranks=bool(plan.reranking))


def _arrays(tables: dict[str, Any], plan: Plan, words: int) -> dict[str, Array]:
    """The tables of a corpus of so many source words, as they are stored."""
    arrays = pack_tables(tables)
    if words > SMALL_CORPUS:
        round_arrays(arrays, own_lm=plan.language.finished is not None)
    return arrays


def set_aside_note(counts: Mapping[str, int]) -> str:
    reasons = ", ".join(f"{count} {reason}" for reason, count in counts.items())
    return f"; set aside: {reasons}" if reasons else ""


def _kinds_read(system: System, corpus: Corpus) -> tuple[str, ...]:
    """A model that needs trees takes only the kind that it was trained on."""
    return system.kinds if TAGGED in system.kinds else (corpus.kind,)


def _manifest(
    plan: Plan,
    corpus: Corpus,
    alignment: Alignment,
    language: Language,
    network: Network | None,
) -> Manifest:
    system, intake, (source, target, _) = plan.system, plan.intake, corpus.vocabularies
    settings, versions = system.settings(), current_versions()
    if plan.language.finished is None:
        settings["lm_order"] = plan.language.order
    if plan.neural:
        settings["seed"] = plan.seed
    if intake.parsing:
        versions["parser_model"] = intake.parsing.model_version()
    entropies = {"lm": language.word_entropy, "class_lm": language.class_entropy}
    weights = adjusted_weights(system.weights, entropies)
    reranking = {name: RERANKING_WEIGHTS[name] for name in plan.reranking}
    if network:
        weights[DRAFT], reranking["length"] = (
            draft_weight(network.word_entropy),
            NEURAL_LENGTH_WEIGHT,
        )
    extra: Ragged = plan.language.encoded(target)
    return Manifest(
        system=system.name,
        settings=settings,
        reads=list(_kinds_read(system, corpus)),
        weights=weights | reranking,
        inputs={
            "source": _digest(source.to_array(), *corpus.arcs),
            "target": _digest(target.to_array(), *corpus.target, *extra),
        },
        training=TrainingRecord(
            pairs=corpus.target.size,
            source_words=len(corpus.source.values),
            target_words=len(corpus.target.values),
            set_aside=dict(corpus.set_aside + Counter(underivable=alignment.underivable)),
            perplexities=alignment.perplexities.tolist(),
            entropies=entropies,
            neural=network.perplexities if network else {},
        ),
        parser=intake.parsing,
        tokenizer=intake.language,
        source_tokenizer=intake.source_language,
        reranking=list(plan.reranking),
        versions=versions,
    )


def adjusted_weights(base: Mapping[str, float], entropies: Mapping[str, float]) -> dict[str, float]:
    """Raise the reward for a word by what the language models charge for an average one.

    That charge differs threefold between corpora, and would otherwise decide the output's length.
    """
    charge = sum(base[name] * entropy for name, entropy in entropies.items())
    return {**base, "words": base["words"] + charge}


def _digest(*arrays: Array) -> str:
    """Of input as it was read, so that it is the same however the file was saved."""
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()
