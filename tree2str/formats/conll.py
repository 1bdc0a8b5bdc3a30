"""Dependency trees in CoNLL-U and CoNLL-X."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain

from tree2str.formats.lines import tokens
from tree2str.formats.sentence import Pending, Sentence, Unparsed
from tree2str.runtime.errors import InputError
from tree2str.syntax.building import from_heads, from_words
from tree2str.syntax.dependencies import arcs
from tree2str.syntax.tree import DEPENDENCY, TAGGED, Tree

_NUMBER = re.compile(r"[0-9]{1,9}")
_NOT_A_WORD = re.compile(r"[0-9]+[-.][0-9]+")  # a multiword range or an empty node
_ROW = re.compile(r"[ \t]*[0-9]+([-.][0-9]+)?(\t.*\t|( +[^ ]+){5} +[0-9_]+( +[^ ]+){1,3} *$)")


def looks_conll(line: str) -> bool:
    return bool(_ROW.match(line))


def read_conll(lines: Iterable[str], name: str) -> Iterator[Unparsed]:
    """A sentence for each block of lines. A block of comments alone is an empty sentence."""
    block: list[str] = []
    for number, line in enumerate(chain(lines, [""]), 1):
        if line := line.strip(" \t"):
            block.append(line)
        elif block:
            yield Unparsed(_parse, "\n".join(block), f"{name}:{number - len(block)}")
            block = []


def conll_lines(tree: Tree) -> Iterator[str]:
    """A dependency tree or tagged words, with the closing blank line. An empty one is a comment."""
    if not tree:
        yield "# text ="
    rows = zip(tree.words, tree.tags(), tree.finest_tags(), *arcs(tree), strict=True)
    for number, (word, tag, fine, head, relation) in enumerate(rows, 1):
        arc = f"{0 if relation == 'root' else head + 1}\t{relation}"
        yield "\t".join(
            [
                str(number),
                word,
                "_",
                tag,
                fine,
                "_",
                "_\t_" if tree.kind == TAGGED else arc,
                "_",
                "_",
            ]
        )
    yield ""


def or_tagged(sentence: Pending) -> Pending:
    """Let a sentence whose heads are all `_` be read as words and tags."""
    if isinstance(sentence, Unparsed) and sentence.reader is _parse:
        return sentence._replace(reader=partial(_parse, headless=True))
    return sentence


def _parse(text: str, place: str, headless: bool = False) -> Sentence:
    name, _, first = place.rpartition(":")
    rows: list[list[str]] = []
    for number, line in enumerate(text.split("\n"), int(first)):
        if "\r1\t" in line:
            return Sentence(
                Tree(kind=DEPENDENCY), place, "its lines end in a lone CR; save with LF"
            )
        if line.startswith("#"):
            continue
        row = [cell.strip(" ") for cell in line.split("\t")] if "\t" in line else tokens(line)
        if _NOT_A_WORD.fullmatch(row[0]):
            continue
        headless = headless and (bool(rows) or row[6:7] == ["_"])
        if problem := _fault(row, len(rows) + 1, headless):
            return Sentence(Tree(kind=DEPENDENCY), f"{name}:{number}", problem)
        rows.append(row)
    words = [row[1] for row in rows]
    try:
        if headless and rows:
            return Sentence(from_words(words, [_either(row[4], row[3]) for row in rows]), place)
        tree = from_heads(
            words,
            tags=[_either(row[3], row[4]) for row in rows],
            heads=[int(row[6]) - 1 for row in rows],
            relations=["root" if row[6] == "0" else _either(row[7], "_") for row in rows],
            fine_tags=[_either(row[4], row[3]) for row in rows],
        )
    except InputError as error:
        return Sentence(Tree(kind=DEPENDENCY), place, f"{error}, in {' '.join(words[:8])!r}")
    return Sentence(tree, place, text=text)


def _fault(row: list[str], expected: int, headless: bool) -> str:
    if len(row) < 8:
        return f"{' '.join(row)[:80]!r} has {len(row)} columns; CoNLL needs 8 to 10, split by tabs"
    if row[0] != str(expected):
        return f"{row[1]!r} is numbered {row[0]}, not {expected}; is a blank line missing?"
    if not row[1]:
        return f"word {expected} has no form"
    if not headless and not _NUMBER.fullmatch(row[6]):
        return f"the head of {row[1]!r} is {row[6]!r}, not a word's number"
    return ""


def _either(cell: str, other: str) -> str:
    return cell if cell not in ("", "_") else other or "_"
