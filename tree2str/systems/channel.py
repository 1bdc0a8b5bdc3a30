"""The channel system: Yamada and Knight's three tables, and nothing else."""

from dataclasses import dataclass
from functools import partial

from tree2str.channel.forest import ChannelGrammar
from tree2str.channel.insertions import Insertions
from tree2str.store.stored import StoredModel
from tree2str.systems.channel_listings import INSERT, REORDER, TRANSLATE
from tree2str.systems.common import (
    channel_tables,
    inserted_words,
    language_models,
    leaves_of,
    transforms_of,
)
from tree2str.systems.searcher import Searcher, TreeSearcher
from tree2str.systems.system import System


@dataclass(frozen=True, kw_only=True)
class ChannelSystem(System):
    name = "channel"
    beam = 1000
    copy_only = True
    tables = {"reorder": REORDER, "insert": INSERT, "translate": TRANSLATE}
    editable = ("reorder", "insert", "translate")
    weights = {
        "reorder": 2.84,
        "insert": 2.76,
        "insert_word": -0.84,
        "insert_here": 2.39,
        "translate": 3.59,
        "inverse": 1.05,
        "words": 5.17,
        "insertions": -5.73,
        "deletions": -5.91,
        "unlearned": -4.0,
        "guess": 1.0,
        "lm": 1.24,
        "class_lm": 0.96,
    }

    @classmethod
    def searcher(cls, stored: StoredModel) -> Searcher:
        return TreeSearcher(channel_grammar(stored), language_models(stored))


def channel_grammar(stored: StoredModel) -> ChannelGrammar:
    tables = channel_tables(stored)
    return ChannelGrammar(
        reorder=tables.reorder,
        insertions=Insertions(tables.insert, partial(inserted_words, stored)),
        leaves=leaves_of(stored),
        labels=stored.vocabularies.labels,
        transforms=transforms_of(stored),
    )
