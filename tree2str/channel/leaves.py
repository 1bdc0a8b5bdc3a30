"""What a single source word can become: a translation, nothing, or a guess."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from tree2str.channel.tables import ChannelTables
from tree2str.corpus.lines import tokens
from tree2str.corpus.vocabulary import SentenceWords, Vocabulary, fold
from tree2str.lexicon.guesser import Guess, Guesser
from tree2str.runtime.arrays import Array, Ragged, offsets, pair_keys, split_keys
from tree2str.search.hypergraph import Edges, Rules
from tree2str.syntax.tree import Tree

#: The features of channel edges. Every system's own features follow these.
FEATURES = (
    "reorder",
    "insert",
    "insert_word",
    "insert_here",
    "translate",
    "inverse",
    "words",
    "insertions",
    "deletions",
    "unlearned",
    "spelling",
    "guess",
)

#: How many translations of a word are tried, and how small a share of its count they may have.
TRANSLATIONS = 20
LEAST_SHARE = 0.002
#: A word may be dropped if it was dropped this often in training, and in this share of its uses.
LEAST_DELETIONS = 2.0
LEAST_DELETED_SHARE = 0.02


class Leaves:
    def __init__(self, tables: ChannelTables, source: Vocabulary, guesser: Guesser) -> None:
        self._table, self._source, self._guesser = tables.translate, source, guesser
        targets, inserted = split_keys(self._table.keys)[1], tables.insert.word_counts
        self._target_counts = np.bincount(targets, self._table.counts, len(inserted)).astype(float)
        self._target_counts[: len(inserted)] += inserted
        self._known = lru_cache(1 << 15)(self._look_up)
        self._id = lru_cache(1 << 16)(self._find)

    def ids(self, tree: Tree, words: SentenceWords) -> list[int]:
        """Each word's id, or -1 where no learned rule may touch it."""
        return [-1 if n in words.forced else self._id(word) for n, word in enumerate(tree.words)]

    def _find(self, word: str) -> int:
        number = self._source.find(fold(word))
        return -1 if self._guesser.protects(word, number) else number

    def edges(
        self, tree: Tree, positions: Sequence[int], heads: Array, words: SentenceWords
    ) -> Edges:
        """A bundle without tails for the word at each position."""
        tags, sizes = tree.tags(), []
        parts = [_translations(np.zeros(0, np.int32), np.zeros((0, len(FEATURES))))]
        for position in positions:
            if position in words.forced:
                own = [_forced(list(map(words.number, words.forced[position])))]
            else:
                own = self._options(tree.words[position], tags[position], words)
            parts += own
            sizes.append(sum(rules.templates.size for rules in own))
        nothing = Ragged(np.zeros(len(sizes) + 1, np.int64), np.zeros(0, np.int32))
        return Edges(heads, nothing, np.array(sizes, int), Rules.join(parts, len(FEATURES)))

    def _options(self, word: str, tag: str, words: SentenceWords) -> list[Rules]:
        number = self._id(word)
        known = [self._known(number)] if number >= 0 else []
        untranslated = not any(len(rules.templates.values) for rules in known)
        guesses = self._guesser.guess(word, tag, number, untranslated)
        return known + ([self._guessed(guesses, words)] if guesses else [])

    def _look_up(self, word: int) -> Rules:
        table = self._table
        first, last = np.searchsorted(table.keys, pair_keys([word, word + 1], 0))
        rows = first + np.argsort(-table.counts[first:last], kind="stable")[:TRANSLATIONS]
        total = table.counts[first:last].sum() + table.delete_counts[word]
        rows = rows[table.counts[rows] >= LEAST_SHARE * total]
        targets = split_keys(table.keys[rows])[1]
        dropped = table.delete_counts[word] >= max(LEAST_DELETIONS, LEAST_DELETED_SHARE * total)
        features = np.zeros((len(rows) + int(dropped), len(FEATURES)))
        linked, deleted = features[: len(rows)], features[len(rows) :]
        linked[:, FEATURES.index("translate")] = np.log(table.probabilities[rows])
        inverse = table.counts[rows] / (self._target_counts[targets] + 0.5)
        linked[:, FEATURES.index("inverse")] = np.log(inverse)
        linked[:, FEATURES.index("words")] = 1
        deleted[:, FEATURES.index("translate")] = np.log(table.delete_probabilities[word])
        deleted[:, FEATURES.index("deletions")] = 1
        return _translations(targets, features)

    def _guessed(self, guesses: Sequence[Guess], words: SentenceWords) -> Rules:
        templates = Ragged.of(list(map(words.number, tokens(guess.text))) for guess in guesses)
        features = np.zeros((len(guesses), len(FEATURES)), np.float32)
        features[:, FEATURES.index("words")] = templates.lengths
        features[:, FEATURES.index("unlearned")] = 1
        features[:, FEATURES.index("spelling")] = [guess.spelling for guess in guesses]
        features[:, FEATURES.index("guess")] = [guess.score for guess in guesses]
        return Rules.of(templates, features, "guess", np.array([guess.way for guess in guesses]))


def _forced(words: list[int]) -> Rules:
    features = np.zeros((1, len(FEATURES)), np.float32)
    features[0, FEATURES.index("words")] = len(words)
    return Rules.of(Ragged.of([words]), features, "glossary")


def _translations(words: Array, features: Array) -> Rules:
    """A rule for each word, and an empty one for any further row of features."""
    templates = Ragged(offsets(np.arange(len(features)) < len(words)), words)
    return Rules.of(templates, features.astype(np.float32), "translate")
