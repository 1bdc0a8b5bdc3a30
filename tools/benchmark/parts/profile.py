"""The order profile against the target's own gold trees on pud, and against kyoto's links."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from statistics import mean
from typing import Any, NamedTuple

import tree2str
from tools.benchmark.results import Table
from tools.benchmark.run import Run
from tools.files import read_links
from tools.gold_order import features_of, gold_shares, is_wrong
from tree2str.syntax.dependencies import arcs
from tree2str.syntax.heads import default_head_rules

FROM_ENGLISH = [("en", target) for target in ("ja", "hi", "ko", "ar", "fr", "de", "zh")]
#: No constant was chosen with these.
HELD_OUT = [
    *(("hi", "en"), ("ja", "de"), ("ko", "fr"), ("ar", "zh")),
    *(("de", "ja"), ("fr", "hi"), ("zh", "ar")),
]
#: Stands for a feature that has no evidence.
_UNKNOWN = {"first": 0.5, "low": 0.0, "high": 1.0, "thin": True}
#: A row is compared with people's links if they order this many of its cases.
LEAST_LINKED = 60
_SUMMARY = {
    "Error": "{:.3f}",
    "Wrong orders": "{} of {}",
    "Truth in the interval": "{:.0%}",
    "Its width": "{:.2f}",
    "Marked": "{}",
}


class Cell(NamedTuple):
    row: dict[str, Any]  # of the profile
    truth: float


def tables(run: Run) -> Iterator[Table]:
    chosen = [pair for pair, _ in run.cases([f"pud-{t}" for _, t in FROM_ENGLISH], ["channel"])]
    groups = {"From English": [own for own in FROM_ENGLISH if f"pud-{own[1]}" in chosen]}
    if not run.options.pairs:
        groups["Held out"] = HELD_OUT

    @cache
    def cells(source: str, target: str, parsed: bool) -> dict[str, Cell]:
        return measure(run, source, target, parsed)

    rows = []
    for name, directions in groups.items():
        for parsed in (False, True):
            found = [cell for own in directions for cell in cells(*own, parsed).values()]
            rows.append([name, "trees" if parsed else "words", *summary(found)])
    yield Table("The order profile", {"Directions": "{}", "Target": "{}"} | _SUMMARY, rows)

    names, rows = list(features_of([])), []
    for source, target in groups["From English"]:
        own = cells(source, target, False)
        figures = [[own[n].row["first"], own[n].truth] if n in own else None for n in names]
        rows.append([target, *figures])
    columns = {"Target": "{}"} | {f"`{name}`": "{:.2f} / {:.2f}" for name in names}
    yield Table("The profile from English, and the truth", columns, rows)

    if not run.options.pairs and (linked := against_links(run)):
        yield Table("The profile against kyoto's gold links", _SUMMARY, [summary(linked)])


def measure(run: Run, source: str, target: str, parsed: bool) -> dict[str, Cell]:
    files = [run.corpora.file(f"pud/{language}.conllu") for language in (source, target)]
    trees, gold = map(tree2str.read_trees, files)
    words = [" ".join(tree.words) for tree in gold]
    model = tree2str.train(trees, gold if parsed else words, system="channel", jobs=1)
    features, cells = features_of(trees), {}
    for name, truth in gold_shares(gold).items():
        heads, relations = map("|".join, features[name])
        rows = model.table("order", f"head={heads} dependent={relations}")
        cells[name] = Cell(rows[0] if rows else _UNKNOWN, truth)
    return cells


def against_links(run: Run) -> list[Cell]:
    """The truth compares the mean target positions of a head's links and of its dependent's."""
    gold = run.corpora.bitext("kyoto", "gold")
    orders: dict[tuple[str, str], list[bool]] = defaultdict(list)
    marked = read_links(run.corpora.file("kyoto/gold.align"))
    for tree, links in zip(tree2str.read_trees(gold.source), marked, strict=True):
        heads, relations = arcs(default_head_rules().mark(tree))
        own, phrase, tags = defaultdict(list), defaultdict(list), tree.tags()
        for word, position in links:
            own[word].append(position)
            while word >= 0:
                phrase[word].append(position)
                word = heads[word]
        for word, head in enumerate(heads):
            if phrase[word] and own[head] and mean(phrase[word]) != mean(own[head]):
                orders[tags[head], relations[word]].append(mean(phrase[word]) < mean(own[head]))
    return [
        Cell(row, mean(found))
        for row in tree2str.train(*gold, system="channel", jobs=1).table("order")
        if len(found := orders[row["head"], row["dependent"]]) >= LEAST_LINKED
    ]


def summary(cells: Sequence[Cell]) -> list[Any]:
    return [
        mean(abs(row["first"] - truth) for row, truth in cells),
        [sum(is_wrong(row["first"], truth) for row, truth in cells), len(cells)],
        mean(row["low"] <= truth <= row["high"] for row, truth in cells),
        mean(row["high"] - row["low"] for row, _ in cells),
        sum(row["thin"] for row, _ in cells),
    ]
