import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tree2str.runtime.hashing import find_keys

keys = st.integers(-5, 20) | st.sampled_from([-(2**63), 2**63 - 1])


@given(st.sets(keys).map(sorted), st.lists(keys))
def test_each_key_is_found_where_it_stands(known, wanted):
    found = find_keys(np.array(known, np.int64), np.array(wanted, np.int64))
    assert found.tolist() == [known.index(key) if key in known else -1 for key in wanted]
