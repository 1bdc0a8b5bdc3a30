"""Learning the tables that judge a translation by its source as a whole."""

from collections.abc import Mapping
from typing import NamedTuple

from tree2str.context.global_lexicon import GlobalLexicon, learn_global_lexicon
from tree2str.context.precedents import Precedents
from tree2str.decoding.precedents import PRECEDENTS
from tree2str.systems.global_lexicon import GLOBAL_LEXICON
from tree2str.systems.lesson import Corpus

#: With fewer pairs that are short enough, a model has neither table.
LEAST_PAIRS = 2000
#: The default weights, as multiples of the language model's.
STRENGTHS = {GLOBAL_LEXICON: 1.2, PRECEDENTS: 1.0}


class Context(NamedTuple):
    """Each field is named as its table and its feature are."""

    global_lexicon: GlobalLexicon | None = None
    precedents: Precedents | None = None


def learn_context(corpus: Corpus) -> Context:
    precedents = Precedents.of(corpus.source, corpus.target)
    if precedents.sources.size < LEAST_PAIRS:
        return Context()
    return Context(learn_global_lexicon(*precedents, corpus.vocabularies), precedents)


def with_context_weights(weights: Mapping[str, float]) -> dict[str, float]:
    return {**weights} | {name: strength * weights["lm"] for name, strength in STRENGTHS.items()}
