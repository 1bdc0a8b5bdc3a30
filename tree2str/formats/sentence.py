"""What a tree reader gives for each sentence, good or bad."""

from collections.abc import Callable, Iterable, Iterator
from enum import Enum
from typing import NamedTuple, TypeAlias

from tree2str.formats.lines import tokens
from tree2str.syntax.lattice import Lattice
from tree2str.syntax.tree import Tree
from tree2str.syntax.zones import Clause, Zones


class Contraction(NamedTuple):
    """One written word for the tree's words from `start` up to `end`: `au` for `à le`."""

    start: int
    end: int
    word: str


class Term(NamedTuple):
    """The only translation of the source words from `start` up to `end`."""

    start: int
    end: int
    translation: tuple[str, ...]


class Role(Enum):
    """What a tag or a placeholder is to the text around it."""

    OPENS = "the first of a pair"
    CLOSES = "the second of a pair"
    ALONE = "it has no partner, and takes no room"
    SPACE = "it parts two words"
    BREAK = "it parts two sentences"
    WORD = "a placeholder"


class Tag(NamedTuple):
    text: str
    role: Role
    position: int  # how many of the line's words come before it
    before: str = ""  # a space, if one stood there
    after: str = ""


class Passage(NamedTuple):
    """A line of running text that has several sentences, or tags, or placeholders."""

    parts: tuple["Sentence", ...]  # the sentences that have words, with stand-ins as their terms
    tags: tuple[Tag, ...]  # in order, and well nested
    placeholders: dict[int, str]  # as they were written, by position among the line's words


class Sentence(NamedTuple):
    tree: Tree  # empty if the sentence is bad
    place: str  # file:line
    problem: str = ""
    text: str = ""  # as the file has it
    zones: Zones = Zones()
    clauses: tuple[Clause, ...] | None = None  # from markup, if that was read
    lattice: Lattice | None = None  # then the tree is flat, with a word for each arc
    contractions: tuple[Contraction, ...] = ()  # from the left, and never overlapping
    terms: tuple[Term, ...] = ()  # from markup; from the left, and never overlapping
    passage: Passage | None = None  # then the tree is those of its parts, side by side

    @property
    def message(self) -> str:
        return f"{self.place}: {self.problem}"

    def parsed(self) -> "Sentence":
        return self

    def written_words(self) -> list[str]:
        """The sentence as tokenised text: contractions are whole, and no word holds a space."""
        words = list(self.tree.words)
        for start, end, word in reversed(self.contractions):
            words[start:end] = [word]
        return tokens(" ".join(words))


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
