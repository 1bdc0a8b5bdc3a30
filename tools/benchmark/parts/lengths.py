"""Decoding time for each word, as dev sentences of en-hi are joined into longer ones."""

import time
from collections.abc import Iterator, Sequence

import tree2str
from tools.benchmark.results import Table
from tools.benchmark.run import Run

LENGTHS = (25, 100, 250, 500)
SENTENCES = 300
#: A joined sentence is closed this far short of its length: half a dev sentence.
SLACK = 12


def tables(run: Run) -> Iterator[Table]:
    ((pair, system),) = run.cases(["en-hi"], ["fragment"])
    tuned = run.tuned(run.trained(pair, system))
    trees = tree2str.read_trees(run.bitext(tuned, "dev").source)[:SENTENCES]
    list(tuned.load().decode(trees, jobs=1))  # This loads the kernels.
    rows = []
    for length in run.size(LENGTHS, trial=LENGTHS[:2]):
        sentences, model = list(joined(trees, length)), tuned.load()
        words = sum(len(tree.words) for tree in sentences)
        model.translate(trees[0])
        start = time.process_time()
        list(model.decode(sentences, jobs=1))
        rows.append([words / len(sentences), 1000 * (time.process_time() - start) / words])
    columns = {"Words in a sentence": "{:.0f}", "Milliseconds a word": "{:.2f}"}
    yield Table("Decoding time by length", columns, rows)


def joined(trees: Sequence[tree2str.Tree], length: int) -> Iterator[tree2str.Tree]:
    """Runs of trees under one new node, each of about `length` words."""
    parts, words = [], 0
    for tree in trees:
        parts.append(str(tree).removeprefix("(ROOT ").removesuffix(")"))
        words += len(tree.words)
        if words >= length - SLACK:
            yield tree2str.as_tree(f"(S {' '.join(parts)})")
            parts, words = [], 0
