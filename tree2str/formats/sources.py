"""Sources that need not be trees: plain text, perhaps with markup, and lattices."""

import html
import os
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, chain, islice

from tree2str.formats.detection import holds_trees, is_undecided, refuse_other_formats
from tree2str.formats.kinds import refuse_piped_document
from tree2str.formats.lines import clean, display_name, is_stream, read_batches, tokens
from tree2str.formats.markup import parse_markup
from tree2str.formats.plf import EPSILON, looks_plf, parse_plf
from tree2str.formats.sentence import Pending, Sentence, Unparsed
from tree2str.formats.trees import TreeSource, read_arriving, read_pending
from tree2str.runtime.errors import InputError
from tree2str.syntax.building import flat_tree, from_words, unescape
from tree2str.syntax.tree import Tree

#: Sentences in memory are judged to be trees or text this many at a time.
CHUNK = 2000

#: Gives a sentence for each line of some batches, named by a prefix and its number.
TextReader = Callable[[Iterable[list[str]], str], Iterable[Pending]]


def trees_or_text(
    source: TreeSource, read_text: TextReader, tags_are_text: bool = False
) -> Iterator[Pending]:
    """Sentences from trees if the source holds trees, and otherwise from `read_text`.

    If `tags_are_text`, a pipe that opens with a tag is not taken for a treebank's header.
    """
    if not isinstance(source, str | os.PathLike):
        items = iter(source)
        while chunk := list(islice(items, CHUNK)):
            if is_text(chunk):
                yield from read_text([list(map(clean, chunk))], "sentence ")
            else:
                yield from read_pending(chunk)
        return
    batches, name = read_batches(source), display_name(source)
    first: list[str] = []
    for batch in batches:
        first += batch
        if not any(map(tokens, first)):
            yield from (Sentence(Tree(), name) for _ in first)  # Blank lines are answered at once.
            first = []
        elif not is_undecided(first) or (tags_are_text and first[0].startswith("<")):
            break
    refuse_other_formats(first, name)
    refuse_piped_document(first, name)
    if not holds_trees(first):
        yield from read_text(chain([first], batches), f"{name}:")
    elif is_stream(source):
        yield from read_arriving(chain([first], batches), name)
    else:
        yield from read_arriving(iter([[*first, *chain.from_iterable(batches)]]), name)


def is_text(items: Sequence[object]) -> bool:
    """Whether sentences in memory are strings, and not the strings of trees."""
    texts = [item for item in items if isinstance(item, str)]
    lines = [line for text in texts[:CHUNK] for line in text.split("\n")]
    return len(texts) == len(items) and not holds_trees(lines)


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
    """A sentence with no tree yet: the line's bare text, and its marks."""
    try:
        words, zones, clauses, terms = parse_markup(tokens(line))
    except InputError as error:
        return Sentence(Tree(), "", str(error))
    return Sentence(Tree(), "", text=" ".join(words), zones=zones, clauses=clauses, terms=terms)


def _or_problem(sentence: Sentence, marks: Sentence) -> Sentence:
    return sentence._replace(problem=sentence.problem or marks.problem)


def _with_marks(sentence: Sentence, marks: Sentence) -> Sentence:
    """A tokeniser may have divided the words further, so boundaries are found by their letters."""
    before = _letters_before(map(unescape, tokens(marks.text)))
    after = _letters_before(sentence.tree.words)

    def place(boundary: int) -> int:
        last = len(after) - 1
        if boundary == len(before) - 1:
            return last
        return min(bisect_left(after, before[boundary]), last)

    clauses = [c._replace(start=place(c.start), end=place(c.end)) for c in marks.clauses or ()]
    terms = [term._replace(start=place(term.start), end=place(term.end)) for term in marks.terms]
    return sentence._replace(
        zones=marks.zones.moved(place),
        clauses=tuple(clauses),
        terms=tuple(term for term in terms if term.start < term.end),
    )


def _letters_before(words: Iterable[str]) -> list[int]:
    """For each boundary between words, and both ends."""
    return [0, *accumulate(map(_letters, words))]


def _letters(word: str) -> int:
    """As many before as after word pieces are joined, and escapes and quotation marks respelt."""
    word = html.unescape(word)
    if word in ("``", "''", "@-@") or not word.strip():
        return 1
    return len("".join(word.removesuffix("@@").replace("▁", "").split()))
