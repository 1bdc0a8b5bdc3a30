"""Sentence pairs that show a row of the reorder table or of the order profile."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from statistics import fmean
from typing import NamedTuple, TypeAlias

import numpy as np

from tree2str.align.aligned import Aligned, encode_links
from tree2str.analysis.aligner import Aligner
from tree2str.analysis.profile import select
from tree2str.analysis.questions import Question, columns_of
from tree2str.corpus.bitext import Bitext
from tree2str.corpus.vocabulary import Vocabulary, fold
from tree2str.display.table import Row, Table, as_text
from tree2str.order.cases import Places, case_words, collect_cases, place_arcs, usable_links
from tree2str.order.pairs import encode_arcs
from tree2str.runtime.arrays import (
    Array,
    Ragged,
    best_in_groups,
    find_sorted,
    pair_keys,
    pick,
    split_keys,
)
from tree2str.runtime.errors import InputError
from tree2str.store.stored import StoredModel
from tree2str.syntax.dependencies import arcs as arcs_of
from tree2str.systems.common import channel_tables
from tree2str.systems.listing import falling
from tree2str.systems.system import System

EXAMPLES = 3
#: Only this many pairs are searched, those nearest to the best length first.
MOST_PAIRS, BEST_LENGTH = 20_000, 7
#: The profile quotes the rarer order if it has this share. Below it, most finds are wrong links.
LEAST_SHARE = 0.15
#: What an example's clarity loses for each word of its sentence, and for a phrase that is placed
#: by another word than its head. Its links give it up to 1.
WORD_COST, STAND_IN_COST = 0.01, 0.3
#: A link's strength is the product of its two translation probabilities, to this power.
SOFTENING = 1 / 6
#: A pair shows an order of the reorder table only if each part's links have this mean strength.
LEAST_STRENGTH = 0.4

Key: TypeAlias = tuple[str, ...]


class Example(NamedTuple):
    """Two sentences. A word's part is the child that it belongs to, or -1.

    In the order profile, part 0 is the head or the sister, and part 1 is the dependent.
    """

    source: tuple[str, ...]
    source_parts: list[int]
    target: list[str]
    target_parts: list[int]


class LinkedPairs:
    """The pairs of a bitext that examples are taken from, as a model links them."""

    def __init__(self, stored: StoredModel, bitext: Bitext, jobs: int | None) -> None:
        pairs = list(zip(bitext.trees, bitext.targets, strict=True))
        pairs.sort(key=lambda pair: abs(len(pair[0].words) - BEST_LENGTH))
        self.stored = stored
        self.trees, self.targets = zip(*pairs[:MOST_PAIRS], strict=True)
        aligner = Aligner(stored, "combined", "posterior")
        self.links = list(aligner.align(self.trees, self.targets, jobs))

    @cached_property
    def _aligned(self) -> Aligned:
        vocabularies = self.stored.vocabularies
        source = vocabularies.source_ids(tree.words for tree in self.trees)
        return Aligned(source, vocabularies.target.encode(self.targets), encode_links(self.links))

    @cached_property
    def strengths(self) -> Ragged:
        """[pair, link] from 0 to 1: high if training often linked the two words, and no others.

        It is 0 if either word comes twice in its sentence, since the link may be to the wrong one.
        """
        table = channel_tables(self.stored).translate
        source, target, links = self._aligned
        ones, others = self._aligned.link_tokens()
        rows = find_sorted(table.keys, pair_keys(source.values[ones], target.values[others]))
        counts = np.maximum(pick(table.counts, rows) - 1, 0)  # This pair may be one of them.
        strengths = np.ones(len(rows))
        for words in split_keys(table.keys):
            totals = pick(np.bincount(words, table.counts)[words], rows)
            strengths *= (counts / np.maximum(totals, 1)) ** SOFTENING
        strengths[_repeated(source)[ones] | _repeated(target)[others]] = 0
        return Ragged(links.starts, strengths)

    def places(self) -> Places:
        """Each word's strongest link."""
        source, _, links = self._aligned
        (ones, _), strengths = self._aligned.link_tokens(), self.strengths.values
        best = best_in_groups(ones, strengths, 1)
        found = Places(np.zeros(len(source.values), int), np.zeros(len(source.values)))
        found.positions[ones[best]] = links.values[best, 1]
        found.strengths[ones[best]] = strengths[best]
        return found


def _repeated(sentences: Ragged) -> Array:
    """[token] whether its sentence has the same word again. Unknown words count as one word."""
    keys = pair_keys(sentences.owners, sentences.values + 1)
    _, kinds, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return counts[kinds] > 1


def key_of(row: Row) -> Key:
    names = ("children", "order", "head", "relation", "place")
    return tuple(as_text(row[name]) for name in names if name in row)


def reorder_examples(
    system: type[System], read_pairs: Callable[[], LinkedPairs]
) -> dict[Key, list[Example]]:
    """The clearest pairs, by the `key_of` a row of the reorder table."""
    listing = system.tables.get("reorder")
    if listing is None or listing.shown_by is None:
        raise InputError(
            f"examples are for a tree system's reorder table, not a {system.name} model's"
        )
    pairs = read_pairs()
    found: dict[Key, list[tuple[float, int, list[list[int]]]]] = defaultdict(list)
    for pair, (tree, links) in enumerate(zip(pairs.trees, pairs.links, strict=True)):
        strengths = list(zip(links, pairs.strengths.row(pair).tolist(), strict=True))
        for cells, groups in listing.shown_by(pairs.stored, tree, links):
            weakest = min(fmean(s for (i, _), s in strengths if i in group) for group in groups)
            if weakest >= LEAST_STRENGTH:
                clarity = weakest - WORD_COST * len(tree.words)
                found[tuple(map(as_text, cells))].append((-clarity, pair, groups))

    def example(pair: int, groups: list[list[int]]) -> Example:
        source = {position: part for part, group in enumerate(groups) for position in group}
        linked = {j: source[i] for i, j in pairs.links[pair] if i in source}
        return _example(pairs.trees[pair].words, source, pairs.targets[pair], linked)

    return {
        key: _different(example(pair, groups) for _, pair, groups in sorted(cases))
        for key, cases in found.items()
    }


def profile_examples(table: Table, question: Question, pairs: LinkedPairs) -> list[list[Example]]:
    """For each row, the clearest pairs of its commoner order, and then of the other."""
    trees = list(map(pairs.stored.heads.mark, pairs.trees))
    folded = [list(map(fold, tree.words)) for tree in trees]
    found = list(map(arcs_of, trees))
    words = Vocabulary.of(folded)
    labels = Vocabulary.of([*(tree.tags() for tree in trees), *(own for _, own in found)])
    source, punctuation = words.encode(folded), words.punctuation()
    arcs = encode_arcs(trees, source, labels, found)
    placed = place_arcs(arcs, usable_links(arcs, pairs.places(), punctuation))
    word_of = case_words(arcs, placed, punctuation)
    cases = collect_cases(arcs, placed, word_of)
    selection = select(cases, columns_of(cases, words, labels), question)

    dependents = word_of[selection.ones]
    ones = placed.stand_ins[dependents]
    if selection.sisters is None:
        others, other_places = arcs.heads[dependents], placed.head.positions[dependents]
    else:
        sisters = word_of[selection.sisters]
        others, other_places = placed.stand_ins[sisters], placed.phrase.positions[sisters]
    owners, (first, reliability) = source.owners[dependents], selection.evidence
    clarity = reliability - WORD_COST * source.lengths[owners]
    clarity -= STAND_IN_COST * (ones != dependents)

    def example(case: int) -> Example:
        pair, base = owners[case], source.starts[owners[case]]
        source_parts = {others[case] - base: 0, ones[case] - base: 1}
        target_parts = {other_places[case]: 0, placed.phrase.positions[dependents[case]]: 1}
        return _example(trees[pair].words, source_parts, pairs.targets[pair], target_parts)

    clearest: dict[tuple[Key, bool], list[int]] = defaultdict(list)
    for case in filter(reliability.__getitem__, falling(clarity)):
        clearest[tuple(selection.names[selection.rows[case]].values()), first[case]].append(case)

    def of_row(row: Row) -> Iterator[Example]:
        key, usual = tuple(row[name] for name in table.given), row["first"] >= 0.5
        rarer = min(row["first"], 1 - row["first"])
        for side in (usual, not usual) if rarer >= LEAST_SHARE else (usual,):
            yield from _different(map(example, clearest[key, side]))

    return [list(of_row(row)) for row in table]


def _different(examples: Iterator[Example]) -> list[Example]:
    """The first few that are of different sentences."""
    kept: dict[tuple[str, ...], Example] = {}
    for example in examples:
        kept.setdefault(example.source, example)
        if len(kept) == EXAMPLES:
            break
    return list(kept.values())


def _example(
    source: tuple[str, ...],
    source_parts: dict[int, int],
    target: list[str],
    target_parts: dict[int, int],
) -> Example:
    return Example(
        source,
        [source_parts.get(position, -1) for position in range(len(source))],
        target,
        [target_parts.get(position, -1) for position in range(len(target))],
    )


def with_examples(table: Table, examples: Sequence[list[Example]]) -> Table:
    """The table with one more column, which has each row's examples as dicts."""
    rows = [
        row | {"examples": [example._asdict() for example in own]}
        for row, own in zip(table, examples, strict=True)
    ]
    return replace(table, columns=(*table.columns, "examples"), rows=rows)
