"""Changing finished derivations: other words for theirs, and several as one."""

from collections.abc import Sequence
from dataclasses import replace

from tree2str.search.derivation import Step
from tree2str.search.hypergraph import Place
from tree2str.syntax.tree import ROOT, Tree


def respelt(steps: Sequence[Step], words: Sequence[str]) -> list[Step]:
    """The steps with one of these words for each of their output's. An empty one is removed."""
    tail_lengths: list[list[int]] = []  # [step, from the last] those of its tails, in target order
    lengths: list[int] = []
    for step in reversed(steps):
        tail_lengths.append([lengths.pop() for symbol in step.template if isinstance(symbol, int)])
        lengths.append(len(step.output))
    changed, starts = [], [0]
    for step in steps:
        start = at = starts.pop()
        tails, tail_starts = iter(tail_lengths.pop()), []
        template: dict[int, str | int] = {}  # by the old place
        for place, symbol in enumerate(step.template):
            if isinstance(symbol, int):
                template[place] = symbol
                tail_starts.append(at)
                at += next(tails)
            else:
                if words[at]:
                    template[place] = words[at]
                at += 1
        starts += reversed(tail_starts)
        moved = {old: new for new, old in enumerate(template)}
        orders = [
            order._replace(places=(moved[order.places[0]], moved[order.places[1]]))
            for order in step.orders
            if all(place in moved for place in order.places)
        ]
        changed.append(
            replace(
                step,
                template=list(template.values()),
                output=list(filter(None, words[start:at])),
                links=[(position, moved[old]) for position, old in step.links if old in moved],
                orders=orders,
            )
        )
    return changed


def under_one_root(derivations: Sequence[list[Step]], trees: Sequence[Tree]) -> list[Step]:
    """The derivations of several trees as one, of the tree in which their roots are one."""
    if len(derivations) < 2:
        return derivations[0] if derivations else []
    root = sum(len(tree.nodes) - 1 for tree in trees)
    below: list[Step] = []
    tops: list[Step] = []
    first_word = first_node = 0
    for steps, tree in zip(derivations, trees, strict=True):
        nodes = [*range(first_node, first_node + len(tree.nodes) - 1), root]
        moved = [_moved(step, first_word, nodes) for step in steps]
        tops.append(moved[0])
        below += moved
        first_word, first_node = first_word + len(tree.words), first_node + len(tree.nodes) - 1
    top = Step(
        kind="sentences",
        place=Place(ROOT, range(first_word), root),
        template=list(range(len(tops))),
        tails=[step.place for step in tops],
        features={},
        row=-1,
        depth=0,
        output=[word for step in tops for word in step.output],
    )
    return [top, *below]


def _moved(step: Step, first_word: int, nodes: Sequence[int]) -> Step:
    def moved(place: Place) -> Place:
        positions = [first_word + position for position in place.positions]
        return Place(place.label, positions, nodes[place.node] if place.node >= 0 else -1)

    return replace(
        step,
        place=moved(step.place),
        tails=list(map(moved, step.tails)),
        depth=step.depth + 1,
        links=[(first_word + position, place) for position, place in step.links],
    )
