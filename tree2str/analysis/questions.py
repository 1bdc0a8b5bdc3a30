"""A query of the order profile: which cases it takes, and how it divides them into rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np

from tree2str.corpus.vocabulary import Vocabulary, fold
from tree2str.order.cases import Cases
from tree2str.runtime.arrays import Array
from tree2str.runtime.errors import InputError, require_choice
from tree2str.runtime.resources import shipped

#: What `--by` takes. A term of a query may name one of these, `dependent` or `sister`.
PROPERTIES = ("word", "tag", "length", "head", "head-word", "head-relation")
#: The classes of a phrase's length, by the fewest words of each.
LENGTHS = {1: "1", 2: "2-3", 4: "4-7", 8: "8+"}


class Column(NamedTuple):
    """One property of every case."""

    ids: Array
    names: Sequence[str]

    def used(self) -> list[str]:
        return [self.names[number] for number in np.unique(self.ids).tolist()]


def columns_of(cases: Cases, words: Vocabulary, labels: Vocabulary) -> dict[str, Column]:
    families = cases.families
    lengths = np.searchsorted(list(LENGTHS), cases.lengths, "right") - 1
    return {
        "dependent": Column(cases.dependents.relations, labels.words),
        "word": Column(cases.dependents.words, words.words),
        "tag": Column(cases.dependents.tags, labels.words),
        "length": Column(lengths, list(LENGTHS.values())),
        "head": Column(cases.heads.tags[families], labels.words),
        "head-word": Column(cases.heads.words[families], words.words),
        "head-relation": Column(cases.heads.relations[families], labels.words),
    }


def fits(pattern: str, name: str) -> bool:
    """A pattern is a name, or choices such as `NOUN|PROPN`, or a beginning such as `VB*`."""
    return name == pattern or any(
        name.startswith(choice[:-1]) if choice.endswith("*") else name == choice
        for choice in pattern.split("|")
    )


class Condition(NamedTuple):
    column: str
    pattern: str
    negated: bool = False

    def mask(self, columns: dict[str, Column]) -> Array:
        ids, names = columns[self.column]
        used, which = np.unique(ids, return_inverse=True)
        fitting = [fits(self.pattern, names[number]) for number in used.tolist()]
        return np.array(fitting, bool)[which] != self.negated


@dataclass
class Question:
    conditions: list[Condition] = field(default_factory=list)
    sister: Condition | None = None  # on the other dependent, if two are compared
    #: For each property that a term has fixed, the term. The row pools all that it matches.
    named: dict[str, str] = field(default_factory=dict)
    #: The properties that have a row for each value.
    divided: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def require(self, column: str, pattern: str, name: str = "") -> None:
        if column in self.named:
            raise InputError(
                f"the query gives the {column} twice, as {self.named[column]!r} and {pattern!r}. "
                f"To pool them, write {self.named[column]}|{pattern}"
            )
        self.named[column] = name or pattern
        if column == "sister":
            self.sister = Condition("dependent", pattern)
        else:
            self.conditions.append(Condition(column, pattern))


def read_question(terms: Sequence[str], by: str | None, columns: dict[str, Column]) -> Question:
    question, reader = Question(), _TermReader(columns)
    for term in terms:
        reader.add(term, question)
    if not terms:
        question.divided.append("head")
    if "dependent" not in question.named:
        question.divided.append("dependent")
    for name in map(str.strip, by.split(",") if by is not None else []):
        require_choice("property to divide by", name, PROPERTIES)
        if name not in question.divided:
            question.divided.append(name)
    return question


class _TermReader:
    """Tells what a term names from the labels that a model's cases have."""

    def __init__(self, columns: dict[str, Column]) -> None:
        self._relations = columns["dependent"].used()
        self._tags = [*columns["head"].used(), *columns["tag"].used()]

    def add(self, term: str, question: Question, asked: str = "") -> None:
        """`asked` is the label of another scheme that the term stands for. It names the row."""
        name, _, pattern = term.partition("=")
        if pattern and name.removesuffix("!") in (*PROPERTIES, "dependent", "sister"):
            self._add_named(name, pattern, question)
        # A tag is tried before a relation's beginning: VB* is not meant for VBN/NP.
        elif self._is_tag(term) and term not in self._relations:
            question.require("tag" if "head" in question.named else "head", term, asked)
        elif self._is_relation(term):
            question.require(
                "sister" if "dependent" in question.named else "dependent", term, asked
            )
            question.notes += self._hints(term)
        elif hints := self._hints(term):
            raise InputError(hints[0])
        elif equivalent := self._equivalent(term):
            question.notes.append(f"In these trees, {term} is read as: {' '.join(equivalent)}")
            main, *further = equivalent
            if "dependent" in question.named and any(own.startswith("tag=") for own in further):
                raise InputError(f"these trees have no relation for {term}, so ask for it first")
            self.add(main, question, asked=term)
            for own in further:
                self.add(own, question)
        elif phrases := [own for own in self._relations if term in own.split("/")]:
            question.conditions.append(Condition("dependent", "|".join(phrases)))
        else:
            question.require("word", fold(term))

    def _add_named(self, name: str, pattern: str, question: Question) -> None:
        column = name.removesuffix("!")
        if column.endswith("word"):
            pattern = fold(pattern)
        if column == "length":
            for choice in pattern.split("|"):
                require_choice("length", choice, tuple(LENGTHS.values()))
        if name == column:
            question.require(column, pattern)
        elif column == "sister":
            raise InputError("a sister is named with sister=, and cannot be ruled out with !=")
        else:
            question.conditions.append(Condition(column, pattern, negated=True))

    def _is_relation(self, term: str) -> bool:
        return any(fits(term, relation) for relation in self._relations)

    def _is_tag(self, term: str) -> bool:
        return any(fits(term, tag) for tag in self._tags)

    def _equivalent(self, term: str) -> list[str]:
        """The terms that stand for a label of another scheme, or for choices of its tags."""
        found = [next(self._equivalents(choice), []) for choice in term.split("|")]
        if len(found) > 1 and all(len(terms) == 1 for terms in found):
            return ["|".join(terms[0] for terms in found)]
        return found[0] if len(found) == 1 else []

    def _equivalents(self, label: str) -> Iterator[list[str]]:
        for name, *terms in _other_schemes():
            if name == label and (self._is_relation(terms[0]) or self._is_tag(terms[0])):
                yield terms

    def _hints(self, label: str) -> list[str]:
        """What to ask instead, if these trees make the head what the label makes the dependent."""
        return [
            f"In these trees an adposition is not {label} but the head of its noun. Ask for "
            f"{' '.join(terms)!r}, which comes first in a language of postpositions"
            for name, mark, *terms in _other_schemes()
            if name == label and mark == "~" and self._is_relation(terms[0])
        ]


@cache
def _other_schemes() -> list[list[str]]:
    lines = shipped("grammars", "relations.txt").read_text(encoding="utf-8").splitlines()
    return [line.split() for line in lines if line.strip() and not line.startswith("#")]
