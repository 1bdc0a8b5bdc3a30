import os
import signal

import pytest

from tree2str.runtime.twins import CAN_FORK, NoAnswer, Twin

pytestmark = pytest.mark.skipif(not CAN_FORK, reason="it needs fork")


class Counter:
    total = 0

    def add(self, number):
        self.total += number
        return self.total, os.getpid()


def test_a_twin_has_its_own_copy_and_outlives_a_failed_call():
    counter = Counter()
    counter.add(1)
    twin = Twin(counter, prepare=lambda: counter.add(10))
    total, process = twin.call(Counter.add, 100)
    assert (total, counter.total) == (111, 1) and process != os.getpid()
    with pytest.raises(NoAnswer):
        twin.call(Counter.add, "no number")
    assert twin.call(Counter.add, 1) == (112, process)
    twin.give_up("it is no longer wanted")
    with pytest.raises(NoAnswer):
        twin.call(Counter.add, 1)


def test_a_death_is_told_once(caplog):
    twin = Twin(Counter(), prepare=lambda: None)
    os.kill(twin.call(Counter.add, 0)[1], signal.SIGKILL)
    for _ in range(2):
        with pytest.raises(NoAnswer):
            twin.call(Counter.add, 1)
    assert caplog.text.count("has died") == 1
