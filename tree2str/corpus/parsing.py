"""Plain text as a source of trees, through a parser."""

import logging
import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import BrokenExecutor
from dataclasses import replace
from functools import cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from tree2str.corpus.kept_parses import KeptParses, decoded, encoded
from tree2str.formats.counting import about_how_many
from tree2str.formats.detection import require_plain
from tree2str.formats.lines import FilePath, clean, display_name, read_batches, tokens
from tree2str.formats.sentence import Pending, Sentence
from tree2str.runtime.cluster import open_workers
from tree2str.runtime.errors import Tree2StrError
from tree2str.runtime.progress import tracked
from tree2str.runtime.version import code_digest
from tree2str.runtime.workers import Workers
from tree2str.syntax.building import unescape
from tree2str.syntax.parsers import FAILED, Line, Parser, ParserSettings
from tree2str.syntax.tree import MAX_WORDS, Tree
from tree2str.text.showing import Shown, shown_words

log = logging.getLogger(__name__)

#: Lines are sorted by length, sent to a worker and kept on disk this many at a time.
CHUNK = 1000
#: A process takes about as long to load a parser as to parse this many lines.
LINES_FOR_A_PROCESS = 2500

#: For each of some lines: a tree, or why there is none.
_Results = list[Tree | str]


class Bulk(NamedTuple):
    """How a text that may be long is parsed."""

    workers: Workers
    lines: int | None  # how many it has, if that is known
    kept: KeptParses | None = None


def parse(
    source: FilePath | Iterable[str],
    *,
    parser: str = "spacy",
    model: str | None = None,
    tokenized: bool = False,
    jobs: int | None = None,
    cluster: str | None = None,
) -> list[Tree]:
    """A tree for each line of a file or list. A line that fails is empty, with a warning."""
    with open_workers(jobs, cluster) as workers:
        loaded = Parser(ParserSettings.of(parser, model, tokenized))
        sentences = parse_lines(source, loaded, workers)
        return [forgiven(sentence).parsed().tree for sentence in sentences]


def forgiven(sentence: Pending) -> Pending:
    """A line that the parser failed on is an empty sentence, as a failure mark in a file is."""
    if not isinstance(sentence, Sentence) or not sentence.problem.startswith(FAILED):
        return sentence
    log.warning("%s; taken as an empty sentence", sentence.message)
    return sentence._replace(problem="")


def parse_lines(
    source: FilePath | Iterable[str],
    parser: Parser,
    workers: Workers,
    kept: KeptParses | None = None,
) -> Iterator[Sentence]:
    """One Sentence for each line, in order, as the lines arrive."""
    if isinstance(source, str | os.PathLike):
        batches, name = read_batches(source), display_name(source)
        require_plain(first := next(batches, []), name)
        batches, prefix, count = chain([first], batches), f"{name}:", about_how_many(source)
    else:
        lines = list(map(clean, source))
        batches, prefix, count = iter([lines]), "sentence ", len(lines)
    sentences = parse_batches(batches, prefix, parser, Bulk(workers, count, kept))
    return tracked(sentences, "Parsing", "lines", lambda: count)


def parse_batches(
    batches: Iterable[list[str]], prefix: str, parser: Parser, bulk: Bulk | None = None
) -> Iterator[Sentence]:
    """A sentence for each line, named by the prefix and its number."""
    chunks = (own[at : at + CHUNK] for own in batches for at in range(0, len(own), CHUNK))
    results = _in_bulk(chunks, parser, bulk) if bulk else (_parse(own, parser) for own in chunks)
    for number, result in enumerate(chain.from_iterable(results), 1):
        if isinstance(result, str):
            yield Sentence(Tree(kind=parser.kind), f"{prefix}{number}", result)
        else:
            yield Sentence(result, f"{prefix}{number}")


def _in_bulk(chunks: Iterator[list[str]], parser: Parser, bulk: Bulk) -> Iterator[_Results]:
    """Each chunk's results: from an earlier run, or else new ones, which are then kept."""
    kept, identity = bulk.kept, [*parser.settings, parser.settings.model_version()]
    if bulk.lines is not None and bulk.lines <= CHUNK:
        kept = None
    if kept:
        identity += [code_digest(), *_model_files(parser.settings.model)]
    due: deque[tuple[Path | None, bytes | None]] = deque()  # each chunk's file and its content

    def unparsed() -> Iterator[list[str]]:
        """A chunk that was kept goes on empty, to hold its place."""
        for chunk in chunks:
            file = kept.file_for(chunk, identity) if kept else None
            due.append((file, content := kept.read(file) if kept and file else None))
            yield [] if content else chunk

    resumed = False
    for fresh in _encoded_parses(unparsed(), parser, bulk):
        file, content = due.popleft()
        if content and not resumed:
            resumed = True
            log.info("Resuming an interrupted parse")
        elif not content and kept and file:
            kept.write(file, fresh)
        yield decoded(content or fresh)


def _model_files(model: str) -> list[str]:
    """What changes when a model in a folder is trained again, though its version may not."""
    files = sorted(Path(model).rglob("*")) if os.path.isdir(model) else []
    return [f"{file} {file.lstat().st_mtime_ns}" for file in files]


def _encoded_parses(chunks: Iterator[list[str]], parser: Parser, bulk: Bulk) -> Iterator[bytes]:
    """By a cluster if there is one, by as many processes as the text is worth, or else here.

    Text from a pipe is parsed here until it has proved long.
    """
    workers, jobs = bulk.workers, bulk.workers.jobs if parser.takes_one_core else 1
    if bulk.lines is not None:
        jobs = min(jobs, bulk.lines // LINES_FOR_A_PROCESS)
    if not workers.remote:
        seen = 0
        while jobs <= 1 or (bulk.lines is None and seen < 2 * LINES_FOR_A_PROCESS):
            if (chunk := next(chunks, None)) is None:
                return
            seen += len(chunk)
            yield encoded(_parse(chunk, parser))
        workers = Workers(jobs).for_python()
    try:
        yield from workers.map(
            _on_worker, chunks, (parser.settings, parser.settings.model_version())
        )
    except BrokenExecutor:
        raise Tree2StrError(
            "a process that was parsing has died, perhaps for lack of memory. Try fewer --jobs"
        ) from None


def _on_worker(lines: list[str], wanted: tuple[ParserSettings, str]) -> bytes:
    return encoded(_parse(lines, _workers_parser(*wanted)) if lines else [])


@cache
def _workers_parser(settings: ParserSettings, version: str) -> Parser:
    parser = Parser(settings)
    if (own := settings.model_version()) != version:
        raise Tree2StrError(f"a worker has {settings.model} {own}, and this machine has {version}")
    return parser


def _parse(lines: list[str], parser: Parser) -> _Results:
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
