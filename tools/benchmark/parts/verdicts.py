"""Why each system misses the test references, by `explain`, and how long that takes."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from tools.benchmark.corpora import PARSED
from tools.benchmark.measure import TREE2STR, measure
from tools.benchmark.results import Table
from tools.benchmark.run import Run
from tools.files import DEMO, read_lines

VERDICTS = ("best", "search", "model", "unreachable")
SLOW = {("en-hi", "channel")}


def tables(run: Run) -> Iterator[Table]:
    rows = []
    for pair, system in run.cases(PARSED):
        if (pair, system) in SLOW and system not in run.options.systems:
            continue
        model = run.tuned(run.trained(pair, system))
        with TemporaryDirectory() as scratch:
            flags = "--format", "json", "--jobs", 1, "-o", (file := Path(scratch, "verdicts"))
            demo = run.warm_up(system), DEMO / "test.ptb", DEMO / "test.hi"
            measure(*TREE2STR, "explain", *demo, *flags)
            cost = measure(*TREE2STR, "explain", model.folder, *run.bitext(model, "test"), *flags)
            lines = [line for line in map(json.loads, read_lines(file)) if line["verdict"]]
        counts = Counter(line["verdict"] for line in lines)
        lacking = [sum(bool(line[key]) for line in lines) for key in ("missing", "unseen")]
        shares = [
            100 * count / len(lines) for count in (*map(counts.__getitem__, VERDICTS), *lacking)
        ]
        rows.append([pair, system, *shares, cost.cpu / run.decoded(model, "test").cost.cpu])
    shown = (*VERDICTS, "Lack a word", "Never seen")
    columns = {"Pair": "{}", "System": "{}"} | dict.fromkeys(shown, "{:.1f}%")
    yield Table("Why references are missed", columns | {"Time over decode": "{:.1f}"}, rows)
