"""`train`: read and check all input, learn, and tune."""

import logging
from collections.abc import Mapping

from tree2str.corpus.bitext import (
    LinkSource,
    TextSource,
    name_of,
    read_bitext,
    read_text,
)
from tree2str.corpus.intake import Intake
from tree2str.corpus.lines import FilePath, display_name, read_lines
from tree2str.corpus.tokenizers import NONE
from tree2str.corpus.trees import TreeSource
from tree2str.corpus.vocabulary import Vocabulary
from tree2str.lm.arpa import read_arpa
from tree2str.model.checks import read_dev, require_kind, warn_of_overlap
from tree2str.model.model import Model
from tree2str.model.settings import Settings
from tree2str.model.training import learn
from tree2str.runtime.errors import InputError
from tree2str.runtime.workers import worker_count
from tree2str.syntax.heads import HeadRules, default_head_rules
from tree2str.syntax.parsers import ParserSettings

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
    if parser is None and (parser_model or tokenized):
        raise InputError("--parser-model and --tokenized go with --parser")
    if alignment is not None and (tokenize not in (None, NONE) or (parser and not tokenized)):
        raise InputError("an alignment counts words, so both sides must come already tokenised")
    intake = Intake(
        ParserSettings.of(parser, parser_model, tokenized) if parser else None, tokenize
    )
    extra = (
        [] if lm_text is None else intake.words(read_text(lm_text), name_of(lm_text, "the LM text"))
    )
    bitext = read_bitext(source, target, alignment, skip_bad, intake=intake)
    log.info("Read %d pairs%s", len(bitext.trees), _aside(bitext.set_aside))
    if dev is not None:
        dev_sentences, dev_references = read_dev(dev[0], dev[1:], skip_bad, intake)
        require_kind(dev_sentences[0], bitext.trees[0].kind)
        warn_of_overlap(dev_sentences, bitext.trees)
    given = read_arpa(lm, Vocabulary.of(bitext.targets)) if lm is not None else None
    parts = learn(bitext, settings, heads, list(filter(None, extra)), given, workers)
    parts.manifest |= {"parser": intake.parsing and intake.parsing._asdict(), "tokenizer": tokenize}
    model = Model(parts)
    log.info("Trained a %s model%s", model.system, _aside(model.summary["training"]["set_aside"]))
    del bitext
    if dev is not None:
        model.tune(dev_sentences, [only for (only,) in dev_references], seed=seed, jobs=workers)
    return model


def _aside(counts: Mapping[str, int]) -> str:
    reasons = ", ".join(f"{count} {reason}" for reason, count in counts.items())
    return reasons and f"; set aside: {reasons}"
