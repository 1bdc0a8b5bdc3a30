"""What a dictionary says about links. Its entries are never pairs of the corpus, so they add no
evidence on word order."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from tree2str.align.aligned import Aligned, encode_links
from tree2str.align.estimation import stem
from tree2str.corpus.vocabulary import Vocabulary, fold
from tree2str.runtime.arrays import Array, distinct, pair_keys

#: Each term, as folded words with spaces between, and the words of each of its translations.
Entries = Mapping[str, Sequence[Sequence[str]]]


def hints_of(entries: Entries, source: Vocabulary, target: Vocabulary) -> Array:
    """pair_keys(source word, target word) of the known words that share an entry, rising."""
    spellings = defaultdict(list)
    for number, word in enumerate(target.words if entries else ()):
        spellings[fold(word)].append(number)
    pairs = [
        (source.ids[word], number)
        for term, translations in entries.items()
        for word in term.split(" ")
        if word in source.ids
        for translation in translations
        for other in translation
        for number in spellings.get(fold(other), ())
    ]
    return distinct(pair_keys(*np.array(pairs, np.int64).reshape(-1, 2).T))


def with_entries_whole(
    aligned: Aligned, entries: Entries, source: Vocabulary, target: Vocabulary
) -> Aligned:
    """Where a pair holds an entry of several words and links a part of it, the rest is linked too.

    Only words without a link gain one. The translation's words may be inflected.
    """
    by_first = defaultdict(list)
    for term, translations in entries.items():
        words = list(map(source.find, term.split(" ")))
        for translation in translations:
            if min(words) >= 0 and len(words) + len(translation) > 2:
                by_first[words[0]].append((words, [stem(fold(word)) for word in translation]))
    if not by_first:
        return aligned
    stems, rows = [stem(fold(word)) for word in target.words], aligned.links.rows()
    holding = np.isin(aligned.source.values, list(by_first))
    for pair in distinct(aligned.source.owners[holding]).tolist():
        words = aligned.source.row(pair).tolist()
        others = [stems[word] for word in aligned.target.row(pair).tolist()]
        for start, word in enumerate(words):
            for phrase, wanted in by_first.get(word, ()):
                if words[start : start + len(phrase)] == phrase:
                    for span in _spans(wanted, others):
                        rows[pair] += _missing(rows[pair], range(start, start + len(phrase)), span)
        rows[pair].sort()
    return aligned._replace(links=encode_links(rows))


def _spans(wanted: list[str], words: list[str]) -> Iterator[range]:
    for start, word in enumerate(words):
        if word == wanted[0] and words[start : start + len(wanted)] == wanted:
            yield range(start, start + len(wanted))


def _missing(links: list[list[int]], sources: range, targets: range) -> list[list[int]]:
    """For each unlinked word of the two spans, a link like the nearest one between them."""
    inside = [(i, j) for i, j in links if i in sources and j in targets]
    if not inside:
        return []
    linked_sources, linked_targets = map(set, zip(*links, strict=True))
    added = []
    for i in sorted(set(sources) - linked_sources):
        added.append([i, min((abs(other - i), j) for other, j in inside)[1]])
    for j in sorted(set(targets) - linked_targets):
        added.append([min((abs(other - j), i) for i, other in inside)[1], j])
    return added
