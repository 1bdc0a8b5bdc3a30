"""How corrections change the tables of single words. Each function gives tables by name."""

from collections import Counter, defaultdict
from itertools import groupby, product
from typing import Any

import numpy as np

from tree2str.align.aligned import Aligned, encode_links
from tree2str.align.estimation import stem
from tree2str.channel.tables import TranslateTable
from tree2str.corpus.vocabulary import Vocabularies, fold
from tree2str.lexicon.dictionary import UNSEEN_USES, links_behind
from tree2str.lexicon.guesser import RARE, TRANSLATIONS, GuessTables
from tree2str.lexicon.literals import is_literal, is_word
from tree2str.lexicon.marks import Marks
from tree2str.lexicon.terms import SHOWN_ENTRIES, TermList
from tree2str.runtime.arrays import Array, best_in_groups, split_keys
from tree2str.store.stored import StoredModel
from tree2str.systems.common import channel_tables, guess_tables, marks_of, stored_terms

#: A person has vouched for a correction, so one that links a rare word counts as so many uses.
#: The word is then no longer guessed at, nor taken from the dictionary.
VOUCHED_USES = RARE + 1
#: How many unlinked words in a row may join a new word's translation.
MOST_JOINED = 2
#: t(nothing | word) for a word that was never dropped.
NEVER_DROPPED = 1e-3
#: A count below this is what rounding has left of none.
_NOTHING = 1e-4


def widened(stored: StoredModel, new: Vocabularies) -> dict[str, Any]:
    """With a row for each word and label that these vocabularies add."""
    translate, guessing = channel_tables(stored).translate, guess_tables(stored)

    def padded(values: Array, filler: float = 0) -> Array:
        return np.pad(values, (0, len(new.source) - len(values)), constant_values=filler)

    more_labels = (0, len(new.labels) + 1 - len(guessing.ways))
    marks = marks_of(stored)
    forms = np.pad(marks.forms.words, (0, len(new.target) - len(marks.forms.words)))
    return {
        "channel.translate": translate._replace(
            delete_probabilities=padded(translate.delete_probabilities, NEVER_DROPPED),
            delete_counts=padded(translate.delete_counts),
        ),
        "guessing.frequencies": padded(guessing.frequencies),
        "guessing.ways": np.pad(guessing.ways, (more_labels, (0, 0)), mode="edge"),
        "marks": marks._replace(
            triggers=padded(marks.triggers),
            causes=padded(marks.causes),
            forms=marks.forms._replace(words=forms),
        ),
    }


def with_new_words_whole(aligned: Aligned, stored: StoredModel) -> Aligned:
    """New target words without a link join their neighbour, if that translates a new source word.

    The HMM gives each source word one target word in one direction, and so loses half of a
    translation of two. Nor may a known word take that half beside a known translation.
    """
    vocabularies = stored.vocabularies
    is_new_source = guess_tables(stored).frequencies == 0
    is_new_target = np.ones(len(vocabularies.target), bool)
    channel = channel_tables(stored)
    is_new_target[split_keys(channel.translate.keys)[1]] = False
    is_new_target[np.flatnonzero(channel.insert.word_counts > 0.5)] = False
    rows = []
    for source, target, links in zip(*(side.rows() for side in aligned), strict=True):
        if is_new_source[source].any():
            served = {
                i for i, j in links if not is_new_source[source[i]] and not is_new_target[target[j]]
            }
            links = [[i, j] for i, j in links if i not in served or not is_new_target[target[j]]]
        linked = {j for _, j in links}
        owners = {j: i for i, j in links if is_new_source[source[i]]}
        stray = [
            j not in linked and is_new_target[word] and is_word(vocabularies.target[word])
            for j, word in enumerate(target)
        ]
        for is_stray, positions in groupby(range(len(target)), stray.__getitem__):
            run = list(positions)
            neighbours = {owners[near] for near in (run[0] - 1, run[-1] + 1) if near in owners}
            if is_stray and len(neighbours) == 1 and len(run) <= MOST_JOINED:
                links += product(neighbours, run)
        rows.append(sorted((i, j) for i, j in links))
    return aligned._replace(links=encode_links(rows))


def revised_words(stored: StoredModel, aligned: Aligned, corpus_words: int) -> Array:
    """The words that only earlier corrections taught, and that these translate otherwise in at
    least as many places."""
    target, table = stored.vocabularies.target, channel_tables(stored).translate

    def by_stem(keys: Array, counts: Array) -> dict[int, Counter[str]]:
        found: dict[int, Any] = defaultdict(Counter)
        own = split_keys(keys)[0] >= corpus_words
        for word, other, count in zip(*split_keys(keys[own]), counts[own], strict=True):
            found[int(word)][stem(fold(target[other]))] += count
        return found

    earlier, later = by_stem(table.keys, table.counts), by_stem(*_link_counts(aligned))
    revised = [
        word
        for word, stems in later.items()
        if word in earlier
        and not stems.keys() & earlier[word].keys()
        and sum(stems.values()) > sum(earlier[word].values()) - 0.5
    ]
    return np.array(revised, int)


def without_words(stored: StoredModel, words: Array) -> dict[str, Any]:
    """As if these source words had never been seen."""
    table, guessing = channel_tables(stored).translate, guess_tables(stored)
    kept = ~np.isin(split_keys(table.keys)[0], words)
    listed = ~np.isin(split_keys(guessing.translations)[0], words)
    frequencies = guessing.frequencies.copy()
    frequencies[words] = 0
    return {
        "channel.translate": table._replace(
            keys=table.keys[kept],
            probabilities=table.probabilities[kept],
            counts=table.counts[kept],
        ),
        "guessing": guessing._replace(
            frequencies=frequencies,
            translations=guessing.translations[listed],
            shares=guessing.shares[listed],
        ),
    }


def counted(stored: StoredModel, aligned: Aligned, sign: int) -> dict[str, Any]:
    """With `sign` times these links added to the counts."""
    tables: dict[str, Any] = {
        "channel.translate": _translate(channel_tables(stored).translate, aligned, sign),
        "guessing": _guessing(guess_tables(stored), aligned, stored.vocabularies, sign),
    }
    if sign > 0:
        tables["marks"] = _marks(stored, aligned)
    return tables


def _link_counts(aligned: Aligned) -> tuple[Array, Array]:
    """Keys and counts. A source token's links share one count."""
    tokens = aligned.link_tokens()[0]
    keys, which = np.unique(aligned.link_keys(), return_inverse=True)
    return keys, np.bincount(which, 1 / np.bincount(tokens)[tokens], len(keys))


def _summed(old: tuple[Array, Array], new: tuple[Array, Array]) -> tuple[Array, Array]:
    """Two lists of keys and values as one, by rising key."""
    keys, which = np.unique(np.append(old[0], new[0]), return_inverse=True)
    return keys, np.bincount(which, np.append(old[1], new[1]), len(keys))


def _translate(table: TranslateTable, aligned: Aligned, sign: int) -> TranslateTable:
    """t' = (n * t + c) / (n + the word's new links), where n is how often the word was seen.

    So what smoothing or an edit did to t is kept. A word without a link is not taken as dropped.
    """
    size, (new_keys, added) = len(table.delete_counts), _link_counts(aligned)
    words = split_keys(table.keys)[0]
    before = table.source_counts() + UNSEEN_USES
    after = before + sign * np.bincount(split_keys(new_keys)[0], added, size)
    after = np.maximum(after, UNSEEN_USES)
    new = new_keys, sign * added
    keys, counts = _summed((table.keys, table.counts), new)
    masses = _summed((table.keys, table.probabilities * before[words]), new)[1]
    kept = ~np.isin(keys, new_keys) | (counts > _NOTHING)
    probabilities = np.maximum(masses / after[split_keys(keys)[0]], np.finfo(np.float32).tiny)
    dropped = np.minimum(table.delete_probabilities * before / after, 1)
    return table._replace(
        keys=keys[kept],
        probabilities=np.minimum(probabilities[kept], 1).astype(table.probabilities.dtype),
        counts=counts[kept].astype(table.counts.dtype),
        delete_probabilities=dropped.astype(table.delete_probabilities.dtype),
    )


def _guessing(
    tables: GuessTables, aligned: Aligned, vocabularies: Vocabularies, sign: int
) -> GuessTables:
    """With new frequencies, and new lists of each word's commonest links."""
    tokens, old_words = aligned.link_tokens()[0], split_keys(tables.translations)[0]
    words, frequencies = aligned.source.values, tables.frequencies
    # A word that has so many uses only from being vouched for gives them back together.
    vouched = frequencies[words] <= (RARE if sign > 0 else RARE + VOUCHED_USES)
    vouched &= np.bincount(tokens, minlength=len(words)) > 0
    vouched &= np.array([not is_literal(vocabularies.source[word]) for word in words.tolist()])
    uses = sign * np.where(vouched, VOUCHED_USES, 1)

    old_counts = links_behind(tables.shares, frequencies[old_words])
    keys, counts = _summed((tables.translations, old_counts), (aligned.link_keys(), uses[tokens]))
    frequencies = np.maximum(frequencies + np.bincount(words, uses, len(frequencies)), 0)
    kept = best_in_groups(split_keys(keys)[0], counts, TRANSLATIONS)
    kept = kept[counts[kept] > 0]
    shares = counts[kept] / (frequencies[split_keys(keys[kept])[0]] + UNSEEN_USES)
    return tables._replace(
        frequencies=frequencies.astype(np.int32),
        translations=keys[kept],
        shares=shares.astype(np.float32),
    )


def _marks(stored: StoredModel, aligned: Aligned) -> Marks:
    """A rare source word may cause the marks that its translation shows. A rare target word shows
    those of the trigger that it translates, if nothing else in its sentence does."""
    marks, table = marks_of(stored), channel_tables(stored).translate
    words, translations = split_keys(aligned.link_keys())
    forms, causes = marks.forms.words.copy(), marks.causes.copy()
    rare = guess_tables(stored).frequencies[words] <= RARE
    np.bitwise_or.at(causes, words[rare], forms[translations[rare]])
    weak = marks.weak.without(words[forms[translations] != 0]) if marks.weak else None

    shown = np.zeros((aligned.source.size, marks.size), int)
    for pair in range(len(shown)):
        licensed = marks.for_source(aligned.source.row(pair))
        shown[pair] = licensed.shown(aligned.target.between(pair, pair + 1))
    unshown = (shown == 0) @ (1 << np.arange(marks.size))
    called_for = marks.called_for(aligned.source)[aligned.link_tokens()[0]]
    missing = called_for & unshown[aligned.links.owners]
    rare = np.bincount(split_keys(table.keys)[1], table.counts, len(forms))[translations] <= RARE
    np.bitwise_or.at(forms, translations[rare], missing[rare])
    return marks._replace(causes=causes, forms=marks.forms._replace(words=forms), weak=weak)


def shown_entries(stored: StoredModel, aligned: Aligned) -> dict[str, Any]:
    """With an entry for each new word whose translation clearly has several words in a row.

    That is clear if it is the only new word of its sentence, or has the same links twice. As a
    single word's translation, the translate table would offer any one of them.
    """
    (source, target, _), frequencies = stored.vocabularies, guess_tables(stored).frequencies
    earlier = stored_terms(stored, SHOWN_ENTRIES).translations
    votes: Counter[tuple[str, ...]] = Counter()
    for words, others, links in zip(*(side.rows() for side in aligned), strict=True):
        new = [at for at, word in enumerate(words) if not frequencies[word]]
        for at in new:
            run = [j for i, j in links if i == at]
            is_own = all(i == at for i, j in links if j in run)
            if len(run) > 1 and run[-1] - run[0] < len(run) and is_own:
                entry = source[words[at]], *(target[others[j]] for j in run)
                votes[entry] += 2 if len(new) == 1 else 1
    shown = {word: [words] for (word, *words), count in votes.items() if count > 1}
    return {SHOWN_ENTRIES: TermList({**earlier, **shown})} if shown else {}
