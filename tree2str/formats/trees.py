"""Parsed sentences from wherever the user has them, in whichever format."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, TypeAlias

from tree2str.formats.brackets import PLAIN_TEXT, hold_brackets, looks_bracketed, read_brackets
from tree2str.formats.conll import looks_conll, read_conll
from tree2str.formats.foreign import from_networkx
from tree2str.formats.lines import FilePath, clean, display_name, is_stream, read_batches
from tree2str.formats.sentence import Pending, Sentence, Unparsed, parsed
from tree2str.runtime.errors import InputError
from tree2str.syntax.building import from_nltk
from tree2str.syntax.tree import Tree

#: A Tree, an nltk.Tree, a networkx graph, or the text of one tree in either format.
TreeLike: TypeAlias = Any
#: A file, `-` for standard input, or trees in memory.
TreeSource: TypeAlias = FilePath | Iterable[TreeLike]

#: A bracket that opens on another, or a tagged word and nothing but closing brackets.
_NESTED = re.compile(r"\s*(\(\s*[^\s()]*\s*(\(|$)|(\([^\s()]+\s+[^\s()]+\)[\s)]*)+($|\()|[\s)]+$)")
_BRANCHING = re.compile(r"\([^\s()]*\s*(\(|$)")


def read_trees(source: TreeSource) -> list[Tree]:
    """Every tree of a bracketed or CoNLL file. The first bad sentence raises InputError."""
    return [_good(sentence) for sentence in read_sentences(source)]


def as_tree(tree: TreeLike) -> Tree:
    return _good(_convert(tree, "the sentence").parsed())


def read_sentences(source: TreeSource) -> Iterator[Sentence]:
    """One Sentence for each sentence of the source, good or bad, as it arrives."""
    return parsed(read_pending(source))


def read_pending(source: TreeSource, eager: bool = False) -> Iterator[Pending]:
    """If `eager`, a pipe that opens with a blank line is taken for brackets without waiting."""
    if not isinstance(source, str | os.PathLike):
        for number, item in enumerate(source, 1):
            yield _convert(item, f"sentence {number}")
        return
    name, batches = display_name(source), read_batches(source)
    if is_stream(source):
        yield from read_arriving(batches, name, eager)
        return
    lines = [line for batch in batches for line in batch]
    written = [number for number, line in enumerate(lines) if _has_content(line)]
    trees = sum(looks_bracketed(lines[n]) or looks_conll(lines[n]) for n in written[:1000])
    if written and trees <= len(written[:1000]) // 20 and lines[written[0]][:1] != "(":
        raise InputError(f"{name}:{written[0] + 1}: {PLAIN_TEXT}")
    yield from read_arriving(iter([lines]), name)


def is_live(source: TreeSource) -> bool:
    """Whether reading a source may have to wait for whoever writes it."""
    if isinstance(source, str | os.PathLike):
        return is_stream(source)
    return not isinstance(source, Sequence)


def is_parsed(lines: Sequence[str]) -> bool:
    """Whether some lines of a file look like trees in either format, and not like text."""
    written = [line for line in lines[:200] if _has_content(line)]
    trees = sum(looks_conll(line) or bool(_NESTED.match(line)) for line in written)
    branching = any(looks_conll(line) or _BRANCHING.search(line) for line in written)
    return branching and trees > len(written) / 2


def require_plain(lines: Sequence[str], name: str) -> None:
    if is_parsed(lines):
        raise InputError(
            f"{name} holds parse trees where plain text is expected. Are two files swapped? "
            "The source comes first, and only it is parsed (`tree2str parse`)"
        )


def _has_content(line: str) -> bool:
    return line.lstrip(" \t")[:1] not in ("", "#")


def read_arriving(
    batches: Iterator[list[str]], name: str, eager: bool = False
) -> Iterator[Pending]:
    """Tell the format from the first lines, and read in it."""
    first: list[str] = []
    for batch in batches:
        first += batch
        if first and not first[-1].startswith("#") and (eager or any(map(str.strip, first))):
            break
    written = [line for line in first[:1000] if _has_content(line)]
    commented = any(line.startswith("#") for line in first[:1000])
    batches = chain([first], batches)
    if sum(map(looks_conll, written)) > sum(map(looks_bracketed, written)) or (
        commented and not written
    ):
        return read_conll(chain.from_iterable(batches), name)
    return read_brackets(batches, name)


def _convert(item: TreeLike, place: str) -> Pending:
    try:
        if isinstance(item, Sentence | Unparsed):
            return item
        if isinstance(item, Tree):
            return Sentence(item, place)
        if isinstance(item, str):
            lines = [clean(line) for line in item.split("\n")]
            if not any(map(looks_conll, lines)):
                return hold_brackets("\n".join(lines), place)
            first, *others = read_conll(lines, place)
            if others:
                raise InputError(f"expected one tree, found {1 + len(others)}")
            return first
        if hasattr(item, "label"):
            return Sentence(from_nltk(item), place)
        if hasattr(item, "is_directed"):
            return Sentence(from_networkx(item), place)
        raise InputError(f"a {type(item).__name__} is not a tree")
    except InputError as error:
        return Sentence(Tree(), place, str(error))


def _good(sentence: Sentence) -> Tree:
    if sentence.problem:
        raise InputError(sentence.message)
    return sentence.tree
