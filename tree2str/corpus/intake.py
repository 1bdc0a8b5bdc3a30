"""What stands between a user's files and a model: perhaps a parser, and perhaps tokenisers."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from functools import cached_property, partial
from typing import Any, Protocol

from tree2str.corpus.parsing import CHUNK, Bulk, parse_batches
from tree2str.corpus.passages import Reading, in_passages, without_codes
from tree2str.corpus.vocabulary import Vocabularies
from tree2str.formats.conll import or_tagged
from tree2str.formats.kinds import require_sentences
from tree2str.formats.lines import tokens
from tree2str.formats.sentence import Pending, Unparsed
from tree2str.formats.sources import TextReader, marked_up, plain, read_line, trees_or_text
from tree2str.formats.trees import TreeSource, read_pending
from tree2str.runtime.arrays import Array
from tree2str.runtime.errors import InputError
from tree2str.syntax.parsers import Parser, ParserSettings
from tree2str.text.codes import bare
from tree2str.text.glued import Ungluer
from tree2str.text.habits import Habits
from tree2str.text.languages import NONE
from tree2str.text.preprocessing import naming_preprocessing, restored_batches, restored_words
from tree2str.text.sentences import sentence_spans
from tree2str.text.showing import Shown
from tree2str.text.spacing import closed_up
from tree2str.text.tokenizers import Orthography, Tokenizer
from tree2str.text.untokenized import require_tokenized

#: The names of a model's tables of spelling. Only a model that divides running text has them.
ORTHOGRAPHY, SOURCE_ORTHOGRAPHY, HABITS = "orthography", "source_orthography", "habits"
#: How many lines of a target are divided on trial.
LINES_TRIED = 500


class Tables(Protocol):
    """What an intake reads of a stored model."""

    @property
    def arrays(self) -> Mapping[str, Array]: ...

    @property
    def vocabularies(self) -> Vocabularies: ...

    def table(self, name: str, kind: Any) -> Any: ...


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
        Text is left undivided until there are tokenisers: see `with_tokenizers` and `knowing`.
        """
        self.parsing, self.language, self.source_language = parsing, language, source_language
        self.tokenizer = self.source_tokenizer = Tokenizer(NONE)
        self._unparsed = unparsed
        self._model: Tables | None = None
        self._bulk: Bulk | None = None

    @contextmanager
    def in_bulk(self, bulk: Bulk) -> Iterator[None]:
        """For a training corpus, which is read within the block."""
        self._bulk = bulk
        try:
            yield
        finally:
            self._bulk = None

    def with_tokenizers(self, target: Tokenizer, source: Tokenizer) -> "Intake":
        changed = copy(self)
        changed.tokenizer, changed.source_tokenizer = target, source
        return changed

    def knowing(self, model: Tables) -> "Intake":
        """A copy for a trained model, which divides and joins words as the model's corpus did."""

        def orthography(name: str, side: str) -> Orthography:
            if name in model.arrays:
                return model.table(name, Orthography)
            return Orthography.of_vocabulary(getattr(model.vocabularies, side).words)

        known = self.with_tokenizers(
            Tokenizer(self.language or "", partial(orthography, ORTHOGRAPHY, "target")),
            Tokenizer(
                self.source_language or NONE, partial(orthography, SOURCE_ORTHOGRAPHY, "source")
            ),
        )
        known._model = model
        known.__dict__.pop("habits", None)
        return known

    @property
    def divides(self) -> bool:
        """Whether the model takes its targets as running text."""
        return self.language not in (None, NONE)

    @property
    def learned_spelling(self) -> bool:
        """Whether the model learned from running text, and holds its targets in true case."""
        return self._model is not None and ORTHOGRAPHY in self._model.arrays

    @property
    def source_ids(self) -> Mapping[str, int]:
        return self._model.vocabularies.source.ids if self._model else {}

    @cached_property
    def habits(self) -> Habits:
        assert self._model
        return habits_of(self._model)

    @property
    def needs_trees(self) -> bool:
        return self.parsing is None and not self._unparsed

    @property
    def takes_running_text(self) -> bool:
        """Whether the model divides its source into words itself."""
        if self.parsing:
            return not self.parsing.tokenized
        return self.source_language not in (None, NONE)

    @property
    def takes_one_core(self) -> bool:
        """Otherwise it has a parser that uses a GPU, or spreads over the cores itself."""
        return not (self.parsing and self._has_parser) or self._parser.takes_one_core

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
        reading: Reading = Reading.WHOLE,
    ) -> Iterator[Pending]:
        """If `as_written`, only the model's own parser or tokeniser may divide words further.

        If `linked`, word links count the words, so word pieces are not joined.
        """
        require_sentences(source)
        if self.needs_trees:
            return naming_preprocessing(read_pending(source, eager))
        split = self.source_tokenizer.split
        if self._model and self.source_language is None and not as_written:
            split = Ungluer(lambda: self.source_ids).split
        read_text: TextReader = partial(self._read_text, split=split, linked=linked)
        running = self.takes_running_text and not markup
        if markup:
            read_text = marked_up(read_text)
        elif running and reading is Reading.BARE:
            read_text = without_codes(read_text)
        elif running and reading is Reading.PASSAGE:
            read_text = in_passages(read_text, self._sentence_spans)
        found = trees_or_text(source, read_text, tags_are_text=running)
        found = naming_preprocessing(found)
        return map(or_tagged, found) if self._unparsed else found

    def passages(
        self, texts: list[str], prefix: str = "sentence ", at_once: int = CHUNK
    ) -> Iterator[Pending]:
        """For strings that are known to be running text, whatever they look like.

        Other threads may use the parser after every `at_once` sentences.
        """

        def read_text(batches: Iterable[list[str]], prefix: str) -> Iterable[Pending]:
            parts = (
                own[at : at + at_once] for own in batches for at in range(0, len(own), at_once)
            )
            return self._read_text(parts, prefix, self.source_tokenizer.split, linked=False)

        return iter(in_passages(read_text, self._sentence_spans)([texts], prefix))

    def source_code(self) -> str:
        """The source's language, or NONE if the model does not record it."""
        return (self._parser.language if self.parsing else self.source_language) or NONE

    def _sentence_spans(self, text: str) -> list[tuple[int, int]]:
        return sentence_spans(text, self.source_code(), self.source_ids)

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
            return parse_batches(batches, prefix, self._parser, self._bulk)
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
        if self.takes_running_text:
            lines = list(map(_without_codes, lines))
        if not self.divides:
            if strict and self.language is None:
                require_tokenized(lines, name)
            return lines
        if self.tokenizer.language == NONE:  # Training has yet to learn how to divide them.
            # A wrong code or a missing extra must show now, and not after the source is parsed.
            plain = self.with_tokenizers(Tokenizer(self.language or NONE), self.source_tokenizer)
            plain.divided(lines[:: len(lines) // LINES_TRIED + 1], name, strict)
            return lines
        lines = [tokens(closed_up(parts)) for parts in lines]  # They may be a translation's words.
        return list(map(self.tokenizer.as_learned, self.divided(lines, name, strict)))

    def divided(
        self, lines: Iterable[list[str]], name: str, strict: bool = True
    ) -> list[list[str]]:
        """Running text of the target, divided but still in the case that it was written in."""
        divided = [list(map(sys.intern, self.tokenizer.split(parts))) for parts in lines]
        if strict:
            require_tokenized(divided, f"{name}, divided as {self.language!r},")
        return divided

    def target_term(self, parts: Sequence[str]) -> list[str]:
        """The words of a glossary's translation, given as its blank-separated parts."""
        return self.tokenizer.split_term(parts) if self.divides else list(parts)

    def source_term(self, parts: Sequence[str]) -> list[str]:
        """The words of a glossary's term, divided as a sentence that held it would be."""
        if self.source_tokenizer.language != NONE:
            return self.source_tokenizer.split(parts)
        if self.parsing and not self.parsing.tokenized and self._has_parser:
            return self._parser.split(Shown.of(" ".join(parts)).text)
        return Ungluer(lambda: self.source_ids, warn=False).split(parts)

    @cached_property
    def _has_parser(self) -> bool:
        """A model that was trained with a parser also translates trees where there is none."""
        try:
            return bool(self._parser)
        except InputError:
            return False


def _without_codes(parts: list[str]) -> list[str]:
    line = " ".join(parts)
    return parts if (text := bare(line)) == line else tokens(text)


def habits_of(model: Tables) -> Habits:
    return model.table(HABITS, Habits | None) or Habits.of_vocabulary(
        model.vocabularies.source.words
    )
