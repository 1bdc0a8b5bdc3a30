"""Learning from an encoded corpus: align, estimate the language models, and extract rules."""

import hashlib
import logging
from collections import Counter
from dataclasses import asdict
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from tree2str.align.aligned import Aligned
from tree2str.lexicon.guesser import GuessTables, learn_guessing
from tree2str.lexicon.literals import is_literal
from tree2str.lm.ngrams import LanguageModel
from tree2str.order.model import OrderModel, learn_order
from tree2str.preorder.methods import LEARNED, Preordering
from tree2str.runtime.arrays import Array, Ragged
from tree2str.runtime.errors import InputError
from tree2str.runtime.packing import pack
from tree2str.runtime.stash import Stash
from tree2str.runtime.workers import Lazy, Workers
from tree2str.store.parts import Parts
from tree2str.syntax.heads import HeadRules
from tree2str.syntax.tree import DEPENDENCY
from tree2str.systems.fragment.grammar import learn_fragments
from tree2str.systems.phrase.grammar import learn_phrases
from tree2str.systems.phrase.preordering import learn_to_preorder, preordered
from tree2str.systems.rules.evidence import Evidence
from tree2str.systems.settings import Settings
from tree2str.systems.treelet.grammar import learn_treelets, with_stand_ins
from tree2str.systems.treelet.placements import count_placements
from tree2str.systems.weights import DEFAULT_WEIGHTS, default_weights
from tree2str.training.encoding import Corpus
from tree2str.training.language import Language, learn_language
from tree2str.training.links import learn_alignment

log = logging.getLogger(__name__)


def learn(
    corpus: Corpus,
    settings: Settings,
    heads: HeadRules,
    rules: Preordering | None,
    lm_text: Ragged,
    lm: LanguageModel | None,
    stash: Stash,
    workers: Workers,
) -> Parts:
    """`rules`, `lm_text` and `lm` are the user's own; the last two over the corpus's vocabulary."""
    system, vocabularies = _choose_system(settings.system, corpus.kind), corpus.vocabularies

    def start(name: str, kind: type, function: Any, *arguments: Any) -> Any:
        return workers.beside(partial(stash.get, name, kind, partial(function, *arguments)))

    size = len(vocabularies.target)
    languages = start(
        "language", Language, learn_language, corpus.target, lm_text, size, settings.lm_order, lm
    )
    alignment = learn_alignment(
        corpus, settings.iterations * settings.trains_channel, stash, workers
    )
    aligned, inventive = Aligned(corpus.source, corpus.target, alignment.links), system != "channel"
    guessing = start(
        "guessing", GuessTables, learn_guessing, aligned, corpus.arcs.tags, vocabularies, inventive
    )
    if settings.preorder in LEARNED:
        evidence = corpus, aligned, alignment.tables.reorder, heads, settings.seed
        rules = stash.get(
            "preordering", Preordering, partial(learn_to_preorder, settings.preorder, *evidence)
        )
    if rules:
        aligned = preordered(rules, corpus, aligned, heads, stash, workers)
    tables = (
        _learn_rules(system, corpus, aligned, settings.seed, stash, workers) if inventive else {}
    )
    language: Language = languages()
    tables |= {
        "head_rules": heads.text,
        "vocabularies": vocabularies,
        "channel": alignment.tables,
        "inserted": alignment.inserted,
        "words": alignment.word_models,
        "lm": language.words,
        "class_lm": language.classes,
        "guessing": guessing(),
        "preordering": rules,
    }
    entropies = {"lm": language.word_entropy, "class_lm": language.class_entropy}
    manifest = {
        "system": system,
        "settings": asdict(settings) | {"system": system},
        "weights": default_weights(DEFAULT_WEIGHTS[system], entropies),
        "inputs": {
            "source": _digest(vocabularies.source.to_array(), *corpus.arcs),
            "target": _digest(vocabularies.target.to_array(), *corpus.target, *lm_text),
        },
        "training": {
            "pairs": corpus.target.size,
            "source_words": len(corpus.source.values),
            "target_words": len(corpus.target.values),
            "set_aside": dict(corpus.set_aside + Counter(underivable=alignment.underivable)),
            "perplexities": alignment.perplexities.tolist(),
            "entropies": entropies,
        },
    }
    return Parts(manifest, dict(chain.from_iterable(pack(*item) for item in tables.items())))


def _choose_system(asked: str | None, kind: str) -> str:
    if asked == "fragment" and kind == DEPENDENCY:
        raise InputError(
            "fragments need bracketed trees; for dependency trees use --system treelet"
        )
    return asked or ("treelet" if kind == DEPENDENCY else "fragment")


def _learn_rules(
    system: str, corpus: Corpus, aligned: Aligned, seed: int, stash: Stash, workers: Workers
) -> dict[str, Any]:
    log.info("Extracting %ss", system)
    arcs, (source, target, _) = corpus.arcs, corpus.vocabularies

    def order_model() -> OrderModel:
        linked = aligned.target_places()
        places = with_stand_ins(arcs, linked) if system == "treelet" else linked
        return learn_order(arcs, places, seed)

    if system != "phrase":
        order = workers.beside(partial(stash.get, "order", OrderModel, order_model))
    literal = [np.array(list(map(is_literal, side.words))) for side in (source, target)]
    punctuation = source.punctuation(), target.punctuation()
    evidence = Evidence.of(aligned, literal, punctuation)
    shards = [Lazy(partial(evidence.take, pairs)) for pairs in corpus.shards]
    if system == "phrase":
        return {"rules": learn_phrases(shards, len(arcs.words), stash, workers)}
    if system == "treelet":
        rules = learn_treelets(arcs, evidence, corpus.shards, punctuation[1], stash, workers)
        # A link made only once is often a guess from position, which would blur the table.
        placements = count_placements(arcs, aligned.repeated().target_places())
        return {"rules": rules, "order": order(), "placements": placements}
    return {
        "rules": learn_fragments(corpus.spans, shards, len(arcs.words), stash, workers),
        "order": order(),
    }


def _digest(*arrays: Array) -> str:
    """Of input as it was read, so that it is the same however the file was saved."""
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()
