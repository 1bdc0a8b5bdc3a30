"""Parsed sentences from wherever the user has them, in whichever format."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, TypeAlias

from tree2str.formats.brackets import hold_brackets, read_brackets, without_notes
from tree2str.formats.conll import looks_conll, read_conll
from tree2str.formats.detection import is_conll, refuse_other_formats, require_trees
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
    # A string for each of CoNLL's millions of rows would keep Python's heap large for good.
    blocks = ["\n".join(batch) for batch in batches if batch]
    opening = list(_lines_of(blocks[:2]))
    require_trees(opening, name)
    if is_conll(opening):
        yield from read_conll(_lines_of(blocks), name)
    else:
        yield from read_brackets([list(_lines_of(blocks))], name)


def _lines_of(blocks: Sequence[str]) -> Iterator[str]:
    return chain.from_iterable(block.split("\n") for block in blocks)


def is_live(source: TreeSource) -> bool:
    """Whether reading a source may have to wait for whoever writes it."""
    if isinstance(source, str | os.PathLike):
        return is_stream(source)
    return not isinstance(source, Sequence)


def read_arriving(
    batches: Iterator[list[str]], name: str, eager: bool = False
) -> Iterator[Pending]:
    """Tell the format from the first lines, and read in it."""
    first: list[str] = []
    for batch in batches:
        first += batch
        only_blank = not any(map(str.strip, first))
        if (first and eager and only_blank) or any(without_notes(first)):
            break
    refuse_other_formats(first, name)
    batches = chain([first], batches)
    if is_conll(first):
        return read_conll(chain.from_iterable(batches), name)
    return read_brackets(batches, name)


def is_tree_object(item: object) -> bool:
    """Whether something is a tree of ours, of nltk or of networkx."""
    ours = isinstance(item, Tree | Sentence | Unparsed)
    return ours or hasattr(item, "label") or hasattr(item, "is_directed")


def _convert(item: TreeLike, place: str) -> Pending:
    try:
        if isinstance(item, Sentence | Unparsed):
            return item
        if isinstance(item, Tree):
            return Sentence(item, place)
        if isinstance(item, str):
            return _from_text(item, place)
        if hasattr(item, "label"):
            return Sentence(from_nltk(item), place)
        if hasattr(item, "is_directed"):
            return Sentence(from_networkx(item), place)
        raise InputError(f"a {type(item).__name__} is not a tree")
    except InputError as error:
        return Sentence(Tree(), place, str(error))


def _from_text(text: str, place: str) -> Pending:
    lines = [clean(line) for line in text.split("\n")]
    if not any(map(looks_conll, lines)):
        # A string that is all notes is no tree, and the reader says so.
        return hold_brackets("\n".join(list(without_notes(lines)) or lines), place)
    sentences = list(read_conll(lines, place))
    if len(sentences) != 1:
        raise InputError(f"expected one tree, found {len(sentences)}")
    return sentences[0]


def _good(sentence: Sentence) -> Tree:
    if sentence.problem:
        raise InputError(sentence.message)
    return sentence.tree
