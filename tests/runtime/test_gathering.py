import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tree2str.runtime.gathering import Gatherer


def test_what_waits_goes_together_and_a_bad_item_fails_alone():
    batches, started, go_on = [], threading.Event(), threading.Event()

    def invert(items):
        batches.append(sorted(items))
        started.set()
        go_on.wait(60)
        return [1 / item for item in items]

    gather = Gatherer(invert, most=8, threads=1)
    with ThreadPoolExecutor(4) as pool:
        first = pool.submit(gather, 1)
        started.wait(60)
        half, bad, quarter = (pool.submit(gather, item) for item in (2, 0, 4))
        while len(gather._waiting) < 3:
            go_on.wait(0.001)
        go_on.set()
    assert [own.result() for own in (first, half, quarter)] == [1, 0.5, 0.25]
    assert batches[:2] == [[1], [0, 2, 4]]
    with pytest.raises(ZeroDivisionError):
        bad.result()
