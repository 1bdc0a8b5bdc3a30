"""Which words carry content, and which translations of a word have more than one link behind them.

An aligner must put every word somewhere, so one link proves little. Whatever rests on such a link
alone would add a word that the source does not have, or lose one that it has.
"""

from typing import NamedTuple

import numpy as np

from tree2str.align.strays import LEAST_USES
from tree2str.channel.tables import ChannelTables, TranslateTable
from tree2str.corpus.vocabulary import Vocabularies, Vocabulary
from tree2str.runtime.arrays import Array, Ragged, offsets, pair_keys, split_keys
from tree2str.runtime.jit import step

#: A stem translates a word if they were linked this often, or at all if the word is rare.
LEAST_LINKS, SOME_LINK = 1.5, 0.3
#: A word carries no content if it has no link in this share of its uses. Rare words often lack a
#: link too, so a source word must have lacked one this often, and a target word must be common.
UNLINKED_SHARE = 0.2
LEAST_DELETIONS = 2.0
LEAST_FREQUENCY = 1 / 2500
#: A common target word is LIGHT if it translates nothing in UNLINKED_SHARE of its uses, and
#: GRAMMATICAL if it does in this share.
GRAMMATICAL_SHARE = 0.7
GRAMMATICAL, LIGHT, CONTENT = 0, 1, 2
#: So many links to one word show that an uncommon word really has a light translation.
ATTESTED = 2.5
#: A source word may vanish if, for one of these, it makes up so much of the text, and was dropped
#: in such a share of its uses and so many times. Verbs often lack a link too, so more is asked of
#: a rarer word.
DISPENSABLE = ((1 / 250, UNLINKED_SHARE, LEAST_DELETIONS), (1 / 1500, 0.5, 4.0), (0.0, 0.65, 8.0))

#: Even so it may not, if it is rarer than this, is dropped less often, and mostly gives content.
LIGHT_FREQUENCY, LIGHT_DROPPED = 1 / 500, 0.7


class Support(NamedTuple):
    dispensable: Array  # [source word] whether it may leave nothing, as an article may
    source_content: Array  # [source word] whether it nearly always has a translation of its own
    source_weight: Array  # [source word] the target_weight that some word of its translation needs
    target_weight: Array  # [target word] GRAMMATICAL, LIGHT or CONTENT
    target_content: Array  # [target word] whether it should be the translation of something
    rare: Array  # [source word] whether too little is known of it to doubt any translation
    stems: Array  # [target word] a number for its stem
    translations: Ragged  # [source word] the stems that translate it, rising
    attested: Array  # pair_keys(source word, stem) of those that were linked more than once, rising
    sound: Array  # [row of the translate table] whether there is no reason to doubt it

    @classmethod
    def of(cls, tables: ChannelTables, vocabularies: Vocabularies) -> "Support":
        table, deleted = tables.translate, tables.translate.delete_counts
        sources, targets = split_keys(table.keys)
        source_uses = table.source_counts()
        lettered = vocabularies.source.lettered()[: len(deleted)]
        droppable = deleted >= np.maximum(LEAST_DELETIONS, UNLINKED_SHARE * source_uses)
        target_weight = _target_weights(tables, vocabularies.target)
        dispensable = ~lettered | _dispensable(table, source_uses, target_weight)

        target_content = vocabularies.target.lettered() & (target_weight == CONTENT)
        source_weight = _source_weights(table, source_uses, target_weight)
        source_weight[dispensable] = GRAMMATICAL

        stems = vocabularies.target.stems()
        keys, numbers = np.unique(pair_keys(sources, stems[targets]), return_inverse=True)
        words, linked = split_keys(keys)
        links = np.bincount(numbers, table.counts, len(keys))
        good = links >= LEAST_LINKS
        attested = keys[good]
        # A word that has no such stem, as in a language of long words, is as good as rare.
        translations = np.bincount(words[good], minlength=len(deleted))
        rare = (source_uses < LEAST_USES) | (translations == 0)
        good |= rare[words] & (links >= SOME_LINK)
        explained = good[numbers] | rare[sources] | ~target_content[targets]
        return cls(
            dispensable=dispensable,
            source_content=lettered & ~droppable,
            source_weight=source_weight,
            target_weight=target_weight,
            target_content=target_content,
            rare=rare,
            stems=stems,
            translations=Ragged(
                offsets(np.bincount(words[good], minlength=len(rare))), linked[good]
            ),
            attested=attested,
            sound=explained & (target_weight[targets] >= source_weight[sources]),
        )


def _dispensable(table: TranslateTable, uses: Array, target_weights: Array) -> Array:
    """[source word] whether it may vanish, from how often it was dropped and used.

    A light verb such as "made" may not. It is often part of an idiom, but otherwise content.
    """
    deleted, often = table.delete_counts, np.zeros(len(uses), bool)
    for frequency, share, times in DISPENSABLE:
        often |= (uses >= frequency * uses.sum()) & (deleted >= np.maximum(share * uses, times))
    gives_content = _mostly_gives(table, target_weights == CONTENT)
    uncommon = uses < LIGHT_FREQUENCY * uses.sum()
    return often & ~(gives_content & uncommon & (deleted < LIGHT_DROPPED * uses))


def _mostly_gives(table: TranslateTable, wanted: Array) -> Array:
    """[source word] whether most of its links are to target words for which `wanted` is true."""
    sources, targets = split_keys(table.keys)
    votes = np.where(wanted[targets], table.counts, -table.counts)
    return np.bincount(sources, votes, len(table.delete_counts)) > 0


def _target_weights(tables: ChannelTables, target: Vocabulary) -> Array:
    uses, inserted = tables.target_counts(len(target)), np.zeros(len(target))
    inserted[: len(tables.insert.word_counts)] = tables.insert.word_counts
    weights = np.full(len(uses), CONTENT, np.int8)
    common = uses >= LEAST_FREQUENCY * uses.sum()
    weights[common & (inserted >= UNLINKED_SHARE * uses)] = LIGHT
    weights[common & (inserted >= GRAMMATICAL_SHARE * uses)] = GRAMMATICAL
    weights[target.punctuation()] = GRAMMATICAL
    return weights


def _source_weights(table: TranslateTable, uses: Array, target_weights: Array) -> Array:
    """A word needs more than grammar if most of its links give more.

    A word that is seldom used, and seldom linked to anything, is taken to be a content word.
    """
    sources, _ = split_keys(table.keys)
    weighty = _mostly_gives(table, target_weights > GRAMMATICAL)
    weights = np.where(weighty, LIGHT, GRAMMATICAL).astype(np.int8)
    to_one_word = np.zeros(len(uses), table.counts.dtype)
    np.maximum.at(to_one_word, sources, table.counts)
    weights[(uses < LEAST_FREQUENCY * uses.sum()) & (to_one_word < ATTESTED)] = CONTENT
    return weights


@step
def translates(support: Support, source: int, target: int) -> bool:
    """By bisection, whether the target word's stem is one of the source word's."""
    stems, stem = support.translations.values, support.stems[target]
    low, end = support.translations.starts[source], support.translations.starts[source + 1]
    high = end
    while low < high:
        middle = (low + high) >> 1
        if stems[middle] < stem:
            low = middle + 1
        else:
            high = middle
    return low < end and stems[low] == stem
