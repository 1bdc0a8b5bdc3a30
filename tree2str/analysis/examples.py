"""Sentence pairs that show each row of the reorder table."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tree2str.analysis.aligner import Aligner
from tree2str.channel.encoding import prepare
from tree2str.corpus.bitext import Bitext
from tree2str.display.table import Row, as_text
from tree2str.formats.links import Links
from tree2str.runtime.errors import InputError
from tree2str.store.parts import Parts
from tree2str.syntax.dependencies import arcs
from tree2str.syntax.tree import Tree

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


def find_examples(parts: Parts, bitext: Bitext, jobs: int | None) -> dict[Key, list[Example]]:
    if parts.system == "phrase":
        raise InputError("examples are for a tree system's reorder table; a phrase is its own")
    pairs = sorted(
        zip(bitext.trees, bitext.targets, strict=True), key=lambda p: abs(len(p[0].words) - 7)
    )
    trees, targets = zip(*pairs[:MOST_PAIRS], strict=True)
    aligned = Aligner(parts, "combined", "posterior").align(trees, targets, jobs)
    found: dict[Key, list[Example]] = defaultdict(list)
    for tree, target, links in zip(trees, targets, aligned, strict=True):
        if parts.system == "treelet":
            shown = _arcs_shown(parts.transforms.heads.mark(tree), links)
        else:
            shown = _orders_shown(prepare(tree, parts.transforms), links)
        for key, groups in shown:
            if len(found[key]) < EXAMPLES and all(e.source != tree.words for e in found[key]):
                source = {position: part for part, group in enumerate(groups) for position in group}
                linked = {j: source[i] for i, j in links if i in source}
                source_parts = [source.get(position, -1) for position in range(len(tree.words))]
                target_parts = [linked.get(position, -1) for position in range(len(target))]
                found[key].append(Example(tree.words, source_parts, target, target_parts))
    return found


def _order(groups: list[list[int]], links: Links) -> list[int] | None:
    """The order of the groups' translations, if all have one and none overlap."""
    places = [[j for i, j in links if i in group] for group in groups]
    if not all(places):
        return None
    order = sorted(range(len(groups)), key=lambda group: min(places[group]))
    apart = all(max(places[a]) < min(places[b]) for a, b in zip(order, order[1:], strict=False))
    return order if apart else None


def _orders_shown(tree: Tree, links: Links) -> Iterator[tuple[Key, list[list[int]]]]:
    covered = tree.covered()
    for node in tree.nodes:
        groups = [covered[child] for child in node.children]
        if len(groups) > 1 and (order := _order(groups, links)):
            yield (" ".join(tree.nodes[c].label for c in node.children), as_text(order)), groups


def _arcs_shown(tree: Tree, links: Links) -> Iterator[tuple[Key, list[list[int]]]]:
    tags = tree.tags()
    for word, (head, relation) in enumerate(zip(*arcs(tree), strict=True)):
        if head >= 0 and (order := _order([[head], [word]], links)):
            yield (tags[head], relation, "before" if order[0] else "after"), [[head], [word]]
