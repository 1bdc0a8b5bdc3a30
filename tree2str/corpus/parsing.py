"""Plain text as a source of trees, through a parser."""

import logging
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

from tree2str.formats.detection import require_plain
from tree2str.formats.lines import FilePath, clean, display_name, read_batches, tokens
from tree2str.formats.sentence import Pending, Sentence
from tree2str.syntax.building import unescape
from tree2str.syntax.parsers import FAILED, Line, Parser, ParserSettings
from tree2str.syntax.tree import MAX_WORDS, Tree
from tree2str.text.showing import Shown, shown_words

log = logging.getLogger(__name__)

#: Lines are sorted by length, and progress is reported, this many at a time.
CHUNK = 2000


def parse(
    source: FilePath | Iterable[str],
    *,
    parser: str = "spacy",
    model: str | None = None,
    tokenized: bool = False,
) -> list[Tree]:
    """A tree for each line of a file or list. A line that fails is empty, with a warning."""
    sentences = parse_lines(source, Parser(ParserSettings.of(parser, model, tokenized)))
    return [forgiven(sentence).parsed().tree for sentence in sentences]


def forgiven(sentence: Pending) -> Pending:
    """A line that the parser failed on is an empty sentence, as a failure mark in a file is."""
    if not isinstance(sentence, Sentence) or not sentence.problem.startswith(FAILED):
        return sentence
    log.warning("%s; taken as an empty sentence", sentence.message)
    return sentence._replace(problem="")


def parse_lines(source: FilePath | Iterable[str], parser: Parser) -> Iterator[Sentence]:
    """One Sentence for each line, in order, as the lines arrive."""
    if isinstance(source, str | os.PathLike):
        batches, name = read_batches(source), display_name(source)
        require_plain(first := next(batches, []), name)
        return parse_batches(chain([first], batches), f"{name}:", parser)
    return parse_batches([list(map(clean, source))], "sentence ", parser)


def parse_batches(batches: Iterable[list[str]], prefix: str, parser: Parser) -> Iterator[Sentence]:
    """A sentence for each line, named by the prefix and its number."""
    number = 0
    for batch in batches:
        for start in range(0, len(batch), CHUNK):
            for result in _parse(batch[start : start + CHUNK], parser):
                number += 1
                if isinstance(result, str):
                    yield Sentence(Tree(kind=parser.kind), f"{prefix}{number}", result)
                else:
                    yield Sentence(result, f"{prefix}{number}")
            if len(batch) > CHUNK // 10:
                log.info("Parsed %d lines", number)


def _parse(lines: list[str], parser: Parser) -> list[Tree | str]:
    """The parser sees each line in plain type, and its tree gets the words as they were written."""
    divided = [_divide(tokens(line), parser) for line in lines]
    results = parser.parse([shown for shown, _ in divided])
    return [
        result if isinstance(result, str) else replace(result, words=tuple(written))
        for result, (_, written) in zip(results, divided, strict=True)
    ]


def _divide(parts: list[str], parser: Parser) -> tuple[Line, list[str]]:
    if parser.settings.tokenized or len(parts) > MAX_WORDS:
        written = list(map(unescape, parts))
        return Line(shown_words(written)), written
    shown = Shown.of(" ".join(parts))
    words = parser.split(shown.text)
    written, spaces = shown.written(words)
    return Line(words, spaces), written
