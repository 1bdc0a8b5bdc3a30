"""The training pipeline: align, estimate the language models, and extract the system's rules."""

import hashlib
import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from itertools import chain
from typing import Any

import numpy as np

from tree2str.align.aligned import Aligned, encode_links
from tree2str.channel.encoding import prepare
from tree2str.corpus.bitext import Bitext
from tree2str.corpus.vocabulary import Vocabularies, Vocabulary, fold
from tree2str.fragments.grammar import learn_fragments
from tree2str.lexicon.guesser import learn_guessing
from tree2str.lexicon.literals import is_literal
from tree2str.lm.ngrams import LanguageModel
from tree2str.model.alignment import learn_alignment
from tree2str.model.language import learn_language
from tree2str.model.packing import pack
from tree2str.model.parts import Parts
from tree2str.model.settings import Settings
from tree2str.model.weights import DEFAULT_WEIGHTS, default_weights
from tree2str.order.model import learn_order
from tree2str.order.pairs import Arcs, encode_arcs
from tree2str.rules.evidence import Evidence
from tree2str.runtime.arrays import Array
from tree2str.runtime.errors import InputError
from tree2str.syntax.dependencies import arcs as arcs_of
from tree2str.syntax.heads import HeadRules
from tree2str.syntax.transforms import Transforms, step_names
from tree2str.syntax.tree import DEPENDENCY, Tree
from tree2str.treelets.grammar import learn_treelets

log = logging.getLogger(__name__)


def learn(
    bitext: Bitext,
    settings: Settings,
    heads: HeadRules,
    lm_text: Sequence[Sequence[str]] = (),
    lm: tuple[LanguageModel, Vocabulary] | None = None,
    jobs: int | None = None,
) -> Parts:
    """`lm` is the user's own model, over a vocabulary that starts with the bitext's targets."""
    kind = bitext.trees[0].kind
    system = _choose_system(settings.system, kind)
    transforms = Transforms(step_names(settings.transforms), heads)
    marked = [heads.mark(tree) for tree in bitext.trees]
    prepared = [prepare(tree, transforms) for tree in marked]
    found = [arcs_of(tree) for tree in marked]
    vocabularies = Vocabularies(
        Vocabulary.of(map(fold, tree.words) for tree in marked),
        lm[1] if lm else Vocabulary.of(chain(bitext.targets, lm_text)),
        _labels(chain(marked, prepared), [relations for _, relations in found]),
    )
    source = vocabularies.source_ids(tree.words for tree in marked)
    target = vocabularies.target.encode(bitext.targets)
    arcs = encode_arcs(marked, source, vocabularies.labels, found)

    given = encode_links(bitext.links) if bitext.links else None
    alignment = learn_alignment(
        prepared, source, target, given, vocabularies, settings.iterations, jobs
    )
    aligned = Aligned(source, target, alignment.links)
    tables: dict[str, Any] = {
        "head_rules": np.frombuffer(heads.text.encode(), np.uint8),
        "vocabularies": vocabularies,
        "channel": alignment.tables,
        "inserted": alignment.inserted,
        **{f"words.{name}": model for name, model in alignment.word_models.items()},
    }
    extra, size = vocabularies.target.encode(lm_text), len(vocabularies.target)
    language = learn_language(target, extra, size, settings.lm_order, lm[0] if lm else None)
    tables |= language.models
    log.info("Unknown words")
    tables["guessing"] = learn_guessing(aligned, arcs.tags, vocabularies, system != "channel")
    if system != "channel":
        log.info("Extracting %ss", system)
        tables |= _learn_rules(system, marked, arcs, aligned, vocabularies, settings.seed, jobs)

    set_aside = bitext.set_aside + Counter(underivable=alignment.fits[-1].underivable)
    manifest = {
        "system": system,
        "trees": kind,
        "settings": asdict(settings) | {"system": system},
        "weights": default_weights(DEFAULT_WEIGHTS[system], language.entropies),
        "inputs": {
            "source": _digest(vocabularies.source.to_array(), *arcs),
            "target": _digest(vocabularies.target.to_array(), *target, *extra),
        },
        "training": {
            "pairs": len(marked),
            "source_words": len(source.values),
            "target_words": len(target.values),
            "set_aside": dict(set_aside),
            "perplexities": [fit.perplexity for fit in alignment.fits],
            "entropies": language.entropies,
        },
    }
    return Parts(manifest, dict(chain.from_iterable(pack(*item) for item in tables.items())))


def _choose_system(asked: str | None, kind: str) -> str:
    if asked == "fragment" and kind == DEPENDENCY:
        raise InputError(
            "fragments need bracketed trees; for dependency trees use --system treelet"
        )
    return asked or ("treelet" if kind == DEPENDENCY else "fragment")


def _labels(trees: Iterable[Tree], relations: list[list[str]]) -> Vocabulary:
    names = ([*[node.label for node in tree.nodes], *tree.fine_tags] for tree in trees)
    return Vocabulary.of(chain(names, relations))


def _learn_rules(
    system: str,
    trees: Sequence[Tree],
    arcs: Arcs,
    aligned: Aligned,
    vocabularies: Vocabularies,
    seed: int,
    jobs: int | None,
) -> dict[str, Any]:
    literal = [np.array([is_literal(word) for word in side.words]) for side in vocabularies[:2]]
    evidence = Evidence.of(aligned, literal)
    if system == "treelet":
        return learn_treelets(arcs, evidence, vocabularies, seed, jobs)._asdict()
    return {
        "order": learn_order(arcs, aligned.target_places(), seed),
        "rules": learn_fragments(trees, evidence, vocabularies.labels, jobs),
    }


def _digest(*arrays: Array) -> str:
    """Of input as it was read, so that it is the same however the file was saved."""
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()
