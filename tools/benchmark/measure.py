"""The time and memory of a command. Needs a Unix, and Linux to hold a command to some cores."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple, TypeVar

Key = TypeVar("Key")

TREE2STR = (sys.executable, "-m", "tree2str")


class Cost(NamedTuple):
    cpu: float  # seconds
    wall: float
    megabytes: int  # peak resident memory


def measure(*command: object, cores: Sequence[int] = (), **options: Any) -> Cost:
    """Run a command, on these of the cores that we may use. `options` are `subprocess.run`'s.

    A command's peak memory is never less than that of the process that started it. So this file is
    run as a small process of its own, which starts the command.
    """
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as messages:
        report = Path(folder, "cost.json")
        starter = sys.executable, "-I", __file__, report, json.dumps(list(cores))
        options = {"stdout": messages, "stderr": messages} | options
        if subprocess.run(list(map(str, (*starter, *command))), **options).returncode:
            messages.seek(0)
            ending = messages.read().decode(errors="replace")[-2000:]
            raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{ending}")
        return Cost(*json.loads(report.read_text()))


def in_turn(runs: Mapping[Key, Callable[[], Cost]], rounds: int) -> dict[Key, Cost]:
    """Each run's mean. The runs take turns, so that a slow spell of the machine hits all."""
    costs = [[run() for run in runs.values()] for _ in range(rounds)]
    return dict(zip(runs, map(mean_of, zip(*costs, strict=True)), strict=True))


def mean_of(costs: Iterable[Cost]) -> Cost:
    cpu, wall, megabytes = map(mean, zip(*costs, strict=True))
    return Cost(cpu, wall, round(megabytes))


def megabytes_in(folder: Path) -> float:
    """The size of a folder's files. A running command may be deleting some."""
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            try:
                total += os.path.getsize(os.path.join(parent, name))
            except FileNotFoundError:
                continue
    return total / 2**20


def _start(report: Path, cores: Sequence[int], command: Sequence[str]) -> int:
    if cores:
        usable = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, [usable[rank] for rank in cores])
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
    wall = time.perf_counter() - start
    megabytes = usage.ru_maxrss >> (20 if sys.platform == "darwin" else 10)
    report.write_text(json.dumps(Cost(usage.ru_utime + usage.ru_stime, wall, megabytes)))
    return 1 if status else 0


if __name__ == "__main__":
    sys.exit(_start(Path(sys.argv[1]), json.loads(sys.argv[2]), sys.argv[3:]))
