"""The best few orders that a rule file gives a sentence, and which rules gave them."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from tree2str.order.arrangements import BEAM, best_orders
from tree2str.preorder.rules import CHUNKS, TAGS, Rule, RuleFile, Stage
from tree2str.preorder.units import chunks_of, tags_of
from tree2str.syntax.patterns import Item, items_of
from tree2str.syntax.tree import ROOT, Node, Tree

#: The log odds that two sisters stay in order, when no rule speaks of them.
INERTIA = 0.01
#: Sisters further apart than this are not voted on.
MAX_SISTER_GAP = 40

Order = tuple[int, ...]


class Way(NamedTuple):
    """One order of a node's children."""

    score: float  # the log of its probability over that of the node's best
    order: Order
    fired: tuple[tuple[str, Rule], ...] = ()  # each with its stage


class RulePreorderer:
    def __init__(self, rules: RuleFile) -> None:
        self.rules = rules

    def orders(self, tree: Tree, count: int) -> list[tuple[float, list[int]]]:
        """Up to `count` orders of the words of a tree whose heads are marked, best first."""
        nodes, ways = self._ways(tree, min(count, BEAM))
        found: dict[Order, float] = {}
        for score, ranks in _best_choices([[way.score for way in own] for own in ways], count):
            chosen = [own[ranks.get(index, 0)].order for index, own in enumerate(ways)]
            found.setdefault(tuple(_read_off(nodes, chosen)), score)
        return [(score, list(order)) for order, score in found.items()]

    def explain(self, tree: Tree) -> Iterator[str]:
        """A line for each rule that moved something in the best order, from the root down."""
        nodes, ways = self._ways(tree, 1)
        covered = Tree(nodes).covered()
        for node, (way,) in zip(reversed(nodes), reversed(ways), strict=True):
            if way.fired:
                spelt = [" ".join(tree.words[p] for p in covered[c]) for c in node.children]
                moved = (spelt[child] for child in way.order)
                yield f"{node.label}  [{'] ['.join(spelt)}] -> [{'] ['.join(moved)}]"
                for stage, rule in way.fired:
                    heading = f" [{stage}]" if stage else ""
                    yield f"  {self.rules.name}:{rule.line}{heading}  {rule.text}"

    def _ways(self, tree: Tree, count: int) -> tuple[tuple[Node, ...], list[list[Way]]]:
        if self.rules.units:
            return self._stretches(tree, count)
        items, ways = items_of(tree), []
        for node, parent in zip(tree.nodes, items, strict=True):
            children, own = [items[c] for c in node.children], [_unmoved(len(node.children))]
            for stage in self.rules.stages if len(children) > 1 else ():
                own = _best(
                    [new for way in own for new in _step(stage, parent, children, way, count)],
                    count,
                )
            ways.append(own)
        return tree.nodes, ways

    def _stretches(self, tree: Tree, count: int) -> tuple[tuple[Node, ...], list[list[Way]]]:
        """A tree with a node for each stretch that a rule takes. Earlier rules choose first."""
        units = {TAGS: tags_of, CHUNKS: chunks_of}[self.rules.units](tree)
        rules, parent = self.rules.stages[0].whole, Item(self.rules.units, "", "", "", False)
        items = [item for item, _ in units]
        matches = [
            (found, start)
            for length in rules.lengths
            for start in range(len(units) - length + 1)
            if (found := rules.first(parent, items[start : start + length]))
        ]
        nodes = [Node("", (), position) for position in range(len(tree.words))]
        tops = {unit: len(nodes) + unit for unit in range(len(units))}
        nodes += [Node(item.label, tuple(words)) for item, words in units]
        ways, free = [[_unmoved(len(node.children))] for node in nodes], set(tops)
        for (rule, order), start in sorted(matches, key=lambda m: (m[0][0].line, m[1])):
            if free.issuperset(taken := range(start, start + len(order))):
                free.difference_update(taken)
                nodes.append(Node(parent.label, tuple(tops.pop(unit) for unit in taken)))
                tops[start] = len(nodes) - 1
                both = [Way(0.0, order, (("", rule),)), _unmoved(len(order), -rule.log_odds)]
                ways.append(both[:count])
        nodes.append(Node(ROOT, tuple(tops[unit] for unit in sorted(tops))))
        return tuple(nodes), [*ways, [_unmoved(len(tops))]]


def _unmoved(size: int, score: float = 0.0) -> Way:
    return Way(score, tuple(range(size)))


def _step(
    stage: Stage, parent: Item, children: Sequence[Item], way: Way, count: int
) -> Iterator[Way]:
    """What a stage may make of an order: its first whole rule, or else its vote on pairs."""
    current, score = [children[child] for child in way.order], way.score

    def after(gain: float, order: Sequence[int], rules: Sequence[Rule]) -> Way:
        moved = tuple(way.order[rank] for rank in order)
        fired = tuple((stage.name, rule) for rule in rules) if moved != way.order else ()
        return Way(score + gain, moved, way.fired + fired)

    if found := stage.whole.first(parent, current):
        yield after(0.0, found[1], [found[0]])
        if count == 1:
            return
        score -= found[0].log_odds
    votes = {
        pair: found
        for pair in combinations(range(len(current)), 2)
        if stage.pairs.lengths
        if pair[1] - pair[0] <= MAX_SISTER_GAP
        if (found := stage.pairs.first(parent, [current[pair[0]], current[pair[1]]]))
    }
    swaps = {pair: rule for pair, (rule, order) in votes.items() if order == (1, 0)}
    if not swaps and (count == 1 or not votes):
        yield after(0.0, range(len(current)), [])
        return
    gains = np.triu(np.full((len(current),) * 2, INERTIA), 1)
    for pair, (rule, order) in votes.items():
        gains[pair] = 0.0
        gains[pair[order[0]], pair[order[1]]] = rule.log_odds
    for gain, best in best_orders(gains)[:count]:
        used = [rule for (a, b), rule in swaps.items() if best.index(b) < best.index(a)]
        yield after(gain, best, list(dict.fromkeys(used)))


def _best(ways: list[Way], count: int) -> list[Way]:
    distinct: dict[Order, Way] = {}
    for way in sorted(ways, key=lambda way: -way.score):
        distinct.setdefault(way.order, way)
    return list(distinct.values())[:count]


def _best_choices(scores: list[list[float]], count: int) -> list[tuple[float, dict[int, int]]]:
    """The best few ways to take one of each list of falling scores: the ranks that are not 0."""
    best: list[tuple[float, dict[int, int]]] = [(0.0, {})]
    for index, own in enumerate(scores):
        changed = [
            (total + score - own[0], ranks | {index: rank})
            for rank, score in enumerate(own[1:], 1)
            for total, ranks in best
            if len(best) < count or total + score - own[0] > best[-1][0]
        ]
        if changed:
            best = heapq.nlargest(count, best + changed, key=lambda choice: choice[0])
    return best


def _read_off(nodes: Sequence[Node], orders: Sequence[Order]) -> list[int]:
    """Children that keep their order keep their places too, even if their words interleave."""
    words: list[list[int]] = []
    for node, order in zip(nodes, orders, strict=True):
        parts = [words[node.children[child]] for child in order]
        joined = [word for part in parts for word in part]
        if list(order) == sorted(order):
            places = [place for part in parts for place in sorted(part)]
            joined = [word for _, word in sorted(zip(places, joined, strict=True))]
        words.append(joined or [node.position])
    return words[-1]
