import numpy as np
import pytest

from tests.rulebooks import source_of, template_of
from tree2str.runtime.stash import Stash
from tree2str.runtime.workers import Workers
from tree2str.systems.rules import building
from tree2str.systems.rules.counting import GENERAL_RULES, Pruning
from tree2str.systems.rules.table import COST_UNIT, INSTANCE, MAX_SOURCE, NO_CONTEXT

KEEP_ALL, THIN = Pruning((1,)), Pruning((1, 2), thin=True)


def book_of(rows, pruning):
    """Each row is (source words, target word, the key of its labels, the key of a context)."""
    instances = np.zeros(len(rows), INSTANCE)
    instances["weight"], instances["contexts"], instances["target_length"] = 1, NO_CONTEXT, 2
    instances["anchors"] = -1
    for instance, (source, target, labels, context) in zip(instances, rows, strict=True):
        instance["source_key"], instance["source_length"] = source[0] << 60, len(source)
        instance["source"][: len(source)], instance["target"][:2] = source, (target, -1)
        instance["anchors"][MAX_SOURCE : MAX_SOURCE + source.count(-1)] = 0
        instance["target_key"], instance["contexts"][:2] = target, (labels, context)
    words = 4 * building.WORDS_PER_RANGE
    return building.build_table(
        lambda shard, _: shard, [instances], None, words, Stash(), Workers(1), {0: pruning}
    )


def listed(book):
    return [(source_of(book, rule), template_of(book, rule)[0]) for rule in range(len(book.notes))]


@pytest.mark.parametrize("word, size", [(65_000, 2), (65_535, 4), (3_000_000, 4)])
def test_symbols_are_as_wide_as_the_vocabulary_needs(word, size):
    book = book_of([([1], 5, 1, 2), ([7], word, 1, 2)], KEEP_ALL)
    assert [template_of(book, rule) for rule in (0, 1)] == [[5, -1], [word, -1]]
    assert book.table.symbols.itemsize == size


def test_costs_are_those_of_the_discounted_counts():
    rules = book_of([([1], 5, 1, 2)] * 3 + [([1], 6, 1, 2), ([7], 5, 1, 2)], KEEP_ALL).table.rules
    chances = np.exp(-COST_UNIT * np.stack([rules["forward"], rules["backward"]]))
    assert chances == pytest.approx(np.array([[0.6, 0.1, 0.4], [0.6, 0.4, 0.1]]), rel=1e-3)


def test_a_source_side_must_occur_as_often_as_its_length_asks():
    rows = [([1], 5, 1, 2), ([2, 2], 5, 1, 2), ([3, 3, 3], 5, 1, 2), *[([4, 4, 4], 5, 1, 2)] * 2]
    assert listed(book_of(rows, THIN)) == [([1], 5), ([4, 4, 4], 5)]
    assert len(listed(book_of(rows, KEEP_ALL))) == 4


def test_a_thin_table_drops_what_was_seen_once():
    common = [([1], word, 1, 2) for word in range(GENERAL_RULES)] * 3
    rows = [*common, ([1], 50, 3, 4), *[([1], 51, 5, 6)] * 2, ([1], 0, 1, 8)]
    rare = [([2], 5, 1, 10), ([2], 6, 1, 10)]
    whole, thin = (book_of(rows + rare, pruning) for pruning in (KEEP_ALL, THIN))
    assert [rule for rule in listed(whole) if rule not in listed(thin)] == [([1], 50)]
    assert set(whole.table.preferences["key"]) == {1, 2, 3, 4, 5, 6, 8, 10}
    assert set(thin.table.preferences["key"]) == {1, 2, 5, 6, 8, 10}


def test_a_sparse_table_asks_more_of_a_source_side_with_two_variables():
    short, long, single, lost = [1, -1, -1], [2, -1, 2, -1], [3, -1, 3, 3], [4, -1, 4, -1]
    rows = [(source, 5, 1, NO_CONTEXT) for source in 2 * [short, long, single]]
    rows += [(source, 6, 3, NO_CONTEXT) for source in (short, long, single, lost)]
    book = book_of([*rows, (lost, 7, 3, NO_CONTEXT)], THIN._replace(sparse=True))
    assert listed(book) == [(short, 5), (short, 6), (long, 5), (single, 5), (single, 6)]
    assert book.notes["forward"][2] == pytest.approx(1.4 / 3)
    assert book.table.preferences["key"].tolist() == [1, 1, 1, 3]


def test_a_strict_table_keeps_a_rule_seen_once_only_where_nothing_better_is_known():
    word, pair, tied = [1], [2, 2], [3, 3, 3]
    rows = [(source, 5, 1, NO_CONTEXT) for source in (word, word, pair, pair, tied)]
    rows += [(source, 6, 1, NO_CONTEXT) for source in (word, pair, tied)]
    book = book_of(rows, THIN._replace(sparse=True, strict=True))
    assert listed(book) == [(word, 5), (word, 6), (pair, 5), (tied, 5), (tied, 6)]


def test_for_a_direct_model_only_labels_are_counted():
    rows = [([1], 5, 1, 2), ([1], 6, 3, 4)]
    book = book_of(rows, KEEP_ALL._replace(labels_only=True))
    assert set(book.table.preferences["key"]) == {1, 3}
