import numpy as np
import pytest

from tree2str.runtime.arrays import halves_of, pair_keys, unique_rows
from tree2str.runtime.tallies import number_pairs, sums_by


@pytest.mark.parametrize("size", [0, 1, 200])
def test_equal_pairs_and_no_others_share_a_number(size):
    firsts, seconds = np.random.default_rng(0).integers(0, 9, (2, size), np.int32)
    found = number_pairs(firsts, seconds)
    assert len(found.firsts) == len(set(zip(firsts, seconds, strict=True)))
    assert np.array_equal(found.firsts[found.numbers], firsts)
    assert np.array_equal(found.seconds[found.numbers], seconds)


def test_each_half_of_some_keys_groups_their_values():
    keys, values = pair_keys([0, 2, 2], [1, 1, 0]), np.array([1.0, 2.0, 4.0])
    assert [sums_by(half, values, 3).tolist() for half in halves_of(keys)] == [[1, 0, 6], [4, 3, 0]]


@pytest.mark.parametrize("size", [0, 300])
@pytest.mark.parametrize("values", [[-1, 0, 5], [-(2**31), 0, 2**31 - 1]])
def test_rows_are_numbered_as_numpy_would_even_if_one_key_cannot_hold_them(size, values):
    rows = np.random.default_rng(0).choice(np.int32(values), (size, 5))
    found, numbers = unique_rows(rows)
    assert np.array_equal(found, np.unique(rows, axis=0))
    assert np.array_equal(found[numbers], rows)
