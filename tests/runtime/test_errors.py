import numpy as np
import pytest

from tree2str.runtime.errors import InputError, require_range


@pytest.mark.parametrize("kind", [int, np.int8, np.int64, np.uint64])
def test_any_whole_number_becomes_a_plain_int(kind):
    found = require_range("beam", kind(10), 1, 1000)
    assert found == 10 and type(found) is int


@pytest.mark.parametrize("value", [np.int64(0), 1001, 10.0, np.float64(10), "10", None])
def test_other_values_are_refused(value):
    with pytest.raises(InputError, match="beam must be a whole number from 1 to 1000"):
        require_range("beam", value, 1, 1000)
