"""The channel model's reorder table against gold trees on pud, and people's links on kyoto."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import permutations
from statistics import mean

import tree2str
from tools.benchmark.corpora import Corpora
from tools.benchmark.parts.alignment import kyoto_model
from tools.benchmark.parts.profile import FROM_ENGLISH, HELD_OUT
from tools.benchmark.parts.transforms import swap_probability
from tools.benchmark.results import Table
from tools.benchmark.run import Run
from tools.files import read_links
from tools.gold_order import Feature, features_of, gold_shares, is_wrong
from tree2str.syntax.transforms import PART

#: How many of kyoto's commonest patterns are compared.
PATTERNS = 30

#: By name, what the table says and what is true.
Figures = dict[str, tuple[float, float]]


def tables(run: Run) -> Iterator[Table]:
    pud = [f"pud-{target}" for _, target in FROM_ENGLISH]
    chosen = [pair for pair, _ in run.cases([*pud, "kyoto"], ["channel"])]
    groups = {"From English": [own for own in FROM_ENGLISH if f"pud-{own[1]}" in chosen]}
    if not run.options.pairs:
        groups["Held out"] = HELD_OUT
    found = {own: against_trees(run.corpora, *own) for group in groups.values() for own in group}
    if found:
        rows = [[name, *_summary([found[own] for own in group])] for name, group in groups.items()]
        columns = {"Directions": "{}", "Error": "{:.3f}", "Wrong orders": "{} of {}"}
        yield Table("The reorder table against gold trees", columns, rows)
        names = list(features_of([]))
        rows = [["-".join(own), *map(figures.get, names)] for own, figures in found.items()]
        columns = {"Direction": "{}"} | {f"`{name}`": "{:.2f} / {:.2f}" for name in names}
        yield Table("The reorder table, and the truth", columns, rows)
    if "kyoto" in chosen:
        figures = against_links(run.corpora)
        rows = [[name, *both, abs(both[0] - both[1])] for name, both in figures.items()]
        rows.append(["Mean", None, None, _summary([figures])[0]])
        columns = {"Children": "{}", "Swap": "{:.2f}", "By people": "{:.2f}", "Error": "{:.3f}"}
        yield Table("The reorder table against people's links", columns, rows)


def against_trees(corpora: Corpora, source: str, target: str) -> Figures:
    """For each feature, that the dependent comes first. Training sees only the target's words."""
    trees, gold = (
        tree2str.read_trees(corpora.file(f"pud/{language}.conllu")) for language in (source, target)
    )
    model = tree2str.train(trees, [" ".join(tree.words) for tree in gold], system="channel", jobs=1)
    features = features_of(trees)
    return {
        name: (dependent_first(model, features[name]), truth)
        for name, truth in gold_shares(gold).items()
    }


def dependent_first(model: tree2str.Model, feature: Feature) -> float:
    """The table's rows, summed by count down to pairs of head and dependent."""
    first = total = 0.0
    for row in model.table("reorder", top=None, min_count=0):
        labels = [row["children"][child].removeprefix(PART) for child in row["order"]]
        for head, dependent in permutations(range(len(labels)), 2):
            if labels[head] in feature.heads and labels[dependent] in feature.relations:
                total += row["count"]
                if dependent < head:
                    first += row["count"]
    return first / total if total else 0.5


def against_links(corpora: Corpora) -> Figures:
    """For the commonest patterns of two children, that they swap.

    People's links put a child at the mean of its target positions. Ties are left out.
    """
    trees = tree2str.read_trees(corpora.bitext("kyoto", "gold").source)
    swapped = defaultdict(list)
    for tree, links in zip(trees, read_links(corpora.file("kyoto/gold.align")), strict=True):
        places = [[j for i, j in links if i in words] for words in tree.covered()]
        for node in tree.nodes:
            if len(node.children) == 2 and all(places[child] for child in node.children):
                left, right = (mean(places[child]) for child in node.children)
                if left != right:
                    labels = " ".join(tree.nodes[child].label for child in node.children)
                    swapped[labels].append(left > right)
    model, figures = kyoto_model(corpora, transforms="none"), {}
    for labels in sorted(swapped, key=lambda labels: -len(swapped[labels]))[:PATTERNS]:
        swap = swap_probability(model, labels)
        figures[labels] = (0.5 if swap is None else swap), float(mean(swapped[labels]))
    return figures


def _summary(measured: Sequence[Figures]) -> tuple[float, list[int]]:
    """The mean error, and how many commoner orders are wrong out of how many."""
    cells = [cell for figures in measured for cell in figures.values()]
    error = mean(abs(estimate - truth) for estimate, truth in cells)
    return error, [sum(is_wrong(*cell) for cell in cells), len(cells)]
