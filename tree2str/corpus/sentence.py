"""What a tree reader gives for each sentence, good or bad."""

from typing import NamedTuple

from tree2str.syntax.tree import Tree


class Sentence(NamedTuple):
    tree: Tree  # empty if the sentence is bad
    place: str  # file:line
    problem: str = ""
    text: str = ""  # as the file has it

    @property
    def message(self) -> str:
        return f"{self.place}: {self.problem}"
