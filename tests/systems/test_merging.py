"""A merged book is held against the one that is counted from all the pairs at once."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.rulebooks import source_of, template_of
from tree2str.align.aligned import Aligned, encode_links
from tree2str.runtime.arrays import Ragged
from tree2str.systems.phrase.extraction import extract_phrases
from tree2str.systems.rules.addition import phrase_counts
from tree2str.systems.rules.counting import Pruning, count_rules
from tree2str.systems.rules.evidence import Evidence
from tree2str.systems.rules.merging import merged, without_words
from tree2str.systems.rules.table import SHARE_UNIT, as_cost

#: Each pair is a list of (source word, target word), linked in order.
PAIRS = st.lists(
    st.lists(st.tuples(st.integers(0, 2), st.integers(0, 1)), min_size=1, max_size=3),
    min_size=1,
    max_size=5,
)


def book_of(pairs):
    sides = (Ragged.of([words[side] for words in pair] for pair in pairs) for side in (0, 1))
    links = encode_links([[(at, at) for at in range(len(pair))] for pair in pairs])
    none = [np.zeros(3, bool)] * 2
    instances = extract_phrases(Evidence.of(Aligned(*sides, links), none, none), None)
    book, smoothed, rule_targets, targets, counts, _ = count_rules(instances, Pruning((1,)))
    totals = dict(zip(targets, counts, strict=True))
    book.table.rules["backward"] = as_cost(np.log(smoothed / [totals[t] for t in rule_targets]))
    return book


def rules_of(book):
    table = book.table
    assert (np.diff(table.keys) > 0).all()
    for first, end in zip(table.first_rule, table.first_rule[1:], strict=False):
        assert (np.diff(book.notes["count"][first:end]) <= 0).all()
    return {
        (tuple(source_of(book, rule)), tuple(template_of(book, rule))): (
            float(book.notes[rule]["count"]),
            float(book.notes[rule]["forward"]),
            int(table.shapes[table.rules[rule]["shape"]]["seen"]),
            *table.orientations[rule].ravel().tolist(),
        )
        for rule in range(len(book.notes))
    }


def assert_same(found, wanted):
    assert found.keys() == wanted.keys()
    for rule, figures in wanted.items():
        assert found[rule] == pytest.approx(figures, rel=1e-4)


@given(PAIRS, PAIRS)
def test_adding_pairs_gives_their_rules_and_taking_them_out_undoes_it(old, new):
    both, whole = merged(book_of(old), book_of(new)), book_of(old + new)
    assert_same(rules_of(both), rules_of(whole))
    assert_same(rules_of(merged(both, book_of(new), weight=-1)), rules_of(book_of(old)))

    found, wanted = (
        dict(zip(rules_of(book), book.table.rules["backward"].tolist(), strict=True))
        for book in (both, whole)
    )
    for rule in rules_of(book_of(new)):
        assert found[rule] == pytest.approx(wanted[rule], abs=2)


@given(PAIRS, PAIRS)
def test_preferences_follow_their_rules_and_leave_some_probability(old, new):
    def preferences(book):
        table, rules = book.table, list(rules_of(book))
        found = {}
        for side, rows in enumerate(Ragged(table.first_preference, table.preferences).rows()):
            assert rows == sorted(rows, key=lambda row: row[0])
            for key, rank, share in rows:
                found[key, *rules[table.first_rule[side] + rank]] = share
                assert sum(row[2] for row in rows if row[0] == key) < SHARE_UNIT
        return found

    one, other = preferences(book_of(old)), preferences(book_of(new))
    both = preferences(merged(book_of(old), book_of(new)))
    assert both.keys() == one.keys() | other.keys()
    touched = {preference[:2] for preference in other}
    assert all(both[p] == share for p, share in one.items() if p[:2] not in touched)


@given(PAIRS)
def test_a_forgotten_word_takes_only_its_own_rules(pairs):
    book = book_of([*pairs, [(1, 1)]])
    wanted = {rule: figures for rule, figures in rules_of(book).items() if 0 not in rule[0]}
    assert_same(rules_of(without_words(book, np.array([0]))), wanted)


def test_a_phrase_is_counted_as_a_whole():
    book = book_of([[(0, 0), (1, 1)]] * 3 + [[(0, 0), (2, 1)]])
    phrases = Ragged.of([[0, 1], [0, 2], [1, 2], [0, -1]])
    assert phrase_counts(book, phrases) == pytest.approx([3, 1, 0, 0])


def test_a_common_source_side_keeps_its_preferences():
    old = book_of([[(0, 0)]] * 20 + [[(0, 1)]] * 10)
    both = merged(old, book_of([[(0, 1)], [(0, 2)]]))
    assert len(old.table.preferences) and len(both.notes) == 3
    assert both.table.preferences.tolist() == old.table.preferences.tolist()
