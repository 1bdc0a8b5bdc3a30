"""Sentence pairs that show each row of the reorder table."""

from collections import defaultdict
from typing import NamedTuple

from tree2str.analysis.aligner import Aligner
from tree2str.corpus.bitext import Bitext
from tree2str.display.table import Row, as_text
from tree2str.runtime.errors import InputError
from tree2str.store.stored import StoredModel
from tree2str.systems.system import System

EXAMPLES = 3
#: Only this many pairs are searched, the shortest first.
MOST_PAIRS = 20_000

Key = tuple[str, ...]


class Example(NamedTuple):
    """Two sentences. A word's part is the child that it belongs to, or -1."""

    source: tuple[str, ...]
    source_parts: list[int]
    target: list[str]
    target_parts: list[int]


def key_of(row: Row) -> Key:
    names = ("children", "order", "head", "relation", "place")
    return tuple(as_text(row[name]) for name in names if name in row)


def find_examples(
    system: type[System], stored: StoredModel, bitext: Bitext, jobs: int | None
) -> dict[Key, list[Example]]:
    listing = system.tables.get("reorder")
    if listing is None or listing.shown_by is None:
        raise InputError(
            f"examples are for a tree system's reorder table, not a {system.name} model's"
        )
    pairs = sorted(
        zip(bitext.trees, bitext.targets, strict=True), key=lambda p: abs(len(p[0].words) - 7)
    )
    trees, targets = zip(*pairs[:MOST_PAIRS], strict=True)
    aligned = Aligner(stored, "combined", "posterior").align(trees, targets, jobs)
    found: dict[Key, list[Example]] = defaultdict(list)
    for tree, target, links in zip(trees, targets, aligned, strict=True):
        for cells, groups in listing.shown_by(stored, tree, links):
            key = tuple(map(as_text, cells))
            if len(found[key]) < EXAMPLES and all(e.source != tree.words for e in found[key]):
                source = {position: part for part, group in enumerate(groups) for position in group}
                linked = {j: source[i] for i, j in links if i in source}
                source_parts = [source.get(position, -1) for position in range(len(tree.words))]
                target_parts = [linked.get(position, -1) for position in range(len(target))]
                found[key].append(Example(tree.words, source_parts, target, target_parts))
    return found
