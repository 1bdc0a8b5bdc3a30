"""Learning the tables that judge a translation by its source as a whole."""

from collections.abc import Mapping
from typing import NamedTuple

from tree2str.context.global_lexicon import GlobalLexicon, learn_global_lexicon
from tree2str.context.precedents import PrecedentFinder, Precedents
from tree2str.decoding.precedents import PRECEDENTS
from tree2str.systems.global_lexicon import GLOBAL_LEXICON
from tree2str.systems.lesson import Corpus

#: With fewer pairs that are short enough, a model has neither table.
LEAST_PAIRS = 2000
#: Each table costs time, and helps only if at least this share of the pairs have a close precedent.
LEAST_SHARES = {PRECEDENTS: 0.2, GLOBAL_LEXICON: 0.6}
#: The default weights, as multiples of the language model's.
STRENGTHS = {PRECEDENTS: 1.0, GLOBAL_LEXICON: 1.2}


class Context(NamedTuple):
    """Each field is named as its table and its feature are."""

    precedents: Precedents | None = None
    global_lexicon: GlobalLexicon | None = None

    def weights(self, others: Mapping[str, float]) -> dict[str, float]:
        """The default weights of the tables that it has."""
        names = [name for name, table in self._asdict().items() if table]
        return {name: STRENGTHS[name] * others["lm"] for name in names}


def learn_context(corpus: Corpus) -> Context:
    precedents = Precedents.of(corpus.source, corpus.target)
    if precedents.sources.size < LEAST_PAIRS:
        return Context()
    share = PrecedentFinder(precedents, len(corpus.vocabularies.source)).share_with_close_one()
    if share < LEAST_SHARES[PRECEDENTS]:
        return Context()
    if share < LEAST_SHARES[GLOBAL_LEXICON]:
        return Context(precedents)
    return Context(precedents, learn_global_lexicon(*precedents, corpus.vocabularies))
