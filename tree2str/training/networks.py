"""Giving a model its reranker, and training the networks that it may need."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from tree2str.corpus.bitext import MAX_TRAINING_WORDS
from tree2str.decoding.reranking import MODEL1
from tree2str.formats.sentence import Sentence
from tree2str.neural.scorers import NAMES as NEURAL
from tree2str.neural.scorers import Splitter, Subwords, Words, learn_subwords, require_libraries
from tree2str.runtime.packing import pack
from tree2str.runtime.stash import Stash
from tree2str.store.parts import Parts
from tree2str.systems.weights import RERANKING_WEIGHTS
from tree2str.training.encoding import Corpus

#: With no dev set, the networks stop on one training pair in this many, up to a limit.
HELD_OUT_EVERY = 50
MAX_HELD_OUT = 1000

Dev = tuple[list[Sentence], list[tuple[list[str], ...]]] | None
_Pairs = tuple[Sequence[Words], Sequence[Words]]


def reranking_features(rerank: bool, neural: bool) -> tuple[str, ...]:
    if neural:
        require_libraries()
    return ("length", *MODEL1) * bool(rerank or neural) + NEURAL * bool(neural)


def reranking_inputs(features: Sequence[str], dev: Dev) -> Iterator[str]:
    """What its stages depend on, besides the corpus."""
    if NEURAL[0] in features:
        yield from map(" ".join, chain(*_dev_pairs(dev)))


def with_reranker(
    parts: Parts, features: Sequence[str], corpus: Corpus, dev: Dev, seed: int, stash: Stash
) -> Parts:
    parts.manifest["reranking"] = list(features)
    parts.manifest["weights"] |= {name: RERANKING_WEIGHTS[name] for name in features}
    if NEURAL[0] not in features:
        return parts
    tables, parts.manifest["training"]["neural"] = _learn_networks(corpus, dev, seed, stash)
    added = chain.from_iterable(pack(*item) for item in tables.items())
    return Parts(parts.manifest, {**parts.arrays, **dict(added)})


def _dev_pairs(dev: Dev) -> _Pairs:
    pairs = [
        (sentence.tree.words, references[0])
        for sentence, references in zip(*dev or ((), ()), strict=True)
        if max(len(sentence.tree.words), len(references[0])) <= MAX_TRAINING_WORDS
    ]
    return [source for source, _ in pairs], [target for _, target in pairs]


def _learn_networks(
    corpus: Corpus, dev: Dev, seed: int, stash: Stash
) -> tuple[dict[str, Any], dict[str, list[float]]]:
    """What to store, and each network's dev perplexities."""
    from tree2str.neural.learning import Learned, learn_network

    spelt = corpus.vocabularies.target.words
    sources = list(corpus.sources())
    targets = [[spelt[word] for word in row] for row in corpus.target.rows()]
    if not (held := _dev_pairs(dev))[0]:
        every = max(HELD_OUT_EVERY, len(sources) // MAX_HELD_OUT)
        held = sources[::every], targets[::every]
        if len(sources) > 1:
            del sources[::every], targets[::every]
    subwords = stash.get("subwords", Subwords, partial(learn_subwords, sources, targets))
    splitter, tables, perplexities = Splitter(subwords), dict[str, Any](subwords=subwords), {}
    for name in NEURAL:
        data = (
            splitter.sizes(name),
            splitter.split(name, sources, targets),
            splitter.split(name, *held),
        )
        learned = stash.get(name, Learned, partial(learn_network, name, *data, seed, stash))
        tables[name], perplexities[name] = np.array(learned.weights), learned.perplexities.tolist()
    return tables, perplexities
