"""The time and memory of a command. Needs a Unix."""

import os
import subprocess
import sys
import tempfile
import time
from typing import Any, NamedTuple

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
