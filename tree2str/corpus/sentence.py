"""What a tree reader gives for each sentence, good or bad."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeAlias

from tree2str.syntax.tree import Tree


class Sentence(NamedTuple):
    tree: Tree  # empty if the sentence is bad
    place: str  # file:line
    problem: str = ""
    text: str = ""  # as the file has it

    @property
    def message(self) -> str:
        return f"{self.place}: {self.problem}"

    def parsed(self) -> "Sentence":
        return self


class Unparsed(NamedTuple):
    """One sentence's text. Reading its tree is the slow part, which training gives to workers."""

    reader: Callable[[str, str], Sentence]
    text: str
    place: str

    def parsed(self) -> Sentence:
        return self.reader(self.text, self.place)


Pending: TypeAlias = Sentence | Unparsed


def parsed(sentences: Iterable[Pending]) -> Iterator[Sentence]:
    return (sentence.parsed() for sentence in sentences)
