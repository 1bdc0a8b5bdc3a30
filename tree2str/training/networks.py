"""Training the networks that rerank."""

import hashlib
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from tree2str.corpus.bitext import MAX_TRAINING_WORDS
from tree2str.corpus.dev import DevSet
from tree2str.neural.scorers import (
    LONGEST_LIST,
    NetworkSettings,
    Splitter,
    Subwords,
    Words,
    learn_subwords,
)
from tree2str.neural.scorers import NAMES as NEURAL
from tree2str.runtime.stash import Stash
from tree2str.systems.lesson import Corpus

#: With no dev set, the networks stop on one training pair in this many, up to a limit.
HELD_OUT_EVERY = 50
MAX_HELD_OUT = 1000

_Pairs = tuple[Sequence[Words], Sequence[Words]]


def dev_pairs(dev: DevSet | None) -> _Pairs:
    """The sources and first references that are short enough to have been trained on."""
    if dev is None:
        return [], []
    pairs = [
        (sentence.tree.words, references[0])
        for sentence, references in zip(dev.sentences, dev.references, strict=True)
        if max(len(sentence.tree.words), len(references[0])) <= MAX_TRAINING_WORDS
    ]
    return [source for source, _ in pairs], [target for _, target in pairs]


def learn_networks(
    corpus: Corpus, dev: DevSet | None, seed: int, stash: Stash
) -> tuple[dict[str, Any], dict[str, list[float]]]:
    """What to store, and each network's dev perplexities."""
    from tree2str.neural.learning import Learned, learn_network, recipe_here

    spelt = corpus.vocabularies.target.words
    sources = list(corpus.sources())
    targets = [[spelt[word] for word in row] for row in corpus.target.rows()]
    if not (held := dev_pairs(dev))[0]:
        every = max(HELD_OUT_EVERY, len(sources) // MAX_HELD_OUT)
        held = sources[::every], targets[::every]
        if len(sources) > 1:
            del sources[::every], targets[::every]
    # These stages alone depend on the dev set and on the device, so their names do.
    dev_digest = hashlib.sha256(ascii(held).encode()).hexdigest()[:16]
    subwords = stash.get(
        f"subwords-{dev_digest}", Subwords, partial(learn_subwords, sources, targets)
    )
    splitter, recipe, perplexities = Splitter(subwords), recipe_here(), {}
    settings = NetworkSettings(recipe.width, LONGEST_LIST)
    tables: dict[str, Any] = {"subwords": subwords, "networks": settings}
    for name in NEURAL:
        data = (
            splitter.sizes(name),
            splitter.split(name, sources, targets),
            splitter.split(name, *held),
        )
        stage = f"{name}-{recipe.width}x{recipe.epochs}-{dev_digest}"
        learn = partial(learn_network, name, recipe, *data, seed, stash, stage=stage)
        learned = stash.get(stage, Learned, learn)
        tables[name], perplexities[name] = np.array(learned.weights), learned.perplexities.tolist()
    return tables, perplexities
