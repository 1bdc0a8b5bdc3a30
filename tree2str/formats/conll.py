"""Sentences with a row for each word: CoNLL-U, CoNLL-X, and the layouts akin to them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

from tree2str.formats.lines import tokens
from tree2str.formats.sentence import Contraction, Pending, Sentence, Unparsed
from tree2str.runtime.errors import InputError
from tree2str.syntax.building import from_heads, from_words, unescape, without_backslashes
from tree2str.syntax.dependencies import arcs
from tree2str.syntax.tree import DEPENDENCY, TAGGED, Tree

#: The relation of every word but the root, in a file that gives none.
UNLABELLED = "dep"

_NUMBER = re.compile(r"[0-9]{1,9}")
_NOT_A_WORD = re.compile(r"([0-9]{1,9})([-.])([0-9]{1,9})")  # a multiword range or an empty node
_NUMBERED_ROW = re.compile(
    r"[ \t]*[0-9]+([-.][0-9]+)?(\t.*\t|( +[^ ]+){5} +[0-9_]+( +[^ ]+){1,3} *$"
    r"|( +[^ ]+){7}( +[0-9_]+){2}( +[^ ]+){3} +[^ ])"
)
_MALT_ROW = re.compile(r"[^\t]+\t[^\t ]+\t(?P<head>[0-9]{1,4})(\t[^\t ]+)?[ \t]*$")
_CHUNK_ROW = re.compile(r"\S+[ \t]\S+([ \t](O|(?P<chunk>[BIES]-[A-Z]+))){1,2}[ \t]*$")


class Layout(NamedTuple):
    """Which columns hold what, counted from 0. Of two, the first that is not `_` is used."""

    name: str
    least_columns: int
    numbered: bool  # whether a row opens with the word's number, and then its form
    tag: tuple[int, int]
    fine_tag: tuple[int, int]
    head: tuple[int, int] | None
    relation: tuple[int, int] | None


_CONLL = Layout("CoNLL", 8, True, (3, 4), (4, 3), (6, 6), (7, 7))
_CONLL_2008 = Layout("CoNLL-2008", 11, True, (3, 4), (3, 4), (8, 8), (9, 9))
_CONLL_2009 = Layout("CoNLL-2009", 12, True, (4, 5), (4, 5), (8, 9), (10, 11))
_CORENLP = Layout("CoreNLP's layout", 7, True, (3, 3), (3, 3), (5, 5), (6, 6))
_WITH_LEMMA = Layout("this layout", 6, True, (3, 3), (3, 3), (4, 4), (5, 5))
_WITHOUT_LEMMA = Layout("this layout", 5, True, (2, 2), (2, 2), (3, 3), (4, 4))
_MALT = Layout("Malt-TAB", 4, False, (1, 1), (1, 1), (2, 2), (3, 3))
_UNLABELLED_MALT = Layout("Malt-TAB", 3, False, (1, 1), (1, 1), (2, 2), None)
_CHUNKS = Layout("CoNLL-2000", 3, False, (1, 1), (1, 1), None, None)


def looks_conll(line: str) -> bool:
    """Whether a line could be a row in one of the layouts."""
    return bool(_NUMBERED_ROW.match(line) or _MALT_ROW.match(line) or _CHUNK_ROW.match(line))


def is_surely_conll(line: str) -> bool:
    """Whether a line is a row that no sentence of text would resemble."""
    if _NUMBERED_ROW.match(line):
        row = _cells(line)
        if len(row) >= _CONLL.least_columns and ("_" in row or line.count("\t") >= 9):
            return True
        if "\t" in line and _layout_of(row) is not _CONLL and len(row) >= 5:
            return True
    if malt := _MALT_ROW.match(line):
        return malt["head"] == "0"
    chunks = _CHUNK_ROW.match(line)
    return bool(chunks and chunks["chunk"])


def read_conll(lines: Iterable[str], name: str) -> Iterator[Unparsed]:
    """A sentence for each block of lines. A block of comments alone is an empty sentence."""
    block: list[str] = []
    for number, line in enumerate(chain(lines, [""]), 1):
        if (line := line.strip(" \t")) and not line.startswith("-DOCSTART-"):
            block.append(line)
        elif block:
            yield Unparsed(_parse, "\n".join(block), f"{name}:{number - len(block)}")
            block = []


def conll_lines(tree: Tree) -> Iterator[str]:
    """A dependency tree or tagged words, with the closing blank line. An empty one is a comment."""
    if not tree:
        yield "# text ="
    rows = zip(tree.words, tree.tags(), tree.finest_tags(), *arcs(tree), strict=True)
    for number, (word, tag, fine_tag, head, relation) in enumerate(rows, 1):
        if tree.kind == TAGGED:
            arc = "_\t_"
        else:
            arc = f"{0 if relation == 'root' else head + 1}\t{relation}"
        yield f"{number}\t{word}\t_\t{tag}\t{fine_tag}\t_\t{arc}\t_\t_"
    yield ""


def or_tagged(sentence: Pending) -> Pending:
    """Let a sentence whose heads are all `_` be read as words and tags."""
    if isinstance(sentence, Unparsed) and sentence.reader is _parse:
        return sentence._replace(reader=partial(_parse, allow_tagged=True))
    return sentence


def _parse(text: str, place: str, allow_tagged: bool = False) -> Sentence:
    empty = Tree(kind=DEPENDENCY)
    if "\r1\t" in text:
        return Sentence(empty, place, "its lines end in a lone CR; save with LF")
    name, _, first_line = place.rpartition(":")
    rows: list[list[str]] = []
    contractions: list[Contraction] = []
    layout, tagged = _CONLL, False
    for number, line in enumerate(text.split("\n"), int(first_line)):
        if line.startswith("#") and not _is_hash_word(line):
            continue
        row = _cells(line)
        if not rows:
            layout = _layout_of(row)
        if layout.numbered and (span := _NOT_A_WORD.fullmatch(row[0])):
            if span[2] == "-" and len(row) > 1:
                contractions.append(Contraction(int(span[1]) - 1, int(span[3]), row[1]))
            continue
        if not rows:
            tagged = layout.head is None or (allow_tagged and _lacks_head(row, layout))
        if problem := _fault(row, len(rows) + 1, layout, tagged):
            return Sentence(empty, f"{name}:{number}", problem)
        rows.append(row)
    form = 1 if layout.numbered else 0
    words = [row[form] for row in rows]
    if "\\" in text:
        words = list(map(without_backslashes, words))
    try:
        if tagged:
            tree = from_words(words, _column(rows, layout.fine_tag))
        else:
            tree = _dependency_tree(words, rows, layout)
    except InputError as error:
        return Sentence(empty, place, f"{error}, in {' '.join(words[:8])!r}")
    return Sentence(tree, place, text=text, contractions=_usable(contractions, len(words)))


def _cells(line: str) -> list[str]:
    if "\t" not in line:
        return tokens(line)
    if " " not in line:
        return line.split("\t")
    return [cell.strip(" ") for cell in line.split("\t")]


def _is_hash_word(line: str) -> bool:
    """Where the word comes first, a row may open as a comment does."""
    return bool(_MALT_ROW.match(line) or (_CHUNK_ROW.match(line) and "=" not in line))


def _layout_of(row: list[str]) -> Layout:
    """By the width of a sentence's first row, and the column that holds its head."""

    def is_head(column: int) -> bool:
        return bool(_NUMBER.fullmatch(row[column]))

    width = len(row)
    if width > 10 and not is_head(6):
        if width >= 12 and (is_head(9) or (is_head(8) and row[9] == "_")):
            return _CONLL_2009
        if is_head(8):
            return _CONLL_2008
        if width >= 12 and row[8:10] == ["_", "_"] and row[4] != row[3]:
            return _CONLL_2009
    if width == 7 and (is_head(5) or row[5:] == ["_", "_"]):
        return _CORENLP
    if width == 6 and is_head(4):
        return _WITH_LEMMA
    if width == 5 and is_head(3):
        return _WITHOUT_LEMMA
    if width in (3, 4) and is_head(2):
        return _MALT if width == 4 else _UNLABELLED_MALT
    if width in (3, 4) and _CHUNK_ROW.match(" ".join(row)):
        return _CHUNKS
    return _CONLL


def _lacks_head(row: list[str], layout: Layout) -> bool:
    return len(row) >= layout.least_columns and _column([row], layout.head) == ["_"]


def _fault(row: list[str], expected: int, layout: Layout, tagged: bool) -> str:
    if len(row) < layout.least_columns:
        wanted = "8 to 10" if layout is _CONLL else layout.least_columns
        return (
            f"{' '.join(row)[:80]!r} has {len(row)} columns; "
            f"{layout.name} needs {wanted}, split by tabs"
        )
    word = row[1] if layout.numbered else row[0]
    if layout.numbered and row[0] != str(expected):
        return f"{word!r} is numbered {row[0]}, not {expected}; is a blank line missing?"
    if not word:
        return f"word {expected} has no form"
    if not tagged and layout.head and not _NUMBER.fullmatch(row[layout.head[0]]):
        (head,) = _column([row], layout.head)
        if not _NUMBER.fullmatch(head):
            return f"the head of {word!r} is {head!r}, not a word's number"
    return ""


def _dependency_tree(words: list[str], rows: list[list[str]], layout: Layout) -> Tree:
    heads = [int(head) - 1 for head in _column(rows, layout.head)]
    relations = _column(rows, layout.relation) if layout.relation else [UNLABELLED] * len(rows)
    return from_heads(
        words,
        tags=_column(rows, layout.tag),
        heads=heads,
        relations=[
            own if head >= 0 else "root" for head, own in zip(heads, relations, strict=True)
        ],
        fine_tags=_column(rows, layout.fine_tag),
    )


def _column(rows: Sequence[list[str]], columns: tuple[int, int] | None) -> list[str]:
    assert columns is not None
    first, second = columns
    return [row[first] if row[first] not in ("", "_") else row[second] or "_" for row in rows]


def _usable(contractions: list[Contraction], length: int) -> tuple[Contraction, ...]:
    """A range says nothing if it has no form, overlaps another, or leaves the sentence."""
    kept: list[Contraction] = []
    for start, end, word in contractions:
        free = kept[-1].end if kept else 0
        if free <= start < end <= length and word not in ("", "_"):
            kept.append(Contraction(start, end, unescape(word)))
    return tuple(kept)
