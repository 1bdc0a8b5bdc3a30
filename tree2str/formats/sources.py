"""Sources that need not be trees: plain text, perhaps with markup, and lattices."""

import os
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, chain, filterfalse, islice

from tree2str.formats.conll import looks_conll
from tree2str.formats.lines import clean, display_name, is_stream, read_batches, tokens
from tree2str.formats.markup import parse_markup
from tree2str.formats.plf import EPSILON, looks_plf, parse_plf
from tree2str.formats.sentence import Pending, Sentence, Unparsed
from tree2str.formats.trees import TreeSource, is_parsed, read_arriving, read_pending
from tree2str.runtime.errors import InputError
from tree2str.syntax.building import flat_tree, from_words, unescape
from tree2str.syntax.tree import Tree

#: Sentences in memory are judged to be trees or text this many at a time.
CHUNK = 2000
_COMMENT = re.compile(r"#\s*([\w.]+\s*=|newdoc|newpar)")
#: Opening brackets alone; a line that ends in a (TAG word) inside another; a parser's failure.
_BRACKETED = re.compile(
    r"\s*(\(\s*)?(\([^\s()]+\s*)+|\s*\(.*\([^\s()]+\s+[^\s()]+\)[\s)]*|\s*\(\(\)\)\s*",
    re.ASCII,
)

#: Gives a sentence for each line of some batches, named by a prefix and its number.
TextReader = Callable[[Iterable[list[str]], str], Iterable[Pending]]


def trees_or_text(source: TreeSource, read_text: TextReader) -> Iterator[Pending]:
    """Sentences from trees if the source holds trees, and otherwise from `read_text`."""
    if not isinstance(source, str | os.PathLike):
        items = iter(source)
        while chunk := list(islice(items, CHUNK)):
            if all(isinstance(item, str) for item in chunk) and not _holds_trees(chunk):
                yield from read_text([list(map(clean, chunk))], "sentence ")
            else:
                yield from read_pending(chunk)
        return
    batches, name = read_batches(source), display_name(source)
    first: list[str] = []
    for batch in batches:
        first += batch
        if any(tokens(line) and not _COMMENT.match(line) for line in first):
            break
        if any(map(tokens, first)):
            continue  # CoNLL-U's comments may arrive before its rows.
        yield from (Sentence(Tree(), name) for _ in first)  # Blank lines are answered at once.
        first = []
    if not _holds_trees(first):
        yield from read_text(chain([first], batches), f"{name}:")
    elif is_stream(source):
        yield from read_arriving(chain([first], batches), name)
    else:
        yield from read_arriving(iter([[*first, *chain.from_iterable(batches)]]), name)


def _holds_trees(texts: list[str]) -> bool:
    """Text too may open with a number or a bracket, so some line must be beyond doubt."""
    every = (line for text in texts for line in text.split("\n") if tokens(line))
    if not (lines := list(islice(filterfalse(_COMMENT.match, every), 200))):
        return True
    certain = any(map(_is_tree_line, lines)) and not any(map(looks_plf, lines))
    return certain and (is_parsed(lines) or all(map(_BRACKETED.fullmatch, lines)))


def _is_tree_line(line: str) -> bool:
    cells = tokens(line)
    row = looks_conll(line) and len(cells) >= 8 and ("_" in cells or line.count("\t") == 9)
    return row or bool(_BRACKETED.fullmatch(line))


def plain(
    batches: Iterable[list[str]], prefix: str, split: Callable[[Sequence[str]], list[str]]
) -> Iterator[Pending]:
    """Each line as its words, divided further by `split`, or as a lattice."""
    for number, line in enumerate(chain.from_iterable(batches), 1):
        divided = line if looks_plf(line) else " ".join(split(tokens(line)))
        yield Unparsed(read_line, divided, f"{prefix}{number}")


def read_line(text: str, place: str) -> Sentence:
    try:
        if not looks_plf(text):
            return Sentence(from_words(tokens(text)), place, text=text)
        words, lattice = parse_plf(text)
        words = ["" if word == EPSILON else unescape(word) for word in words]
        return Sentence(flat_tree(words), place, lattice=lattice)
    except InputError as error:
        return Sentence(Tree(), place, str(error))


def marked_up(read_text: TextReader) -> TextReader:
    """Takes the markup out of each line, and puts it back among the words that are read."""

    def read(batches: Iterable[list[str]], prefix: str) -> Iterator[Pending]:
        marks: list[Sentence] = []

        def stripped() -> Iterator[list[str]]:
            for batch in batches:
                marks[:] = map(_marks_of, reversed(batch))
                yield [own.text for own in reversed(marks)]

        for pending in read_text(stripped(), prefix):
            sentence, own = pending.parsed(), marks.pop()
            yield _with_marks(sentence, own) if sentence.tree else _or_problem(sentence, own)

    return read


def _marks_of(line: str) -> Sentence:
    try:
        words, zones, clauses = parse_markup(tokens(line))
    except InputError as error:
        return Sentence(Tree(), "", str(error))
    return Sentence(Tree(), "", text=" ".join(words), zones=zones, clauses=clauses)


def _or_problem(sentence: Sentence, own: Sentence) -> Sentence:
    return sentence._replace(problem=sentence.problem or own.problem)


def _with_marks(sentence: Sentence, own: Sentence) -> Sentence:
    """A tokeniser may have divided the words further, so boundaries are found by their letters."""
    before, after = (
        [0, *accumulate(len("".join(word.split())) or 1 for word in words)]
        for words in (map(unescape, tokens(own.text)), sentence.tree.words)
    )

    def place(boundary: int) -> int:
        last = len(after) - 1
        return (
            last if boundary == len(before) - 1 else min(bisect_left(after, before[boundary]), last)
        )

    clauses = tuple(c._replace(start=place(c.start), end=place(c.end)) for c in own.clauses or ())
    return sentence._replace(zones=own.zones.moved(place), clauses=clauses)
