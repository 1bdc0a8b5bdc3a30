"""Which words carry content, and which translations of a word have more than one link behind them.

An aligner must put every word somewhere, so one link proves little. Whatever rests on such a link
alone would add a word that the source does not have, or lose one that it has.
"""

from typing import NamedTuple

import numpy as np

from tree2str.channel.tables import ChannelTables
from tree2str.corpus.vocabulary import Vocabularies, Vocabulary
from tree2str.runtime.arrays import Array, Ragged, offsets, pair_keys, split_keys
from tree2str.runtime.jit import step

#: Target words that start with the same so many letters are taken for forms of one word.
STEM = 4
#: A stem translates a word if they were linked this often.
LEAST_LINKS = 1.5
#: The translations of a word with fewer uses are all as doubtful as each other.
LEAST_USES = 20
#: A word carries no content if it has no link in this share of its uses. Rare words often lack a
#: link too, so a source word must have lacked one this often, and a target word must be common.
UNLINKED_SHARE = 0.2
LEAST_DELETIONS = 2.0
LEAST_FREQUENCY = 1 / 2500


class Support(NamedTuple):
    source_content: Array  # [source word] whether it should leave a translation
    target_content: Array  # [target word] whether it should be the translation of something
    rare: Array  # [source word] whether too little is known of it to doubt any translation
    stems: Array  # [target word] a number for its stem
    translations: Ragged  # [source word] the stems that translate it, rising
    sound: Array  # [row of the translate table] whether there is no reason to doubt it

    @classmethod
    def of(cls, tables: ChannelTables, vocabularies: Vocabularies) -> "Support":
        table, size = tables.translate, len(vocabularies.target)
        sources, targets = split_keys(table.keys)
        deleted, inserted = table.delete_counts, np.zeros(size)
        inserted[: len(tables.insert.word_counts)] = tables.insert.word_counts
        source_uses = deleted + np.bincount(sources, table.counts, len(deleted))
        target_uses = inserted + np.bincount(targets, table.counts, size)
        droppable = deleted >= np.maximum(LEAST_DELETIONS, UNLINKED_SHARE * source_uses)
        common = target_uses >= LEAST_FREQUENCY * target_uses.sum()
        target_content = _lettered(vocabularies.target)
        target_content &= ~(common & (inserted >= UNLINKED_SHARE * target_uses))

        starts = [word[:STEM].lower() for word in vocabularies.target.words]
        stems = Vocabulary(starts).encode([starts]).values
        keys, numbers = np.unique(pair_keys(sources, stems[targets]), return_inverse=True)
        words, linked = split_keys(keys)
        good = np.bincount(numbers, table.counts, len(keys)) >= LEAST_LINKS
        # A word that has no such stem, as in a language of long words, is as good as rare.
        translations = np.bincount(words[good], minlength=len(deleted))
        rare = (source_uses < LEAST_USES) | (translations == 0)
        return cls(
            source_content=_lettered(vocabularies.source)[: len(deleted)] & ~droppable,
            target_content=target_content,
            rare=rare,
            stems=stems,
            translations=Ragged(offsets(translations), linked[good]),
            sound=good[numbers] | rare[sources] | ~target_content[targets],
        )


def _lettered(vocabulary: Vocabulary) -> Array:
    """Numbers and punctuation have other checks, or need none."""
    return np.array([word[:1].isalpha() for word in vocabulary.words], bool)


@step
def translates(support: Support, source: int, target: int) -> bool:
    """By bisection, whether the target word's stem is the source word's. A rare word has any."""
    if support.rare[source]:
        return True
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
