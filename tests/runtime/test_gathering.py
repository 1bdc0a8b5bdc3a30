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

    gather = Gatherer([invert], most=8)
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


def test_calls_that_wait_leave_no_tasks_behind_them():
    started, go_on = threading.Event(), threading.Event()

    def hold(items):
        started.set()
        go_on.wait(60)
        return items

    gather = Gatherer([hold], most=2)
    with ThreadPoolExecutor(6) as pool:
        first = pool.submit(gather, 0)
        started.wait(60)
        others = [pool.submit(gather, item) for item in range(1, 6)]
        while len(gather._waiting) < 5:
            go_on.wait(0.001)
        queued = gather._threads[0]._work_queue.qsize()
        go_on.set()
    assert queued == 0
    assert [own.result() for own in (first, *others)] == [*range(6)] and gather(6) == 6
