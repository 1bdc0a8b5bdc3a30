"""How long the first demo takes, with compilation, and small commands after it."""

import os
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from tools.benchmark.measure import TREE2STR, in_turn, measure
from tools.benchmark.results import Table
from tools.benchmark.run import Run
from tools.files import DEMO, read_lines, write_lines


def tables(run: Run) -> Iterator[Table]:
    run.cases(["en-hi"], ["channel"])  # The demo's languages and system.
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        model = folder / "model"
        sentence = write_lines(folder / "one.ptb", read_lines(DEMO / "test.ptb")[:1])
        uncompiled = os.environ | {"NUMBA_CACHE_DIR": str(folder / "kernels")}
        tree2str = partial(measure, *TREE2STR, env=uncompiled)
        costs = {"The first `demo`": tree2str("demo", "-o", model)}
        later = {
            "`--help`": partial(tree2str, "--help"),
            "`inspect`": partial(tree2str, "inspect", model, "reorder"),
            "Decoding one sentence": partial(tree2str, "decode", model, sentence),
        }
        in_turn(later, rounds=1)  # Any kernel that the demo did not need is compiled here.
        costs |= in_turn(later, rounds=run.size(5, trial=1))
    rows = [[name, cost.cpu, cost.wall] for name, cost in costs.items()]
    yield Table("Start-up", {"Command": "{}", "CPU": "{:.2f} s", "Wall": "{:.2f} s"}, rows)
