"""What stands between a user's files and a model: perhaps a parser, and perhaps tokenisers."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from copy import copy
from functools import cached_property, partial

from tree2str.corpus.parsing import parse_batches
from tree2str.formats.conll import or_tagged
from tree2str.formats.kinds import require_sentences
from tree2str.formats.lines import tokens
from tree2str.formats.sentence import Pending, Unparsed
from tree2str.formats.sources import marked_up, plain, read_line, trees_or_text
from tree2str.formats.trees import TreeSource, read_pending
from tree2str.syntax.parsers import Parser, ParserSettings
from tree2str.text.glued import Ungluer
from tree2str.text.preprocessing import naming_preprocessing, restored_batches, restored_words
from tree2str.text.tokenizers import NONE, Tokenizer, require_tokenized


class Intake:
    def __init__(
        self,
        parsing: ParserSettings | None = None,
        language: str | None = None,
        unparsed: bool = False,
        source_language: str | None = None,
    ) -> None:
        """With no language, text must come tokenised. With NONE, it is taken on trust.

        If `unparsed`, a source may also be plain text, tagged words, or lattices.
        """
        self.parsing, self.language, self.source_language = parsing, language, source_language
        self.tokenizer, self._unparsed = Tokenizer(NONE if language is None else language), unparsed
        self._source_tokenizer = Tokenizer(NONE if source_language is None else source_language)
        self._source_words: Callable[[], Container[str]] | None = None

    def knowing(self, source_words: Callable[[], Container[str]]) -> "Intake":
        """A copy for a trained model, which divides untokenised text by the model's words."""
        known = copy(self)
        known._source_words = source_words
        return known

    @property
    def needs_trees(self) -> bool:
        return self.parsing is None and not self._unparsed

    @cached_property
    def _parser(self) -> Parser:
        assert self.parsing
        return Parser(self.parsing)

    def sentences(
        self,
        source: TreeSource,
        eager: bool = False,
        markup: bool = False,
        as_written: bool = False,
        linked: bool = False,
    ) -> Iterator[Pending]:
        """If `as_written`, only the model's own parser or tokeniser may divide words further.

        If `linked`, word links count the words, so word pieces are not joined.
        """
        require_sentences(source)
        if self.needs_trees:
            return naming_preprocessing(read_pending(source, eager))
        split = self._source_tokenizer.split
        if self._source_words and self.source_language is None and not as_written:
            split = Ungluer(self._source_words).split
        read_text = partial(self._read_text, split=split, linked=linked)
        found = trees_or_text(source, marked_up(read_text) if markup else read_text)
        found = naming_preprocessing(found)
        return map(or_tagged, found) if self._unparsed else found

    def _read_text(
        self,
        batches: Iterable[list[str]],
        prefix: str,
        split: Callable[[Sequence[str]], list[str]],
        linked: bool,
    ) -> Iterable[Pending]:
        if self.source_language != NONE:
            name = prefix.removesuffix(":") if prefix.endswith(":") else "the source"
            batches = restored_batches(batches, name, same_words=linked)
        if self.parsing:
            return parse_batches(batches, prefix, self._parser)
        return plain(batches, prefix, split)

    def require_tokenized_source(self, sentences: Sequence[Pending], name: str) -> None:
        lines = (s.text for s in sentences if isinstance(s, Unparsed) and s.reader is read_line)
        if self.source_language is None:
            require_tokenized(list(map(tokens, lines)), name, "--tokenize-source")

    def words(
        self, lines: list[list[str]], name: str, strict: bool = True, linked: bool = False
    ) -> list[list[str]]:
        """Target sentences as the model divides them."""
        if self.language != NONE:
            lines = restored_words(lines, name, same_words=linked)
        divided = list(map(self.tokenizer.split, lines))
        if strict and self.language != NONE:
            require_tokenized(
                divided, f"{name}, divided as {self.language!r}," if self.language else name
            )
        return divided
