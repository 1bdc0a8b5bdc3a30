"""Training what the reranker needs: a tag language model, and the neural models."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from tree2str.corpus.bitext import MAX_TRAINING_WORDS, name_of, refuse_bad
from tree2str.corpus.intake import Intake
from tree2str.corpus.sentence import Sentence, parsed
from tree2str.corpus.trees import TreeSource
from tree2str.corpus.vocabulary import Vocabulary
from tree2str.lm.classes import induce_classes
from tree2str.lm.kneser_ney import estimate
from tree2str.lm.ngrams import LanguageModel
from tree2str.model.encoding import Corpus
from tree2str.model.parts import Parts
from tree2str.model.reranking import CLASSIC
from tree2str.model.weights import RERANKING_WEIGHTS
from tree2str.neural.scorers import NAMES as NEURAL
from tree2str.neural.scorers import Splitter, Subwords, Words, learn_subwords, require_libraries
from tree2str.runtime.arrays import Ragged
from tree2str.runtime.errors import InputError
from tree2str.runtime.packing import pack
from tree2str.runtime.stash import Stash
from tree2str.syntax.tree import TEXT

log = logging.getLogger(__name__)

TAG_CLASSES = 30
TAG_ORDER = 7
#: With no dev set, the networks stop on one training pair in this many, up to a limit.
HELD_OUT_EVERY = 50
MAX_HELD_OUT = 1000

Dev = tuple[list[Sentence], list[tuple[list[str], ...]]] | None
_Pairs = tuple[Sequence[Words], Sequence[Words]]


class RerankingPlan(NamedTuple):
    features: tuple[str, ...]
    tags: dict[str, str]  # each target word's commonest, if the user gave any

    @classmethod
    def of(cls, rerank: bool, tagged: TreeSource | None, neural: bool) -> "RerankingPlan":
        if neural:
            require_libraries()
        features = CLASSIC * bool(rerank or neural or tagged is not None) + NEURAL * bool(neural)
        return cls(features and ("length", *features), {} if tagged is None else _read_tags(tagged))

    def inputs(self, dev: Dev) -> Iterator[str]:
        """What its stages depend on, besides the corpus."""
        yield repr(self)
        if dev and NEURAL[0] in self.features:
            yield from map(" ".join, chain(*_dev_pairs(dev)))

    def added_to(
        self, parts: Parts, corpus: Corpus, lm_text: Ragged, dev: Dev, seed: int, stash: Stash
    ) -> Parts:
        tables: dict[str, Any] = {}
        if "tag_lm" in self.features:
            text, words = Ragged.join([corpus.target, lm_text]), corpus.vocabularies.target
            tables["tag_lm"] = stash.get(
                "tag_lm", LanguageModel, partial(self._tag_lm, text, words)
            )
        if NEURAL[0] in self.features:
            networks, parts.manifest["training"]["neural"] = _learn_networks(
                corpus, dev, seed, stash
            )
            tables |= networks
        parts.manifest["reranking"] = list(self.features)
        parts.manifest["weights"] |= {name: RERANKING_WEIGHTS[name] for name in self.features}
        added = chain.from_iterable(pack(*item) for item in tables.items())
        return Parts(parts.manifest, {**parts.arrays, **dict(added)})

    def _tag_lm(self, text: Ragged, words: Vocabulary) -> LanguageModel:
        if not self.tags:
            return estimate(text, induce_classes(text, len(words), TAG_CLASSES), TAG_ORDER)
        tags = [self.tags.get(word, "") for word in words.words]
        if not any(tags):
            raise InputError("the target tags are for none of the target's words")
        return estimate(text, Vocabulary(tags).encode([tags]).values, TAG_ORDER)


def _read_tags(source: TreeSource) -> dict[str, str]:
    sentences = list(parsed(Intake(unparsed=True).sentences(source)))
    refuse_bad([sentence.message for sentence in sentences if sentence.problem])
    trees = [sentence.tree for sentence in sentences if sentence.tree.kind != TEXT]
    counts = Counter(pair for t in trees for pair in zip(t.words, t.finest_tags(), strict=True))
    if not counts:
        raise InputError(f"{name_of(source, 'the target tags')} has no tags; give CoNLL-U or trees")
    return dict(pair for pair, _ in reversed(counts.most_common()))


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
