"""The evidence of a few added pairs, and what a finished book knows of a dictionary's phrases."""

import numpy as np

from tree2str.align.aligned import Aligned
from tree2str.channel.tables import FLOOR, ChannelTables
from tree2str.corpus.vocabulary import Vocabulary
from tree2str.lexicon.guesser import RARE
from tree2str.lexicon.literals import is_literal
from tree2str.runtime.arrays import Array, Ragged, find_sorted, offsets, pair_keys, pick, split_keys
from tree2str.store.stored import StoredModel
from tree2str.systems.common import channel_tables, guess_tables
from tree2str.systems.rules.evidence import Evidence
from tree2str.systems.rules.merging import digests, side_counts
from tree2str.systems.rules.table import Rulebook

#: Added to how often a word had no link, and under each link's share of a word's uses.
_UNSEEN = 0.5


def added_evidence(stored: StoredModel, aligned: Aligned) -> Evidence:
    """Its lexical weights are the whole model's, since in a few pairs every link looks certain.

    A rare source word without a link has been missed, and no rule may learn to drop it.
    """
    sides = stored.vocabularies.source, stored.vocabularies.target
    texts = aligned.source.values, aligned.target.values
    literal, punctuation = zip(*map(_kinds, sides, texts), strict=True)
    rare = guess_tables(stored).frequencies <= RARE
    evidence = Evidence.of(aligned, [literal[0] | rare, literal[1]], punctuation)
    scores = _lexical_scores(channel_tables(stored), aligned, len(sides[1]))
    evidence.source.values["lexical"], evidence.target.values["lexical"] = scores
    return evidence


def _kinds(vocabulary: Vocabulary, text: Array) -> tuple[Array, Array]:
    """[word] whether it is a literal, and whether it is punctuation, for the words of the text."""
    used = np.unique(text)
    words = Vocabulary(vocabulary[word] for word in used.tolist())
    literal, punctuation = np.zeros((2, len(vocabulary)), bool)
    literal[used], punctuation[used] = list(map(is_literal, words.words)), words.punctuation()
    return literal, punctuation


def _lexical_scores(tables: ChannelTables, aligned: Aligned, targets: int) -> list[Array]:
    """As `Aligned.lexical_scores`, from the counts of the translate and insert tables."""
    table, inserted = tables.translate, tables.insert.word_counts
    alone = table.delete_counts, np.pad(inserted, (0, targets - len(inserted)))
    uses = [
        np.bincount(words, table.counts, len(own)) + own
        for words, own in zip(split_keys(table.keys), alone, strict=True)
    ]
    sides, tokens = (aligned.source.values, aligned.target.values), aligned.link_tokens()
    words = [side[token] for side, token in zip(sides, tokens, strict=True)]
    joint = pick(table.counts, find_sorted(table.keys, pair_keys(*words)))
    scores = []
    for made, given in ((0, 1), (1, 0)):
        shares = joint / np.maximum(uses[given][words[given]], _UNSEEN)
        degrees = np.bincount(tokens[made], minlength=len(sides[made]))
        linked = np.bincount(tokens[made], shares, len(degrees)) / np.maximum(degrees, 1)
        unlinked = (alone[made][sides[made]] + _UNSEEN) / (alone[made].sum() + 1)
        scores.append(np.log(np.where(degrees > 0, linked, unlinked).clip(FLOOR, 1)))
    return scores


def phrase_counts(book: Rulebook, phrases: Ragged) -> Array:
    """[phrase] the count of the commonest source side with just its words, in any order."""
    keys, which = np.unique(_bags(phrases), return_inverse=True)
    rows = find_sorted(keys, _bags(book.sources))
    counts = np.zeros(len(keys))
    np.maximum.at(counts, rows[rows >= 0], side_counts(book)[rows >= 0])
    has_unknown = np.bincount(phrases.owners, phrases.values < 0, phrases.size) > 0
    return np.where(has_unknown, 0, counts[which])


def _bags(rows: Ragged) -> Array:
    """A digest of each row's words, whatever their order. Variables are left out."""
    keys = np.sort(pair_keys(rows.owners, rows.values)[rows.values >= 0])
    owners, words = split_keys(keys)
    return digests(Ragged(offsets(np.bincount(owners, minlength=rows.size)), words))
