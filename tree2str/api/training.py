"""`train`: check and read all input, then learn, tune and save."""

import gc
import logging
from contextlib import ExitStack, closing, nullcontext
from dataclasses import fields
from pathlib import Path
from typing import Any

from tree2str.api.model import Model
from tree2str.corpus.bitext import LinkSource, RawBitext, TextSource, name_of, read_plain
from tree2str.corpus.dev import read_dev
from tree2str.corpus.intake import Intake
from tree2str.corpus.kept_parses import keeping_parses
from tree2str.corpus.parsing import Bulk
from tree2str.decoding.admission import TreeCheck, refuse_kind
from tree2str.decoding.decoder import Decoder
from tree2str.decoding.engine import Engine
from tree2str.decoding.reranking import reranking_features
from tree2str.formats.counting import about_how_many
from tree2str.formats.lines import FilePath, display_name, read_lines
from tree2str.formats.model_files import PARSES
from tree2str.formats.trees import TreeSource
from tree2str.lexicon.terms import Terms
from tree2str.lm.arpa import read_arpa, require_coverage
from tree2str.lm.ngrams import MAX_ORDER
from tree2str.runtime.cluster import open_workers
from tree2str.runtime.errors import InputError, require_range
from tree2str.runtime.heap import release_memory
from tree2str.runtime.workers import Workers, worker_count
from tree2str.store.folder import check_destination
from tree2str.store.stored import StoredModel
from tree2str.syntax.heads import HeadRules, default_head_rules
from tree2str.syntax.parsers import ParserSettings
from tree2str.syntax.tree import CONSTITUENCY, PARSED, TEXT
from tree2str.systems import registry
from tree2str.systems.opening import open_model
from tree2str.systems.system import System
from tree2str.text.languages import NONE, language_code
from tree2str.training.checkpoint import checkpoint
from tree2str.training.encoding import encode_corpus, encoders
from tree2str.training.language import DEFAULT_ORDER, LanguageInput
from tree2str.training.pipeline import Plan, learn
from tree2str.training.spelling import (
    divided_dev,
    divided_text,
    learn_spelling,
    with_compounds_divided,
)
from tree2str.training.terms import GivenTerms
from tree2str.training.tuning import adapted_to, tune_weights
from tree2str.tuning.tuner import TuningSettings

log = logging.getLogger(__name__)


def train(
    source: TreeSource,
    target: TextSource,
    *,
    system: str | None = None,
    dev: tuple[TreeSource, TextSource] | None = None,
    alignment: LinkSource | None = None,
    lm: FilePath | None = None,
    lm_text: TextSource | None = None,
    lm_order: int = DEFAULT_ORDER,
    dictionary: Terms | None = None,
    glossary: Terms | None = None,
    head_rules: FilePath | None = None,
    parser: str | None = None,
    parser_model: str | None = None,
    tokenized: bool = False,
    tokenize: str | None = None,
    tokenize_source: str | None = None,
    rerank: bool = False,
    neural: bool = False,
    seed: int = 0,
    skip_bad: bool = False,
    output: FilePath | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    **options: Any,
) -> Model:
    """Learn from source sentences and their translations, each a file or a list.

    `options` are the system's own: `transforms` and `iterations`, for the phrase system
    `preorder`, and for that and the word system `distortion_limit`.

    All input is checked before the long work starts. With `dev`, the weights are tuned at the end.
    With `output`, the model is saved there, shards are kept there and not in memory, and a run that
    is cut short resumes.
    """
    options = {name: value for name, value in options.items() if value is not None}
    require_range("seed", seed, 0)
    require_range("the LM order", lm_order, 1, MAX_ORDER)
    worker_count(jobs)
    named = registry.implied_by(options) if system is None else system
    # Until the source has been read, the system for bracketed trees stands for any tree system.
    chosen = _configured(named or registry.best_for(CONSTITUENCY), options, int(seed))
    _warn_of_ignored(chosen, options)
    reranking = reranking_features(rerank, neural)
    if output is not None:
        check_destination(output)
    heads = _head_rules(head_rules)
    intake = _intake(chosen, parser, parser_model, tokenized, tokenize, tokenize_source)
    if alignment is not None:
        _require_tokenized_sides(intake)
    if lm is not None and lm_text is not None:
        raise InputError("give either a finished language model or text to train one on, not both")
    lm_name = name_of(lm_text, "the LM text")
    extra = [] if lm_text is None else intake.words(read_plain(lm_text, lm_name), lm_name)
    dev_set = None if dev is None else read_dev(dev[0], dev[1:], skip_bad, intake)

    with ExitStack() as held:
        workers = held.enter_context(open_workers(jobs, cluster))
        first = held.enter_context(closing(workers if parser else encoders(source, workers)))
        kept = held.enter_context(keeping_parses(None if output is None else Path(output, PARSES)))
        with intake.in_bulk(Bulk(workers, about_how_many(source) if parser else None, kept)):
            raw = RawBitext.read(source, target, alignment, intake)
        raw, intake = learn_spelling(raw, intake, name_of(target, "the target"))
        if chosen.adapts and lm is None:  # A finished language model knows only whole words.
            raw, intake = with_compounds_divided(raw, intake)
        extra, dev_set = divided_text(extra, intake), dev_set and divided_dev(dev_set, intake)
        kind = _first_kind(raw)
        if named is None and kind:
            chosen = _configured(registry.best_for(kind), options, int(seed))
        if kind:
            _require_readable(chosen, kind, raw.name)
        chosen.require_fit(raw.sentences)
        finished = None
        if lm is not None:
            finished = read_arpa(lm)
            require_coverage(finished[1], raw.targets, display_name(lm))
        plan = Plan(
            system=chosen,
            heads=heads,
            intake=intake,
            language=LanguageInput(int(lm_order), extra, finished),
            reranking=reranking,
            dev=dev_set,
            seed=int(seed),
            terms=GivenTerms.read(glossary, dictionary, intake),
        )
        stash = held.enter_context(checkpoint(output, plan.inputs(raw)))
        corpus = encode_corpus(raw, chosen, heads, skip_bad, stash, first)
        del raw
        stored = learn(plan, corpus, stash, workers)
        del corpus
        release_memory()
        if dev_set:
            stored = _tuned(stored, plan, workers)
        elif rerank and not neural:
            log.warning("--rerank changes nothing until `tree2str tune` has found its weights")
        if output is not None:
            release_memory()
            Model(stored, intake).save(output)
            # Its tables were mapped from the checkpoint, which Windows and NFS would then keep.
            stored = open_model(output)
            gc.collect()
    return Model(stored, intake)


def _configured(name: str, options: dict[str, Any], seed: int) -> System:
    system = registry.find(name)
    if misplaced := sorted(set(options) - _options_of(system)):
        takers = [n for n in registry.names() if misplaced[0] in _options_of(registry.find(n))]
        if not takers:
            raise TypeError(f"unknown option {misplaced[0]!r}")
        raise InputError(f"{_flag(misplaced[0])} goes with --system {' or '.join(takers)}")
    if "seed" in _options_of(system):
        options = options | {"seed": seed}
    return system(**options)


def _options_of(system: type[System]) -> set[str]:
    return {field.name for field in fields(system)}


def _flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def _warn_of_ignored(system: System, options: dict[str, Any]) -> None:
    for option in sorted(set(options) - set(system.settings())):
        log.warning("%s has no effect on this %s model", _flag(option), system.name)


def _head_rules(path: FilePath | None) -> HeadRules:
    if path is None:
        return default_head_rules()
    return HeadRules("\n".join(read_lines(path)), display_name(path))


def _intake(
    system: System,
    parser: str | None,
    parser_model: str | None,
    tokenized: bool,
    tokenize: str | None,
    tokenize_source: str | None,
) -> Intake:
    if parser is None and (parser_model or tokenized):
        raise InputError("--parser-model and --tokenized go with --parser")
    takes_text = TEXT in system.reads
    if tokenize_source is not None and (parser or not takes_text):
        raise InputError(
            f"--tokenize-source is for --system {registry.best_for(TEXT)} without a parser"
        )
    parsing = ParserSettings.of(parser, parser_model, tokenized) if parser else None
    if tokenize is not None:
        tokenize = language_code(tokenize)
    if tokenize_source is not None:
        tokenize_source = language_code(tokenize_source, "--tokenize-source")
    return Intake(parsing, tokenize, takes_text, tokenize_source)


def _require_tokenized_sides(intake: Intake) -> None:
    tokenizes = {intake.language, intake.source_language} - {None, NONE}
    if tokenizes or (intake.parsing and not intake.parsing.tokenized):
        raise InputError("an alignment counts words, so both sides must come already tokenised")


def _first_kind(raw: RawBitext) -> str | None:
    """The kind of the first source sentence that has words. Encoding refuses a mixture."""
    sentences = (pending.parsed() for pending in raw.sentences)
    return next((s.tree.kind for s in sentences if s.tree and not s.lattice), None)


def _require_readable(system: System, kind: str, name: str) -> None:
    if kind in system.kinds:
        return
    advice = ""
    if kind in PARSED and kind not in system.reads:
        advice = f"For these, use --system {registry.best_for(kind)}"
    refuse_kind(name, kind, system.kinds, advice)


def _tuned(stored: StoredModel, plan: Plan, workers: Workers) -> StoredModel:
    assert plan.dev
    stored = adapted_to(plan.dev, stored)
    decoder = Decoder(
        engine=Engine(type(plan.system), stored, functions={}),
        stored=stored,
        intake=plan.intake,
        check=TreeCheck(stored),
        options={},
        open_workers=lambda: nullcontext(workers),
    )
    settings = TuningSettings(seed=plan.seed)
    return tune_weights(stored, decoder, plan.dev, settings, cautious=False)[0]
