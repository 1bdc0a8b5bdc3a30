"""Clauses from trees, by rules such as those in grammars/clauses.txt."""

from collections.abc import Iterable
from functools import cache

from tree2str.runtime.errors import InputError
from tree2str.runtime.resources import shipped
from tree2str.syntax.label_sets import LabelCheck
from tree2str.syntax.patterns import Pattern, at_line, items_of, parse_rule, rule_lines
from tree2str.syntax.tree import Tree
from tree2str.syntax.zones import Clause

KINDS = ("finite", "non-finite", "both")
#: A child with this name is part of its parent's clause, and no clause of its own.
SAME = "same"


class ClauseRules:
    def __init__(self, text: str, name: str = "clause rules") -> None:
        self.name = name
        self._rules: list[tuple[Pattern, str]] = []
        for number, parts in rule_lines(text):
            with at_line(name, number):
                pattern, result = parse_rule(parts)
                if result not in (["finite"], ["non-finite"], ["none"]):
                    raise InputError("a clause rule ends in finite, non-finite or none")
                self._rules.append((pattern, result[0]))

    def label_check(self) -> LabelCheck:
        return LabelCheck((pattern for pattern, _ in self._rules), self.name)

    def find(self, tree: Tree) -> list[Clause]:
        """In a tree whose heads are marked, outermost first. One with a gap is left out."""
        items, covered = items_of(tree), tree.covered()
        found: dict[tuple[int, int], Clause] = {}
        merged = set()
        for index in reversed(range(len(tree.nodes))):
            children, words = tree.nodes[index].children, covered[index]
            own = [items[child] for child in children]
            for pattern, kind in self._rules if children else ():
                if taken := pattern.match(items[index], own):
                    for test, ranks in zip(pattern.children, taken, strict=True):
                        merged |= {children[rank] for rank in ranks if test.name == SAME}
                    span = words[0], words[-1] + 1
                    if kind != "none" and index not in merged and len(range(*span)) == len(words):
                        found.setdefault(span, Clause(*span, kind == "finite"))
                    break
        return sorted(found.values(), key=lambda clause: (clause.start, -clause.end))


@cache
def default_clause_rules() -> ClauseRules:
    text = shipped("grammars", "clauses.txt").read_text(encoding="utf-8")
    return ClauseRules(text, "clauses.txt")


def spans_of(clauses: Iterable[Clause], kind: str) -> list[tuple[int, int]]:
    """The clauses of one of KINDS."""
    return [
        (clause.start, clause.end)
        for clause in clauses
        if kind == "both" or clause.finite == (kind == "finite")
    ]
