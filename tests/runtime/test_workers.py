import signal
import subprocess
import sys
import threading

import numpy as np
import pytest

from tree2str.runtime.workers import cut_shards, ordered_map


@pytest.mark.parametrize("jobs", [1, 3])
def test_results_keep_their_order(jobs):
    assert list(ordered_map(lambda n: n * n, range(100), jobs)) == [n * n for n in range(100)]


def test_a_result_does_not_wait_for_the_next_item():
    answered = threading.Event()

    def items():
        yield 1
        assert answered.wait(30)
        yield 2

    results = ordered_map(str, items(), 2)
    assert next(results) == "1"
    answered.set()
    assert list(results) == ["2"]


def test_an_error_in_the_items_comes_after_earlier_results():
    def items():
        yield 1
        raise KeyError

    results = ordered_map(str, items(), 2)
    assert next(results) == "1"
    with pytest.raises(KeyError):
        next(results)


@pytest.mark.skipif(not hasattr(signal, "pthread_sigmask"), reason="needs signal masks")
def test_processes_start_with_ctrl_c_blocked_and_their_parent_still_hears_it():
    program = """
from signal import SIG_BLOCK, SIGINT, pthread_sigmask
from tree2str.runtime.workers import Workers

masks = Workers(2).for_python().map(pthread_sigmask, [SIG_BLOCK] * 8, [])
print({SIGINT in mask for mask in masks}, SIGINT in pthread_sigmask(SIG_BLOCK, []))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "{True} False\n"


def test_shards_are_cut_by_work():
    shards = cut_shards(np.array([5, 5, 30, 1, 1]), 10)
    assert [shard.tolist() for shard in shards] == [[0, 1], [2], [3, 4]]
