"""Head rules, read from grammars/heads.txt."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from tree2str.runtime.errors import InputError
from tree2str.runtime.resources import shipped
from tree2str.syntax.tree import DEPENDENCY, Node, Tree

#: How many sequences of labels keep their head. The common ones are soon met.
MOST_REMEMBERED = 1 << 12


class HeadRules:
    """Chooses the head among a phrase's children. A model keeps the text of its rules."""

    def __init__(self, text: str, name: str = "head rules") -> None:
        self.text = text
        self.punctuation: set[str] = set()
        self._rules: dict[str, list[tuple[bool, list[set[str]]]]] = {}
        self._chosen: dict[tuple[str, ...], int] = {}
        for number, line in enumerate(text.split("\n"), 1):
            match line.split():
                case []:
                    pass
                case [first, *_] if first.startswith("#"):
                    pass
                case ["PUNCTUATION", *labels]:
                    self.punctuation.update(labels)
                case [parent, "left" | "right" as side, *choices]:
                    rule = (side == "right", [set(choice.split("|")) for choice in choices])
                    self._rules.setdefault(parent, []).append(rule)
                case _:
                    raise InputError(f"{name}:{number}: expected PARENT left|right CHOICE ...")

    def mark(self, tree: Tree) -> Tree:
        """The tree with each node's head and origin filled in."""
        if not tree or tree.nodes[-1].origin >= 0:
            return tree
        labels = [node.label for node in tree.nodes]
        nodes = []
        for index, (label, children, position, head, _) in enumerate(tree.nodes):
            if len(children) == 1:
                head = 0
            elif children and tree.kind != DEPENDENCY:
                key = (label, *[labels[child] for child in children])
                if (head := self._chosen.get(key, -1)) < 0:
                    head = self._choose(label, key[1:])
                    if len(self._chosen) < MOST_REMEMBERED:
                        self._chosen[key] = head
            nodes.append(Node(label, children, position, head, index))
        return replace(tree, nodes=tuple(nodes))

    def _choose(self, parent: str, labels: Sequence[str]) -> int:
        rules = self._rules.get(parent, [(False, [])])
        forwards = range(len(labels))
        for from_right, choices in rules:
            for choice in choices:
                for index in forwards[::-1] if from_right else forwards:
                    if labels[index] in choice:
                        return index
        scan = forwards[::-1] if rules[0][0] else forwards
        return next((index for index in scan if labels[index] not in self.punctuation), scan[0])


@cache
def default_head_rules() -> HeadRules:
    return HeadRules(shipped("grammars", "heads.txt").read_text(encoding="utf-8"))
