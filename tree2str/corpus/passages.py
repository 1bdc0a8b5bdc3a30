"""Lines of running text as sentences, with their tags and placeholders set aside."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from enum import Enum
from itertools import accumulate, groupby
from typing import NamedTuple

from tree2str.formats.plf import looks_plf
from tree2str.formats.sentence import Passage, Pending, Role, Sentence, Tag, Term
from tree2str.formats.sources import TextReader
from tree2str.syntax.tree import ROOT, Node, Tree
from tree2str.text.codes import Code, bare, pieces, seen

#: Gives the start and end of each sentence of a text.
Splitter = Callable[[str], list[tuple[int, int]]]


class Reading(Enum):
    """How a model that takes running text reads a line of it."""

    WHOLE = "as one sentence, in which codes are words"
    BARE = "as one sentence, without its tags and with stand-ins for its placeholders"
    PASSAGE = "as its sentences, with what is needed to put the codes back"


class _Line(NamedTuple):
    written: str
    text: str  # as the model sees it
    spans: list[tuple[int, int]]  # of its sentences in that text; at least one
    tags: Sequence[Tag] = ()  # each with its position in that text
    placeholders: dict[int, str] = {}  # by the position of their stand-ins


def without_codes(read_text: TextReader) -> TextReader:
    """For training: a sentence for each line, without its tags and with stand-ins."""

    def stripped(line: str) -> str:
        return line if looks_plf(line) else bare(line)

    return lambda batches, prefix: read_text((list(map(stripped, b)) for b in batches), prefix)


def in_passages(read_text: TextReader, split: Splitter) -> TextReader:
    """For decoding: a line that has codes or several sentences gets a `passage`."""

    def read(batches: Iterable[list[str]], prefix: str) -> Iterator[Pending]:
        lines: deque[_Line] = deque()

        def divided() -> Iterator[list[str]]:
            for batch in batches:
                arrived = [_divide(line, split) for line in batch]
                lines.extend(arrived)
                yield [line.text[start:end] for line in arrived for start, end in line.spans]

        number, parts = 0, []
        for pending in read_text(divided(), prefix):
            parts.append(pending)
            if len(parts) == len(lines[0].spans):
                number += 1
                yield _assemble(lines.popleft(), parts, f"{prefix}{number}")
                parts = []

    return read


def _divide(written: str, split: Splitter) -> _Line:
    if looks_plf(written):
        return _Line(written, written, [(0, len(written))])
    found = pieces(written)
    if all(isinstance(piece, str) for piece in found):
        text = "".join(map(seen, found))
        return _Line(written, text, split(text))
    found = [
        piece for _, block in groupby(found, key=_is_break) for piece in _or_verbatim(list(block))
    ]
    text = "".join(map(seen, found))
    tags, placeholders, spans, block_start = [], {}, [], 0
    starts = [0, *accumulate(len(seen(piece)) for piece in found)]
    for rank, (piece, start) in enumerate(zip([*found, Code("", Role.BREAK)], starts, strict=True)):
        if isinstance(piece, str):
            continue
        if piece.role is Role.BREAK and (block := text[block_start:start]).strip():
            spans += [(block_start + a, block_start + b) for a, b in split(block)]
            block_start = start
        if piece.role is Role.WORD:
            placeholders[start] = piece.text
        elif piece.text:
            before, after = _space(found, rank - 1, -1), _space(found, rank + 1, 0)
            tags.append(Tag(piece.text, piece.role, start, before, after))
    return _Line(written, text, spans or [(0, 0)], tags, placeholders)


def _is_break(piece: str | Code) -> bool:
    return isinstance(piece, Code) and piece.role is Role.BREAK


def _or_verbatim(block: list[str | Code]) -> Iterator[str | Code]:
    """Where there is no word to translate, as in `%s: %s`, everything is kept as it is."""
    if any(isinstance(piece, str) and any(map(str.isalpha, piece)) for piece in block):
        yield from block
        return
    for piece in block:
        if isinstance(piece, Code):
            yield Code(piece.text, Role.ALONE) if piece.role is Role.WORD else piece
        elif marks := piece.strip(" \t"):
            before, _, after = piece.partition(marks)
            yield from filter(None, (before, Code(marks, Role.ALONE), after))
        else:
            yield piece


def _space(found: Sequence[str | Code], rank: int, edge: int) -> str:
    """A space if there is a piece of this rank, and it has a blank at this edge."""
    piece = found[rank] if 0 <= rank < len(found) else None
    return " " if isinstance(piece, str) and piece[edge] in " \t" else ""


def _assemble(line: _Line, pending: Sequence[Pending], place: str) -> Pending:
    if len(pending) == 1 and not line.tags and not line.placeholders:
        return pending[0]._replace(place=place)
    parts, placeholders, count = [], {}, 0
    owners = [-1] * len(line.text)  # [character] its word, counted through the line
    for (start, end), own in zip(line.spans, pending, strict=True):
        part = own.parsed()._replace(place=place)
        if part.problem:
            return part
        words, terms = part.tree.words, []
        if line.tags or line.placeholders:
            for word, characters in enumerate(_characters(line.text, start, end, words)):
                for at in characters:
                    owners[at] = count + word
                if any(at in line.placeholders for at in characters):
                    written = (line.placeholders.get(at, line.text[at]) for at in characters)
                    placeholders[count + word] = "".join(written)
                    terms.append(Term(word, word + 1, (words[word],)))
        if words:
            parts.append(part._replace(terms=tuple(terms)))
            count += len(words)
    if lost := [text for at, text in line.placeholders.items() if owners[at] < 0]:
        return Sentence(Tree(), place, f"{lost[0]} was lost when this line was divided into words")
    passage = Passage(tuple(parts), _among_words(line.tags, owners, count), placeholders)
    tree = side_by_side([part.tree for part in parts])
    return Sentence(tree, place, text=line.written, passage=passage)


def _characters(text: str, start: int, end: int, words: Sequence[str]) -> list[list[int]]:
    """[word] the positions in a stretch of text that it came from, though it may be respelt."""
    places = [at for at in range(start, end) if not text[at].isspace()]
    letters = [
        (letter, rank) for rank, word in enumerate(words) for letter in "".join(word.split())
    ]
    given, divided = "".join(text[at] for at in places), "".join(letter for letter, _ in letters)
    found: list[list[int]] = [[] for _ in words]
    if given == divided:
        blocks = [(0, 0, len(given))]
    else:
        blocks = list(SequenceMatcher(None, given, divided, autojunk=False).get_matching_blocks())
    for first_place, first_letter, size in blocks:
        for step in range(size):
            found[letters[first_letter + step][1]].append(places[first_place + step])
    return found


def _among_words(tags: Sequence[Tag], owners: Sequence[int], count: int) -> tuple[Tag, ...]:
    """The tags with their positions in words. A pair inside a word takes the whole word."""
    ended = list(accumulate((owner + 1 for owner in owners), max, initial=0))
    backwards = (count if owner < 0 else owner for owner in reversed(owners))
    next_word = list(accumulate(backwards, min, initial=count))[::-1]
    return tuple(
        tag._replace(position=(ended if tag.role is Role.CLOSES else next_word)[tag.position])
        for tag in tags
    )


def side_by_side(trees: Sequence[Tree]) -> Tree:
    """One tree over the words of several, in which their roots are one."""
    if len(trees) < 2:
        return trees[0] if trees else Tree()
    nodes: list[Node] = []
    tops: list[int] = []
    words: list[str] = []
    for tree in trees:
        first = len(nodes)
        for node in tree.nodes[:-1]:
            children = tuple(first + child for child in node.children)
            position = -1 if children else len(words) + node.position
            nodes.append(Node(node.label, children, position, node.head))
        tops += (first + child for child in tree.nodes[-1].children)
        words += tree.words
    root = Node(ROOT, tuple(tops), head=trees[0].nodes[-1].head)
    fine_tags = tuple(tag for tree in trees for tag in tree.fine_tags)
    return Tree((*nodes, root), tuple(words), trees[0].kind, fine_tags)
