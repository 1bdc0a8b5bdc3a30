"""How many synthetic wh-questions come out exactly right, at depths beyond those of training."""

from collections.abc import Iterator

import tree2str
from tools import wh_questions
from tools.benchmark.results import Skipped, Table
from tools.benchmark.run import Run

SYSTEMS = ("treelet", "channel", "fragment")


def tables(run: Run) -> Iterator[Table]:
    systems = [system for system in SYSTEMS if system in (run.options.systems or SYSTEMS)]
    if not systems or run.options.pairs:
        raise Skipped("it measures none of the chosen pairs and systems")
    train, tests = wh_questions.corpus(*run.size((1500, 100), trial=(300, 5)))
    first = tests[min(tests)][0]
    rows, examples = [], [["source", " ".join(first.dependencies.words)], ["right", first.target]]
    for system in systems:
        kind = "dependencies" if system == "treelet" else "brackets"
        sources = [getattr(example, kind) for example in train]
        model = tree2str.train(sources, [example.target for example in train], system=system)
        row: list[object] = [f"{system}, on {kind}"]
        for group in tests.values():
            found = model.decode([getattr(example, kind) for example in group])
            right = [best.text == e.target for (best,), e in zip(found, group, strict=True)]
            row.append(sum(right) / len(right))
        rows.append(row)
        examples.append([system, model.translate(getattr(first, kind)).text])
    depths = {str(depth): "{:.0%}" for depth in tests}
    yield Table("Long-distance moves", {"Exactly right, at depth": "{}"} | depths, rows)
    yield Table("The first question", {"From": "{}", "Text": "{}"}, examples)
