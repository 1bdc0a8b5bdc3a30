import queue

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tree2str.runtime.batching import batches, live_batches


@given(st.lists(st.integers(1, 9)), st.integers(1, 20))
def test_batches_keep_the_order_and_are_as_full_as_the_budget_allows(items, budget):
    found = list(batches(items, int, budget))
    assert sum(found, []) == sum(live_batches(items, int, budget), []) == items
    assert all(sum(batch) <= budget or len(batch) == 1 for batch in found)
    assert all(sum(one) + other[0] > budget for one, other in zip(found, found[1:], strict=False))


def test_an_item_does_not_wait_for_later_ones():
    written = queue.SimpleQueue()
    found = live_batches(iter(lambda: written.get(timeout=60), None), int, 100)
    for item in (1, 2, 3):
        written.put(item)
        assert next(found) == [item]
    written.put(None)
    assert list(found) == []


@pytest.mark.parametrize("grouped", [batches, live_batches])
def test_what_was_read_before_an_error_comes_first(grouped):
    found = []
    with pytest.raises(ZeroDivisionError):
        for batch in grouped((6 // number for number in (3, 2, 0, 1)), int, 100):
            found += batch
    assert found == [2, 3]
