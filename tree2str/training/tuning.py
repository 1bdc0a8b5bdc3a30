"""Fitting a model's weights and its confidence to a dev set."""

import logging
import operator
from collections.abc import Iterator, Sequence
from dataclasses import asdict

import numpy as np

from tree2str.corpus.dev import DevSet
from tree2str.decoding.confidence import fit_confidence
from tree2str.decoding.decoder import Decoder
from tree2str.decoding.engine import Engine
from tree2str.decoding.track_record import Outcomes, TrackRecord, held_out_clues
from tree2str.formats.sentence import Sentence
from tree2str.runtime.arrays import Array
from tree2str.store.manifest import TuningRecord
from tree2str.store.stored import StoredModel
from tree2str.systems import registry
from tree2str.systems.dev_spelling import spelling_like
from tree2str.training.pipeline import adjusted_weights
from tree2str.tuning.candidates import Candidates, Texts
from tree2str.tuning.metrics import METRICS, References
from tree2str.tuning.tuner import Tuned, TuningSettings, tune, tune_reranker

log = logging.getLogger(__name__)


def adapted_to(dev: DevSet, stored: StoredModel) -> StoredModel:
    """The model that tuning starts from."""
    if not registry.find(stored.manifest.system).adapts:
        return stored
    return spelling_like(stored, [references[0] for references in dev.references])


def tune_weights(
    stored: StoredModel, decoder: Decoder, dev: DevSet, settings: TuningSettings, cautious: bool
) -> tuple[StoredModel, float]:
    """The model with its search tuned and then its reranker, and its score on dev.

    If `cautious`, the lists of the weights given are reranked too, and the better outcome is kept.
    """
    sentences, given = list(map(decoder.admit, dev.sentences)), decoder.request.search.weights

    def decode(weights: Array, count: int) -> Iterator[Candidates]:
        request = decoder.request.weighted(weights).listing(count)._replace(mbr=False)
        return decoder.run(Engine.candidates, sentences, request)

    weights, scores = tune(
        decode, dev.references, given, settings, _default_weights(stored, decoder.engine)
    )
    score = max(scores)
    if decoder.engine.reranker.features:
        log.info("Tuning the reranker")
        searches = [weights]
        # The weights that search best alone need not give the best lists to rerank.
        if cautious and not np.array_equal(given, weights):
            searches.append(given)
        tried = [_with_reranker(decoder, w, sentences, dev.references, settings) for w in searches]
        best = max(tried, key=lambda tuned: max(tuned.scores))
        weights, score = best.weights, max(best.scores)
        scores = [*scores, score]
    confidence, record = _fitted_confidence(decoder, weights, sentences, dev.references)
    tuned = stored.with_tables({"track_record": record}).with_manifest(
        weights=dict(zip(decoder.engine.features, weights.tolist(), strict=True)),
        confidence=confidence,
        tuning=TuningRecord(**asdict(settings), scores=scores),
    )
    return tuned, score


def _default_weights(stored: StoredModel, engine: Engine) -> Array:
    """The search's, before any tuning. A feature that only earlier formats have keeps its own."""
    defaults = adjusted_weights(engine.system.weights, stored.manifest.training.entropies)
    weights = stored.manifest.weights | defaults
    return np.array([weights[name] for name in engine.searcher.features])


def _with_reranker(
    decoder: Decoder,
    search: Array,
    sentences: Sequence[Sentence],
    references: Sequence[References],
    settings: TuningSettings,
) -> Tuned:
    """These weights of the search, followed by the reranker's best for the lists that they give."""
    request = decoder.request.weighted(search)
    assert request.reranking is not None
    lists = list(decoder.run(Engine.rescored, sentences, request))
    reranking, scores = tune_reranker(lists, references, request.reranking, settings)
    return Tuned(np.append(search, reranking), scores)


def _fitted_confidence(
    decoder: Decoder,
    weights: Array,
    sentences: Sequence[Sentence],
    references: Sequence[References],
) -> tuple[dict[str, float], TrackRecord]:
    """From the chrF of each dev sentence's translation with these weights."""
    size, chrf = len(decoder.engine.searcher.features), METRICS["chrf"]
    request = decoder.request.weighted(weights[:size])
    if request.reranking is not None:
        request = request._replace(reranking=weights[size:])
    lists = decoder.run(Engine.translations, sentences, request._replace(recall=False))
    translations, clues, scores = [], [], []
    for (best,), wanted in zip(lists, references, strict=True):
        translations.append(best.words)
        clues.append(best.review.clues)
        scores.append(float(chrf.score(chrf.statistics(Texts.of([best.words]), wanted))[0]) / 100)
    outcomes = list(map(Outcomes.of, translations, references))
    clues = list(map(operator.or_, clues, held_out_clues(translations, outcomes)))
    return fit_confidence(clues, scores), TrackRecord.of(outcomes)
