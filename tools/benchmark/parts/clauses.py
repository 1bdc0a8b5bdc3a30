"""The clause CRF on a treebank, and clause constraints on en-hi as in Ramanathan et al. (2011)."""

from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from pathlib import Path

import tree2str
from tools.benchmark.results import Skipped, Table
from tools.benchmark.run import Run

LIMITS = (4, 8)
KINDS = {"Finite clauses": "finite", "Non-finite clauses": "non-finite", "Both": "both"}
#: Each row of the CRF's table: the kind of clause, and whether only embedded ones count.
MEASURED = {
    "Finite clauses": ("finite", False),
    "The same, without those that are the whole sentence": ("finite", True),
    "Non-finite clauses": ("non-finite", False),
}


def tables(run: Run) -> Iterator[Table]:
    ((pair, system),) = run.cases(["en-hi"], ["phrase"])
    if not find_spec("pycrfsuite"):
        raise Skipped("it needs the crf extra")
    trees = list(filter(None, tree2str.read_trees(run.corpora.file("treebank/masc.mrg"))))
    cut = len(trees) * 9 // 10

    def train(folder: Path) -> None:
        tree2str.train_clauses(trees[:cut], folder / "model")

    crf = run.cache.once("clauses", cut, train)[0] / "model"
    columns = {
        "F-measure": "{}",
        "With the treebank's tags": "{:.2f}",
        "From plain words": "{:.2f}",
    }
    title = f"The clause CRF, from {cut:,} trees and tested on {len(trees) - cut:,}"
    yield Table(title, columns, list(crf_rows(trees[cut:], crf)))
    yield constraints(run, pair, system, crf)


def spans(marked: Iterable[tuple[str, str]], embedded: bool) -> set[tuple[int, int, int]]:
    """(sentence, start, end) of each zone. If `embedded`, not of one that is the whole sentence."""
    found = set()
    for sentence, (line, _) in enumerate(marked):
        opened, zones, words = [], set(), 0
        for token in line.split(" "):
            if token == "<zone>":
                opened.append(words)
            elif token == "</zone>":
                zones.add((opened.pop(), words))
            else:
                words += 1
        if embedded:
            zones.discard((0, words))
        found |= {(sentence, *zone) for zone in zones}
    return found


def crf_rows(trees: list[tree2str.Tree], crf: Path) -> Iterator[list]:
    """A clause is right if both its ends are those that the rules find in the tree."""
    for name, (kind, embedded) in MEASURED.items():
        wanted = spans(tree2str.mark_clauses(trees, kind=kind), embedded)
        row: list[object] = [name]
        for source in (trees, [" ".join(tree.words) for tree in trees]):
            found = spans(tree2str.mark_clauses(source, kind=kind, model=crf), embedded)
            row.append(2 * len(found & wanted) / (len(found) + len(wanted)))
        yield row


def constraints(run: Run, pair: str, system: str, crf: Path) -> Table:
    """Test BLEU of a model that was tuned at each limit, and p against no constraint."""
    trees = run.corpora.bitext(pair, "test", "fragment").source
    finders = {"Parser": (trees, ()), "CRF": (None, ("--clause-model", crf))}
    rows: list[list] = [["Nothing", ""], *([kind, by] for kind in KINDS for by in finders)]
    columns = {"Kept whole": "{}", "Found by": "{}"}
    for limit in LIMITS:
        columns |= {f"Distortion limit {limit}": "{:.2f}", f"p at {limit}": "{:.2f}"}
        limited = "--distortion-limit", limit
        model = run.tuned(run.trained(pair, system), *limited)
        free = run.decoded(model, "test", *limited)
        rows[0] += [free.score(), None]
        for row in rows[1:]:
            source, flags = finders[row[1]]
            kept = "--clauses", KINDS[row[0]], *flags
            output = run.decoded(model, "test", *limited, *kept, source=source)
            row += [output.score(), output.p_value(free.file)]
    return Table(f"Clause constraints, on {pair}", columns, rows)
