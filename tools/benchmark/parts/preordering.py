"""Each pre-orderer's Kendall's tau on kyoto, and what it adds to the phrase system on en-hi."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from statistics import mean

import tree2str
from tools.benchmark.results import Table
from tools.benchmark.run import Run
from tools.files import read_links

LEARNED = ("trees", "chunks", "tags", "classes")
RULES = "The rules in `grammars/`"


def tables(run: Run) -> Iterator[Table]:
    for pair, _ in run.cases(["kyoto", "en-hi"], ["phrase"], named=["en-ja"]):
        yield against_gold(run) if pair == "kyoto" else in_translation(run, pair)


def tau(orders: Iterable[Sequence[int]], alignments: Iterable[Iterable[tuple[int, int]]]) -> float:
    """Over linked words, each at the mean of its target positions. Ties are left out."""
    scores = []
    for order, links in zip(orders, alignments, strict=True):
        targets: dict[int, list[int]] = {}
        for source, target in links:
            targets.setdefault(source, []).append(target)
        places = [mean(targets[word]) for word in order if word in targets]
        if signs := [1 if a < b else -1 for a, b in combinations(places, 2) if a != b]:
            scores.append(mean(signs))
    return mean(scores)


def against_gold(run: Run) -> Table:
    """The methods that learn are trained on kyoto's other sentences."""
    trees = tree2str.read_trees(run.corpora.bitext("kyoto", "gold").source)
    links = read_links(run.corpora.file("kyoto/gold.align"))
    results = {RULES: tree2str.reorder(trees, rules="en-ja")}
    for method in LEARNED:
        model = run.trained("kyoto", "phrase", "--preorder", method, reads="fragment")
        results[f"`{method}`"] = tree2str.reorder(trees, model=model.folder)
    rows = [["None", tau((range(len(tree.words)) for tree in trees), links)]]
    rows += [[name, tau((one.order for one in found), links)] for name, found in results.items()]
    return Table("Pre-ordering, on kyoto", {"Method": "{}", "Tau": "{:.3f}"}, rows)


def in_translation(run: Run, pair: str) -> Table:
    """Each model is tuned with its lattice. p is against no pre-ordering."""
    plain = run.decoded(run.tuned(run.trained(pair, "phrase")), "test")
    rows = [["None", plain.score(), None, plain.score("ribes"), None]]
    for name, method in {RULES: pair, **{f"`{method}`": method for method in LEARNED}}.items():
        model = run.tuned(run.trained(pair, "phrase", "--preorder", method, reads="fragment"))
        lattice, single = run.decoded(model, "test"), run.decoded(model, "test", "--orders", 1)
        scores = lattice.score(), lattice.p_value(plain.file), lattice.score("ribes")
        rows.append([name, *scores, single.score()])
    columns = {"Method": "{}", "BLEU": "{:.1f}", "p": "{:.3f}", "RIBES": "{:.1f}"}
    return Table(f"Pre-ordering, on {pair}", columns | {"BLEU with `--orders 1`": "{:.1f}"}, rows)
