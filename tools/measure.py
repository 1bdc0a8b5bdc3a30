"""The time and memory of a command. Needs a Unix."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import mean
from typing import Any, NamedTuple, TypeVar

Key = TypeVar("Key")

TREE2STR = (sys.executable, "-m", "tree2str")


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: int  # peak resident memory


def measure(*command: Any, **options: Any) -> Cost:
    with tempfile.TemporaryFile() as messages:
        start = time.perf_counter()
        options = {"stdout": messages, "stderr": messages} | options
        process = subprocess.Popen(list(map(str, command)), **options)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode, wall = status, time.perf_counter() - start
        if status:
            messages.seek(0)
            raise RuntimeError(f"{command} failed:\n{messages.read().decode()[-2000:]}")
    megabytes = usage.ru_maxrss >> (20 if sys.platform == "darwin" else 10)
    return Cost(round(usage.ru_utime + usage.ru_stime, 2), round(wall, 2), megabytes)


def on_cores(ranks: Sequence[int], *command: Any, **options: Any) -> Cost:
    """`measure`, on some of the cores that this thread may use. Needs Linux."""
    every = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, [every[rank] for rank in ranks])
    try:
        return measure(*command, **options)
    finally:
        os.sched_setaffinity(0, every)


def in_turn(runs: Mapping[Key, Callable[[], Cost]], rounds: int) -> dict[Key, Cost]:
    """Each run's mean. The runs take turns, so that a slow spell of the machine hits all."""
    costs = [[run() for run in runs.values()] for _ in range(rounds)]
    return dict(zip(runs, map(mean_of, zip(*costs, strict=True)), strict=True))


def mean_of(costs: Iterable[Cost]) -> Cost:
    cpu, wall, megabytes = map(mean, zip(*costs, strict=True))
    return Cost(round(cpu, 2), round(wall, 2), round(megabytes))
