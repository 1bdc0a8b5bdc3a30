"""`train`: read and check all input, learn, and tune."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing
from itertools import chain

from tree2str.api.checks import read_dev, refuse_kind, require_kind, warn_of_overlap
from tree2str.api.model import Model
from tree2str.corpus.bitext import (
    LinkSource,
    RawBitext,
    TextSource,
    name_of,
    read_plain,
)
from tree2str.corpus.intake import Intake
from tree2str.corpus.vocabulary import Vocabulary
from tree2str.formats.lines import FilePath, display_name, read_lines
from tree2str.formats.sentence import Unparsed
from tree2str.formats.trees import TreeSource
from tree2str.lm.arpa import read_arpa
from tree2str.lm.ngrams import UNKNOWN, LanguageModel
from tree2str.preorder.methods import LEARNED, Preordering
from tree2str.runtime.arrays import Ragged, pick
from tree2str.runtime.cluster import open_workers
from tree2str.runtime.errors import InputError
from tree2str.runtime.workers import worker_count
from tree2str.store.folder import check_destination, fingerprint
from tree2str.syntax.heads import HeadRules, default_head_rules
from tree2str.syntax.parsers import ParserSettings
from tree2str.syntax.tree import PARSED, TAGGED
from tree2str.systems.settings import Settings
from tree2str.text.tokenizers import NONE
from tree2str.training.checkpoint import checkpoint
from tree2str.training.encoding import Corpus, encode_corpus, encoders
from tree2str.training.networks import reranking_features, reranking_inputs, with_reranker
from tree2str.training.pipeline import learn
from tree2str.tuning.tuner import TuningSettings

log = logging.getLogger(__name__)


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
    parser: str | None = None,
    parser_model: str | None = None,
    tokenized: bool = False,
    tokenize: str | None = None,
    tokenize_source: str | None = None,
    preorder: FilePath | None = None,
    distortion_limit: int | None = None,
    rerank: bool = False,
    neural: bool = False,
    seed: int = 0,
    skip_bad: bool = False,
    output: FilePath | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
) -> Model:
    """Learn from source sentences and their translations, each a file or a list.

    All input is checked before the long work starts. With `dev`, the weights are tuned at the end.
    With `output`, the model is saved there, shards are kept there and not in memory, and a run that
    is cut short resumes.
    """
    method = None if preorder is None else str(preorder) if preorder in LEARNED else "rules"
    system = system or (method and "phrase")
    settings = Settings(system, transforms, iterations, lm_order, seed, method, distortion_limit)
    rules = Preordering.read(preorder) if preorder is not None and method == "rules" else None
    reranking = reranking_features(rerank, neural)
    worker_count(jobs)
    if output is not None:
        check_destination(output)
    if lm is not None and lm_text is not None:
        raise InputError("give either a finished language model or text to train one on, not both")
    heads = default_head_rules()
    if head_rules is not None:
        heads = HeadRules("\n".join(read_lines(head_rules)), display_name(head_rules))
    if parser is None and (parser_model or tokenized):
        raise InputError("--parser-model and --tokenized go with --parser")
    if alignment is not None and (
        {tokenize, tokenize_source} - {None, NONE} or (parser and not tokenized)
    ):
        raise InputError("an alignment counts words, so both sides must come already tokenised")
    if tokenize_source is not None and (parser or system != "phrase"):
        raise InputError("--tokenize-source is for --system phrase without a parser")
    parsing = ParserSettings.of(parser, parser_model, tokenized) if parser else None
    intake = Intake(parsing, tokenize, system == "phrase", tokenize_source)
    lm_name = name_of(lm_text, "the LM text")
    extra = [] if lm_text is None else intake.words(read_plain(lm_text, lm_name), lm_name)
    dev_set = read_dev(dev[0], dev[1:], skip_bad, intake) if dev is not None else None

    with ExitStack() as held:
        workers = held.enter_context(open_workers(jobs, cluster))
        first = held.enter_context(closing(workers if parsing else encoders(source, workers)))
        raw = RawBitext.read(source, target, alignment, intake)
        given = read_arpa(lm) if lm is not None else None
        inputs = _inputs(raw, extra, given, (settings, heads.text, rules))
        inputs = chain(inputs, reranking_inputs(reranking, dev_set))
        stash = held.enter_context(checkpoint(output, inputs))
        corpus = encode_corpus(raw, settings, heads, skip_bad, stash, first)
        del raw
        log.info("Read %d pairs%s", corpus.target.size, _aside(corpus.set_aside))
        kinds = _kinds_read(settings, rules, corpus.kind, name_of(source, "the source"))
        if dev_set:
            require_kind(dev_set[0][0], kinds)
            warn_of_overlap(dev_set[0], corpus.sources())
        corpus, text, own_lm = _with_language(corpus, extra, given)
        parts = learn(corpus, settings, heads, rules, text, own_lm, stash, workers)
        parts = with_reranker(parts, reranking, corpus, dev_set, seed, stash)
        del corpus
        parts.manifest |= {
            "parser": intake.parsing and intake.parsing._asdict(),
            "tokenizer": tokenize,
            "source_tokenizer": tokenize_source,
            "reads": list(kinds),
        }
        model = Model(parts)
        log.info(
            "Trained a %s model%s", model.system, _aside(model.summary["training"]["set_aside"])
        )
        if dev_set:
            model.fit_weights(*dev_set, TuningSettings(seed=seed), {}, workers)
        elif rerank and not neural:
            log.warning("--rerank changes nothing until `tree2str tune` has found its weights")
        if output is not None:
            model.save(output)
    return model


def _kinds_read(
    settings: Settings, rules: Preordering | None, kind: str, name: str
) -> tuple[str, ...]:
    """The kinds of sentence that a model of this corpus will take."""
    kinds: tuple[str, ...] = PARSED
    if settings.system == "phrase":
        kinds = rules.open()[1] if rules else LEARNED[settings.preorder or "classes"]
    if kind not in kinds:
        refuse_kind(name, kind, kinds)
    return kinds if TAGGED in kinds else (kind,)


_Given = tuple[LanguageModel, Vocabulary] | None


def _inputs(raw: RawBitext, extra: list[list[str]], lm: _Given, settings: object) -> Iterator[str]:
    """Everything that the stages before tuning depend on."""
    yield repr(settings)
    yield from (s.text if isinstance(s, Unparsed) else repr(s) for s in raw.sentences)
    yield from map(" ".join, chain(raw.targets, extra))
    yield from (line for _, line in raw.links)
    if lm:
        yield from (fingerprint(lm[0].table), *lm[1].words)


def _with_language(
    corpus: Corpus, extra: list[list[str]], lm: _Given
) -> tuple[Corpus, Ragged, LanguageModel | None]:
    """Add the words of the user's text or language model, and number both as the corpus does."""
    words = Vocabulary.of([corpus.vocabularies.target.words, *extra, lm[1].words if lm else []])
    corpus = corpus._replace(vocabularies=corpus.vocabularies._replace(target=words))
    text = words.encode(filter(None, extra))
    if lm is None:
        return corpus, text, None
    symbols = pick(lm[0].symbols, lm[1].encode([words.words]).values, UNKNOWN)
    return corpus, text, lm[0]._replace(symbols=symbols)


def _aside(counts: Mapping[str, int]) -> str:
    reasons = ", ".join(f"{count} {reason}" for reason, count in counts.items())
    return reasons and f"; set aside: {reasons}"
