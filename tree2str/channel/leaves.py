"""What a single source word can become: a translation, nothing, or a guess."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tree2str.channel.support import LEAST_DELETIONS, Support
from tree2str.channel.tables import ChannelTables, TranslateTable
from tree2str.corpus.vocabulary import SentenceWords, Vocabularies, fold
from tree2str.formats.lines import tokens
from tree2str.lexicon.guesser import Guesser, RareWord
from tree2str.lexicon.literals import is_word
from tree2str.runtime.arrays import Array, Ragged, best_in_groups, offsets, pick, split_keys
from tree2str.search.features import Layout
from tree2str.search.hypergraph import Edges, Rules
from tree2str.syntax.tree import Tree

#: How many translations of a word are tried, and how small a share of its count they may have.
TRANSLATIONS = 20
LEAST_SHARE = 0.002
#: A word without content may be dropped if training dropped it in this share of its uses.
LEAST_DELETED_SHARE = 0.02
_DROP = -1
#: The row in the origin of a "glossary" rule that comes from a dictionary.
FROM_DICTIONARY = 0


class Batch(NamedTuple):
    """Sentences that are searched together. Their tokens are numbered end to end."""

    trees: Sequence[Tree]
    words: Sequence[SentenceWords]
    ids: Ragged  # [sentence] each word's id, or -1 where no learned rule may touch it
    rare: dict[int, RareWord]  # the tokens that have guesses


class _Offer(NamedTuple):
    """A guess or a glossary term, for one of the wanted tokens."""

    owner: int
    template: list[int]
    kind: str
    way: int = -1
    spelling: float = 0.0
    score: float = 0.0


class Leaves:
    """The edges of single words, which every system falls back on."""

    def __init__(
        self, tables: ChannelTables, vocabularies: Vocabularies, support: Support, guesser: Guesser
    ) -> None:
        self._table, self._guesser = tables.translate, guesser
        self._source, self._target = vocabularies.source, vocabularies.target
        _, targets = split_keys(self._table.keys)
        self._target_counts = tables.target_counts(len(tables.insert.word_counts))
        self._tried = _rows_tried(self._table, support)
        self._tried_targets = self._tried._replace(values=pick(targets, self._tried.values, _DROP))
        self._look_up = lru_cache(1 << 12)(self._find)

    def batch(self, trees: Sequence[Tree], words: Sequence[SentenceWords]) -> Batch:
        ids: list[int] = []
        rare: dict[int, RareWord] = {}
        for tree, own in zip(trees, words, strict=True):
            tags = tree.tags()
            first = next((at for at, word in enumerate(tree.words) if is_word(word)), 0)
            for at, word in enumerate(tree.words):
                number, untranslated = (-1, True) if at in own.unlearned else self._look_up(word)
                guessed = untranslated or self._guesser.has_guesses(word, number)
                if guessed and at not in own.forced:
                    rare[len(ids)] = RareWord(word, tags[at], at == first, number, untranslated)
                ids.append(number)
        rare = dict(zip(rare, self._guesser.vetted([*rare.values()]), strict=True))
        for token, rare_word in rare.items():
            ids[token] = rare_word.number
        starts = offsets([len(tree.words) for tree in trees])
        return Batch(trees, words, Ragged(starts, np.array(ids, np.int32)), rare)

    def _find(self, word: str) -> tuple[int, bool]:
        """A word's id, and whether it lacks any translation that is a word with its numbers."""
        number = self._source.find(fold(word))
        if number < 0 or self._guesser.protects(word, number):
            return -1, True
        for target in self._tried_targets.row(number + 1).tolist():
            text = self._target[target] if target != _DROP else ""
            if not text or (is_word(word) and not is_word(text)):
                continue
            if not self._guesser.numerals.changes([word], [text]):
                return number, False
        return number, True

    def edges(self, batch: Batch, wanted: Array, heads: Array, layout: Layout) -> Edges:
        """A bundle without tails for each wanted token.

        The layout must have `translate`, `inverse`, `words`, `deletions`, `unlearned` and `guess`,
        and `spelling` too if the guesser transliterates.
        """
        ids = batch.ids.values[wanted]
        tried = self._tried.take(ids + 1)
        owners = tried.owners
        rules = self._learned(ids[owners], tried.values, layout)
        if offers := self._unlearned(batch, wanted):
            owners = np.concatenate([owners, [offer.owner for offer in offers]])
            rules = Rules.join([rules, _rules_of(offers, layout)])
            rules = rules.take(owners.argsort(kind="stable"))
        nothing = Ragged(np.zeros(len(ids) + 1, np.int64), np.zeros(0, np.int32))
        sizes = np.bincount(owners, minlength=len(ids))
        return Edges(heads, nothing, sizes, rules, words=wanted[:, None])

    def _learned(self, words: Array, rows: Array, layout: Layout) -> Rules:
        """A rule for each of some rows of the table, which are those of these words."""
        table, linked = self._table, rows != _DROP
        rows = rows[linked]
        targets = split_keys(table.keys[rows])[1]
        probabilities = table.delete_probabilities[words]
        probabilities[linked] = table.probabilities[rows]
        inverse = table.counts[rows] / (self._target_counts[targets] + 0.5)
        matrix = layout.zeros(len(words))
        features = layout.by_name(matrix)
        features["translate"] = np.log(probabilities)
        features["inverse"][linked] = np.log(inverse)
        features["words"] = linked
        features["deletions"] = ~linked
        return Rules.of(Ragged(offsets(linked), targets), matrix, "translate", links=1)

    def _unlearned(self, batch: Batch, wanted: Array) -> list[_Offer]:
        """Guesses and glossary terms for the wanted tokens."""
        guesses = dict(zip(batch.rare, self._guesser.guess([*batch.rare.values()]), strict=True))
        sentences = batch.ids.owners[wanted]
        columns = wanted, sentences, wanted - batch.ids.starts[sentences]
        offers: list[_Offer] = []
        for owner, (token, sentence, at) in enumerate(
            zip(*(column.tolist() for column in columns), strict=True)
        ):
            words = batch.words[sentence]
            for rank, listed in enumerate(words.listed.get(at, ()), 1):
                template, score = list(map(words.number, listed)), -math.log(rank)
                offers.append(_Offer(owner, template, "glossary", FROM_DICTIONARY, score=score))
            if at in words.forced and at not in words.listed:
                offers.append(_Offer(owner, list(map(words.number, words.forced[at])), "glossary"))
            for text, way, score, spelling in guesses.get(token, ()):
                template = list(map(words.number, tokens(text)))
                offers.append(_Offer(owner, template, "guess", way, spelling, score))
        return offers


def _rules_of(offers: Sequence[_Offer], layout: Layout) -> Rules:
    """Every word of an offer is linked to its source word. The origin's row is the guess's way."""
    templates = Ragged.of(offer.template for offer in offers)
    matrix = layout.zeros(len(offers))
    features = layout.by_name(matrix)
    guessed = np.array([offer.kind == "guess" for offer in offers], bool)
    features["words"] = templates.lengths
    features["unlearned"] = guessed
    features["guess"] = [offer.score for offer in offers]
    if any(offer.spelling for offer in offers):
        features["spelling"] = [offer.spelling for offer in offers]
    ways = np.array([offer.way for offer in offers], int)
    rules = Rules.of(templates, matrix, "glossary", rows=ways, links=1)
    rules.origins["kind"][guessed] = b"guess"
    return rules


def _rows_tried(table: TranslateTable, support: Support) -> Ragged:
    """[word + 1] the rows of its likeliest sound translations, and then perhaps _DROP."""
    words, size = split_keys(table.keys)[0], len(table.delete_counts)
    totals = table.source_counts()
    rows = np.flatnonzero(support.sound & (table.counts >= LEAST_SHARE * totals[words]))
    rows = rows[best_in_groups(words[rows], table.counts[rows], TRANSLATIONS)]
    least = np.maximum(LEAST_DELETIONS, LEAST_DELETED_SHARE * totals)
    dropped = np.flatnonzero((table.delete_counts >= least) & support.dispensable)
    owners = np.append(words[rows], dropped) + 1
    rows = np.append(rows, np.full(len(dropped), _DROP))[owners.argsort(kind="stable")]
    return Ragged(offsets(np.bincount(owners, minlength=size + 1)), rows.astype(np.int32))
