"""What Model 1 and each example feature are worth in reranking."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

import tree2str
from tools import order_tests
from tools.benchmark.corpora import PARSED
from tools.benchmark.results import Table
from tools.benchmark.run import Model, Run
from tools.files import read_lines
from tools.lists import Lists, bleu

CASES = {("en-ja", "fragment"), ("en-hi", "fragment"), ("en-hi", "phrase"), ("en-ja", "channel")}
MODEL1 = ("model1", "model1_inverse")
EXAMPLES = (
    order_tests.verb_before_object,
    order_tests.missing_arguments,
    order_tests.unbalanced_conjuncts,
    order_tests.broken_clauses,
    order_tests.unbalanced_brackets,
)
FOLDS = 4
#: A list is as long as the reranker's own: so many candidates times source words, within limits.
LIST_WORDS, SHORTEST_LIST, LONGEST_LIST = 2400, 20, 200


def tables(run: Run) -> Iterator[Table]:
    for pair, system in run.cases(PARSED, ["fragment", "phrase", "channel"]):
        if (pair, system) in CASES or run.options.systems:
            # The example features read the source's tree, so the phrase system is given trees too.
            trained = run.tuned(run.trained(pair, system, "--rerank", reads="fragment"))
            model = trained.load()
            for function in EXAMPLES:
                model.add_feature(function)
            sets = {"Model 1, both ways": MODEL1}
            sets |= {f"`{function.__name__}`": (function.__name__,) for function in EXAMPLES}
            yield worth(f"Reranking, on {pair} {system}", run, trained, model, sets)


def worth(
    title: str, run: Run, trained: Model, model: tree2str.Model, sets: Mapping[str, Sequence[str]]
) -> Table:
    """BLEU with `length` and each set of features alone, beside the search's own score.

    Dev BLEU is cross-validated, and test BLEU uses weights from all of dev.
    """
    names, reranking = list(model.weights), model.summary["reranking"]
    search = np.array([0.0 if name in reranking else model.weights[name] for name in names])
    dev, test = (lists_of(run, trained, model, split) for split in ("dev", "test"))
    rows = [["None", bleu(dev.chosen(search)), bleu(test.chosen(search))]]
    folds = np.arange(len(dev.features)) % FOLDS
    for name, features in sets.items():
        free = [names.index(feature) for feature in ("length", *features)]
        held_out = sum(
            dev.take(folds == fold).chosen(dev.take(folds != fold).fit(search, free))
            for fold in range(FOLDS)
        )
        rows.append([name, bleu(np.asarray(held_out)), bleu(test.chosen(dev.fit(search, free)))])
    rows.append(["The best candidates in the lists (oracle)", dev.oracle(), test.oracle()])
    return Table(title, {"Features": "{}", "Dev": "{:.1f}", "Test": "{:.1f}"}, rows)


def lists_of(run: Run, trained: Model, model: tree2str.Model, split: str) -> Lists:
    files = run.bitext(trained, split)
    found = (
        model.nbest(tree, min(max(LIST_WORDS // len(tree.words), SHORTEST_LIST), LONGEST_LIST))
        for tree in tree2str.read_trees(files.source)
    )
    return Lists.of(found, read_lines(files.target), list(model.weights))
