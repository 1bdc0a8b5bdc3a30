"""What stands between a user's files and a model: perhaps a parser, and perhaps a tokeniser."""

from collections.abc import Iterator
from functools import cached_property

from tree2str.corpus.parsing import trees_or_text
from tree2str.corpus.sentence import Pending
from tree2str.corpus.tokenizers import NONE, Tokenizer, require_tokenized
from tree2str.corpus.trees import TreeSource, read_pending
from tree2str.syntax.parsers import Parser, ParserSettings


class Intake:
    def __init__(self, parsing: ParserSettings | None = None, language: str | None = None) -> None:
        """With no language, targets must come tokenised. With NONE, they are taken on trust."""
        self.parsing, self.language = parsing, language
        self.tokenizer = Tokenizer(NONE if language is None else language)

    @cached_property
    def _parser(self) -> Parser:
        assert self.parsing
        return Parser(self.parsing)

    def sentences(self, source: TreeSource, eager: bool = False) -> Iterator[Pending]:
        if self.parsing is None:
            return read_pending(source, eager)
        return trees_or_text(source, lambda: self._parser)

    def words(self, lines: list[list[str]], name: str, strict: bool = True) -> list[list[str]]:
        """Target sentences as the model divides them."""
        divided = list(map(self.tokenizer.split, lines))
        if strict and self.language != NONE:
            require_tokenized(
                divided, f"{name}, divided as {self.language!r}," if self.language else name
            )
        return divided
