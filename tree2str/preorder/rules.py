"""Rule files for pre-ordering: reading them, and finding the first rule that matches."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from tree2str.runtime.errors import InputError
from tree2str.syntax.label_sets import LabelCheck
from tree2str.syntax.patterns import Item, Names, Pattern, at_line, parse_rule, rule_lines

#: Rules with these for a parent match a stretch of the sentence, and need no tree.
TAGS, CHUNKS = "TAGS", "CHUNKS"
DEFAULT_PROBABILITY = 0.9

_Key = tuple[tuple[str | None, ...], int, str | None]
#: For how many families a list keeps its first general rule.
MOST_REMEMBERED = 1 << 13


class Rule(NamedTuple):
    line: int
    text: str
    pattern: Pattern
    order: tuple[tuple[int, bool], ...]  # the tests in their new order, and which are reversed
    probability: float  # that it is right

    def arrange(self, taken: Sequence[range]) -> tuple[int, ...]:
        """The children in their new order, from those that each test took."""
        order: list[int] = []
        for test, backwards in self.order:
            order += reversed(taken[test]) if backwards else taken[test]
        return tuple(order)

    @property
    def log_odds(self) -> float:
        return math.log(self.probability / max(1 - self.probability, 1e-12))


class RuleList:
    """Rules in order of precedence. Those with plain labels are found by look-up."""

    def __init__(self) -> None:
        self.lengths: set[int] = set()
        self.patterns: list[Pattern] = []
        self._general: list[Rule] = []
        self._exact: dict[_Key, list[Rule]] = defaultdict(list)
        self._asked = Names(frozenset(), ())  # the words that general rules ask for
        self._remembered: dict[tuple[Item, ...], Rule | None] = {}

    def add(self, rule: Rule) -> None:
        tests = rule.pattern.children
        self.lengths.add(len(tests))
        self.patterns.append(rule.pattern)
        labels = tuple(None if test.run or test.negated else test.labels.only for test in tests)
        worded = [(rank, test.words.only) for rank, test in enumerate(tests) if test.words.only]
        if None in labels:
            self._general.append(rule)
            asked = [self._asked, *(test.words for test in (rule.pattern.parent, *tests))]
            whole = frozenset().union(*(names.whole for names in asked))
            self._asked = Names(whole, tuple({own for names in asked for own in names.prefixes}))
            self._remembered = {}
        else:
            rank, word = worded[0] if worded else (-1, None)
            self._exact[labels, rank, word].append(rule)

    def first(self, parent: Item, children: Sequence[Item]) -> tuple[Rule, tuple[int, ...]] | None:
        """The first rule that matches, and the order that it gives the children."""
        labels = tuple(child.label for child in children)
        general = self._first_general((parent, *children)) if self._general else None
        rules = ([general] if general else []) + self._exact.get((labels, -1, None), [])
        for rank, child in enumerate(children):
            rules += self._exact.get((labels, rank, child.word), ())
        for rule in sorted(rules):
            if taken := rule.pattern.match(parent, children):
                return rule, rule.arrange(taken)
        return None

    def _first_general(self, family: tuple[Item, ...]) -> Rule | None:
        """For a parent and its children. Without the words that no rule asks for, most recur."""
        whole, prefixes = self._asked
        family = tuple(
            item
            if item.word in whole or item.word.startswith(prefixes)
            else Item(item.label, item.tag, item.fine_tag, "", item.head)
            for item in family
        )
        if len(self._remembered) > MOST_REMEMBERED:
            self._remembered = {}
        remembered = self._remembered  # Another thread may replace it, but never takes from it.
        if family not in remembered:
            matching = (rule for rule in self._general if rule.pattern.match(family[0], family[1:]))
            remembered[family] = next(matching, None)
        return remembered[family]


class Stage(NamedTuple):
    name: str
    whole: RuleList  # of rules that order all the children
    pairs: RuleList  # of rules that vote on any two sisters


class RuleFile(NamedTuple):
    name: str
    stages: list[Stage]
    units: str  # TAGS or CHUNKS if the rules are over those, and otherwise empty

    @classmethod
    def parse(cls, text: str, name: str) -> "RuleFile":
        stages, units = [Stage("", RuleList(), RuleList())], set()
        for number, parts in rule_lines(text):
            if heading := re.fullmatch(r"\[(.*)\]", " ".join(parts)):
                stages.append(Stage(heading[1].strip(), RuleList(), RuleList()))
                continue
            with at_line(name, number):
                rule, paired = _rule(number, parts)
                units.add(parts[0] if parts[0] in (TAGS, CHUNKS) else "")
                if len(units) > 1:
                    raise InputError(
                        "a file has rules over trees, TAGS or CHUNKS, but not two kinds"
                    )
                if any(units) and (
                    paired or stages[1:] or any(t.run for t in rule.pattern.children)
                ):
                    raise InputError(f"{parts[0]} rules have no stages, runs, `swap` or `keep`")
                (stages[-1].pairs if paired else stages[-1].whole).add(rule)
        return cls(name, stages, max(units, default=""))

    def label_check(self, strict: bool = False) -> LabelCheck:
        lists = (rules for stage in self.stages for rules in (stage.whole, stage.pairs))
        return LabelCheck(chain.from_iterable(own.patterns for own in lists), self.name, strict)


def _rule(number: int, parts: list[str]) -> tuple[Rule, bool]:
    """A line's rule, and whether it is about a pair."""
    pattern, result = parse_rule(parts)
    probability = DEFAULT_PROBABILITY
    if result[-1].startswith("@"):
        written = result.pop()[1:]
        if (
            not re.fullmatch(r"[01]?\.?[0-9]+", written)
            or not 0.5 < (probability := float(written)) <= 1
        ):
            raise InputError(f"@{written} must be a probability above 0.5")
    if paired := result in (["swap"], ["keep"]):
        if len(pattern.children) != 2 or any(test.run for test in pattern.children):
            raise InputError(f"`{result[0]}` is about two sisters; write two tests, and no run")
        result = ["2", "1"] if result == ["swap"] else ["1", "2"]
    order = tuple(_places(pattern, result))
    if sorted(test for test, _ in order) != list(range(len(pattern.children))):
        raise InputError(
            f"the result must list each of the {len(pattern.children)} children once, "
            "so that no word is lost or doubled"
        )
    return Rule(number, " ".join(parts), pattern, order, probability), paired


def _places(pattern: Pattern, result: list[str]) -> Iterator[tuple[int, bool]]:
    known = {str(rank + 1): rank for rank in range(len(pattern.children))}
    for rank, test in enumerate(pattern.children):
        if test.name and known.setdefault(test.name, rank) != rank:
            raise InputError(f"two children are called {test.name!r}")
    for token in result:
        if (name := token.removeprefix("~")) not in known:
            raise InputError(f"no child is called {name!r}; use a name, or a number from 1")
        yield known[name], token != name
